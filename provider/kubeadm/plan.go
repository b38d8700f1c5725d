package kubeadm

import (
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

// A plan is everything that the children are made from.
type plan struct {
	*config
	c             *component.Context
	cloud         server.Cloud
	now           time.Time
	administrator *access.Account

	authorities input.Value[pki.Authorities]
	// clusterTag is the servers' tag and the network resources' description. It is not secret, although the CAs are.
	clusterTag, prefix input.Value[string]
	admin              input.Value[pki.Pair]
	// memories are what the stack must remember for as long as it has a server.
	memories []input.Origin

	// existing is empty, whatever exists, in a preview that does not know the cloud yet.
	existing inventory
	saved    savedState
	// strays are servers that a killed run has left. They are not among those that exist.
	strays  []nova.Server
	network server.Network
	// keysBySetup has the SSH keys that servers were given, by their setup digests.
	keysBySetup map[string][]grant
	// nodes are in the order of their steps.
	nodes []node
}

// makePlan checks the inputs and then the cloud. What the stack remembers stops changing at the first problem.
func makePlan(c *component.Context, args *Args) *plan {
	p := &plan{config: check(args, c.Problems), c: c, now: time.Now(), administrator: args.Administrator()}
	for _, warning := range append(p.warnings, p.versionWarnings(p.now)...) {
		c.Warnf("%s", warning)
	}
	c.RefuseRetainOnDelete("a node that is removed or replaced would keep running, undrained, with the cluster's credentials")
	access.ReadKeys(c, p.administrator)
	fresh, err := pki.New(p.now)
	c.Problems.Add("", err)
	var connected bool
	p.cloud, connected = server.Connect(c, args.Region)
	if connected {
		args.AddGithubKeys(c, args.Generation, "", p.administrator)
	}
	for _, warning := range p.checkUserData(fresh, c.Problems) {
		c.Warnf("%s: %s", p.UserData.Path, warning)
	}
	if !connected || !p.checkLocation() {
		return p
	}
	p.recallAuthorities(fresh)
	if p.knowsCloud() && p.clusterTag.Known() {
		p.existing, err = listInventory(p.cloud, p.clusterTag.V)
		if err == nil {
			p.saved, err = readSavedState(c, p.clusterTag.V)
		}
		if err != nil {
			c.Problems.Add("", err)
			return p
		}
	}
	p.findStrays()
	p.network = p.findNetwork(p.cloud, p.clusterTag, p.existing, c.Problems)
	p.warnOfLoadBalancers()
	p.planNodes()
	p.checkLocalData()
	p.checkAPIServerArgs()
	p.checkSurroundings()
	p.checkFixedSettings()
	p.checkPrefixIsFree()
	p.checkRunningVersion()
	p.recallKeys()
	p.recallAdmin()
	return p
}

func (p *plan) knowsCloud() bool { return p.cloud.Session != nil }

// cluster returns what all nodes' user data is made from.
func (p *plan) cluster(authorities pki.Authorities, name, privateIP, publicIP string) guest.Cluster {
	names := append([]string{}, p.CertSans.V...)
	for _, name := range []string{p.Endpoint.V, publicIP} {
		if name != "" && name != privateIP {
			names = append(names, name)
		}
	}
	return guest.Cluster{
		Name: name, Version: p.version, Authorities: authorities, Address: privateIP, OtherNames: server.Sorted(names),
		PodCIDR: p.PodCidr.V, ServiceCIDR: p.ServiceCidr.V, CNI: string(p.CNI.V), CNIManifest: p.CNIManifest.V,
		Prepared: p.PreparedImage.V, PackageRepository: p.PackageRepository.V, PackageKey: p.PackageKey.V,
		ImageRepository: p.ImageRepository.V, KubeVIPImage: p.KubeVipImage.V,
		KubeletArgs: p.KubeletArgs.V, SSHKeys: sshkeys.Strings(p.administrator.KnownKeys), UserData: p.UserData.V,
		APIServerArgs: p.APIServerArgs.V, Schedulable: p.ControlPlane.Schedulable.V, ReadyTimeout: p.readyTimeout,
	}
}

// signatureSlack covers the few bytes by which certificates differ in length.
const signatureSlack = 64

// checkUserData renders each kind of node that the cluster may ever need, with placeholders of the greatest length.
func (p *plan) checkUserData(authorities pki.Authorities, problems *problem.List) (warnings []string) {
	const address = "255.255.255.255"
	name := strings.Repeat("0", maxPrefixLength)
	cluster := p.cluster(authorities, name, address, "254.254.254.254")
	longest := ""
	for _, pool := range p.pools {
		roles := []guest.Role{guest.Worker}
		if pool.controlPlane {
			roles = []guest.Role{guest.FirstNode, guest.ControlPlane}
		}
		for _, role := range roles {
			node := guest.Node{
				Name: name + "-" + pool.key(maxPoolSize), Address: address, Role: role, Labels: pool.labels.V, Taints: pool.taints.V,
			}
			text, found, err := cluster.Render(node, p.now, joinWindow)
			problems.Add(p.UserData.Path, err)
			if len(text) > len(longest) {
				longest, warnings = text, found
			}
		}
	}
	problems.Add(p.UserData.Path, cloudinit.CheckSize(longest+strings.Repeat(" ", signatureSlack)))
	return warnings
}
