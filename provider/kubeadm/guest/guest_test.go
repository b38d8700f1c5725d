package guest

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

func TestOnlyTheControlPlaneGetsTheAuthoritiesAndOnlyTheFounderInits(t *testing.T) {
	authorities, err := pki.New(time.Now())
	require.NoError(t, err)
	c := Cluster{Name: "k", Version: Version{34, 3}, Authorities: authorities, Address: "10.0.0.5", CNI: "calico"}
	for _, role := range []Role{FirstNode, ControlPlane, Worker} {
		text, _, err := c.Render(Node{Name: "k-1", Address: "10.0.0.6", Role: role}, time.Now(), time.Hour)
		require.NoError(t, err)
		for name, content := range authorities.Files() {
			assert.Equal(t, role != Worker, strings.Contains(text, strings.Split(content, "\n")[2]), "%s has %s", role, name)
		}
		assert.Equal(t, role == FirstNode, strings.Contains(text, "kind: InitConfiguration"), role)
		assert.Equal(t, role == FirstNode, strings.Contains(text, PodNetworks["calico"].SHA256), role)
		assert.Equal(t, role != FirstNode, strings.Contains(text, "client-key-data"), role)
	}
}

func TestAPreparedImageInstallsNothing(t *testing.T) {
	for _, prepared := range []bool{true, false} {
		files, err := Cluster{Prepared: prepared}.files(Node{Role: FirstNode}, time.Now(), time.Hour)
		require.NoError(t, err)
		assert.Equal(t, prepared, files["prepare.sh"] == "")
	}
}

func TestSettingsStayText(t *testing.T) {
	const url = `https://mirror.example.org/it's?a=$(echo b)&c="d"\` + "`e`"
	settings := Cluster{CNI: "calico", CNIManifest: url}.settings(Node{Role: FirstNode}, time.Unix(7, 0))
	output, err := exec.Command("sh", "-c", settings+`printf '%s|%s|%s' "$CNI_URL" "$CNI_SHA256" "$DEADLINE"`).Output()
	require.NoError(t, err)
	assert.Equal(t, url+"||7", string(output))
}

func TestAKubeletGetsOnlyLabelsThatItMaySet(t *testing.T) {
	config, err := Cluster{KubeletArgs: map[string]string{"max-pods": "50"}}.kubeadmConfig(Node{Role: Worker, Labels: map[string]string{
		"tier": "no", "node.kubernetes.io/pool": "a", "notk8s.io/x": "y", "node-role.kubernetes.io/worker": "", "k8s.io/x": "y",
	}})
	require.NoError(t, err)
	assert.Contains(t, config, "value: node.kubernetes.io/pool=a,notk8s.io/x=y,tier=no\n")
	assert.Contains(t, config, `value: "50"`)
}

func FuzzParseTaint(f *testing.F) {
	for text, valid := range map[string]bool{
		"a=b:NoSchedule": true, " example.org/gpu:noexecute ": true, "a=:PreferNoSchedule": true,
		"a=b": false, "a=b:Never": false, ":NoSchedule": false, "a b:NoSchedule": false, "a=b,c=d:NoSchedule": false,
	} {
		_, err := ParseTaint(text)
		assert.Equal(f, valid, err == nil, text)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if taint, err := ParseTaint(text); err == nil {
			again, err := ParseTaint(taint.String())
			require.NoError(t, err)
			assert.Equal(t, taint, again)
			assert.False(t, strings.ContainsAny(taint.String(), ", \n\"'"))
		}
	})
}

func FuzzParseVersion(f *testing.F) {
	for text, valid := range map[string]bool{
		"1.34.3": true, " v1.31.0\n": true, "1.34": false, "stable-1": false, "2.0.0": false, "1.34.03": false, "1.35.0-rc.1": false,
	} {
		_, err := ParseVersion(text)
		assert.Equal(f, valid, err == nil, text)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if version, err := ParseVersion(text); err == nil {
			assert.Equal(t, strings.TrimLeft(strings.TrimSpace(text), "vV"), version.String())
		}
	})
}

func TestKubeadmWaitsAsLongAsTheUpdate(t *testing.T) {
	for _, role := range []Role{FirstNode, ControlPlane, Worker} {
		for given, want := range map[time.Duration]string{time.Second: "5m0s", 90 * time.Minute: "1h30m0s"} {
			config, err := Cluster{ReadyTimeout: given}.kubeadmConfig(Node{Role: role})
			require.NoError(t, err)
			for _, name := range []string{"controlPlaneComponentHealthCheck", "kubeletHealthCheck", "kubernetesAPICall", "tlsBootstrap"} {
				assert.Contains(t, config, name+": "+want)
			}
		}
	}
}

func TestOnlyASchedulableControlPlaneGetsAnEmptyListOfTaints(t *testing.T) {
	for _, role := range []Role{FirstNode, ControlPlane, Worker} {
		for _, schedulable := range []bool{true, false} {
			config, err := Cluster{Schedulable: schedulable}.kubeadmConfig(Node{Role: role})
			require.NoError(t, err)
			assert.Equal(t, schedulable && role != Worker, strings.Contains(config, "taints: []"), role)
		}
	}
}

func TestStoredAPIServerFlagsAreReplacedWhole(t *testing.T) {
	stored := func(flags map[string]string) string {
		text, err := documents(Cluster{Address: "10.0.0.5", APIServerArgs: flags}.clusterConfig())
		require.NoError(t, err)
		return text
	}
	founded := stored(map[string]string{"event-ttl": "2h", "oidc-groups-prefix": "oidc:"})
	assert.Contains(t, founded, "- name: event-ttl\n    value: 2h\n")
	for _, flags := range []map[string]string{nil, {"v": "2"}} {
		changed, err := WithAPIServerArgs(founded, flags, true)
		require.NoError(t, err)
		assert.Equal(t, stored(flags), changed)
		_, err = WithAPIServerArgs(founded, flags, false)
		assert.ErrorContains(t, err, "would be lost: event-ttl, oidc-groups-prefix")
	}
}
