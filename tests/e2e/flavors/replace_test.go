package flavors

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAccessEndsWhenAFlavorMovesWithoutItsProject(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	first, second := lab.NewProject(t), lab.NewProject(t)
	program := func(holder string, team *lab.Cloud) string {
		flavors := map[string]string{holder: flavorrig.Small("moves") + ", isPublic: false, projects: [" + team.ProjectName + "]}"}
		return "resources:\n" + s.Catalog("a", "adopt: true, flavors: ["+flavors["a"]+"]") + s.Catalog("b", "adopt: true, flavors: ["+flavors["b"]+"]")
	}
	stack := cli.YAML(t, s.Admin, program("a", first))
	stack.Up()
	stack.Program(program("b", second))
	stack.Up()
	assert.Equal(t, []string{second.ProjectID}, s.ProjectsOf("moves"))
	stack.ExpectNoChanges()
}

func TestAnAdoptedFlavorsSecretsAreNeverPlain(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	team := lab.NewProject(t)
	id := s.Create("a", 128, lab.Object{"description": "hush-words", "os-flavor-access:is_public": false})
	s.SetSpecs("a", lab.Object{"x:token": "hush-hush"})
	program := func(ram string) string {
		return s.Program(`adopt: true, onDelete: delete, flavors: [{name: PREFIX-a, vcpus: 1, disk: 1, ram: ` + ram + `, isPublic: false,
			projects: [` + team.ProjectName + `], description: {'fn::secret': hush-words}, extraSpecs: {'x:token': {'fn::secret': hush-hush}}}]`)
	}
	stack := cli.YAML(t, s.Admin, program("128"))
	output := stack.Preview("--json").Output + stack.Up("--diff").Output + stack.State()
	assert.Equal(t, id, s.ID("a"))
	assert.Contains(t, stack.Fail("up", "--replace", "**AdoptedFlavor**"), "may not be replaced")

	stack.Program(program("256"))
	output += stack.Up("--diff").Output + stack.ExpectNoChanges().Output
	resized := s.Flavors()
	assert.Equal(t, []any{256.0, "hush-words", map[string]any{"x:token": "hush-hush"}},
		[]any{resized["a"]["ram"], resized["a"]["description"], resized["a"]["extra_specs"]})
	assert.Equal(t, []string{team.ProjectID}, s.ProjectsOf("a"))
	assert.NotContains(t, output+stack.State(), "hush-")

	stack.Destroy()
	assert.Empty(t, s.Flavors())
}
