package options

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func inCloud(t *testing.T, cloud *lab.Cloud) setting {
	return setting{
		stack: cli.YAML(t, cloud, ""), readOnly: cloud.NewUser(t, "reader").Env(),
		provider: `{type: "pulumi:providers:openstack"}`,
	}
}

// tenants returns the project that an edition shares with: two take turns.
func tenants(t *testing.T) func(edition int) string {
	both := []string{lab.NewProject(t).ProjectID, lab.NewProject(t).ProjectID}
	return func(edition int) string { return both[edition%2] }
}

func field(objects []lab.Object, key string) (values []string) {
	for _, object := range objects {
		values = append(values, object.String(key))
	}
	return values
}

func imageCatalog(t *testing.T) subject {
	// Only an administrator can tell that an image which was shared is unused.
	cloud, tenant, source := lab.NewProject(t, "admin"), tenants(t), imagesource.New(t)
	disk := func(edition int) []byte { return imagesource.Raw(fmt.Sprint(edition), 1<<16) }
	images := func(t *testing.T, filter string) []lab.Object {
		return lab.List(t, cloud.Image, "images?visibility=all&owner="+cloud.ProjectID+filter, "images")
	}
	usable := func(t *testing.T) lab.Object {
		found := images(t, "&name=linux")
		require.Equal(t, []string{"active"}, field(found, "status"))
		return found[0]
	}
	return subject{
		setting: inCloud(t, cloud), child: ":ImageSeries",
		properties: func(edition int) string {
			return fmt.Sprintf(`{images: [{name: linux, url: "%s", checksum: "sha256:%s", diskFormat: raw, keepVersions: 1, projects: ["%s"]}]}`,
				source.Put(fmt.Sprintf("/%d.raw", edition), disk(edition)), imagesource.SHA256(disk(edition)), tenant(edition))
		},
		expect: func(t *testing.T, edition int) {
			assert.Equal(t, imagesource.SHA512(disk(edition)), usable(t).String("os_hash_value"))
			all := append(images(t, ""), images(t, "&os_hidden=true")...)
			require.Len(t, all, 1)
			members := lab.List(t, cloud.Image, "images/"+all[0].String("id")+"/members", "members")
			assert.Equal(t, []string{tenant(edition)}, field(members, "member_id"))
		},
		expectUsable: func(t *testing.T) { usable(t) },
		identities:   func(t *testing.T) string { return fmt.Sprint(field(images(t, "&name=linux"), "id")) },
		refusals:     map[string]string{"ignoreChanges": "ignoreChanges:"},
	}
}
