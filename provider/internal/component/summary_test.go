package component

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
)

func TestStepsFollowFromTheHooksAndTheState(t *testing.T) {
	port := func(name string) ChildKey { return ChildKey{"openstack:networking/port:Port", "a-" + name} }
	flavor := func(name string) ChildKey { return ChildKey{"openstack:compute/flavor:Flavor", name} }
	w := watcher{
		owned: map[string][]string{flavor("").Type: {"a-own"}},
		steps: map[ChildKey]Step{port("new"): {Op: Create}, port("replaced"): {Op: Create}, port("updated"): {Op: Update}},
	}
	saved := map[ChildKey]struct{}{
		port("replaced"): {}, port("updated"): {}, port("same"): {}, port("dropped"): {},
		flavor("a-of-another-catalog"): {}, {"pulumi:providers:openstackx", "a-provider"}: {},
	}
	exists := map[ChildKey]bool{
		port("new"): false, port("replaced"): false, port("updated"): true, port("same"): true, port("found"): true, port("untargeted"): false,
	}
	assert.Equal(t, []Step{
		{Op: Delete, Type: "Flavor", Name: "a-own"},
		{Op: Delete, Type: "Port", Name: "dropped"}, {Op: Import, Type: "Port", Name: "found"}, {Op: Create, Type: "Port", Name: "new"},
		{Op: Replace, Type: "Port", Name: "replaced"}, {Op: Update, Type: "Port", Name: "updated"},
	}, w.complete("a", saved, exists))
}

func TestASummaryNamesWhatNobodyTookAndPutsTheGravestFirst(t *testing.T) {
	s := Summary{steps: []Step{{Op: Delete, Type: "Port", Name: "old"}, {Op: Update, Type: "Memory"}, {Op: Replace, Type: "Router"}}}
	for i := range 1000 {
		s.steps = append(s.steps, Step{Op: Create, Type: "Flavor", Name: fmt.Sprint(i)})
	}
	s.SayOf(Create, "Creates %s", "flavor", Names(s.Take(Create, "Flavor")))
	s.SayOf(Delete, "Deletes %s", "flavor", Names(s.Take(Delete, "Flavor")))
	s.SayEach(s.Take(AnyOp, "Router"), map[string]string{"Router": "its router"})
	assert.Equal(t, []sentence{
		{Delete, "Deletes the Port old"},
		{Replace, "Replaces its router"},
		{Interrupt, "Some inputs are not known yet, so the update may do less than this"},
		{Create, "Creates 1000 flavors (0, 1, 2, 3, 4, 5, 6, 7, 8 and 991 more)"},
	}, s.end(true, false))
}

func TestASummaryNamesAllThatGoesOrStops(t *testing.T) {
	names := strings.Fields("a b c d e f g h i j k l")
	for _, op := range []Op{Delete, Replace, Interrupt} {
		var s Summary
		s.SayOf(op, "%s", "node", names)
		assert.Equal(t, []sentence{{op, "12 nodes (a, b, c, d, e, f, g, h, i, j, k and l)"}}, s.sentences)
	}
}

func TestAPartOfASecretOrUnknownInputIsSoToo(t *testing.T) {
	inputs := property.NewMap(map[string]property.Value{
		"secret":  property.New(map[string]property.Value{"part": property.New("text")}).WithSecret(true),
		"unknown": property.New(property.Computed),
	})
	assert.True(t, At(inputs, "secret", "part").Secret())
	assert.True(t, At(inputs, "unknown", "part").IsComputed())
	assert.True(t, At(inputs, "absent", "part").IsNull())
}
