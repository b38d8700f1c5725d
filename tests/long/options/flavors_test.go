package options

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func init() { components["FlavorCatalog"] = flavorCatalog }

func flavorCatalog(t *testing.T) subject {
	cloud, tenant, name := lab.NewProject(t, "admin"), tenants(t), lab.Unique("flavor")
	named := func(t *testing.T) []lab.Object {
		all := lab.List(t, cloud.Compute, "flavors/detail?is_public=None", "flavors")
		return slices.DeleteFunc(all, func(flavor lab.Object) bool { return flavor.String("name") != name })
	}
	usable := func(t *testing.T) (flavor lab.Object, projects []string) {
		found := named(t)
		require.Len(t, found, 1)
		assert.Equal(t, "true", found[0].Object("extra_specs").String("hw_rng:allowed"))
		access := lab.List(t, cloud.Compute, "flavors/"+found[0].String("id")+"/os-flavor-access", "flavor_access")
		return found[0], field(access, "tenant_id")
	}
	return subject{
		setting: inCloud(t, cloud), child: ":Flavor",
		properties: func(edition int) string {
			return fmt.Sprintf(`{flavors: [{name: %s, vcpus: 1, ram: %d, disk: 0, isPublic: false, projects: ["%s"],
        extraSpecs: {"hw_rng:allowed": "true"}}]}`, name, 512*edition, tenant(edition))
		},
		expect: func(t *testing.T, edition int) {
			flavor, projects := usable(t)
			assert.Equal(t, 512*edition, flavor.Int("ram"))
			assert.Equal(t, []string{tenant(edition)}, projects)
		},
		expectUsable: func(t *testing.T) { usable(t) },
		identities:   func(t *testing.T) string { return fmt.Sprint(field(named(t), "id")) },
		refusals: map[string]string{
			"protect": "protect", "ignoreChanges": "ignoreChanges:",
			"replace": "may not be replaced this way",
		},
	}
}
