package flavors

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func one(claim Claim) map[string]Claim {
	if claim == (Claim{}) {
		return nil
	}
	return map[string]Claim{"f": claim}
}

func TestDecide(t *testing.T) {
	const derived = "a new UUID"
	small, large := Claim{Shape: "small"}, Claim{Shape: "large"}
	ours, theirs := Claim{"ours", "small"}, Claim{"theirs", "small"}
	for title, test := range map[string]struct {
		held, leaving, want, found Claim
		adopt, retained, protected bool
		id, problem                string
		replaced, remade           bool
	}{
		"new":                            {want: small, id: derived},
		"new with an ID":                 {want: Claim{"7", "small"}, id: "7"},
		"held":                           {held: ours, want: small, found: ours, id: "ours"},
		"deleted by hand":                {held: ours, want: small, id: "ours"},
		"taken":                          {want: small, found: theirs, problem: "set adopt: true"},
		"taken since it was claimed":     {held: ours, want: small, found: theirs, problem: "set adopt: true"},
		"adopted":                        {want: small, found: theirs, adopt: true, id: "theirs"},
		"another size":                   {want: large, found: theirs, adopt: true, problem: "cannot be adopted"},
		"another ID":                     {want: Claim{"7", "small"}, found: theirs, adopt: true, problem: "cannot be adopted"},
		"resized":                        {held: ours, want: large, found: ours, id: derived, replaced: true},
		"resized under its ID":           {held: ours, want: Claim{"ours", "large"}, found: ours, id: "ours", replaced: true, remade: true},
		"interrupted under its ID":       {held: ours, want: Claim{"ours", "large"}, found: Claim{"ours", "large"}, id: "ours", remade: true},
		"resized while retained":         {held: ours, want: large, found: ours, retained: true, id: derived, replaced: true},
		"resized while protected":        {held: ours, want: large, found: ours, retained: true, protected: true, problem: "protected"},
		"a resize is tried again":        {held: Claim{"next", "large"}, leaving: ours, want: large, found: ours, id: "next", replaced: true},
		"a failed resize is undone":      {held: Claim{"next", "large"}, leaving: ours, want: small, found: ours, id: "ours"},
		"a failed removal is undone":     {leaving: ours, want: small, found: ours, id: "ours"},
		"recreated by hand under its ID": {held: ours, want: small, found: Claim{"ours", "large"}, retained: true, problem: "--refresh"},
	} {
		t.Run(title, func(t *testing.T) {
			old := claimsState{HeldScope: "r", Held: one(test.held), Leaving: one(test.leaving)}
			old.Retain = test.retained
			args := claimsArgs{Scope: "r", Flavors: one(test.want), Found: one(test.found), Adopt: test.adopt, Protected: test.protected}
			d := decide(old, args)
			assert.Equal(t, []bool{test.replaced, test.remade}, []bool{len(d.replaced) > 0, len(d.remade) > 0})
			if test.problem != "" {
				require.ErrorContains(t, d.problems.Err(), test.problem)
				return
			}
			require.NoError(t, d.problems.Err())
			held := d.state.Held["f"]
			if test.id == derived {
				assert.Len(t, held.ID, 36)
			} else {
				assert.Equal(t, test.id, held.ID)
			}

			// Once that is deployed, neither the next run nor a refresh, which has this run's inputs, finds work.
			next := args
			next.Found, next.Adopt = one(held), false
			for _, again := range []decision{decide(d.state, next), decide(d.state.refreshed(one(held)), args)} {
				assert.NoError(t, again.problems.Err())
				assert.Empty(t, again.replaced)
				assert.Equal(t, d.state.Held, again.state.Held)
			}
		})
	}
}

// After a failed run the engine may still be due to delete a replaced flavor's ID, whichever flavor has it by then.
func TestAReplacedIDDoesNotComeBack(t *testing.T) {
	change := func(old claimsState, want Claim) decision {
		return decide(old, claimsArgs{Flavors: one(want), Found: old.Held})
	}
	first := change(claimsState{}, Claim{Shape: "small"}).state
	resized := change(first, Claim{Shape: "large"}).state
	undone := change(resized, Claim{Shape: "small"})
	require.NoError(t, undone.problems.Err())
	assert.NotEqual(t, first.Held["f"].ID, undone.state.Held["f"].ID)

	byHand := change(resized, first.Held["f"])
	assert.ErrorContains(t, byHand.problems.Err(), "--refresh")
	byHand = change(resized.refreshed(resized.Held), first.Held["f"])
	assert.NoError(t, byHand.problems.Err())
}

func TestAccessIsRevokedWhoeverInTheStackGrantedIt(t *testing.T) {
	ours := one(Claim{"ours", "small"})
	old := claimsState{Held: ours, Granted: map[string][]string{"f": {"stays", "unrecorded"}}}
	args := claimsArgs{Flavors: ours, Found: ours, Access: map[string][]string{"f": {"stays"}}, Dropped: map[string][]string{"f": {"moved"}}}
	state := decide(old, args).state
	assert.Equal(t, [][]string{{"stays"}, {"moved", "unrecorded"}}, [][]string{state.Granted["f"], state.Revoked["f"]})

	args.Access["f"] = []string{""}
	state = decide(old, args).state
	assert.Equal(t, old.Granted, state.Granted, "in a preview that cannot tell the projects")
	assert.Empty(t, state.Revoked)
}

func TestStacksPickDifferentIDs(t *testing.T) {
	id := func(stack string) string {
		return decide(claimsState{}, claimsArgs{Scope: "r", Stack: stack, Flavors: one(Claim{Shape: "small"})}).state.Held["f"].ID
	}
	assert.NotEqual(t, id("staging"), id("production"))
}

func TestACatalogStaysInItsCloud(t *testing.T) {
	ours, fixed := Claim{"0e6f9c6e-6f0c-4b8e-9d55-0c1f0e1d2a3b", "small"}, Claim{"1", "small"}
	const refused = ""
	for title, test := range map[string]struct {
		region, scope, wantedID string
		namesRegion             bool
		held, found             Claim
		want                    string
	}{
		"unknown in a preview":               {held: ours, want: "west-1"},
		"service registered again":           {region: "west", scope: "west-2", held: ours, found: ours, want: "west-1"},
		"another cloud":                      {region: "west", scope: "west-2", namesRegion: true, held: ours, want: refused},
		"another cloud with the same IDs":    {region: "west", scope: "west-2", held: fixed, found: fixed, want: refused},
		"another cloud with a fixed UUID":    {region: "west", scope: "west-2", wantedID: ours.ID, held: ours, found: ours, want: refused},
		"another region in the shell":        {region: "east", scope: "east-1", held: ours, want: refused},
		"another region in the program":      {region: "east", scope: "east-1", namesRegion: true, held: ours, want: "east-1"},
		"another cloud for an empty catalog": {region: "west", scope: "west-2", want: "west-2"},
	} {
		old := claimsState{ClaimsPolicy: ClaimsPolicy{Region: "west"}, HeldScope: "west-1", Held: one(test.held)}
		d := decide(old, claimsArgs{
			ClaimsPolicy: ClaimsPolicy{Region: test.region}, Scope: test.scope, NamesRegion: test.namesRegion,
			Flavors: one(Claim{test.wantedID, "small"}), Found: one(test.found),
		})
		if test.want == refused {
			assert.ErrorContains(t, d.problems.Err(), "the credentials now lead to "+test.scope, title)
		} else {
			assert.NoError(t, d.problems.Err(), title)
			assert.Equal(t, test.want, d.state.HeldScope, title)
		}
	}
}

func TestWhatIsCarriedOverLastsAsLongAsItsFlavor(t *testing.T) {
	ours := one(Claim{"ours", "small"})
	args := claimsArgs{
		Flavors: one(Claim{Shape: "large"}), Found: ours,
		Undeclared: map[string]FlavorDetails{"f": {Projects: []string{"revoked", "theirs"}}},
	}
	resized := decide(claimsState{Held: ours, Granted: map[string][]string{"f": {"revoked"}}}, args).state
	assert.Equal(t, []string{"theirs"}, resized.Carried["f"].Projects)

	args.Found, args.Undeclared = nil, nil
	assert.Equal(t, resized.Carried, decide(resized, args).state.Carried, "after a kill between the deletion and the creation")
	args.Flavors = one(Claim{Shape: "huge"})
	assert.Empty(t, decide(resized, args).state.Carried)
}

func TestARetainedFlavorIsNoLongerOurs(t *testing.T) {
	ours := Claim{"ours", "small"}
	released := decide(claimsState{ClaimsPolicy: ClaimsPolicy{Retain: true}, Held: one(ours)}, claimsArgs{}).state
	again := decide(released, claimsArgs{Flavors: one(ours), Found: one(ours)})
	assert.ErrorContains(t, again.problems.Err(), "set adopt: true")
}
