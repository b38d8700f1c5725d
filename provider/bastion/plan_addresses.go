package bastion

import (
	"net/netip"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// inRange tells whether one of the addresses is in a range.
func inRange(cidr string, addresses ...string) bool {
	prefix, _ := netip.ParsePrefix(cidr)
	return slices.ContainsFunc(addresses, func(text string) bool {
		address, _ := netip.ParseAddr(text)
		return prefix.Contains(address)
	})
}

// savedAddresses are those of the serving port.
func (p *plan) savedAddresses() (addresses []string) {
	list, _ := p.saved[p.serving.name("port")].AllFixedIPs.([]any)
	for _, address := range list {
		addresses = append(addresses, asText(address))
	}
	return addresses
}

// checkPrivateIP comes before anything is deleted for an address that Neutron would refuse.
func (p *plan) checkPrivateIP() {
	address, cidr, subnetID := p.PrivateIP, p.Cidr, p.saved.id("subnet")
	gateway := p.network.Subnet.V.GatewayIP
	if p.Subnet.Set {
		cidr, subnetID = server.Part(p.network.Subnet.V.CIDR, p.network.Subnet), p.network.Subnet.V.ID
	}
	prefix, err := netip.ParsePrefix(cidr.V)
	if !address.Known() || err != nil {
		return
	}
	if !p.Subnet.Set {
		gateway = prefix.Addr().Next().String()
	}
	parsed, _ := netip.ParseAddr(address.V)
	if !prefix.Contains(parsed.Prev()) || !prefix.Contains(parsed.Next()) || address.V == gateway {
		p.c.Problems.Addf(address.Path, "%q is not an address for a server in %s; choose one inside that range, "+
			"other than its first, its last and the gateway's", address, cidr)
		return
	}
	if subnetID == "" || p.cloud.Session == nil {
		return
	}
	holders, err := neutron.PortsWithAddress(p.cloud.Ctx, p.cloud.Session, subnetID, address.V)
	p.c.Problems.Add(address.Path, err)
	for _, port := range holders {
		if port.ID != p.saved.id(p.serving.name("port")) && !p.network.IsMarked(port.Description) {
			p.c.Problems.Addf(address.Path, "%s is in use by %s; choose another address", address, neutron.DescribePort(port))
		}
	}
}

func (p *plan) findFloatingIPSubnet() {
	reference := p.FloatingIPSubnet
	if !reference.Set || !p.network.External.Set {
		return
	}
	reference.Unknown = reference.Unknown || p.network.External.Unknown
	p.floatingIPSubnet = server.LookUp(p.cloud, p.c.Problems, reference, neutron.FindSubnetOf(p.network.External.V))
}

// mayLackMetadata tells whether a server in the subnet may find no metadata service.
func (p *plan) mayLackMetadata() input.Value[bool] {
	subnet := p.network.Subnet
	if !subnet.Known() {
		return input.Derive(false, input.Meta{Unknown: subnet.Unknown})
	}
	served, err := neutron.HasMetadata(p.cloud.Ctx, p.cloud.Session, subnet.V)
	p.c.Problems.Add(subnet.Path, err)
	return input.Of(!served)
}
