package kubeadm

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

// configOf checks good inputs with some changed. A text that begins with "secret " is one, and "unknown" is unknown.
func configOf(t *testing.T, changes string) (*config, *problem.List) {
	inputs := map[string]any{}
	for _, text := range []string{
		`"kubernetesVersion": "1.34.3", "image": "ubuntu", "allowedCidrs": ["198.51.100.7"], "controlPlane": {"count": 3, "flavor": "m"}`, changes,
	} {
		require.NoError(t, json.Unmarshal([]byte("{"+text+"}"), &inputs))
	}
	properties := resource.NewPropertyMapFromMapRepl(inputs, nil, func(value any) (resource.PropertyValue, bool) {
		text, _ := value.(string)
		if content, secret := strings.CutPrefix(text, "secret "); secret {
			return resource.MakeSecret(resource.NewProperty(content)), true
		}
		return resource.MakeComputed(resource.NewProperty("")), text == "unknown"
	})
	var args Args
	problems := &problem.List{}
	input.Decoder{Problems: problems}.Decode(resource.FromResourcePropertyMap(properties), &args)
	return check(&args, problems), problems
}

func TestEachMistakeIsOneProblemAtItsPlace(t *testing.T) {
	pool := func(fields string) string {
		return `"workers": [{"name": "a", "count": 1, "flavor": "m", ` + fields + `}]`
	}
	for changes, want := range map[string]string{
		`"controlPlane": {"count": 2, "flavor": "m"}`: "controlPlane.count: 2 nodes tolerate no more failures than 1",
		`"controlPlane": {"count": 7, "flavor": "m"}`: "controlPlane.count: 7 is not a valid control-plane size",
		`"controlPlane": {"count": 0, "flavor": "m"}`: "controlPlane.count: 0 is not a valid control-plane size",

		`"kubernetesVersion": "1.34"`:                             `kubernetesVersion: "1.34": give the full version`,
		`"kubernetesVersion": "1.30.9", "skipVersionCheck": true`: "kubernetesVersion: 1.30.9 is not supported",
		`"kubernetesVersion": "1.99.0"`:                           "or set skipVersionCheck",

		`"podCidr": "10.0.0.0/16"`:           "podCidr: 10.0.0.0/16 overlaps 10.0.0.0/24, which is `cidr`",
		`"cidr": "10.100.0.0/24"`:            "serviceCidr: 10.96.0.0/12 overlaps 10.100.0.0/24",
		`"serviceCidr": "10.244.8.0/24"`:     "serviceCidr: 10.244.8.0/24 overlaps 10.244.0.0/16, which is `podCidr`",
		`"podCidr": "secret 10.0.0.0/16"`:    "podCidr: [secret] overlaps",
		`"podCidr": "10.244.0.0/23"`:         "too small for 3 nodes",
		`"serviceCidr": "fd00::/108"`:        `serviceCidr: "fd00::/108" is not an IPv4 range`,
		`"subnet": "s", "router": "r"`:       "router: this input is for a new subnet",
		`"allowedCidrs": []`:                 "allowedCidrs: the list is empty, so nobody could reach the API",
		`"allowedCidrs": ["::/0"]`:           "allowedCidrs[0]: ::/0 is IPv6",
		`"nodePortCidrs": ["office"]`:        `nodePortCidrs[0]: "office" is not an IP address or range`,
		`"cidr": "127.0.0.0/24"`:             "cidr: \"127.0.0.0/24\" is a loopback, multicast or zero range",
		`"cidr": "239.1.0.0/24"`:             "which no network can have",
		`"tags": ["a\ud83d\ude00"]`:          "has an emoji",
		`"cidr": "0.0.0.0/24"`:               "which no network can have",
		`"dnsNameservers": ["2001:db8::53"]`: `dnsNameservers[0]: "2001:db8::53" is not an IPv4 address`,
		`"dnsNameservers": ["quad9"]`:        `dnsNameservers[0]: "quad9" is not an IPv4 address`,

		`"dnsNameservers": ["192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4", "192.0.2.5", "192.0.2.6"]`: "give at most 5",

		`"cidr": "10.0.0.0/28", ` + pool(`"count": 7`): "cidr: 10.0.0.0/28 has room for 9 nodes, not 10",

		`"endpoint": "prod-control-plane-1.example.org"`: "is the name of a single node, and the endpoint must outlive every node",
		`"endpoint": "127.0.0.1"`:                        "for a tunnel, set `apiUrl`",
		`"endpoint": "10.0.0.1"`:                         "choose an address from 10.0.0.5 on",
		`"endpoint": "10.0.0.255"`:                       "gateway, DHCP or broadcast",
		`"endpoint": "10.96.0.1"`:                        "range of pods or services",
		`"endpoint": "https://api.example.org:6443"`:     "give it without https:// and a port",
		`"endpoint": "10.0.0.300"`:                       "neither a DNS name nor an IP address",
		`"certSans": ["a b"]`:                            `certSans[0]: "a b" is neither`,

		pool(`"name": "GPU"`):                                "workers[0].name: \"GPU\" cannot be part of a host name",
		pool(`"name": "control-plane"`):                      "workers[0].name: \"control-plane\" is taken",
		pool(`"count": -1`):                                  "workers[0].count: give a number of nodes from 0 to 1000",
		pool(`"count": 1000000000`):                          "workers[0].count: give a number of nodes from 0 to 1000",
		pool(`"bootVolumeSize": 0`):                          "workers[0].bootVolumeSize: give at least 1 GiB",
		pool(`"labels": {"a": "b,c=d"}`):                     `workers[0].labels: "a": the value must be empty or have`,
		pool(`"taints": ["gpu"]`):                            `workers[0].taints[0]: "gpu": write a taint as`,
		pool(`"taints": ["a=1:NoExecute", "a=2:NoExecute"]`): "workers[0].taints[1]: \"a=2:NoExecute\" repeats",

		`"waitForReady": false, ` + pool(`"labels": {"node-role.kubernetes.io/worker": ""}`): "needs waitForReady",

		`"cni": "none", "cniManifest": "https://example.org/cni.yaml"`:   "cniManifest: `cni` is none",
		`"imageRepository": "https://registry.example.org"`:              "without https://",
		`"packageRepository": "mirror.example.org"`:                      "packageRepository: give a URL",
		`"apiUrl": "http://127.0.0.1:6443"`:                              "apiUrl: the API needs TLS",
		`"kubeletArgs": {"--max-pods": "5"}`:                             "without leading dashes",
		`"kubeletArgs": {"node-ip": "10.0.0.9"}`:                         "the component sets \"node-ip\" itself",
		`"kubeletArgs": {"v": "1 --other"}`:                              "has a space",
		`"apiServerArgs": {"etcd-servers": "x"}`:                         `apiServerArgs: the component sets "etcd-servers" itself`,
		`"apiServerArgs": {"--v": "2"}`:                                  "without leading dashes",
		`"apiServerArgs": {"oidc-issuer-url": "https://id.example.org"}`: "needs oidc-client-id",
		`"dnsNameservers": ["10.100.0.2"]`:                               "dnsNameservers: the DNS server 10.100.0.2 is in 10.96.0.0/12, which is `serviceCidr`",
		`"dnsNameservers": ["10.244.0.2"]`:                               "which is `podCidr`",
		`"allowedCidrs": ["198.51.100.7/2"]`:                             "allowedCidrs[0]: 198.51.100.7/2 has host bits set",
		`"nodePortCidrs": ["198.51.100.7/24"]`:                           "nodePortCidrs[0]: 198.51.100.7/24 has host bits set",
		`"podCidr": "10.244.0.0/8"`:                                      `podCidr: "10.244.0.0/8" has host bits set`,
		`"readyTimeout": "20"`:                                           "readyTimeout: \"20\" is not a duration",
		`"adminCertificateDays": 0`:                                      "adminCertificateDays: give a number of days from 1",
		`"namePrefix": "My Cluster"`:                                     "cannot be part of a host name",
		`"tags": ["a,b"]`:                                                `tags[0]: "a,b" is not a valid Nova tag`,
	} {
		_, problems := configOf(t, changes)
		assert.ErrorContains(t, problems.Err(), want, changes)
		assert.Equal(t, 1, problems.Len(), "%s: %v", changes, problems.Err())
	}
}

func TestGoodInputsPassHoweverTheyAreWritten(t *testing.T) {
	for _, changes := range []string{
		`"subnet": "", "router": "", "endpoint": "", "apiUrl": "", "cniManifest": "", "namePrefix": ""`,
		`"kubernetesVersion": "1.99.0", "skipVersionCheck": true, "controlPlane": {"count": "5", "flavor": "m"}`,
		`"kubernetesVersion": "unknown", "podCidr": "unknown", "cidr": "unknown", "endpoint": "unknown", "allowedCidrs": ["unknown"],
		 "apiUrl": "unknown", "readyTimeout": "unknown", "certSans": "unknown", "imageRepository": "unknown",
		 "workers": [{"name": "a", "count": 0, "flavor": "unknown", "taints": ["unknown"], "labels": "unknown"}]`,
	} {
		_, problems := configOf(t, changes)
		assert.NoError(t, problems.Err(), changes)
	}
	c, problems := configOf(t, `"kubernetesVersion": "v1.34.3 ", "endpoint": "API.Example.org.", "podCidr": " 10.244.0.0/16", "allowedCidrs": ["0.0.0.0/0"]`)
	require.NoError(t, problems.Err())
	assert.Equal(t, []string{"1.34.3", "api.example.org", "10.244.0.0/16"}, []string{c.KubernetesVersion.V, c.Endpoint.V, c.PodCidr.V})
	assert.Equal(t, defaultKubeVIPImage, c.KubeVipImage.V)
	assert.Contains(t, strings.Join(c.warnings, "\n"), "open to the whole internet")
	assert.Contains(t, c.controlPlaneRules("n", "c").V, "ingress IPv4 tcp 6443 any")
}

func TestAVersionIsWarnedOfOnceItsPatchesEnd(t *testing.T) {
	c, _ := configOf(t, "")
	assert.Empty(t, c.versionWarnings(time.Date(2026, time.October, 1, 0, 0, 0, 0, time.UTC)))
	assert.Contains(t, c.versionWarnings(time.Date(2026, time.November, 1, 0, 0, 0, 0, time.UTC))[0], "no security fixes since October 2026")
}

func TestTheControlPlaneIsSchedulableWhileThereAreNoWorkers(t *testing.T) {
	for changes, want := range map[string]bool{
		``: true,
		`"workers": [{"name": "a", "count": 0, "flavor": "m"}]`:                                                                   true,
		`"workers": [{"name": "a", "count": 1, "flavor": "m"}]`:                                                                   false,
		`"controlPlane": {"count": 1, "flavor": "m", "schedulable": false}`:                                                       false,
		`"controlPlane": {"count": 1, "flavor": "m", "schedulable": true}, "workers": [{"name": "a", "count": 1, "flavor": "m"}]`: true,
	} {
		c, _ := configOf(t, changes)
		assert.Equal(t, want, c.ControlPlane.Schedulable.V, changes)
	}
}

func TestTheDefaultPrefixBeginsAHostName(t *testing.T) {
	assert.Equal(t, "prod-eu-my-cluster", defaultPrefix("Prod.EU", "my_cluster"))
	assert.Equal(t, strings.Repeat("k", 31), defaultPrefix("production", strings.Repeat("k", 31)))
	assert.Equal(t, "kubernetes", defaultPrefix("_", "集群"))
}

func TestUserDataMustFitEveryKindOfNode(t *testing.T) {
	authorities, err := pki.New(time.Now())
	require.NoError(t, err)
	for size, fits := range map[int]bool{30000: true, 40000: false} {
		c, problems := configOf(t, `"controlPlane": {"count": 1, "flavor": "m"}, "userData": "#!/bin/sh\n#`+strings.Repeat("x", size)+`"`)
		(&plan{config: c, now: time.Now(), administrator: c.Administrator()}).checkUserData(authorities, problems)
		if fits {
			assert.NoError(t, problems.Err())
		} else {
			assert.ErrorContains(t, problems.Err(), "Nova's limit is 65535")
		}
	}
}

func TestFlavorAndImageMustMakeANode(t *testing.T) {
	large := flavors.Flavor{VCPUs: 2, RAM: 2048, Disk: 20}
	for _, c := range []struct {
		flavor            flavors.Flavor
		image             images.Image
		worker, prepared  bool
		volume, wantsSize int
		want              string
	}{
		{flavor: large},
		{flavor: flavors.Flavor{VCPUs: 1, RAM: 1024, Disk: 20}, worker: true},
		{flavor: flavors.Flavor{VCPUs: 1, RAM: 4096, Disk: 20}, want: "kubeadm needs 2 and 2000"},
		{flavor: flavors.Flavor{VCPUs: 2, RAM: 1700, Disk: 20}, want: "kubeadm needs 2 and 2000"},
		{flavor: flavors.Flavor{VCPUs: 2, RAM: 4096}, wantsSize: 30},
		{flavor: large, image: images.Image{VirtualSize: 20<<30 + 1}, want: "the image needs 21"},
		{flavor: large, image: images.Image{MinDiskGigabytes: 40}, volume: 50, wantsSize: 50},
		{flavor: large, image: images.Image{MinDiskGigabytes: 40}, volume: 30, want: "too small for the image"},
		{flavor: large, image: images.Image{MinRAMMegabytes: 4096}, want: "the image needs 4096"},
		{flavor: large, image: images.Image{Properties: map[string]any{"os_distro": "rocky"}}, want: "only on Debian and Ubuntu"},
		{flavor: large, image: images.Image{Properties: map[string]any{"os_distro": "rocky"}}, prepared: true},
	} {
		var problems problem.List
		c.image.Status = images.ImageStatusActive
		p := &pool{controlPlane: !c.worker}
		disk := server.Disk{Flavor: input.Of(c.flavor), Image: input.Of(c.image), VolumeSize: given("bootVolumeSize", c.volume)}
		m := p.checkMachine(server.Cloud{}, disk, input.Of(c.prepared), &problems)
		if c.want != "" {
			assert.ErrorContains(t, problems.Err(), c.want)
		} else if assert.NoError(t, problems.Err()) {
			assert.Equal(t, c.wantsSize, m.VolumeSize)
		}
	}
}

func TestTheQuotaNeededIsWhatTheRunAdds(t *testing.T) {
	c, _ := configOf(t, "")
	old := servers.Server{Flavor: map[string]any{"vcpus": 2.0, "ram": 2048.0}}
	p := &plan{config: c, existing: inventory{usage: c.infrastructure(), servers: map[string]servers.Server{"kept": old, "replaced": old, "removed": old}}}
	p.existing.usage[quota.Ports]--
	for key, action := range map[string]rollout.Action{"kept": rollout.Keep, "replaced": rollout.Replace, "added": rollout.Add} {
		p.nodes = append(p.nodes, node{Step: rollout.Step{Node: rollout.Node{Key: key}, Action: action}, machine: input.Of(machine{Size: server.Size{VCPUs: 4, RAM: 8192, VolumeSize: 50}})})
	}
	want := quota.Need{quota.Instances: 1, quota.Cores: 6, quota.RAM: 14336, quota.Ports: 1, quota.Volumes: 2, quota.Gigabytes: 100}
	for resource, needed := range p.need() {
		assert.Equal(t, want[resource], needed, resource)
	}
}

func TestAServerThatNovaLeavesOutIsNotTakenForGone(t *testing.T) {
	bound := []ports.Port{{Name: "k-control-plane-1", DeviceOwner: "compute:nova", DeviceID: "s1"}}
	var h inventory
	assert.ErrorContains(t, h.addServers("tag", nil, bound), "belongs to the server s1, which Nova does not list")
	assert.Error(t, h.addServers("tag", []servers.Server{{ID: "s1"}}, bound), "its metadata was removed")
	assert.NoError(t, h.addServers("tag", []servers.Server{{ID: "s1", Metadata: map[string]string{nodeKey: "control-plane-1"}}}, bound))
}

func TestTheLastReportIsFoundOnAConsole(t *testing.T) {
	assert.Equal(t, "FAILED: kubeadm join", lastReport("[ 9.1] cloud-init[7]: openstackx: kubeadm join\r\n[ 99.2] cloud-init[7]: openstackx: FAILED: kubeadm join\r\nlogin:"))
	assert.Empty(t, lastReport("login:"))
}
