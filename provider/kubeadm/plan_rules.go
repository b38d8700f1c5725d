package kubeadm

import (
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
)

const (
	kubeletTraffic = "tcp 10250"
	etcdTraffic    = "tcp 2379-2380"
	nodePorts      = "30000-32767"
)

// nodeRules are all the rules of the security group that every node is in.
func (c *config) nodeRules(nodesID, _ string) input.Value[[]firewall.Rule] {
	// Not only the control plane calls kubelets: so do metrics servers on workers.
	rules := append(firewall.AllEgress(), firewall.FromGroup("IPv4", kubeletTraffic, nodesID))
	for _, traffic := range guest.PodNetworks[string(c.CNI.V)].Traffic {
		rules = append(rules, firewall.FromGroup("IPv4", traffic, nodesID))
	}
	for _, clients := range c.nodePortClients.V {
		rules = append(rules, firewall.FromRange("tcp "+nodePorts, clients), firewall.FromRange("udp "+nodePorts, clients))
	}
	return input.Derive(firewall.Sorted(rules), c.CNI, c.nodePortClients)
}

// controlPlaneRules are all the rules of the control plane's additional group.
func (c *config) controlPlaneRules(nodesID, controlPlaneID string) input.Value[[]firewall.Rule] {
	apiTraffic := fmt.Sprint("tcp ", guest.APIPort)
	rules := []firewall.Rule{firewall.FromGroup("IPv4", apiTraffic, nodesID), firewall.FromGroup("IPv4", etcdTraffic, controlPlaneID)}
	for _, clients := range c.apiClients.V {
		rules = append(rules, firewall.FromRange(apiTraffic, clients))
	}
	if c.bastionGroupID.Set {
		rules = append(rules, firewall.FromGroup("IPv4", apiTraffic, c.bastionGroupID.V))
	}
	return input.Derive(firewall.Sorted(rules), c.apiClients, c.bastionGroupID)
}
