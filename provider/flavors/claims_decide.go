package flavors

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// A decision says which flavor each name of a catalog stands for after this run.
type decision struct {
	state claimsState
	// replaced has the IDs of the flavors that must go to make room for a different one, by name.
	replaced map[string]string
	// remade are the flavors that no stock resource will create. One that is not replaced only needs completing.
	remade   map[string]Claim
	problems problem.List
}

func decide(old claimsState, args claimsArgs) decision {
	d := decision{replaced: map[string]string{}, remade: map[string]Claim{}}
	if !old.sameCloud(args) {
		if moves := args.NamesRegion && args.Region != old.Region; len(old.Held) > 0 && !moves {
			d.state = old
			d.problems.Add("", anotherCloud(old.HeldScope, args.Scope))
			return d
		}
		old = claimsState{HeldScope: args.Scope}
	}
	d.state = claimsState{
		ClaimsPolicy: args.ClaimsPolicy, HeldScope: old.HeldScope, FormerIDs: old.FormerIDs,
		Held: map[string]Claim{}, Leaving: map[string]Claim{}, ProjectIDs: map[string]string{},
		Granted: map[string][]string{}, Revoked: map[string][]string{},
	}
	for name, id := range args.Projects {
		d.state.ProjectIDs[name] = cmp.Or(id, old.ProjectIDs[name])
	}

	var taken []string
	for _, name := range slices.Sorted(maps.Keys(args.Flavors)) {
		want, before := args.Flavors[name], old.Held[name]
		live, exists := args.Found[name]
		// A refresh compares with the inputs of the last deployment, which still list what that replaced.
		exists = exists && live != old.Gone[name]
		retry := live == old.Leaving[name]
		ours := retry || live.ID == before.ID
		recreated := ours && !retry && live.Shape != before.Shape
		fits := want.Shape == "" || want.Shape == live.Shape && cmp.Or(want.ID, live.ID) == live.ID

		switch {
		case !exists:
			d.claimNew(name, want, before, args)
		case recreated && fits && want.Shape != "":
			// A replacement under the same ID was interrupted.
			d.state.Held[name], d.remade[name] = live, live
		case recreated:
			d.problems.Addf(name, "the flavor was recreated outside Pulumi and now has %s; run `pulumi up --refresh`", live.Shape)
		case fits && (ours || args.Adopt):
			d.state.Held[name] = live
		case fits:
			taken = append(taken, name)
		case !ours:
			d.problems.Addf(name, "a different flavor already has this name, and cannot be adopted: it has %s and the ID %s. "+
				"Change the definition to match it, choose another name, or delete that flavor", live.Shape, live.ID)
		case args.Protected:
			d.problems.Addf(name, "the change replaces the flavor, but the catalog is protected. Undo it, or remove the protect option")
		default:
			if args.Adopted[name] {
				want.ID = cmp.Or(want.ID, live.ID)
			}
			d.claimNew(name, want, before, args)
			d.state.Leaving[name] = live
			d.replaced[name] = live.ID
			if next := d.state.Held[name]; next.ID == live.ID || args.Adopted[name] {
				d.remade[name] = next
			} else if !old.Retain {
				d.state.FormerIDs = union(d.state.FormerIDs, []string{live.ID})
			}
		}
		if id := d.state.Held[name].ID; id != live.ID && id != before.ID && slices.Contains(old.FormerIDs, id) {
			d.problems.Addf(name, "an earlier change replaced a flavor with this ID. If that run failed, Pulumi is still due to "+
				"delete the ID, and would delete the new flavor. Run `pulumi up --refresh`, which settles that")
		}
		d.decideAccess(name, old, args)
		d.decideCarried(name, old, args)
		if args.Partial && slices.Contains(old.Hidden, name) && d.state.Held[name] == before {
			d.state.Hidden = append(d.state.Hidden, name)
		}
	}
	if len(taken) > 0 {
		d.problems.Addf("", "the cloud already has flavors that this catalog did not create: %s. "+
			"To take them over with their IDs, set adopt: true; otherwise leave them out", problem.Choice(taken))
	}
	for name, claim := range old.Held {
		if _, wanted := args.Flavors[name]; !wanted && !old.Retain {
			d.state.Leaving[name] = claim
		}
	}
	return d
}

// decideAccess revokes what any catalog of the stack has granted and this one does not want. The engine alone would
// leave that in place if the FlavorAccess is retained, or if it never learnt of the grant.
func (d *decision) decideAccess(name string, old claimsState, args claimsArgs) {
	wanted := union(args.Access[name], nil)
	revoked := without(union(old.Granted[name], args.Dropped[name]), wanted)
	if slices.Contains(wanted, "") {
		// A preview cannot tell who the projects are.
		wanted, revoked = old.Granted[name], nil
	}
	if len(wanted) > 0 {
		d.state.Granted[name] = wanted
	}
	if _, exists := args.Found[name]; exists && len(revoked) > 0 {
		d.state.Revoked[name] = revoked
	}
}

// awaitsProject tells whether one of a flavor's projects is still to be created, and not only hidden from this user.
func (d *decision) awaitsProject(name string, args claimsArgs) bool {
	unresolved := len(args.Projects) == 0 || slices.Contains(slices.Collect(maps.Values(d.state.ProjectIDs)), "")
	return unresolved && slices.Contains(args.Access[name], "")
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// claimNew claims a name for a flavor that is still to be created. One that was deleted by hand gets its ID back.
func (d *decision) claimNew(name string, want, before Claim, args claimsArgs) {
	switch {
	case want.Shape == "" && before.ID == "":
		return
	case want.Shape == "", want.ID == "" && want.Shape == before.Shape:
		want = before
	case want.ID == "":
		// Not random, so that a preview shows the ID that the deployment will use. It follows from the last ID, so
		// that undoing a change does not bring back an ID that the engine may still be due to delete.
		seed := strings.Join([]string{"openstackx:flavor", args.Stack, d.state.HeldScope, name, want.Shape + before.ID}, "\n")
		want.ID = uuid.NewSHA1(uuid.NameSpaceURL, []byte(seed)).String()
	}
	d.state.Held[name] = want
}

// sameCloud also recognises a cloud whose compute service was registered again. The children must keep their names
// then, or the engine would delete every flavor under its old one.
func (s claimsState) sameCloud(args claimsArgs) bool {
	if args.Scope == "" || args.Scope == s.HeldScope {
		return true
	}
	if s.Region != args.Region && s.Region != "" && args.Region != "" {
		return false
	}
	for name, live := range args.Found {
		ours := live.ID == s.Held[name].ID || live == s.Leaving[name]
		if ours && identifiesCloud(live.ID, args.Flavors[name].ID != "") {
			return true
		}
	}
	return false
}

// hiddenFrom returns the private flavors that are not among those found.
func (s claimsState) hiddenFrom(found map[string]Claim) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Held)) {
		if _, visible := found[name]; !visible && !parseShape(s.Held[name].Shape).IsPublic {
			names = append(names, name)
		}
	}
	return names
}

// refreshed never forgets a held flavor: one that is missing may only be hidden from a read-only user.
func (s claimsState) refreshed(found map[string]Claim) claimsState {
	s.FormerIDs = nil
	s.Held, s.Leaving, s.Gone = maps.Clone(s.Held), maps.Clone(s.Leaving), maps.Clone(s.Gone)
	for name, claim := range s.Held {
		if found[name].ID == claim.ID {
			s.Held[name] = found[name]
		}
	}
	for name, claim := range s.Leaving {
		if live, exists := found[name]; exists && live != claim {
			if s.Gone == nil {
				s.Gone = map[string]Claim{}
			}
			s.Gone[name] = claim
			delete(s.Leaving, name)
		}
	}
	return s
}
