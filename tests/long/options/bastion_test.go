package options

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

func init() { components["BastionStack"] = bastionStack }

// bastionStack has another user and another allowed address in each edition.
func bastionStack(t *testing.T) subject {
	cloud, admin := lab.NewProject(t), lab.Admin(t)
	flavor, fields := cloud.NewFlavor(t, 1, 128, 1), lab.Object{"name": "base", "disk_format": "raw", "container_format": "bare"}
	image := lab.Do(t, cloud.Image, "POST", "images", fields).String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Image, "DELETE", "images/"+image, nil) })
	lab.Do(t, cloud.Image, "PUT", "images/"+image+"/file", bytes.NewReader(make([]byte, 4096)))

	servers := func(t *testing.T) []string { return field(lab.List(t, cloud.Compute, "servers", "servers"), "id") }
	var address []string
	usable := func(t *testing.T) {
		now := field(lab.List(t, cloud.Network, "floatingips?project_id="+cloud.ProjectID, "floatingips"), "id")
		if address == nil {
			address = now
		}
		require.Len(t, now, 1)
		assert.Equal(t, address, now)
		assert.Len(t, servers(t), 1)
	}
	return subject{
		setting: inCloud(t, cloud), child: ":Instance",
		properties: func(edition int) string {
			return fmt.Sprintf(`{flavor: %s, image: "%s", allowedCidrs: [198.51.100.%[3]d/32], user: admin%[3]dx, sshPublicKeys: [%[4]s]}`,
				flavor, image, edition, publicKey)
		},
		expect: func(t *testing.T, edition int) {
			usable(t)
			running := servers(t)
			require.Len(t, running, 1)
			server := lab.Do(t, admin.Compute, "GET", "servers/"+running[0], nil).Object("server")
			userData, err := base64.StdEncoding.DecodeString(server.String("OS-EXT-SRV-ATTR:user_data"))
			require.NoError(t, err)
			assert.Contains(t, string(userData), fmt.Sprintf("admin%dx", edition))
			assert.NotContains(t, string(userData), fmt.Sprintf("admin%dx", edition-1))
			rules := lab.List(t, cloud.Network, "security-group-rules?direction=ingress&project_id="+cloud.ProjectID, "security_group_rules")
			allowed := slices.DeleteFunc(field(rules, "remote_ip_prefix"), func(prefix string) bool { return prefix == "" })
			assert.Equal(t, []string{fmt.Sprintf("198.51.100.%d/32", edition)}, allowed)
		},
		expectUsable: usable,
		identities:   func(t *testing.T) string { return fmt.Sprint(servers(t)) },
		refusals:     map[string]string{"ignoreChanges": "ignoreChanges:"},
	}
}
