package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// merge makes one flavor of the entries that share a name. What only one of them says is no disagreement.
func (p *planner) merge(entries []Flavor) []Flavor {
	var flavors []Flavor
	index, earlier := map[string]int{}, map[string][]Flavor{}
	for _, entry := range entries {
		for _, other := range earlier[entry.Name] {
			if differences := disagreements(other, entry); len(differences) > 0 {
				p.problems.Addf(entry.Place, "%q is also defined at %s, and the two differ in %s; make them agree or remove one",
					entry.Name, other.Place, strings.Join(differences, ", "))
				break
			}
		}
		// A few are enough to name the other source, and keep a file of repeats from taking quadratic time.
		if len(earlier[entry.Name]) < 8 {
			earlier[entry.Name] = append(earlier[entry.Name], entry)
		}
		if i, seen := index[entry.Name]; seen {
			flavors[i] = combine(flavors[i], entry)
		} else {
			index[entry.Name] = len(flavors)
			flavors = append(flavors, entry)
		}
	}
	return flavors
}

func disagreements(there, here Flavor) []string {
	var found []string
	for i, size := range here.sizes() {
		found = append(found, differ(size.input, *there.sizes()[i].field, *size.field)...)
	}
	found = slices.Concat(found, differ("isPublic", there.Public, here.Public), differ("id", there.ID, here.ID),
		differ("description", there.Description, here.Description))
	specsThere, specsHere := there.AllSpecs().Values, here.AllSpecs().Values
	for _, key := range slices.Sorted(maps.Keys(specsHere)) {
		found = append(found, differ(key, specsThere[key], specsHere[key])...)
	}
	return found
}

func differ[T comparable](what string, there, here Field[T]) []string {
	if !there.Known() || !here.Known() || there.Value == here.Value {
		return nil
	}
	return []string{fmt.Sprintf("%s (%s there, %s here)", what, there, here)}
}

// combine keeps the later entry's place: that is the one that the user is likeliest to have written.
func combine(first, second Flavor) Flavor {
	for i, size := range second.sizes() {
		*size.field = either(*first.sizes()[i].field, *size.field)
	}
	second.Public = either(first.Public, second.Public)
	second.ID, second.Description = either(first.ID, second.ID), either(first.Description, second.Description)
	second.Projects = slices.Concat(first.Projects, second.Projects)
	second.Specs, second.Derived = second.Specs.Over(first.Specs), second.Derived.Over(first.Derived)
	return second
}

func either[T comparable](a, b Field[T]) Field[T] {
	secret := a.Secret || b.Secret
	if !a.Known() && b.Given {
		a = b
	}
	a.Secret = secret
	return a
}

// checkUnique finds what Nova would refuse as a duplicate. Its usual database ignores letter case.
func (p *planner) checkUnique(flavors []Flavor) {
	names, ids := map[string]Flavor{}, map[string]Flavor{}
	for _, flavor := range flavors {
		if other, taken := names[strings.ToLower(flavor.Name)]; taken {
			p.problems.Addf(flavor.Place, "%q differs from %q at %s only in letter case, which most clouds ignore; rename one",
				flavor.Name, other.Name, other.Place)
		}
		names[strings.ToLower(flavor.Name)] = flavor
		if !flavor.ID.Known() {
			continue
		}
		if other, taken := ids[strings.ToLower(flavor.ID.Value)]; taken {
			p.problems.Addf(flavor.At("id"), "the ID %s is also that of %q at %s; IDs are unique", flavor.ID, other.Name, other.Place)
		}
		ids[strings.ToLower(flavor.ID.Value)] = flavor
	}
}
