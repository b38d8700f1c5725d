package flavors

import (
	"maps"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// Nova forgets all about a deleted flavor, so what others gave it is carried over to its replacement. The plan finds
// it, FlavorClaims saves it, the replacement sets it, and FlavorSpecs makes up for a replacement that was interrupted.

// undeclared returns what the cloud's flavor has that the stack neither declares nor has declared, if it is to be replaced.
func (p *plan) undeclared(e entry) (details FlavorDetails, found bool) {
	if !p.mayReplace(e) {
		return details, false
	}
	live, record := p.cloud.found[e.Name], p.records[e.Name]
	declared := slices.Concat(slices.Collect(maps.Keys(e.allSpecs().V)), slices.Collect(maps.Keys(record.declared.ExtraSpecs)))
	for key, value := range live.ExtraSpecs {
		if !slices.ContainsFunc(declared, func(other string) bool { return strings.EqualFold(key, other) }) {
			details.ExtraSpecs = withEntries(details.ExtraSpecs, map[string]string{key: value})
		}
	}
	if !e.Description.Set && record.declared.Description == "" {
		details.Description = live.Description
	}
	if !e.IsPublic.V {
		details.Projects = union(without(p.cloud.access[e.Name], slices.Concat(p.knownProjects(e), record.projects())), nil)
	}
	return details, details.summary() != ""
}

// mayReplace is also true where a preview cannot tell.
func (p *plan) mayReplace(e entry) bool {
	live, exists := p.cloud.found[e.Name]
	return exists && (shapeOf(live) != e.shape().V || e.ID.Set && e.ID.V != live.ID)
}

// summary leaves out the values, which are someone else's.
func (d FlavorDetails) summary() string {
	var parts []string
	if len(d.ExtraSpecs) > 0 {
		parts = append(parts, "the extra specs "+problem.Choice(slices.Collect(maps.Keys(d.ExtraSpecs))))
	}
	if len(d.Projects) > 0 {
		parts = append(parts, "the access of the projects "+problem.Choice(d.Projects))
	}
	if d.Description != "" {
		parts = append(parts, "the description")
	}
	return strings.Join(parts, "; ")
}

// decideCarried keeps a record for as long as the flavor that it is meant for is the catalog's.
func (d *decision) decideCarried(name string, old claimsState, args claimsArgs) {
	held := d.state.Held[name]
	carried, exists := old.Carried[name]
	if d.replaced[name] != "" {
		carried = args.Undeclared[name]
		carried.ID, carried.Shape = held.ID, held.Shape
		carried.Projects = union(without(carried.Projects, d.state.Revoked[name]), nil)
		exists = carried.summary() != ""
	}
	if exists && held == (Claim{carried.ID, carried.Shape}) {
		d.state.Carried = withEntries(d.state.Carried, map[string]FlavorDetails{name: carried})
	}
}

// with adds what is carried over. What the flavor declares wins.
func (f wholeFlavor) with(carried FlavorDetails) wholeFlavor {
	f.ExtraSpecs, f.projects = withEntries(carried.ExtraSpecs, f.ExtraSpecs), union(f.projects, carried.Projects)
	if f.Description == "" {
		f.carriedDescription = carried.Description
	}
	return f
}

// withEntries returns a copy of base with the entries of top, or nil if there are none.
func withEntries[T any](base, top map[string]T) map[string]T {
	if len(base)+len(top) == 0 {
		return nil
	}
	both := map[string]T{}
	maps.Copy(both, base)
	maps.Copy(both, top)
	return both
}
