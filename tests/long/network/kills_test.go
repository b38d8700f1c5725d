package network

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

var (
	anyID    = regexp.MustCompile(`[0-9a-f-]{36}`)
	nameInIt = regexp.MustCompile(`"name":"[^"]*"`)
)

// Each run is killed at the first write to Neutron that has not killed one yet, after Neutron has carried it out.
func TestAKillAtEveryWriteLeavesNoStray(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string][]string{
		"BastionStack": {"servers: x", "security_groups: x-ssh", "security_groups: x-target", "ports: x-port"},
		"KubeadmCluster": {
			"servers: x-control-plane-1", "security_groups: x-nodes", "security_groups: x-control-plane",
			"ports: x-api", "ports: x-control-plane-1",
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, kind)
			s.inputs["tags"] = []string{"tagged"}
			// These only look like leftovers.
			s.create("network", lab.Object{"name": "x-network"})
			s.create("security_group", lab.Object{"name": "x-ssh", "description": "SSH to the bastion"})
			before := s.project.Contents(t)

			victim := &seriesrig.Victim{Stack: s.saved()}
			var killedAt []string
			identify := func(r faultproxy.Request) string {
				return anyID.ReplaceAllString(r.String(), "ID") + nameInIt.FindString(r.Body)
			}
			isNew := func(r faultproxy.Request) bool { return !slices.Contains(killedAt, identify(r)) }
			for {
				struck := make(chan string, 1)
				s.proxy.Inject(faultproxy.Fault{
					Match: faultproxy.Match{Service: "network", Writes: true, When: isNew}, Applied: true, Stall: true,
					Do: func(r faultproxy.Request) { struck <- identify(r); victim.Signal(os.Kill) },
				})
				// With one step at a time, the kill leaves no other request in doubt.
				err := victim.Run("up", "--parallel", "1")
				if len(struck) == 0 {
					require.NoError(t, err, "after kills at %q", killedAt)
					break
				}
				s.stack.EndOrphans()
				killedAt = append(killedAt, <-struck)
				t.Log("killed at", killedAt[len(killedAt)-1])
				victim.Recover()
			}
			s.proxy.Reset()
			assert.Contains(t, killedAt, "PUT network/v2.0/routers/ID/add_router_interface")
			s.stack.ExpectNoChanges()

			expected := slices.Concat(before, want, []string{"networks: x-network", "subnets: x-subnet", "routers: x-router", "floatingips: "})
			contents := slices.DeleteFunc(s.project.Contents(t), regexp.MustCompile(`^ports: $|^server_groups`).MatchString)
			assert.ElementsMatch(t, expected, contents)
			s.stack.Destroy()
			assert.ElementsMatch(t, before, s.project.Contents(t))
		})
	}
}

func TestAKillWhileANodesServerIsCreatedLeavesNoTwin(t *testing.T) {
	t.Parallel()
	s := newSite(t, "KubeadmCluster")
	s.inputs["workers"] = []lab.Object{{"name": "w", "count": 1, "flavor": s.inputs["controlPlane"].(lab.Object)["flavor"]}}
	victim := &seriesrig.Victim{Stack: s.saved()}
	for _, node := range []string{"x-control-plane-1", "x-w-1"} {
		creates := func(r faultproxy.Request) bool { return strings.Contains(r.Body, `"name":"`+node+`"`) }
		s.proxy.Inject(faultproxy.Fault{
			Match: faultproxy.Match{Service: "compute", Writes: true, When: creates}, Applied: true, Stall: true,
			Do: func(faultproxy.Request) { victim.Signal(os.Kill) },
		})
		require.Error(t, victim.Run("up", "--parallel", "1"))
		s.stack.EndOrphans()
		victim.Recover()
		require.Contains(t, kubeadmrig.ServerIDs(t, s.project), node)
	}
	s.proxy.Reset()
	assert.Contains(t, s.stack.Up().Output, "the update removes the server x-w-1")
	assert.Len(t, lab.List(t, s.project.Compute, "servers", "servers"), 2)
	assert.Contains(t, kubeadmrig.StoredUserData(t, kubeadmrig.ServerIDs(t, s.project)["x-control-plane-1"]).Text, "InitConfiguration")
	s.stack.Destroy()
	assert.Equal(t, []string{"images: linux"}, s.project.Contents(t))
}
