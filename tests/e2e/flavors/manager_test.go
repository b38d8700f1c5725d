package flavors

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestWeMakeWhatTheFlavorManagerMakesAndAdoptIt(t *testing.T) {
	t.Parallel()
	lab.Need(t, "openstack-flavor-manager")
	s := flavorrig.NewSite(t)
	fixture, err := os.ReadFile("testdata/flavors.yaml")
	require.NoError(t, err)
	url := imagesource.New(t).Put("/flavors.yaml", []byte(s.Expand(string(fixture))))
	const options = "includeRecommended: true, maxRam: 32768"

	stack := cli.YAML(t, s.Admin, s.Program(`osismFiles: ["`+url+`"], `+options))
	stack.Up()
	ours := s.Flavors()
	stack.Destroy()
	require.Empty(t, s.Flavors())

	path := stack.WriteFile("flavors.yaml", s.Expand(string(fixture)))
	lab.Run(t, lab.Command(t, "openstack-flavor-manager", "--cloud", "lab-admin", "--name", "local", "--url", "file://"+path, "--recommended"))
	theirs := s.Flavors()
	require.Len(t, theirs, 4)
	for name, flavor := range ours {
		if name != "numbered" {
			flavor["id"] = theirs[name]["id"]
		}
	}
	assert.Equal(t, theirs, ours)

	stack.Program(s.Program("osismFiles: [flavors.yaml], " + options))
	assert.Contains(t, flavorrig.PreviewFails(stack), "set adopt: true")

	stack.Program(s.Program("osismFiles: [flavors.yaml], adopt: true, " + options))
	assert.Equal(t, []string{"import", "import", "import", "import"}, stack.Up().Ops(":Flavor"))
	assert.Equal(t, theirs, s.Flavors())
	ids := stack.Outputs().Object("ids")
	for name, flavor := range theirs {
		assert.Equal(t, flavor["id"], ids[s.Prefix+"-"+name])
	}
	stack.ExpectNoChanges()
	stack.Destroy()
	assert.Equal(t, theirs, s.Flavors())
}

func TestAdoptionFixesSpecsAndCanStayOn(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	kept, dropped := lab.NewProject(t), lab.NewProject(t)
	id := s.Create("a", 128, lab.Object{"description": "theirs", "os-flavor-access:is_public": false, "rxtx_factor": 2})
	s.SetSpecs("a", lab.Object{"x:wrong": "old", "x:theirs": "1"})
	s.Do("POST", "flavors/"+id+"/action", lab.Object{"addTenantAccess": lab.Object{"tenant": kept.ProjectID}})
	other := s.Create("b", 256, nil)
	a := func(projects string) string {
		return flavorrig.Small("a") + ", isPublic: false, extraSpecs: {'x:wrong': new}, projects: [" + projects + "]}"
	}

	stack := cli.YAML(t, s.Admin, s.Program("adopt: true, flavors: ["+flavorrig.Small("b")+"}]"))
	assert.Contains(t, flavorrig.PreviewFails(stack), "cannot be adopted: it has vcpus=1 ram=256 disk=1")

	stack.Program(s.Program("adopt: true, flavors: [" + a(kept.ProjectName+", "+dropped.ProjectID) + ", {name: PREFIX-b, vcpus: 1, ram: 256, disk: 1}]"))
	assert.ElementsMatch(t, []string{"import", "create"}, stack.Up().Ops(":FlavorAccess"))
	adopted := s.Flavors()["a"]
	assert.Equal(t, []string{id, "theirs"}, []string{adopted.String("id"), adopted.String("description")})
	assert.Equal(t, lab.Object{"x:wrong": "new", "x:theirs": "1"}, adopted.Object("extra_specs"))
	stack.Must("refresh", "--expect-no-changes")

	// Both happen although onDelete is retain.
	stack.Program(s.Program("adopt: true, flavors: [" + a(kept.ProjectName) + ", " + flavorrig.Small("b") + "}]"))
	assert.Contains(t, stack.Up().Ops(":Flavor"), "replace")
	assert.Equal(t, 128, s.Flavors()["b"].Int("ram"))
	assert.NotEqual(t, other, s.ID("b"))
	assert.Equal(t, []string{kept.ProjectID}, s.ProjectsOf("a"))
	stack.Must("refresh", "--expect-no-changes")

	before := s.Flavors()
	stack.Destroy()
	assert.Equal(t, before, s.Flavors())
	assert.Equal(t, []string{kept.ProjectID}, s.ProjectsOf("a"))
}
