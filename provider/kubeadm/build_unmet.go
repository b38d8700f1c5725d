package kubeadm

import (
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// reportUnmet looks at the servers that outlive the update. Only the engine knows which, given --replace and --target.
func (b *builder) reportUnmet() error {
	var staying []node
	for _, n := range b.nodes {
		if old, exists := b.existing.servers[n.Key]; exists {
			id, err := b.await(b.serverIDs[n.Key])
			if err != nil {
				return err
			}
			if id.V == old.ID {
				staying = append(staying, n)
			}
		}
	}
	if staying == nil {
		return nil
	}
	b.reportStaleKeys(staying)
	b.reportStaleSettings(staying)
	if err := b.reportStopped(staying); err != nil {
		return err
	}
	return b.reportOpenPorts(staying)
}

func (b *builder) reportStaleKeys(staying []node) {
	if b.AllowStaleKeys.V || b.AllowStaleKeys.Unknown || b.administrator.Keys.Unknown {
		return
	}
	nodesByKey := map[string][]string{}
	var uncertain []string
	for _, n := range staying {
		grants, known := b.keysBySetup[b.existing.servers[n.Key].Metadata[setupKey]]
		if !known && n.madeFrom[setupKey].Known() {
			uncertain = append(uncertain, n.Key)
		}
		for _, fingerprint := range withdrawn(grants, b.administrator.KnownKeys) {
			nodesByKey[fingerprint] = append(nodesByKey[fingerprint], n.Key)
		}
	}
	const fix = "Change `generation` to replace them, which needs a control plane of 3 or 5; or take the key out of " +
		"~kube/.ssh/authorized_keys there, and set allowStaleKeys"
	for fingerprint, nodes := range nodesByKey {
		b.c.Unmetf("the SSH key %s has been removed, revoked or restricted, but still has root on %s. %s", fingerprint, problem.Choice(nodes), fix)
	}
	if uncertain != nil {
		b.c.Unmetf("a removed SSH key may still have root on %s: an earlier release created them with other keys, userData, "+
			"kubeletArgs or zones, and did not record the keys. Deploy those inputs once as they were. Or: %s", problem.Choice(uncertain), fix)
	}
}

// reportStaleSettings is for the settings that decide who gets in, and that reach only a new server.
func (b *builder) reportStaleSettings(staying []node) {
	var open []string
	for _, n := range staying {
		old := b.existing.servers[n.Key]
		if wanted := n.madeFrom[openMetadataKey]; wanted.Known() && wanted.V == "" && old.Metadata[openMetadataKey] != "" {
			open = append(open, n.Key)
		}
		if wanted := n.madeFrom[apiServerKey]; wanted.Known() && wanted.V != old.Metadata[apiServerKey] {
			record := "set --property " + apiServerKey + "=" + wanted.V
			if wanted.V == "" {
				record = "unset --property " + apiServerKey
			}
			b.c.Unmetf("the API server on %s keeps its earlier apiServerArgs. Change `controlPlane.generation` to replace the node, "+
				"which needs a control plane of 3 or 5. Or, once the update has stored the flags in the ConfigMap kubeadm-config, run "+
				"`kubeadm upgrade node phase control-plane` on it, and record that with `openstack server %s %s`", n.Key, record, old.ID)
		}
	}
	if open != nil {
		b.c.Unmetf("blockMetadata is on, but pods on %s can still read the user data; change their pool's `generation` to replace them", problem.Choice(open))
	}
}

func (b *builder) reportStopped(staying []node) error {
	client, err := nova.For(b.cloud.Session)
	if err != nil {
		return err
	}
	for _, n := range staying {
		old := b.existing.servers[n.Key]
		if server.NotRunning(old) == "" {
			continue
		}
		// After a refresh, the stock provider may have started it.
		now, err := client.Server(b.cloud.Ctx, old.ID)
		if err != nil {
			return err
		}
		if now != nil && server.NotRunning(*now) != "" {
			b.c.Unmetf("the node %s is down: %s", n.Key, server.NotRunning(*now))
		}
	}
	return nil
}

// reportOpenPorts is for a server's further ports. Its own has a guard.
func (b *builder) reportOpenPorts(staying []node) error {
	if b.network.SecurityGroupIDs.Unknown {
		return nil
	}
	ports, err := neutron.ProjectPorts(b.cloud.Ctx, b.cloud.Session)
	for _, n := range staying {
		s := b.existing.servers[n.Key]
		own := b.existing.ports[s.Name]
		for _, port := range ports {
			if port.DeviceID != s.ID || port.Description == b.clusterTag.V {
				continue
			}
			if fault := server.OpenPort(port, slices.Concat(own.SecurityGroups, b.network.SecurityGroupIDs.V)); fault != "" {
				b.c.Unmetf("the node %s: %s", n.Key, fault)
			}
		}
	}
	return err
}
