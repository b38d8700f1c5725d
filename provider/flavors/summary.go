package flavors

import (
	"maps"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

const (
	flavorToken  = "openstack:compute/flavor:Flavor"
	accessToken  = "openstack:compute/flavorAccess:FlavorAccess"
	adoptedToken = "openstackx:index:AdoptedFlavor"
	claimsToken  = "openstackx:index:FlavorClaims"
)

// savedClaims are the saved outputs of a FlavorClaims.
type savedClaims struct {
	Scope   any `pulumi:"heldScope"`
	Held    any `pulumi:"held"`
	Leaving any `pulumi:"leaving"`
	Retain  any `pulumi:"retain"`
}

// strength ranks the claim to the flavor behind a child's name.
func (s savedClaims) strength(child string) int {
	name, scope := splitChildName(child)
	for i, claims := range []any{s.Held, s.Leaving} {
		if byName, _ := claims.(map[string]any); byName[name] != nil && s.Scope == scope {
			return 2 - i
		}
	}
	return 0
}

// wasPrivate tells whether only administrators could see the flavor of this name.
func (s savedClaims) wasPrivate(name string) bool {
	byName, _ := s.Held.(map[string]any)
	claim, _ := byName[name].(map[string]any)
	shape, _ := claim["shape"].(string)
	return !parseShape(shape).IsPublic
}

// splitChildName takes apart NAME@SCOPE, and NAME@SCOPE/PROJECT.
func splitChildName(child string) (name, scope string) {
	at := strings.LastIndex(child, "@")
	scope, _, _ = strings.Cut(child[at+1:], "/")
	return child[:max(at, 0)], scope
}

// A summariser words the steps of the stock back end.
type summariser struct {
	*stockBuilder
	before savedClaims
	// hasSiblings says that the stack has other catalogs, to which a flavor may move.
	hasSiblings bool
}

// isUnseen tells whether a flavor stays, although a reader's preview registers no children for it.
func (b *stockBuilder) isUnseen(name string) bool {
	return b.p.cloud.partial && slices.Contains(b.claims.hidden, name) && b.claims.held[name].ID != "" && !b.p.records[name].hasAdopted
}

// summarise finds the catalog's saved children by the claims to them. One that no catalog claims any more is the
// remains of a failed deletion, and counts for each.
func summarise(c *component.Context, p *plan, claims claimsChild) error {
	if !c.DryRun() {
		return nil
	}
	all, err := component.SavedResources[savedClaims](c)
	if err != nil {
		return err
	}
	own, err := component.SavedChildren[savedClaims](c)
	before, deployed := own[component.ChildKey{Type: claimsToken, Name: c.Child("claims")}]
	var catalogs []savedClaims
	for resource, saved := range all {
		if resource.Type() == claimsToken {
			catalogs = append(catalogs, saved)
		}
	}
	b := &stockBuilder{c: c, p: p, claims: claims}
	owned := map[string][]string{flavorToken: nil, accessToken: nil, adoptedToken: nil}
	for child := range all {
		token, name := string(child.Type()), child.Name()
		_, isFlavor := owned[token]
		isStronger := func(other savedClaims) bool { return other.strength(name) > before.strength(name) }
		inCatalog := strings.HasSuffix(string(child.QualifiedType()), ":FlavorCatalog$"+token)
		flavor, _ := splitChildName(name)
		if deployed && isFlavor && inCatalog && !slices.ContainsFunc(catalogs, isStronger) && !b.isUnseen(flavor) {
			owned[token] = append(owned[token], name)
		}
	}
	for token, names := range owned {
		c.OwnsSaved(token, names)
	}
	c.Summarise(summariser{b, before, len(catalogs) > 1}.describe)
	return err
}

func (b summariser) describe(s *component.Summary) {
	// FlavorClaims also revokes what has no step of its own, and what a replaced or moved flavor loses.
	var revoked []string
	for _, claims := range s.Take(component.AnyOp, "FlavorClaims") {
		if byFlavor := claims.NewOutputs.Get("revoked"); byFlavor.IsMap() {
			revoked = slices.Collect(maps.Keys(byFlavor.AsMap().AsMap()))
		}
	}
	whole := b.describeFlavors(s)
	// flavorsOf leaves out the flavors that come or go.
	flavorsOf := func(steps []component.Step) (names []string) {
		for _, step := range steps {
			if name, _ := splitChildName(step.Name); !whole[name] {
				names = append(names, name)
			}
		}
		return union(names, nil)
	}
	unseenRevoked, unseenGranted := b.unseenAccess()
	revoked = union(slices.Concat(revoked, unseenRevoked), flavorsOf(s.Take(component.Delete|component.Replace, "FlavorAccess")))
	s.SayOf(component.Delete, "Takes some projects' access to %s away", "flavor", revoked)
	s.SayOf(component.Update, "Gives more projects access to %s", "flavor", union(unseenGranted, flavorsOf(s.Take(component.Create, "FlavorAccess"))))
	s.Take(component.AnyOp, "FlavorAccess")

	edited := flavorsOf(s.Take(component.Update, "Flavor"))
	s.Take(component.Update, "AdoptedFlavor")
	for _, specs := range s.Take(component.AnyOp, "FlavorSpecs") {
		for _, e := range b.p.entries {
			if specs.Op != component.Delete && !whole[e.Name] && (specs.Changes("flavors", e.Name, "description") || specs.Changes("flavors", e.Name, "extraSpecs")) {
				edited = append(edited, e.Name)
			}
		}
	}
	s.SayOf(component.Update, "Changes the description or extra specs of %s", "flavor", union(edited, nil))
	if onDelete := b.p.args.Deletion(); b.before.Held != nil && onDelete.Known() && b.p.retain() != (b.before.Retain == true) {
		s.Sayf(component.Update, "Sets onDelete to %s, for the flavors that leave the catalog after this update", onDelete)
	}
}

// unseenAccess compares the program with the state for the flavors that have no steps in a reader's preview. It returns
// those that a project loses, and those that one gains.
func (b summariser) unseenAccess() (revoked, granted []string) {
	for _, e := range b.p.entries {
		if !b.isUnseen(e.Name) {
			continue
		}
		var wanted []string
		for _, id := range b.projectsOf(e) {
			wanted = append(wanted, id.V)
		}
		had := b.p.records[e.Name].projects()
		if len(without(had, wanted)) > 0 {
			revoked = append(revoked, e.Name)
		}
		if len(without(wanted, had)) > 0 {
			granted = append(granted, e.Name)
		}
	}
	return revoked, granted
}

// describeFlavors returns the names of the flavors that come or go. FlavorClaims replaces some with no step of their own.
func (b summariser) describeFlavors(s *component.Summary) map[string]bool {
	whole, ops := map[string]bool{}, map[string]component.Op{}
	var deleted, replaced, uncertain, lost, adopted, created []string
	for _, step := range s.Take(component.AnyOp&^component.Update, "Flavor", "AdoptedFlavor") {
		name, _ := splitChildName(step.Name)
		if whole[name] = true; step.Op == component.Delete {
			deleted = append(deleted, name)
		} else {
			ops[name] = step.Op
		}
	}
	for _, e := range b.p.entries {
		_, exists := b.p.cloud.found[e.Name]
		exists = exists || b.p.cloud.partial && b.before.wasPrivate(e.Name)
		switch op := ops[e.Name]; {
		case b.p.args.Orc.Set:
			continue
		case exists && e.shape().Unknown:
			uncertain = append(uncertain, e.Name)
		case op == component.Replace && !exists && b.p.cloud.client != nil:
			lost = append(lost, e.Name)
		case op == component.Replace || b.replaced(e) != "":
			replaced = append(replaced, e.Name)
		case op == component.Import:
			adopted = append(adopted, e.Name)
		case op == component.Create:
			created = append(created, e.Name)
		default:
			continue
		}
		whole[e.Name] = true
	}
	switch deleted = union(deleted, nil); {
	case b.before.Retain == true:
		s.SayOf(component.Update, "Leaves %s in the cloud, unmanaged", "flavor", deleted)
	case b.hasSiblings:
		s.SayOf(component.Delete, "Deletes %s, except any that another catalog of this stack takes over", "flavor", deleted)
	default:
		s.SayOf(component.Delete, "Deletes %s", "flavor", deleted)
	}
	s.SayOf(component.Replace, "Replaces %s, because Nova cannot change a flavor in place", "flavor", replaced)
	s.SayOf(component.Replace, "May replace %s", "flavor", uncertain)
	s.SayOf(component.Import, "Takes over %s", "flavor", adopted)
	s.SayOf(component.Create, "Creates %s again, after a deletion outside Pulumi", "flavor", lost)
	s.SayOf(component.Create, "Creates %s", "flavor", created)
	return whole
}
