package flavors

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func catalog(properties string, args ...any) string {
	return "resources:\n  catalog: {type: 'openstackx:FlavorCatalog', properties: {" + fmt.Sprintf(properties, args...) + "}}\n"
}

// named returns nil if the cloud has no such flavor.
func named(t *testing.T, name string) lab.Object {
	for _, flavor := range lab.List(t, lab.Admin(t).Compute, "flavors/detail?is_public=None", "flavors") {
		if flavor["name"] == name {
			return flavor
		}
	}
	return nil
}

func projectsOf(t *testing.T, flavor lab.Object) (ids []string) {
	for _, access := range lab.List(t, lab.Admin(t).Compute, "flavors/"+flavor.String("id")+"/os-flavor-access", "flavor_access") {
		ids = append(ids, access.String("tenant_id"))
	}
	return ids
}

func TestAReplacementKeepsWhatOthersGaveTheFlavor(t *testing.T) {
	t.Parallel()
	admin, tenant, dropped := lab.Admin(t), lab.NewProject(t).ProjectID, lab.NewProject(t).ProjectID
	free, fixed := lab.Unique("free"), lab.Unique("fixed")
	for _, name := range []string{free, fixed} {
		lab.Do(t, admin.Compute, "POST", "flavors", lab.Object{"flavor": lab.Object{
			"name": name, "id": name, "vcpus": 1, "ram": 128, "disk": 0, "description": "theirs", "os-flavor-access:is_public": false,
		}})
		lab.Do(t, admin.Compute, "POST", "flavors/"+name+"/os-extra_specs", lab.Object{"extra_specs": lab.Object{"pci_passthrough:alias": "gpu:1"}})
		lab.Do(t, admin.Compute, "POST", "flavors/"+name+"/action", lab.Object{"addTenantAccess": lab.Object{"tenant": tenant}})
	}
	program := func(ram int, more string) string {
		rest := fmt.Sprintf("vcpus: 1, ram: %d, isPublic: false, %s", ram, more)
		return catalog("adopt: true, onDelete: delete, flavors: [{name: %s, %s}, {name: %s, id: %[3]s, %[2]s}]", free, rest, fixed)
	}
	expect := func(ram int) {
		t.Helper()
		for _, name := range []string{free, fixed} {
			flavor := named(t, name)
			assert.Subset(t, flavor, lab.Object{"ram": float64(ram), "description": "theirs"}, name)
			assert.Equal(t, lab.Object{"pci_passthrough:alias": "gpu:1"}, flavor.Object("extra_specs"), name)
			assert.Equal(t, []string{tenant}, projectsOf(t, flavor), name)
		}
	}
	proxy := faultproxy.New(t, admin)
	stack := cli.YAML(t, proxy.Cloud, program(128, "extraSpecs: {'x:dropped': a}, projects: ["+dropped+"]"))
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	stack.Up()

	stack.Program(program(256, ""))
	const listed = ": the new flavor keeps what the old one has and the catalog does not declare: the extra specs pci_passthrough:alias; "
	preview := stack.Preview("--save-plan", "plan.json").Output
	for _, name := range []string{free, fixed} {
		assert.Contains(t, preview, name+listed+"the access of the projects "+tenant+"; the description")
	}
	stack.Up("--plan", "plan.json")
	expect(256)
	stack.ExpectNoChanges()

	// The old flavors are gone by the time that Nova refuses their specs, so only the state still knows them.
	stack.Program(program(512, ""))
	specs := faultproxy.Match{Method: "POST", Path: "os-extra_specs"}
	proxy.Inject(faultproxy.Fault{Match: specs, Times: 2, Status: http.StatusForbidden})
	stack.Fail("up")
	proxy.Inject(faultproxy.Fault{Match: specs, Status: http.StatusForbidden, Skip: 1})
	stack.Try("up")
	stack.Up()
	assert.Zero(t, proxy.Pending())
	expect(512)
}

func TestANewFlavorDoesNotWaitForTheOthersToGetItsSpecs(t *testing.T) {
	t.Parallel()
	proxy, prefix := faultproxy.New(t, lab.Admin(t)), lab.Unique("early")
	last := faultproxy.Match{Method: "POST", Path: "/flavors$", When: func(r faultproxy.Request) bool { return strings.Contains(r.Body, prefix+"-1") }}
	proxy.Inject(faultproxy.Fault{Match: last, Do: func(faultproxy.Request) {
		assert.Eventually(t, func() bool { return len(named(t, prefix+"-0").Object("extra_specs")) == 1 }, 2*time.Minute, 200*time.Millisecond)
	}})
	cli.YAML(t, proxy.Cloud, program(prefix, 2, 128)).Up("--parallel", "8")
	assert.Zero(t, proxy.Pending())
}

// Seen through the proxy with another ID for its compute service, the lab is a second cloud with the same flavor IDs.
func TestAnotherCloudWithTheSameIDsIsLeftAlone(t *testing.T) {
	t.Parallel()
	admin, name := lab.Admin(t), lab.Unique("twin")
	services := lab.Do(t, admin.Identity, "GET", "auth/catalog", nil).Objects("catalog")
	compute := services[slices.IndexFunc(services, func(service lab.Object) bool { return service["type"] == "compute" })].String("id")
	other := faultproxy.New(t, admin)
	other.Inject(faultproxy.Fault{Match: faultproxy.SignIn, Times: faultproxy.Always, Edit: func(reply []byte) []byte {
		return bytes.ReplaceAll(reply, []byte(compute), []byte(strings.Repeat("0", len(compute))))
	}})
	stack := cli.YAML(t, admin, catalog("flavors: [{name: %s, id: %[1]s, vcpus: 1, ram: 128}]", name))
	stack.Up()

	stack.Program(catalog("flavors: [{name: %s, id: %[1]s, vcpus: 1, ram: 256}]", name))
	for _, command := range [][]string{{"preview"}, {"up"}, {"refresh"}, {"destroy", "--continue-on-error"}} {
		assert.Contains(t, stack.As(other.Cloud).Fail(command...), "but the credentials now lead to", command)
	}
	assert.Empty(t, other.Requests(faultproxy.Match{Writes: true}))

	// A flavor whose ID only this cloud can have shows that the service was registered again.
	stack.Program(catalog("flavors: [{name: %s, vcpus: 1, ram: 128}]", name+"-own"))
	stack.Up()
	assert.Empty(t, stack.As(other.Cloud).Up("--refresh").Ops(":Flavor"))
	stack.As(other.Cloud).Destroy()
	assert.Nil(t, named(t, name+"-own"))
}

func TestASavedPlanHoldsForAProjectOfTheSameRun(t *testing.T) {
	t.Parallel()
	name, teams := lab.Unique("planned"), []string{lab.NewProject(t).ProjectID, lab.NewProject(t).ProjectID}
	// The ID of another catalog's flavor stands for that of a new project: it is unknown until it exists.
	program := func(count int) (text string) {
		var projects []string
		for i, team := range teams[:count] {
			text += fmt.Sprintf("  team%d: {type: 'openstackx:FlavorCatalog', properties: {flavors: [{name: %s-%[1]d, id: '%[3]s', vcpus: 1, ram: 128}]}}\n", i, name, team)
			projects = slices.Insert(projects, 0, fmt.Sprintf(`'${team%d.ids["%s-%[1]d"]}'`, i, name))
		}
		return catalog("flavors: [{name: %s, vcpus: 1, ram: 128, isPublic: false, projects: [%s]}]", name, strings.Join(projects, ", ")) + text
	}
	stack := cli.YAML(t, lab.Admin(t), "")
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	for count := 1; count <= len(teams); count++ {
		stack.Program(program(count))
		require.Equal(t, []string{"create"}, stack.Preview("--save-plan", "plan.json").Ops(":FlavorAccess"))
		stack.Up("--plan", "plan.json")
		assert.ElementsMatch(t, teams[:count], projectsOf(t, named(t, name)))
	}
	stack.ExpectNoChanges()
}
