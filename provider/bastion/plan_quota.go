package bastion

import (
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cinder"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// checkQuota refuses a run that adds more than the project has left. It counts too little rather than too much,
// so that a full project can still have its bastion replaced.
func (p *plan) checkQuota(flavor nova.Flavor, started boot) {
	if p.nova == nil || !p.prefix.Known() {
		return
	}
	need, err := p.need(flavor, started)
	if err == nil {
		_, err = p.cloud.CheckQuota(need, p.c.Problems)
	}
	if err != nil {
		p.c.Warnf("quota: %v", err)
	}
}

func (p *plan) need(flavor nova.Flavor, started boot) (quota.Need, error) {
	size := server.Size{VCPUs: flavor.VCPUs, RAM: flavor.RAM, VolumeSize: started.VolumeSize}
	if p.target != p.serving && p.saved.id(p.target.name("server")) != "" {
		return quota.Need{}, nil
	}
	if p.target != p.serving {
		need := size.Need()
		need[quota.Ports] = 1
		return need, nil
	}
	if p.running != nil {
		// The network exists. The old server is deleted first, and its volume with it.
		volumeSize, err := p.rootVolumeSize(*p.running)
		old := server.SizeOf(*p.running, volumeSize)
		if p.keepsFlavor {
			size.VCPUs, size.RAM = old.VCPUs, old.RAM
		}
		need := size.Need()
		need.Add(old.Need(), -1)
		return need, err
	}

	need := p.NetworkNeed(p.FloatingIP.Set)
	need.Add(size.Need(), 1)
	need.Add(quota.Need{quota.Ports: 1, quota.SecurityGroups: 2, quota.SecurityRules: len(p.rules.V) + len(p.targetRules(""))}, 1)
	need.Add(p.withoutServer.Usage(), -1)
	// What was written by hand has other names.
	for child, resource := range map[string]quota.Resource{
		"network": quota.Networks, "subnet": quota.Subnets, "router": quota.Routers, "floating-ip": quota.FloatingIPs,
	} {
		if p.saved.id(child) != "" {
			delete(need, resource)
		}
	}
	return need, nil
}

// rootVolumeSize takes the largest of a server's volumes for its root, and is 0 for a server on its flavor's disk.
func (p *plan) rootVolumeSize(s nova.Server) (largest int, _ error) {
	if len(s.Image) > 0 {
		return 0, nil
	}
	for _, volume := range s.AttachedVolumes {
		size, err := cinder.VolumeSize(p.cloud.Ctx, p.cloud.Session, volume.ID)
		if err != nil {
			return 0, err
		}
		largest = max(largest, size)
	}
	return largest, nil
}
