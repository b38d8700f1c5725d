// Package network tests the network that BastionStack and KubeadmCluster share, under faults.
package network

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A site is a stack with one component named x, in a project of its own and behind a fault proxy.
type site struct {
	t                 *testing.T
	project           *lab.Cloud
	proxy             *faultproxy.Proxy
	stack             *cli.Stack
	resources, inputs lab.Object
}

var kinds = []string{"BastionStack", "KubeadmCluster"}

func newSite(t *testing.T, kind string) *site {
	s := &site{t: t, project: lab.NewProject(t)}
	flavor := s.project.NewFlavor(t, 2, 2048, 20)
	s.inputs = lab.Object{
		"image": kubeadmrig.Image(t, s.project, "linux", "debian"), "namePrefix": "x", "externalNetwork": "PUBLICNET",
		"allowedCidrs":  []string{"198.51.100.0/24"},
		"sshPublicKeys": []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq"},
	}
	maps.Copy(s.inputs, map[string]lab.Object{
		"BastionStack": {"flavor": flavor},
		// Nothing boots, so nothing may connect to the cluster.
		"KubeadmCluster": {
			"kubernetesVersion": "1.34.3", "controlPlane": lab.Object{"count": 1, "flavor": flavor}, "waitForReady": false, "drain": false,
		},
	}[kind])
	s.resources = lab.Object{"x": lab.Object{"type": "openstackx:index:" + kind, "properties": s.inputs}}
	s.proxy = faultproxy.New(t, s.project)
	s.stack = cli.YAML(t, s.proxy.Cloud, "")
	return s
}

func (s *site) saved() *cli.Stack {
	text, err := json.Marshal(s.resources)
	require.NoError(s.t, err)
	s.stack.Program("resources: " + string(text))
	return s.stack
}

func (s *site) create(kind string, fields lab.Object) string {
	collection := strings.ReplaceAll(kind, "_", "-") + "s"
	id := lab.Do(s.t, s.project.Network, "POST", collection, lab.Object{kind: fields}).Object(kind).String("id")
	s.t.Cleanup(func() { lab.Do(s.t, s.project.Network, "DELETE", collection+"/"+id, nil) })
	return id
}

// clients returns the ranges that the project's rules admit.
func (s *site) clients() (ranges []string) {
	for _, rule := range lab.List(s.t, s.project.Network, "security-group-rules?direction=ingress&project_id="+s.project.ProjectID, "security_group_rules") {
		if prefix := rule.String("remote_ip_prefix"); prefix != "" {
			ranges = append(ranges, prefix)
		}
	}
	return ranges
}

func TestRulesAfterAFailedUpdateAndBesideAUsersRule(t *testing.T) {
	t.Parallel()
	s := newSite(t, "BastionStack")
	s.saved().Up()
	s.inputs["allowedCidrs"] = []string{"0.0.0.0/0"}
	s.proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Method: "DELETE", Path: "/security-group-rules/"}, Status: 403})
	s.saved().Fail("up")
	require.ElementsMatch(t, []string{"198.51.100.0/24", "0.0.0.0/0"}, s.clients())
	s.inputs["allowedCidrs"] = []string{"198.51.100.0/24"}
	s.saved().Up()
	assert.Equal(t, []string{"198.51.100.0/24"}, s.clients())

	target := lab.List(t, s.project.Network, "security-groups?name=x-target", "security_groups")[0]
	lab.Do(t, s.project.Network, "POST", "security-group-rules", lab.Object{"security_group_rule": lab.Object{
		"security_group_id": target["id"], "direction": "ingress", "protocol": "tcp", "port_range_min": 80, "port_range_max": 80,
	}})
	output := s.stack.Preview("--refresh").Output
	assert.Contains(t, output, `the rule "ingress IPv4 tcp 80 ..." was added outside this component`)
	assert.Contains(t, output, "move it to a security group of your own")
}

func TestASubnetWithoutPortSecurityIsRefused(t *testing.T) {
	t.Parallel()
	for _, kind := range kinds {
		s := newSite(t, kind)
		network := s.create("network", lab.Object{"name": "open", "port_security_enabled": false})
		s.inputs["subnet"] = s.create("subnet", lab.Object{"network_id": network, "cidr": "10.7.0.0/24", "ip_version": 4})
		assert.Contains(t, s.saved().Fail("preview"), "subnet: its network has port security turned off")
	}
}

func TestSecretTagsAndRangesAreNotReadBackPlain(t *testing.T) {
	t.Parallel()
	s := newSite(t, "KubeadmCluster")
	s.inputs["tags"], s.inputs["cidr"] = lab.Object{"fn::secret": []string{"hush-hush"}}, lab.Object{"fn::secret": "10.77.66.0/24"}
	s.saved().Up()
	s.stack.Must("refresh")
	for _, resource := range s.stack.Resources() {
		assert.NotRegexp(t, `hush-hush|10\.77\.66\.`, resource, resource["urn"])
	}
}

func TestAClusterRefusesWhatItCannotHonour(t *testing.T) {
	t.Parallel()
	s := newSite(t, "KubeadmCluster")
	s.inputs["skipVersionCheck"] = true
	s.saved().Up()
	s.inputs["kubernetesVersion"] = "1.36.0"
	assert.Contains(t, s.saved().Fail("up"), "kubernetesVersion: the cluster runs 1.34.3, and kubeadm can neither downgrade it")
	s.inputs["kubernetesVersion"] = "1.35.1"
	s.saved().Up()
	s.inputs["kubernetesVersion"] = "1.34.3"
	assert.Contains(t, s.saved().Fail("preview"), "kubernetesVersion: the cluster runs 1.35.1, and kubeadm can neither downgrade it")

	s.inputs["kubernetesVersion"] = "1.35.1"
	s.resources["x"].(lab.Object)["options"] = lab.Object{"retainOnDelete": true}
	assert.Contains(t, s.saved().Fail("preview"), "retainOnDelete: with this option, a node that is removed or replaced")
}
