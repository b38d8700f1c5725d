package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// endpointIsFloatingIP tells whether the endpoint is a floating IP that the project already has.
func (c *config) endpointIsFloatingIP() bool {
	return c.endpointAddress.IsValid() && !c.endpointInSubnet
}

// findNetwork looks up the networks, and completes the checks that needed the subnet's range.
func (c *config) findNetwork(cloud server.Cloud, mark input.Value[string], existing inventory, problems *problem.List) server.Network {
	n := server.Network{Mark: mark}
	n.Subnet = server.LookUp(cloud, problems, c.Subnet, neutron.FindSubnet)
	switch prefix, err := netip.ParsePrefix(n.Subnet.V.CIDR); {
	case err != nil: // there is no subnet yet
	case !prefix.Addr().Is4():
		problems.Addf(c.Subnet.Path, "%q is an IPv6 subnet; the cluster needs an IPv4 one", c.Subnet)
	default:
		c.nodeRange = server.Part(prefix, n.Subnet)
		c.checkNodeRange(problems)
		c.checkEndpointIsFree(cloud, n.Subnet.V.ID, existing.apiPort.ID, problems)
		if existing.apiPort.ID == "" {
			c.checkResolvers(server.Part(n.Subnet.V.DNSNameservers, n.Subnet), problems)
		}
	}
	c.locateEndpoint(cloud)
	group := server.LookUp(cloud, problems, c.BastionSecurityGroup, neutron.FindSecurityGroup)
	c.bastionGroupID = server.Part(group.V.ID, group)

	switch {
	case !c.endpointIsFloatingIP():
	case !c.AssignFloatingIP:
		problems.Addf(c.Endpoint.Path, "%s is not in the nodes' subnet, and `assignFloatingIp` is false; change one of the two",
			c.Endpoint)
	default:
		n.FloatingIP = server.LookUp(cloud, problems, c.Endpoint, findEndpointFloatingIP)
	}
	if port := n.FloatingIP.V.PortID; port != "" && port != existing.apiPort.ID {
		problems.Addf(c.Endpoint.Path, "%s is attached to the port %s, and %s", c.Endpoint, port, mustOutliveNodes)
	}

	inUseOrOnly := func() input.Value[string] { return c.ExternalNetwork.Or(existing.externalID) }
	cloud.FindNetwork(&c.CommonArgs, &n, inUseOrOnly, problems)
	return n
}

// locateEndpoint also decides in a preview that does not know the subnet yet, as the update will if it succeeds.
func (c *config) locateEndpoint(cloud server.Cloud) {
	c.endpointInSubnet = c.nodeRange.V.Contains(c.endpointAddress)
	if c.endpointAddress.IsValid() && !c.nodeRange.V.IsValid() {
		var failures problem.List
		c.endpointInSubnet = !c.AssignFloatingIP || !server.LookUp(cloud, &failures, c.Endpoint, neutron.FindFloatingIP).Known()
	}
}

func findEndpointFloatingIP(session *openstack.Session, ctx context.Context, address string) (*neutron.FloatingIP, error) {
	found, err := neutron.FindFloatingIP(session, ctx, address)
	if errors.Is(err, openstack.ErrNotFound) {
		err = fmt.Errorf("%s was %w in the nodes' subnet or among the project's floating IPs, so it could not fail over; "+
			"for a load balancer of your own, give a DNS name, or use certSans and apiUrl", address, openstack.ErrNotFound)
	}
	return found, err
}

func (c *config) checkEndpointIsFree(cloud server.Cloud, subnetID, ownPortID string, problems *problem.List) {
	if !c.nodeRange.V.Contains(c.endpointAddress) {
		return
	}
	ports, err := neutron.PortsWithAddress(cloud.Ctx, cloud.Session, subnetID, c.Endpoint.V)
	problems.Add(c.Endpoint.Path, err)
	for _, port := range ports {
		if strings.HasPrefix(port.DeviceOwner, "compute:") {
			problems.Addf(c.Endpoint.Path, "%s belongs to the server %s, and %s", c.Endpoint, port.DeviceID, mustOutliveNodes)
		} else if port.ID != ownPortID {
			problems.Addf(c.Endpoint.Path, "%s belongs to the port %s; choose a free address", c.Endpoint, port.ID)
		}
	}
}

// checkSurroundings is for a cluster whose ranges can still change.
func (p *plan) checkSurroundings() {
	if !p.hasStarted() {
		p.cloud.CheckRoutable(&p.network, p.c.Problems, p.podRange, p.serviceRange)
	}
}

// checkPrefixIsFree refuses another cluster's name. The OpenStack cloud provider finds a node's server and a cluster's
// load balancers by name, and would act on the other's.
func (p *plan) checkPrefixIsFree() {
	if !p.knowsCloud() || !p.prefix.Known() || p.hasStarted() {
		return
	}
	ports, err := neutron.ProjectPorts(p.cloud.Ctx, p.cloud.Session, p.prefix.V+apiPortSuffix)
	p.c.Problems.Add("", err)
	for _, port := range ports {
		if strings.HasPrefix(port.Description, clusterTagPrefix) && port.Description != p.clusterTag.V && !p.saved.ids[port.ID] {
			p.c.Problems.Addf("namePrefix", "another cluster of the project is named %q, and has the port %s; choose another name",
				p.prefix, port.ID)
		}
	}
}

// warnOfLoadBalancers is for Octavia, which connects to NodePorts from addresses of the nodes' subnet.
func (p *plan) warnOfLoadBalancers() {
	nodes := p.nodeRange
	admits := func(clients netip.Prefix) bool { return clients.Overlaps(nodes.V) && clients.Bits() <= nodes.V.Bits() }
	if p.KubeletArgs.V["cloud-provider"] == "external" && !p.nodePortClients.Unknown && !slices.ContainsFunc(p.nodePortClients.V, admits) &&
		nodes.V.IsValid() {
		p.c.Warnf("nodePortCidrs: load balancers on the nodes' subnet cannot reach NodePorts, so a Service of the type LoadBalancer "+
			"gets no traffic; add %s, or set manage-security-groups in the cloud controller's settings", nodes)
	}
}

// infrastructure returns the quota for everything that a cluster has except its servers.
func (c *config) infrastructure() quota.Need {
	need := c.NetworkNeed(c.endpointIsFloatingIP())
	need.Add(quota.Need{
		quota.ServerGroups: 1, quota.Ports: c.nodeCount() + 1, quota.SecurityGroups: 2,
		quota.SecurityRules: len(c.nodeRules("a", "b").V) + len(c.controlPlaneRules("a", "b").V),
	}, 1)
	return need
}
