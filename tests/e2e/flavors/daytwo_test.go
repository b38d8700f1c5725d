package flavors

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestChangesAndDrift(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	team := lab.NewProject(t)
	proxy := faultproxy.New(t, s.Admin)
	program := func(odd, ram string) string {
		return s.Program(`flavors: [
			{name: PREFIX-odd, vcpus: 2, ram: 4123, disk: 50, swap: 512, ephemeral: 10, ` + odd + `},
			{name: PREFIX-fixed, id: PREFIX 1, vcpus: 1, ram: ` + ram + `, isPublic: false, projects: [` + team.ProjectName + `], extraSpecs: {'x:a': b}},
			` + flavorrig.Small("plain") + `, extraSpecs: {'x:a': a, 'x:token': {'fn::secret': hush-hush}, 'x:y': b, 'x:z': c}}]`)
	}
	stack := cli.YAML(t, proxy.Cloud, program("description: first, extraSpecs: {'x:same': '1', 'x:changed': a, 'x:gone for good': a}", "128"))
	output := stack.Up("--diff").Output
	odd := s.Flavors()["odd"]
	assert.Equal(t, []any{2.0, 4123.0, 50.0, 512.0, 10.0, "first", true}, []any{
		odd["vcpus"], odd["ram"], odd["disk"], odd["swap"], odd["OS-FLV-EXT-DATA:ephemeral"], odd["description"], odd["os-flavor-access:is_public"],
	})

	// Specs change in place, also after a refresh has seen somebody else's. A size change replaces.
	s.SetSpecs("odd", lab.Object{"x:theirs": "1"})
	stack.Program(program("extraSpecs: {'x:same': '1', 'x:changed': b}", "256"))
	proxy.Reset()
	output += stack.Up("--refresh", "--diff").Output
	var writes []string
	for _, request := range proxy.Requests(faultproxy.Match{Writes: true, Path: odd.String("id")}) {
		writes = append(writes, request.Method+" "+request.Body)
	}
	assert.Equal(t, []string{`POST {"extra_specs":{"x:changed":"b"}}`, "DELETE ", `PUT {"flavor":{"description":null}}`}, writes)
	want := s.Flavors()
	assert.Equal(t, odd["id"], want["odd"]["id"])
	assert.Equal(t, lab.Object{"x:same": "1", "x:changed": "b", "x:theirs": "1"}, want["odd"].Object("extra_specs"))
	assert.Equal(t, []any{256.0, s.Prefix + " 1", map[string]any{"x:a": "b"}}, []any{want["fixed"]["ram"], want["fixed"]["id"], want["fixed"]["extra_specs"]})
	assert.Equal(t, []string{team.ProjectID}, s.ProjectsOf("fixed"))
	stack.ExpectSettled()

	s.SetSpecs("odd", lab.Object{"x:changed": "by hand"})
	s.Do("DELETE", "flavors/"+odd.String("id")+"/os-extra_specs/x:same", nil)
	s.Do("DELETE", "flavors/"+s.ID("plain"), nil)
	s.Do("DELETE", "flavors/"+s.ID("fixed"), nil)
	s.Create("fixed", 512, lab.Object{"id": s.Prefix + " 1", "os-flavor-access:is_public": false})
	refreshed := stack.Must("refresh", "--diff").Output
	assert.Contains(t, refreshed, "by hand")
	output += refreshed + stack.Up("--diff").Output
	assert.Equal(t, want, s.Flavors())
	assert.Equal(t, []string{team.ProjectID}, s.ProjectsOf("fixed"))

	assert.Equal(t, "hush-hush", want["plain"].Object("extra_specs")["x:token"])
	assert.NotContains(t, output+stack.State(), "hush-hush")
}

func TestAReaderCanPreview(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	reader := lab.NewProject(t, "reader")
	private := flavorrig.Small("private") + ", isPublic: false, extraSpecs: {'x:a': b}, projects: [" + lab.NewProject(t).ProjectName + "]}"
	stack := cli.YAML(t, s.Admin, s.Program("flavors: ["+flavorrig.Small("a")+", extraSpecs: {'x:a': b}}, "+private+"]"))
	stack.Up()
	stack.ExpectUpgradeFrom("testdata/released-state.json")
	stack.As(reader).Preview("--expect-no-changes", "--diff")
	assert.Contains(t, stack.As(reader).ExpectNoChanges().Output, "not checked for drift, because Nova shows them only to administrators")

	stack.Program(s.Program("flavors: [{name: PREFIX-a, vcpus: 2, ram: 128}, " + private + "]"))
	result := stack.As(reader).Preview()
	assert.Contains(t, result.Ops(":Flavor"), "replace")
	assert.Contains(t, result.Output, "cannot tell whether servers use")

	// The refresh finds no private flavor, which must not make a loss look harmless.
	for edited, sentence := range map[string]string{
		strings.Replace(private, "ram: 128", "ram: 256", 1):                       "[replace] catalog: Replaces the flavor PREFIX-private, because Nova cannot change a flavor in place.",
		flavorrig.Small("private") + ", isPublic: false, extraSpecs: {'x:a': b}}": "[delete] catalog: Takes some projects' access to the flavor PREFIX-private away.",
	} {
		stack.Program(s.Program("flavors: [" + flavorrig.Small("a") + ", extraSpecs: {'x:a': b}}, " + edited + "]"))
		assert.Equal(t, []string{s.Expand(sentence)}, stack.As(reader).Preview("--refresh").Summary())
	}
}

func TestInputsMayBeOutputs(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	// The IDs of one catalog, unknown in the first preview, stand for a project and for an SCS name.
	team, gib := lab.NewProject(t), 1000+rand.IntN(1_000_000)
	name := fmt.Sprintf("SCS-1V-%d", gib)
	const project, size = `'${source.ids["PREFIX-project"]}'`, `'${source.ids["PREFIX-size"]}'`
	stack := cli.YAML(t, s.Admin, s.Expand("variables:\n  parsed: {'fn::invoke': {function: 'openstackx:parseFlavorName', arguments: {name: "+size+"}}}\nresources:\n")+
		s.Catalog("source", fmt.Sprintf("flavors: [%s, id: '%s'}, %s, id: %s}]", flavorrig.Small("project"), team.ProjectID, flavorrig.Small("size"), name))+
		s.Catalog("user", `flavors: [{name: PREFIX-a, vcpus: 1, ram: '${parsed.ram}', description: `+size+`, isPublic: false,
			projects: [`+project+`], extraSpecs: {'x:size': `+size+`, 'hw:numa_nodes': 1, 'hw_rng:allowed': true}}]`))
	preview := stack.Preview()
	assert.Equal(t, []int{3, 1}, []int{len(preview.Ops(":Flavor")), len(preview.Ops(":FlavorAccess"))})
	stack.Up()
	flavor := s.Flavors()["a"]
	assert.Equal(t, []any{gib * 1024, name}, []any{flavor.Int("ram"), flavor["description"]})
	assert.Equal(t, lab.Object{"x:size": name, "hw:numa_nodes": "1", "hw_rng:allowed": "true"}, flavor.Object("extra_specs"))
	assert.Equal(t, []string{team.ProjectID}, s.ProjectsOf("a"))
}

// bootServer starts a server in a project of its own, which an administrator does not see unless asking for all.
func bootServer(t *testing.T, flavorID string) {
	tenant := lab.NewProject(t)
	image := lab.Do(t, tenant.Image, "POST", "images", lab.Object{"name": "disk", "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, tenant.Image, "DELETE", "images/"+image, nil) })
	lab.Do(t, tenant.Image, "PUT", "images/"+image+"/file", bytes.NewReader(make([]byte, 1<<20)))
	server := lab.Do(t, tenant.Compute, "POST", "servers", lab.Object{"server": lab.Object{
		"name": "tenants-server", "flavorRef": flavorID, "imageRef": image, "networks": "none",
	}}).Object("server").String("id")
	t.Cleanup(func() { lab.Do(t, tenant.Compute, "DELETE", "servers/"+server, nil) })
	require.Eventually(t, func() bool {
		return lab.Do(t, tenant.Compute, "GET", "servers/"+server, nil).Object("server").String("status") == "ACTIVE"
	}, 2*time.Minute, 200*time.Millisecond)
}

func TestAFlavorInUseIsKept(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	stack := cli.YAML(t, s.Admin, s.Program("flavors: ["+flavorrig.Small("used")+"}, "+flavorrig.Small("idle")+"}]"))
	stack.Up()
	before := s.Flavors()
	bootServer(t, s.ID("used"))

	const larger = "{name: PREFIX-used, vcpus: 1, ram: 256, disk: 1}"
	stack.Program(s.Program("flavors: [" + larger + ", " + flavorrig.Small("idle") + "}]"))
	assert.Contains(t, flavorrig.PreviewFails(stack), `cannot replace the flavor, because it is in use by server "tenants-server"`)
	for _, resource := range stack.Resources() {
		if resource.String("id") == s.ID("used") {
			assert.Contains(t, stack.Fail("up", "--target", resource.String("urn")), "may not be replaced")
		}
	}
	stack.Program(s.Program("flavors: [" + flavorrig.Small("idle") + "}]"))
	assert.Contains(t, flavorrig.OneLine(stack.Fail("up", "--continue-on-error")), `cannot delete the flavor, because it is in use by server "tenants-server"`)
	assert.Contains(t, flavorrig.OneLine(stack.Fail("destroy")), "cannot delete the flavor, because it is in use")
	require.Equal(t, before, s.Flavors())

	// Renamed without an alias, the old catalog cannot know that its flavors stay. The old name is the way back.
	both := "flavors: [" + flavorrig.Small("used") + "}, " + flavorrig.Small("idle") + "}]"
	stack.Program("resources:\n" + s.Catalog("renamed", "adopt: true, "+both))
	assert.Contains(t, flavorrig.OneLine(stack.Fail("up")), "If the catalog was only renamed")
	stack.Program(s.Program(both))
	stack.Up()
	require.Equal(t, before, s.Flavors())

	stack.Program(s.Program("allowInUse: true, flavors: [" + larger + "]"))
	stack.Up()
	assert.Equal(t, 256, s.Flavors()["used"].Int("ram"))
	assert.NotContains(t, s.Flavors(), "idle")
}

func TestMovesAndRenamesDeleteNothing(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	proxy := faultproxy.New(t, s.Admin)
	stays, moves := flavorrig.Small("stays")+"}", flavorrig.Small("moves")+", isPublic: false, projects: ["+s.Admin.ProjectID+"]}"
	stack := cli.YAML(t, proxy.Cloud, s.Program("flavors: ["+stays+", "+moves+"]"))
	stack.Up()
	before := s.Flavors()

	stack.Program(s.Program("onDelete: retain, flavors: [" + stays + "]"))
	assert.Contains(t, flavorrig.PreviewFails(stack), "Deploy onDelete: retain while they are still in the catalog")
	stack.Program(s.Program("flavors: [" + stays + "], orc: {namespace: a, secretName: b, cloudName: c}"))
	assert.Contains(t, flavorrig.PreviewFails(stack), "changing the back end from stock to orc would delete these flavors")

	stack.Program("resources:\n" + s.Catalog("objects", "adopt: true, flavors: ["+stays+"], orc: {namespace: a, secretName: b, cloudName: c}"))
	assert.Contains(t, flavorrig.PreviewFails(stack), "would delete them after their adoption: "+s.Prefix+"-stays.")

	second := s.Catalog("second", "adopt: true, onDelete: delete, flavors: ["+moves+"]")
	stack.Program("resources:\n" + s.Catalog("catalog", "flavors: ["+stays+"]") + second)
	stack.Up()

	// The stack is renamed, one catalog with an alias, and the other without.
	stack.Must("stack", "rename", stack.Name+"-renamed")
	oldName := stack.Name
	stack.Name += "-renamed"
	stack.Program("resources:\n" + s.Catalog("aliased", "flavors: ["+stays+"]") +
		"    options: {aliases: ['urn:pulumi:" + stack.Name + "::test::openstackx:index:FlavorCatalog::catalog']}\n" +
		s.Catalog("third", "adopt: true, onDelete: delete, flavors: ["+moves+"]"))
	stack.Up()
	assert.Equal(t, before, s.Flavors())
	assert.Len(t, proxy.Requests(faultproxy.Match{Writes: true}), 3, "two flavors and one access were created, and nothing else")

	stack.Destroy()
	assert.Empty(t, s.Flavors())
	stack.Must("stack", "rename", oldName)
}
