package flavors

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// failNeighbourAtDeletion makes the neighbour's creation fail just when Nova has deleted the flavor with this ID.
func failNeighbourAtDeletion(proxy *faultproxy.Proxy, id string) {
	deleted := make(chan struct{})
	release := sync.OnceFunc(func() { close(deleted) })
	time.AfterFunc(2*time.Minute, release)
	neighbour := faultproxy.Match{Method: "POST", When: func(r faultproxy.Request) bool { return strings.Contains(r.Body, "-neighbour") }}
	waiting := make(chan struct{})
	proxy.Inject(
		faultproxy.Fault{Match: neighbour, Status: http.StatusForbidden, Do: func(faultproxy.Request) {
			close(waiting)
			<-deleted
		}},
		faultproxy.Fault{Match: faultproxy.Match{Method: "DELETE", Path: "/flavors/" + id + "$"}, Applied: true, Do: func(faultproxy.Request) {
			select {
			case <-waiting:
			case <-deleted:
			}
			release()
			time.Sleep(time.Second) // for the engine to notice
		}},
	)
}

func TestAFailingNeighbourCostsNoFlavor(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	team := lab.NewProject(t)
	proxy := faultproxy.New(t, s.Admin)
	program := func(ram int) string {
		rest := fmt.Sprintf("vcpus: 1, ram: %d, isPublic: false, projects: [%s]}", ram, team.ProjectName)
		return "resources:\n" +
			s.Catalog("own", "extraSpecs: {'x:a': b}, flavors: [{name: PREFIX-a, "+rest+", {name: PREFIX-fixed, id: PREFIX, "+rest+"]") +
			s.Catalog("adopting", "adopt: true, extraSpecs: {'x:a': b}, flavors: [{name: PREFIX-adopted, "+rest+"]")
	}
	expectWhole := func(sizes ...int) {
		t.Helper()
		flavors := s.Flavors()
		require.Len(t, flavors, 3)
		for name, flavor := range flavors {
			assert.Contains(t, sizes, flavor.Int("ram"), name)
			assert.Equal(t, lab.Object{"x:a": "b"}, flavor.Object("extra_specs"), name)
			assert.Equal(t, []string{team.ProjectID}, s.ProjectsOf(name), name)
		}
	}
	withPlan := func(stack *cli.Stack) {
		t.Helper()
		stack.Preview("--save-plan", "plan.json")
		stack.Up("--plan", "plan.json")
	}
	s.Create("adopted", 128, lab.Object{"disk": 0, "os-flavor-access:is_public": false})
	stack := cli.YAML(t, proxy.Cloud, program(128))
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	withPlan(stack)

	for i, name := range []string{"fixed", "a", "adopted"} {
		stack.Program(program(129+i) + s.Catalog("neighbour", "flavors: ["+flavorrig.Small("neighbour")+"}]"))
		failNeighbourAtDeletion(proxy, s.ID(name))
		output := stack.Fail("up", fmt.Sprint("--continue-on-error=", name == "adopted"))
		require.Zero(t, proxy.Pending(), output)
		expectWhole(128, 129, 130, 131)
	}

	stack.Program(program(128))
	withPlan(stack)
	expectWhole(128)
	assert.Equal(t, s.Prefix, s.ID("fixed"))
	stack.ExpectNoChanges()
}
