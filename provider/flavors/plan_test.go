package flavors

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

const toOrc = "orc: {namespace: a, secretName: b, cloudName: c}, "

// toProperty takes the text UNKNOWN for an unknown value, and SECRET:x for a secret x.
func toProperty(value any) property.Value {
	switch value := value.(type) {
	case map[string]any:
		entries := map[string]property.Value{}
		for key, entry := range value {
			entries[key] = toProperty(entry)
		}
		return property.New(entries)
	case []any:
		var items []property.Value
		for _, item := range value {
			items = append(items, toProperty(item))
		}
		return property.New(items)
	}
	if value == "UNKNOWN" {
		return property.New(property.Computed)
	}
	text, secret := strings.CutPrefix(fmt.Sprint(value), "SECRET:")
	return property.New(text).WithSecret(secret)
}

// planOf makes the part of a plan that needs no cloud, from inputs in YAML. A file becomes osismFiles: [f.yml].
func planOf(t *testing.T, inputs, file string) *plan {
	t.Helper()
	var plain map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("{"+inputs+"}"), &plain))
	if file != "" {
		t.Chdir(t.TempDir())
		require.NoError(t, os.WriteFile("f.yml", []byte(file), 0o600))
		plain["osismFiles"] = []any{"f.yml"}
	}
	p := &plan{args: &Args{}, problems: &problem.List{}}
	input.Decoder{Problems: p.problems}.Decode(toProperty(plain).AsMap(), p.args)
	p.collect(p.readFiles(t.Context()))
	if p.args.Orc.Set {
		p.checkForOrc()
	}
	return p
}

func mustPlan(t *testing.T, inputs, file string) *plan {
	t.Helper()
	p := planOf(t, inputs, file)
	require.NoError(t, p.problems.Err())
	return p
}

func listed(name, more string) string {
	return fmt.Sprintf("flavors: [{name: %q, vcpus: 2, ram: 4096, %s}]", name, more)
}

func inFile(list, name string, ram int) string {
	return fmt.Sprintf("%s: [{name: %s, cpus: 2, ram: %d}]", list, name, ram)
}

func TestWhichFlavorsAreTaken(t *testing.T) {
	const file = "mandatory: [{name: big, cpus: 2, ram: 65536}]\n" +
		"recommended: [{name: nice, cpus: 2, ram: 4096}, {name: huge, cpus: 2, ram: 65536}]"
	for _, test := range []struct {
		inputs, file string
		count        int
	}{
		{"standard: mandatory", "", 15},
		{"standard: recommended", "", 31},
		{"standard: recommended, maxRam: 32768", "", 28},
		{"standard: recommended, maxRam: 1024", "", 16},
		{"standard: mandatory, scsNames: [SCS-1V-4, ' SCS-3V-4', SCS-3V-4]", "", 16},
		{"", file, 1},
		{"includeRecommended: true", file, 3},
		{"includeRecommended: true, maxRam: 32768", file, 2},
		{"standard: mandatory, includeRecommended: true, only: [g], exclude: [^h]", file, 16},
	} {
		assert.Len(t, mustPlan(t, test.inputs, test.file).entries, test.count, test.inputs)
	}
}

func TestSourcesThatAgreeMakeOneFlavor(t *testing.T) {
	p := mustPlan(t,
		"scsNames: [SCS-2V-4], flavors: [{name: SCS-2V-4, description: small, ram: UNKNOWN}], extraSpecs: {'x:a': shared, 'x:b': shared}",
		"mandatory: [{name: SCS-2V-4, cpus: 2, ram: 4096, flavorid: '7', 'hw_rng:allowed': 'True', 'x:a': own}]")
	require.Len(t, p.entries, 1)
	e, specs := p.entries[0], map[string]string{}
	for key, value := range e.allSpecs().V {
		specs[key] = value.V
	}
	assert.Equal(t, []string{"vcpus=2 ram=4096 disk=0", "7", "small"}, []string{e.shape().V, e.ID.V, e.Description.V})
	assert.Equal(t, map[string]string{
		"x:a": "own", "x:b": "shared", "hw_rng:allowed": "True",
		"scs:cpu-type": "shared-core", "scs:name-v1": "SCS-2V:4", "scs:name-v2": "SCS-2V-4",
	}, specs)
}

func TestFilesAreTakenAsTheyAre(t *testing.T) {
	p := mustPlan(t, "", "mandatory: [{name: SCS-2V-4, cpus: 2, ram: 4096}, {name: SCS-2V-4_fast, cpus: 2, ram: 4096}]")
	assert.Empty(t, p.entries[0].allSpecs().V)
	require.Len(t, p.warnings, 1)
	assert.Contains(t, p.warnings[0].Error(), `f.yml:1: "SCS-2V-4_fast" is not an SCS flavor name`)
}

func TestUnknownKeysAndUnusedEntriesStopNothing(t *testing.T) {
	p := mustPlan(t, "exclude: [broken]", `
version: 2
reference: [{field: name, optional_prefix: x-}]
mandatory: [{name: a, cpus: 1, ram: 512, owner: ops}, {name: broken, vcpus: 1, ram: 1G, colour: red}]
recommended: [{name: unused, cpus: many}]`)
	assert.Len(t, p.entries, 1)
	assert.Equal(t, []problem.Problem{
		{Place: "f.yml:2", Message: `ignoring the unknown key "version"`},
		{Place: "f.yml:3", Message: `ignoring the unknown key "optional_prefix"`},
		{Place: "f.yml:4", Message: `ignoring the unknown key "owner"`},
	}, p.warnings)
}

func TestAnEmptyValueCreatesNothingAndChangesNothing(t *testing.T) {
	p := mustPlan(t, "", `
reference: [{field: public, default: true}, {field: disk, default: }]
mandatory:
  - {name: exists, cpus: 1, ram: 512, public: }
  - {name: new, cpus: 1, ram: 512, disk: 1, public: }`)
	p.fillBlanks([]nova.Flavor{{Name: "exists", Disk: 5}})
	require.Len(t, p.entries, 1)
	assert.Equal(t, "vcpus=1 ram=512 disk=5 private", p.entries[0].shape().V)
	require.Len(t, p.warnings, 2)
	assert.Contains(t, p.warnings[1].Message, "new: public is empty; write true or false. Until then the flavor is not created")
}

func TestShapeText(t *testing.T) {
	shape := shapeOf(nova.Flavor{VCPUs: 2, RAM: 4123, Disk: 50, Swap: 512, Ephemeral: 10})
	assert.Equal(t, "vcpus=2 ram=4123 disk=50 swap=512 ephemeral=10 private", shape, "stacks have this text in their state")
	assert.Equal(t, shape, shapeOf(parseShape(shape)))
}

func TestMistakes(t *testing.T) {
	two := func(first, second, more string) string {
		return fmt.Sprintf("flavors: [{name: %s, %[3]s}, {name: %[2]s, %[3]s}]", first, second, "vcpus: 2, ram: 4096, "+more)
	}
	for _, test := range []struct{ inputs, file, want string }{
		{"flavors: [{name: a, vcpus: 1, ram: 4}]", "", "flavors[0].ram: 4 MiB is too small to boot; ram is in MiB, did you mean 4096?"},
		{"flavors: [{name: a, vcpus: 1, ram: 'SECRET:4'}]", "", "[secret] MiB is too small to boot; ram is in MiB, did you mean [secret]?"},
		{"flavors: [{name: a, ram: 4096}]", "", "flavors[0].vcpus: is required"},
		{"flavors: [{name: a, ram: 4096, vcpus: 0}]", "", "flavors[0].vcpus: vcpus must be at least 1"},
		{listed("a", "swap: -1"), "", "flavors[0].swap: swap must be from 0"},
		{listed("a", "id: 'a:b'"), "", `flavors[0].id: "a:b" is not a valid flavor ID`},
		{listed("a", `description: "a\n"`), "", "flavors[0].description: must be one line"},
		{listed("a", `description: "fast \U0001F680"`), "", "flavors[0].description: the description has the character U+1F680"},
		{listed("a", `description: "SECRET:\U0001F680"`), "", "the description has the character [secret]"},
		{listed("\U00020000", ""), "", "flavors[0].name: the name has the character U+20000"},
		{listed("a", `extraSpecs: {a: "\U0001F680"}`), "", `flavors[0].extraSpecs: the value of "a" has the character U+1F680`},
		{listed("a", "extraSpecs: {a: b, A: b}"), "", `the keys "A" and "a" differ only in letter case`},
		{toOrc, "mandatory: [{name: a, cpus: 1, ram: 512, public: }]", "f.yml:1: a: public is empty"},
		{"", "mandatory: [{name: a, cpus: 1, ram: 1G}]", `f.yml:1: ram: "1G" is not a whole number`},
		{listed("a", "extraSpecs: {a=b: ''}"), "", `flavors[0].extraSpecs: "a=b" is not a valid extra spec key`},
		{listed("a", "projects: [p]"), "", "flavors[0].projects: a public flavor"},
		{listed("a ", ""), "", `flavors[0].name: the name "a " must`},
		{listed("SCS-2-4", ""), "", `flavors[0].name: "SCS-2-4" is not an SCS`},
		{listed("SCS-2V-8", ""), "", "promises 8192 MiB of RAM, but the flavor has"},
		{listed("SCS-2V-4-20", "disk: 10"), "", "promises 20 GB of disk, but the flavor has 10"},
		{listed("SCS-2C-4", "extraSpecs: {'scs:cpu-type': shared-core}"), "", "promises dedicated-core, but scs:cpu-type is"},
		{"scsNames: [SCS-1V-2, m1]", "", `scsNames[1]: "m1" is not an SCS`},
		{"standard: mandatory, extraSpecs: {a: " + strings.Repeat("x", 256) + "}", "", `extraSpecs: the value of "a" is longer`},
		{"standard: recommended, maxRam: 32", "", "maxRam: 32 MiB is less"},
		{"", inFile("mandatory", "SCS-2V-8", 4096), "f.yml:1: SCS-2V-8: the name promises"},
		{"", inFile("recommended", "a", 4096), "set includeRecommended"},
		{"includeRecommended: true, maxRam: 2048", inFile("recommended", "a", 4096), "maxRam: every selected flavor"},
		{"only: [b]", inFile("mandatory", "a", 4096), `only[0]: "b" matches no name`},
		{two("a", "A", ""), "", "only in letter case"},
		{two("a", "b", "id: '7'"), "", `the ID "7" is already used by "a"`},
		{
			listed("a", ""), inFile("mandatory", "a", 2048),
			`flavors[0]: "a" is also defined at f.yml:1, and the two differ in ram (2048 there, 4096 here)`,
		},
		{
			"standard: mandatory, " + listed("SCS-2V-4", "extraSpecs: {'scs:cpu-type': dedicated-core}"), "",
			`also defined at standard, and the two differ in scs:cpu-type ("shared-core" there, "dedicated-core" here)`,
		},
		{toOrc + "region: west, " + listed("a", ""), "", "region: the orc back end does not support region"},
		{toOrc + "extraSpecs: {a: b}, " + two("a", "b", ""), "", "extraSpecs: the orc back end does not support extraSpecs"},
		{toOrc + "extraSpecs: UNKNOWN, " + two("a", "b", ""), "", "extraSpecs: the orc back end does not support extraSpecs"},
		{toOrc + listed("a", "extraSpecs: {a: b}"), "", "flavors[0].extraSpecs: the orc back end does not support"},
		{toOrc + listed("a", "isPublic: false, projects: [p]"), "", "flavors[0].projects: the orc back end does not support"},
		{toOrc + listed("a,b", ""), "", "flavors[0]: the orc back end does not support a comma"},
		{toOrc + "flavors: [{name: a, vcpus: 1, ram: 2147483648}]", "", "ram must be from 0 to 2147483647"},
		{toOrc, "mandatory: [{name: a, cpus: 1, ram: 512, 'x:a': b}]", "f.yml:1: the orc back end does not support extraSpecs"},
	} {
		problems := planOf(t, test.inputs, test.file).problems
		assert.ErrorContains(t, problems.Err(), test.want)
		assert.Equal(t, 1, problems.Len(), test.want)
	}
}

func TestUnknownValuesAreNoMistake(t *testing.T) {
	p := mustPlan(t, "flavors: [{name: SCS-2V-4, ram: UNKNOWN, isPublic: UNKNOWN, projects: [UNKNOWN]}]", "")
	assert.True(t, p.entries[0].shape().Unknown)
}

func TestOrderOfEntriesDoesNotMatter(t *testing.T) {
	var names []string
	for _, e := range mustPlan(t, "scsNames: [SCS-2V-4, SCS-3V-4], flavors: [{name: SCS-1V-4}]", "").entries {
		names = append(names, e.Name)
	}
	assert.Equal(t, []string{"SCS-1V-4", "SCS-2V-4", "SCS-3V-4"}, names)
}

func TestAnOrcResourceLeavesOutWhatIsEmpty(t *testing.T) {
	p := mustPlan(t, toOrc+"flavors: [{name: m1, vcpus: 2, ram: 4123, isPublic: false, id: '', description: '', extraSpecs: {}}]", "")
	want := orcspec.Resource{"name": "m1", "vcpus": 2, "ram": 4123, "disk": 0, "isPublic": false}
	assert.Equal(t, want, p.entries[0].orcResource().V)
}

func TestFlavorsDependOnOtherResourcesOnlyThroughTheClaims(t *testing.T) {
	size, spec, project := &pulumi.ResourceState{}, &pulumi.ResourceState{}, &pulumi.ResourceState{}
	from := func(resource pulumi.Resource) input.Meta { return input.Meta{Deps: []pulumi.Resource{resource}} }
	args := Args{Flavors: []FlavorDefinition{{
		RAM:        input.Derive(512, from(size)),
		ExtraSpecs: input.Of(map[string]input.Value[string]{"a": input.Derive("b", from(spec))}),
		Projects:   []input.Value[string]{input.Derive("p", from(project))},
	}}}
	assert.Len(t, args.takeDependencies(), 2)
	assert.Empty(t, args.Flavors[0].RAM.Deps)
	assert.Empty(t, args.Flavors[0].ExtraSpecs.V["a"].Deps)
	assert.Len(t, args.Flavors[0].Projects[0].Deps, 1)
}
