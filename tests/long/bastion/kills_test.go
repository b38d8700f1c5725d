package bastion

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func TestABastionAfterAKill(t *testing.T) {
	t.Parallel()
	cloud, flavor := projectWithImage(t), newFlavor(t, 128)
	before, proxy := cloud.Contents(t), faultproxy.New(t, cloud)
	stack := cli.YAML(t, proxy.Cloud, fmt.Sprintf(program, flavor, ""))
	victim := &seriesrig.Victim{Stack: stack}
	// With one step at a time, the kill leaves no other request in doubt.
	killAfter := func(write faultproxy.Match) {
		proxy.Inject(faultproxy.Fault{Match: write, Applied: true, Stall: true, Do: func(faultproxy.Request) { victim.Signal(os.Kill) }})
		require.Error(t, victim.Run("up", "--parallel", "1"))
		require.Zero(t, proxy.Pending())
		victim.Recover()
	}
	servers := func() []lab.Object { return lab.List(t, cloud.Compute, "servers", "servers") }

	// Our own resource finds what it did. The stock server does not, so its stray must make way.
	killAfter(faultproxy.Match{Ours: true, Method: "POST", Path: "/security-group-rules$"})
	killAfter(faultproxy.ServerCreations)
	require.Len(t, servers(), 1)
	stray := servers()[0].String("id")
	stack.Up()
	stack.ExpectNoChanges()
	require.Len(t, servers(), 1)
	assert.NotEqual(t, stray, servers()[0]["id"])
	stack.Destroy()
	assert.ElementsMatch(t, before, cloud.Contents(t))
}

// It runs alone, because the sweep finds a server by its port, which Nova must have bound by then.
func TestDestroyStraightAfterAKillLeavesNothing(t *testing.T) {
	g := newGate(t)
	before, victim := g.cloud.Contents(t), &seriesrig.Victim{Stack: g.set(nil).Stack}
	for _, write := range []string{"/floatingips$", "/routers$", "/add_router_interface$", "/ports$", "/servers$"} {
		g.proxy.Inject(faultproxy.Fault{
			Match: faultproxy.Match{Writes: true, Path: write}, Applied: true, Stall: true, Do: func(faultproxy.Request) { victim.Signal(os.Kill) },
		})
		require.Error(t, victim.Run("up", "--parallel", "1"))
		require.Zero(t, g.proxy.Pending())
		victim.Recover()
		assert.Contains(t, g.Destroy().Output, "which an earlier run had created", write)
		require.ElementsMatch(t, before, g.cloud.Contents(t), write)
	}
}
