// Package flavors tests FlavorCatalog on the lab, through the pulumi CLI.
package flavors

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestTheExampleCreatesTheStandardFlavors(t *testing.T) {
	t.Parallel()
	lab.Exclusive(t, "scs-flavors")
	proxy := faultproxy.New(t, lab.Admin(t))
	stack := cli.Copy(t, proxy.Cloud, "examples/flavors")
	stack.Adapt("Pulumi.yaml", "outputs:\n", `outputs:
  promise:
    fn::invoke: {function: "openstackx:parseFlavorName", arguments: {name: SCS-8C-32-2x200p_z4h}}
`)

	preview := stack.Preview()
	assert.Len(t, preview.Ops(":Flavor"), 33)
	assert.Regexp(t, `^\[create\] flavors: Creates 33 flavors \(SCS-.* and 24 more\)\.$`, strings.Join(preview.Summary(), "\n"))
	assert.Empty(t, proxy.Requests(faultproxy.Match{Writes: true}), "a preview changes nothing")
	proxy.Reset()
	stack.Up()
	assert.Len(t, proxy.Requests(faultproxy.Match{Ours: true, Service: "compute"}), 2, "two listings, and nothing for each flavor")

	visible := map[string]lab.Object{}
	for _, flavor := range lab.List(t, lab.Demo(t).Compute, "flavors/detail", "flavors") {
		visible[flavor.String("name")] = flavor
	}
	outputs := stack.Outputs()
	require.Len(t, outputs.Object("ids"), 33)
	for name, id := range outputs.Object("ids") {
		if name != "build-runner" {
			assert.Equal(t, id, visible[name]["id"], name)
		}
	}
	assert.NotContains(t, visible, "build-runner")
	ssd := visible["SCS-4V-16-100s"]
	assert.Equal(t, []int{4, 16384, 100}, []int{ssd.Int("vcpus"), ssd.Int("ram"), ssd.Int("disk")})
	assert.Equal(t, lab.Object{
		"scs:cpu-type": "shared-core", "scs:disk0-type": "ssd", "scs:name-v1": "SCS-4V:16:100s", "scs:name-v2": "SCS-4V-16-100s",
		"hw_rng:allowed": "True",
	}, ssd.Object("extra_specs"))
	assert.Equal(t, "SCS-8C-32-2x200p", visible["SCS-8C-32-2x200p_z4h"].Object("extra_specs")["scs:name-v4"])

	promise := outputs.Object("promise")
	assert.Equal(t, []any{32768.0, 2.0, "nvme", "Zen 4"},
		[]any{promise["ram"], promise["diskCount"], promise["diskType"], promise.Object("cpu")["generationName"]})

	// The engine serializes the whole state for each child that differs in one of these, also in a preview.
	compared := func() map[any][]any {
		children := map[any][]any{}
		for _, child := range stack.Resources() {
			if strings.HasSuffix(child.String("type"), ":Flavor") {
				children[child["urn"]] = []any{child["inputs"], child["dependencies"], child["resourceHooks"]}
			}
		}
		return children
	}
	created := compared()
	require.Len(t, created, 33)
	proxy.Reset()
	assert.Empty(t, stack.Up().Changes)
	assert.Equal(t, created, compared())
	assert.Len(t, proxy.Requests(faultproxy.Match{Service: "compute"}), 2, "the flavors, and the projects of the private one")

	stack.Destroy()
	for _, flavor := range lab.List(t, proxy.Cloud.Compute, "flavors/detail?is_public=None", "flavors") {
		assert.NotContains(t, outputs.Object("ids"), flavor.String("name"))
	}
}

func TestAllMistakesComeAtOnce(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	s.Create("other", 128, lab.Object{"id": s.Prefix})
	stack := cli.YAML(t, s.Admin, s.Program(`scsNames: [SCS-2V-4_z7], osismFiles: [empty.yml], flavors: [
		{name: PREFIX-a, vcpus: 1, ram: 4},
		{name: SCS-3V-8, ram: 4096},
		`+flavorrig.Small("b")+`, isPublic: false, projects: [no-such-project]},
		`+flavorrig.Small("c")+`, id: PREFIX},
		`+flavorrig.Small("OTHER")+`},
		`+flavorrig.Small("d")+`, description: "\U0001F680", extraSpecs: {'hw:cpu_polcy': shared, 'hw:numa_nodes': {'fn::secret': hush-hush}}}]`))
	stack.WriteFile("empty.yml", "mandatory: []\n")
	output := flavorrig.OneLine(stack.Fail("up"))
	for _, want := range []string{
		"empty.yml: defines no flavor",
		`scsNames[0]: "SCS-2V-4_z7" is not an SCS flavor name: at "7"`,
		"flavors[0].ram: 4 MiB is too small to boot; ram is in MiB, did you mean 4096?",
		"flavors[1]: SCS-3V-8: the name promises 8192 MiB of RAM, but the flavor has 4096",
		`flavors[2].projects[0]: project "no-such-project" not found`,
		"flavors[3].id: the cloud's flavor",
		"flavors[4]: the cloud has the flavor",
		"flavors[5].description: the description has the character U+1F680",
		`Nova refuses the extra spec "hw:cpu_polcy"; correct its key or value: Validation failed`,
		`Nova refuses the extra spec "hw:numa_nodes"`,
	} {
		assert.Contains(t, output, want)
	}
	assert.NotContains(t, output, "hush-hush")
	assert.Len(t, s.Flavors(), 1)
}

func TestAMemberIsToldOfTheAdminRole(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	stack := cli.YAML(t, lab.Demo(t), s.Program("flavors: ["+flavorrig.Small("a")+"}]"))
	assert.Contains(t, flavorrig.PreviewFails(stack), "managing flavors needs the admin role")
}
