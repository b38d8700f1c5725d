package options

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func init() { components["KubeadmCluster"] = kubeadmCluster }

// kubeadmCluster has another pool and another allowed address in each edition. Nothing boots, so nothing connects to it.
func kubeadmCluster(t *testing.T) subject {
	cloud := lab.NewProject(t)
	flavor, image := cloud.NewFlavor(t, 2, 2048, 20), kubeadmrig.Image(t, cloud, "linux", "debian")
	const first = "k-control-plane-1"
	var firstID string
	usable := func(t *testing.T) {
		id := kubeadmrig.ServerIDs(t, cloud)[first]
		require.NotEmpty(t, id)
		firstID = cmp.Or(firstID, id)
		assert.Equal(t, firstID, id)
	}
	return subject{
		// The first server is the only control-plane node, which refuses to be replaced.
		setting: inCloud(t, cloud), child: ":SecurityRules",
		properties: func(edition int) string {
			return fmt.Sprintf(`{kubernetesVersion: 1.34.3, image: "%s", namePrefix: k, externalNetwork: PUBLICNET, waitForReady: false, `+
				`drain: false, controlPlane: {count: 1, flavor: %s}, workers: [{name: pool%d, count: 1, flavor: %[2]s}], `+
				`allowedCidrs: [198.51.100.%[3]d]}`, image, flavor, edition)
		},
		expect: func(t *testing.T, edition int) {
			usable(t)
			assert.Equal(t, []string{first, fmt.Sprintf("k-pool%d-1", edition)}, slices.Sorted(maps.Keys(kubeadmrig.ServerIDs(t, cloud))))
			rules := lab.List(t, cloud.Network, "security-group-rules?direction=ingress&project_id="+cloud.ProjectID, "security_group_rules")
			allowed := slices.DeleteFunc(field(rules, "remote_ip_prefix"), func(prefix string) bool { return prefix == "" })
			assert.Equal(t, []string{fmt.Sprintf("198.51.100.%d/32", edition)}, allowed)
		},
		expectUsable: usable,
		identities:   func(t *testing.T) string { return fmt.Sprint(kubeadmrig.ServerIDs(t, cloud)) },
		refusals:     map[string]string{"protect": "protect", "retainOnDelete": "retainOnDelete:", "ignoreChanges": "ignoreChanges:"},
	}
}
