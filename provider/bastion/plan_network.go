package bastion

import (
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

func (p *plan) planNetwork() {
	p.network.Subnet = server.LookUp(p.cloud, p.c.Problems, p.Subnet, neutron.FindSubnet)
	p.network.FloatingIP = server.LookUp(p.cloud, p.c.Problems, p.FloatingIP, neutron.FindFloatingIP)
	p.planMove()
	p.cloud.FindNetwork(&p.CommonArgs, &p.network, p.onlyExternalNetwork, p.c.Problems)
	p.findFloatingIPSubnet()
	p.checkAddressStays()
	p.checkPrivateIP()
	p.configDrive = p.ConfigDrive
	if !p.configDrive.Set {
		p.configDrive = p.mayLackMetadata()
	}
	p.configDrive.Set = p.configDrive.V || p.configDrive.Unknown
}

// onlyExternalNetwork is remembered, so that adding a second external network to the cloud breaks no stack.
func (p *plan) onlyExternalNetwork() (id input.Value[string]) {
	if p.FloatingIP.Set {
		return id // it would have implied the network, and its look-up has failed
	}
	var failures problem.List
	only := server.LookUp(p.cloud, &failures, p.ExternalNetwork.Or(p.movedExternalID()), neutron.FindExternalNetwork)
	id = remember.Once(p.c, remember.Decision[string]{
		Name:  "external-network",
		Key:   input.Derive(remember.Key{"region": p.Region.V}, p.Region),
		Fresh: server.Part(only.V.ID, only),
	})
	if !id.Set {
		p.c.Problems.Add("", failures.Err())
	}
	return id
}

// claimFloatingIP refuses an address that is attached to another port, because Neutron would silently move it.
// The stack remembers the claim, since the port is the bastion's own from then on.
func (p *plan) claimFloatingIP() {
	address := p.network.FloatingIP
	if !address.Set {
		return
	}
	free := server.Part(address.V.FloatingIP, address)
	// The child that allocated it would leave the program, and deleting that child releases the address.
	allocatedHere := address.Known() && p.prefix.Known() && (address.V.Description == p.prefix.V ||
		strings.HasPrefix(address.V.Description, p.prefix.V+" (openstackx-"))
	// An address without dependencies is not the output of its resource, which may have left the program.
	var holder server.Moved
	if address.Known() && len(address.Deps) == 0 && !strings.Contains(asText(p.saved["floating-ip-claim"].Key), address.V.ID) {
		holder, _ = p.readHandWritten().withID("FloatingIp", address.V.ID)
	}
	// One that moved in has no mark in its description.
	allocatedHere = allocatedHere || address.Known() && address.V.ID == p.saved.id("floating-ip")
	free.Set = (address.V.PortID == "" || address.V.ID == p.move.address.ID) && !allocatedHere && holder.From == ""
	claimed := remember.Once(p.c, remember.Decision[string]{
		Name:  "floating-ip-claim",
		Key:   input.Derive(remember.Key{"id": address.V.ID}, address),
		Fresh: free,
	})
	switch {
	case claimed.Set:
	case allocatedHere:
		p.c.Problems.Addf(address.Path, "%s is the address that this bastion allocated, and naming it here would release it. "+
			"Remove floatingIp to keep it. If an earlier bastion left it behind, clear its description", free)
	case holder.From != "":
		p.c.Problems.Addf(address.Path, "%s belongs to this stack's resource %q, and is released if that leaves the program. "+
			"Keep the resource and pass its output `address` here, or remove this input and name the old server in `movedFrom`", free, holder.From.Name())
	default:
		p.c.Problems.Addf(address.Path, "%s is in use by the port %s; detach it there first, or choose another address",
			free, address.V.PortID)
	}
}
