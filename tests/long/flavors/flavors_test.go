// Package flavors has the long tests of FlavorCatalog.
package flavors

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func program(prefix string, count, ram int) string {
	var text strings.Builder
	text.WriteString("resources:\n  catalog:\n    type: openstackx:FlavorCatalog\n    properties:\n      flavors:\n")
	for i := range count {
		fmt.Fprintf(&text, "        - {name: %s-%d, vcpus: 1, ram: %d, extraSpecs: {'x:name': %[1]s-%[2]d}}\n", prefix, i, ram)
	}
	return text.String()
}

// complete counts the flavors that have the prefix, and checks that each has its size and extra spec.
func complete(t *testing.T, cloud *lab.Cloud, prefix string, ram int) (count int) {
	for _, flavor := range lab.List(t, cloud.Compute, "flavors/detail?is_public=None", "flavors") {
		if strings.HasPrefix(flavor.String("name"), prefix) {
			count++
			assert.Equal(t, []any{ram, flavor["name"]}, []any{flavor.Int("ram"), flavor.Object("extra_specs")["x:name"]})
		}
	}
	return count
}

func TestThreeHundredFlavors(t *testing.T) {
	const count = 300
	proxy, prefix := faultproxy.New(t, lab.Admin(t)), lab.Unique("many")
	stack := cli.YAML(t, proxy.Cloud, program(prefix, count, 128))
	// Other tests' flavors may add a page to each listing.
	requestsAtMost := func(limit int, run func()) {
		proxy.Reset()
		run()
		assert.LessOrEqual(t, len(proxy.Requests(faultproxy.Match{Ours: true})), limit+10)
	}

	requestsAtMost(0, func() { stack.Up("--parallel", "32") })
	require.Equal(t, count, complete(t, proxy.Cloud, prefix, 128))
	assert.Less(t, len(stack.Resources()), count+10)
	requestsAtMost(0, func() { stack.Must("refresh", "--expect-no-changes") })
	requestsAtMost(0, func() { stack.Preview("--expect-no-changes") })
	requestsAtMost(count, func() { stack.Destroy() })
	assert.Zero(t, complete(t, proxy.Cloud, prefix, 128))
}

// withID gives the first flavor of a program a fixed ID, unless id is empty.
func withID(program, id string) string {
	return strings.Replace(program, "vcpus:", "id: '"+id+"', vcpus:", 1)
}

var creation = faultproxy.Match{Method: "POST", Path: "/flavors$"}

func TestTheRunAfterAKillConverges(t *testing.T) {
	t.Parallel()
	for title, id := range map[string]string{"any ID": "", "fixed ID": lab.Unique("id")} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			proxy, prefix := faultproxy.New(t, lab.Admin(t)), lab.Unique("killed")
			stack := cli.YAML(t, proxy.Cloud, "")
			ram := 127
			// The first round creates the flavor, and each later one replaces it, which begins with a trial creation.
			for _, fault := range []faultproxy.Fault{
				{Match: creation}, {Match: faultproxy.Match{Method: "DELETE"}}, {Match: creation, Skip: 1},
				{Match: faultproxy.Match{Method: "POST", Path: "os-extra_specs"}},
			} {
				for _, applied := range []bool{true, false} {
					ram++
					t.Logf("killing at %s %s, applied: %v", fault.Method, fault.Path, applied)
					stack.Program(withID(program(prefix, 1, ram), id))
					command := stack.Command("up")
					started := make(chan *os.Process, 1)
					fault.Applied, fault.Reset = applied, true
					fault.Do = func(faultproxy.Request) {
						assert.NoError(t, (<-started).Kill())
						stack.EndOrphans()
					}
					proxy.Inject(fault)
					require.NoError(t, command.Start())
					started <- command.Process
					require.Error(t, command.Wait())
					proxy.WaitIdle()
					require.Zero(t, proxy.Pending())

					stack.Must("cancel", "--yes")
					stack.Up()
					require.Equal(t, 1, complete(t, proxy.Cloud, prefix, ram))
				}
			}
			stack.ExpectNoChanges()
		})
	}
}

func TestFaultsWhileReplacingUnderAFixedID(t *testing.T) {
	t.Parallel()
	proxy, prefix := faultproxy.New(t, lab.Admin(t)), lab.Unique("fixed")
	stack := cli.YAML(t, proxy.Cloud, withID(program(prefix, 1, 128), prefix))
	stack.Up()
	stack.Program(withID(program(prefix, 1, 256), prefix))

	proxy.Inject(faultproxy.Fault{Match: creation, Skip: 1, Status: http.StatusForbidden})
	assert.Contains(t, stack.Fail("up"), "is in place")
	assert.Equal(t, 1, complete(t, proxy.Cloud, prefix, 128))

	proxy.Inject(faultproxy.Fault{Match: creation, Skip: 1, Applied: true, Reset: true})
	stack.Up()
	assert.Zero(t, proxy.Pending())
	assert.Equal(t, 1, complete(t, proxy.Cloud, prefix, 256))
	stack.Must("refresh", "--expect-no-changes")

	// The old flavor is gone already, so the stock resource creates the new one.
	lab.Do(t, proxy.Cloud.Compute, "DELETE", "flavors/"+prefix, nil)
	stack.Program(withID(program(prefix, 1, 512), prefix))
	proxy.Inject(faultproxy.Fault{Match: creation, Applied: true, Status: http.StatusGatewayTimeout})
	stack.Up()
	assert.Zero(t, proxy.Pending())
	assert.Equal(t, 1, complete(t, proxy.Cloud, prefix, 512))
	stack.ExpectNoChanges()
}

func TestAnAdoptedFlavorWithASecretComesBack(t *testing.T) {
	t.Parallel()
	admin, prefix := lab.Admin(t), lab.Unique("secret")
	name := prefix + "-0"
	lab.Do(t, admin.Compute, "POST", "flavors", lab.Object{"flavor": lab.Object{"name": name, "id": prefix, "vcpus": 1, "ram": 128, "disk": 0}})
	lab.Do(t, admin.Compute, "POST", "flavors/"+prefix+"/os-extra_specs", lab.Object{"extra_specs": lab.Object{"x:token": "hush-hush"}})
	stack := cli.YAML(t, admin, program(prefix, 1, 128)+
		"      adopt: true\n      onDelete: delete\n      extraSpecs: {'x:token': {'fn::secret': hush-hush}}\n")
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	stack.Preview("--save-plan", "plan.json")
	stack.Up("--plan", "plan.json")

	lab.Do(t, admin.Compute, "DELETE", "flavors/"+prefix, nil)
	stack.Up()
	assert.Empty(t, stack.Up().Changes)
	assert.Equal(t, 1, complete(t, admin, prefix, 128))
	assert.NotContains(t, stack.ExpectNoChanges().Output+stack.State(), "hush-hush")
	stack.Destroy()
	assert.Zero(t, complete(t, admin, prefix, 128))
}

func TestASavedPlanHoldsWithUnknownInputs(t *testing.T) {
	t.Parallel()
	admin, prefix := lab.Admin(t), lab.Unique("planned")
	gib := 1000 + rand.IntN(1_000_000)
	// The ID of another catalog's flavor, unknown in the preview, is an SCS name that gives the size.
	source := fmt.Sprintf(`  source:
    type: openstackx:FlavorCatalog
    properties: {flavors: [{name: of-%[1]s, id: SCS-1V-%[2]d, vcpus: 1, ram: 128}]}
variables:
  parsed: {'fn::invoke': {function: 'openstackx:parseFlavorName', arguments: {name: '${source.ids["of-%[1]s"]}'}}}
`, prefix, gib)
	stack := cli.YAML(t, admin, strings.Replace(program(prefix, 1, 128), "ram: 128", "ram: '${parsed.ram}'", 1)+source)
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	stack.Preview("--save-plan", "plan.json")
	stack.Up("--plan", "plan.json")
	assert.Equal(t, 1, complete(t, admin, prefix, gib*1024))
}
