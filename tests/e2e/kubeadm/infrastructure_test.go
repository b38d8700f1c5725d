package kubeadm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestARefreshFindsGroupsOnANodeExceptThoseOfLoadBalancers(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	newGroup := func(name string) string {
		group := lab.Do(t, c.Project.Network, "POST", "security-groups", lab.Object{"security_group": lab.Object{"name": name}})
		id := group.Object("security_group").String("id")
		t.Cleanup(func() { lab.Do(t, c.Project.Network, "DELETE", "security-groups/"+id, nil) })
		return id
	}
	loadBalancer, byHand := newGroup("lb-sg-1234-default-web"), newGroup("open")
	earlier, later, last := newGroup("earlier"), newGroup("later"), newGroup("last")
	c.Inputs["securityGroups"] = []string{earlier}
	c.Stack.Env = append(c.Stack.Env, "PULUMI_EXPERIMENTAL=true")
	c.Saved().Preview("--save-plan", "plan.json")
	c.Stack.Up("--plan", "plan.json")
	port := func() lab.Object { return lab.List(t, c.Project.Network, "ports?name="+first, "ports")[0] }
	allowed := append(port()["security_groups"].([]any), loadBalancer)
	attach := func(groups []any) {
		lab.Do(t, c.Project.Network, "PUT", "ports/"+port().String("id"), lab.Object{"port": lab.Object{"security_groups": groups}})
	}
	attach(allowed)
	c.Stack.ExpectNoChanges()

	// A stack of release 0.1.0 has no guard, and gets it without losing a group unannounced.
	attach(append(allowed, byHand))
	for _, resource := range c.Stack.Resources() {
		if resource["type"] == "openstackx:index:PortSecurityGroups" {
			c.Stack.Must("state", "delete", "--yes", "--target-dependents", resource.String("urn"))
		}
	}
	swap := func(old, added string) {
		allowed[slices.Index(allowed, any(old))], c.Inputs["securityGroups"] = added, []string{added}
	}
	swap(earlier, later)
	assert.Contains(t, c.Saved().Up().Output, byHand+" was attached to the port")
	assert.ElementsMatch(t, append(allowed, byHand), port()["security_groups"])

	assert.Equal(t, []string{"update"}, c.Stack.Up("--refresh").Ops(":PortSecurityGroups"))
	assert.ElementsMatch(t, allowed, port()["security_groups"])

	// The plan also has a new node and a new admin certificate.
	swap(later, last)
	c.Pool["count"], c.Inputs["adminCertificateDays"] = 1, 30
	c.Saved().Preview("--save-plan", "plan.json")
	c.Stack.Up("--plan", "plan.json")
	assert.ElementsMatch(t, allowed, port()["security_groups"])
	c.Stack.Destroy()
}
