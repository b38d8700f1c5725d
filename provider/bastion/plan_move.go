package bastion

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// A move takes over from a hand-written server what the bastion would otherwise create. Those resources become children
// by alias, and the engine deletes the others when it has finished with the bastion.
type move struct {
	// server is the old one, which is empty once it has left the state.
	server server.Moved
	// address is the old server's floating IP, if it still has one.
	address neutron.FloatingIP
}

// handWritten is the stack's stock resources that belong to none of our components.
type handWritten map[urn.URN]server.Recorded

func (p *plan) readHandWritten() handWritten {
	all, err := component.SavedResources[server.Recorded](p.c)
	p.c.Problems.Add("", err)
	stock := handWritten{}
	for name, outputs := range all {
		if name.Type().Package() == "openstack" && !strings.Contains(string(name.QualifiedType()), "openstackx:index:") {
			stock[name] = outputs
		}
	}
	return stock
}

// all returns the resources of a kind, such as "Router", in a stable order.
func (h handWritten) all(kind string) (found []server.Moved) {
	for _, name := range slices.Sorted(maps.Keys(h)) {
		if name.Type().Name().String() == kind {
			found = append(found, server.Moved{From: name, Recorded: h[name]})
		}
	}
	return found
}

func (h handWritten) withID(kind, id string) (server.Moved, bool) {
	for _, resource := range h.all(kind) {
		if resource.ID == id {
			return resource, true
		}
	}
	return server.Moved{}, false
}

func (p *plan) refuseMove(format string, args ...any) {
	p.c.Problems.Addf("movedFrom", format, args...)
}

// wasDeployed tells whether an earlier run came as far as the last child.
func (p *plan) wasDeployed() bool { return p.saved.id("network-guard") != "" }

// planMove comes after the look-ups of subnet and floatingIp.
func (p *plan) planMove() {
	if p.MovedFrom == "" {
		p.suggestMove()
		return
	}
	stock := p.readHandWritten()
	old, found := p.findOldServer(stock)
	if !found {
		return
	}
	if p.cloud.Session == nil {
		p.refuseMove("this preview does not know the cloud yet, so it cannot tell what moves; deploy the provider's settings and `region` first")
		return
	}
	if region := asText(old.Region); region != "" && region != cmp.Or(p.cloud.Session.Region, region) {
		p.refuseMove("the server is in the region %q, so its address would be released; set `region` to that", region)
		return
	}
	p.move = move{server: old}
	p.network.Moved = map[string]server.Moved{}
	p.c.Problems.Add("movedFrom", p.moveFrom(stock))
	p.c.Summarise(p.summariseMove)
}

func (p *plan) summariseMove(s *component.Summary) {
	old := p.move.server.From.Name()
	s.Sayf(component.Delete, "Pulumi deletes the hand-written server %q with its disk, if that has left the program", old)
	if p.move.address.ID != "" {
		s.Sayf(component.Interrupt, "Moves the floating IP from the hand-written server %q to the new one, which ends the sessions there", old)
	}
}

// suggestMove can only warn, because a component cannot see whether the program still has another resource.
func (p *plan) suggestMove() {
	if p.wasDeployed() || !p.AssignFloatingIP || p.FloatingIP.Set || !p.c.DryRun() {
		return
	}
	if stock := p.readHandWritten(); len(stock.all("FloatingIp")) > 0 && len(stock.all("Instance")) > 0 {
		p.c.Warnf("this bastion gets a new address. If it takes the place of a hand-written server, name that in `movedFrom`, " +
			"or the old address is released with its resource")
	}
}

func (p *plan) findOldServer(stock handWritten) (old server.Moved, found bool) {
	var names, matches []string
	for _, instance := range stock.all("Instance") {
		names = append(names, instance.From.Name())
		if p.MovedFrom == instance.From.Name() || p.MovedFrom == string(instance.From) {
			old, matches = instance, append(matches, string(instance.From))
		}
	}
	// Without a match, either the move is over or this stack never had the old server.
	mayBeMisspelt := len(names)+len(stock.all("FloatingIp")) > 0 && p.saved.id("ssh-group") == ""
	switch {
	case len(matches) > 1:
		p.refuseMove("%d servers of the stack are named %q; give one of their URNs: %s", len(matches), p.MovedFrom, problem.Choice(matches))
	case len(matches) == 0 && mayBeMisspelt:
		p.refuseMove("the stack has no hand-written openstack.compute.Instance named %q; %s", p.MovedFrom, problem.Hint(p.MovedFrom, names))
	}
	return old, len(matches) == 1
}

// moveFrom follows the old server's port in the cloud, since programs connect their resources in many ways.
func (p *plan) moveFrom(stock handWritten) error {
	ports, err := neutron.PortsOf(p.cloud.Ctx, p.cloud.Session, asText(p.move.server.ID))
	if err != nil {
		return err
	}
	var portIDs []string
	for _, port := range ports {
		portIDs = append(portIDs, port.ID)
	}
	addresses, err := neutron.FloatingIPsWith(p.cloud.Ctx, p.cloud.Session, "port_id", portIDs...)
	switch {
	case err != nil:
		return err
	case len(addresses) == 0 && p.wasDeployed():
		return nil // all has moved, and only the old server's deletion is left
	case len(ports) == 0:
		p.refuseMove("the server is gone or in another project, so its address and network cannot be found; " +
			"check the credentials, or run `pulumi up --refresh` with the old program first")
		return nil
	case len(addresses) > 1:
		p.refuseMove("the server has %d floating IPs and a bastion has one; detach the others first", len(addresses))
		return nil
	case len(addresses) == 1:
		p.move.address = addresses[0]
		p.moveAddress(stock)
	default:
		err = p.checkNoneDetached(stock)
	}
	if p.Subnet.Set || err != nil {
		return err
	}
	var subnetIDs []string
	for _, port := range ports {
		for _, fixed := range port.FixedIPs {
			address, _ := netip.ParseAddr(fixed.IPAddress)
			if address.Is4() && (len(addresses) == 0 || port.ID == addresses[0].PortID && fixed.IPAddress == addresses[0].FixedIP) {
				subnetIDs = append(subnetIDs, fixed.SubnetID)
			}
		}
	}
	if subnetIDs = server.Sorted(subnetIDs); len(subnetIDs) != 1 {
		p.refuseMove("the server is in %d IPv4 subnets; keep them in the program, and name the bastion's in `subnet`", len(subnetIDs))
		return nil
	}
	return p.moveNetwork(stock, subnetIDs[0])
}

// take makes a resource the child of that name. It is false if the stack has no such resource.
func (p *plan) take(stock handWritten, kind, id, child string) bool {
	old, found := stock.withID(kind, id)
	switch own := p.saved.id(child); {
	case own == id:
		return true
	case !found:
		return false
	case own != "":
		p.refuseMove("the bastion has its own %s already, so %q cannot move in and would be deleted. "+
			"Move into a bastion of another name, which has not been deployed", kind, old.From.Name())
	case kind == "FloatingIp" && old.From.Type().Module().Name() != "networking/floatingIp":
		p.refuseMove("%q is an openstack.compute.FloatingIp, which cannot move in and would be released. Run `pulumi state delete` "+
			"on it, and name its address in `floatingIp`", old.From.Name())
	default:
		p.network.Moved[p.c.Child(child)] = old
		p.saved[child] = savedOutputs{ID: old.ID, Address: old.Address, Cidr: old.Cidr}
	}
	return true
}

func (p *plan) moveAddress(stock handWritten) {
	address, named := p.move.address, p.network.FloatingIP
	switch {
	case !p.AssignFloatingIP:
		p.refuseMove("`assignFloatingIp` is false, so the server's address %s would be released; remove that input, or detach the address first",
			address.FloatingIP)
	case named.Known() && named.V.ID != address.ID:
		p.refuseMove("`floatingIp` names another address, so the server's %s would be released; remove that input, or detach the address first",
			address.FloatingIP)
	case !p.FloatingIP.Set && !p.take(stock, "FloatingIp", address.ID, "floating-ip"):
		p.refuseMove("the server's address %s is no resource of this stack; name it in `floatingIp` to keep it", address.FloatingIP)
	default:
		// Deleting the old association would detach the address from the new server.
		p.take(stock, "FloatingIpAssociate", address.ID, "floating-ip-association")
	}
}

// checkNoneDetached is for a server without an address, which somebody may have detached by hand.
func (p *plan) checkNoneDetached(stock handWritten) error {
	if !p.AssignFloatingIP || p.FloatingIP.Set || p.saved.id("floating-ip") != "" {
		return nil
	}
	var ids []string
	for _, address := range stock.all("FloatingIp") {
		ids = append(ids, asText(address.ID))
	}
	addresses, err := neutron.FloatingIPsWith(p.cloud.Ctx, p.cloud.Session, "id", ids...)
	for _, address := range addresses {
		if address.PortID == "" {
			p.refuseMove("the server has no floating IP, and the stack's %s is attached to nothing, so it might be released. "+
				"Attach it to the server first, or keep its resource and pass its `address` as `floatingIp`", address.FloatingIP)
		}
	}
	return err
}

func (p *plan) moveNetwork(stock handWritten, subnetID string) error {
	subnet, err := neutron.FindSubnet(p.cloud.Session, p.cloud.Ctx, subnetID)
	if err != nil {
		return err
	}
	if !p.take(stock, "Network", subnet.NetworkID, "network") || !p.take(stock, "Subnet", subnet.ID, "subnet") {
		p.refuseMove("the server's network or subnet is no resource of this stack; set `subnet` to %s, and keep the network's resources", subnet.ID)
		return nil
	}
	if !subnet.EnableDHCP || subnet.GatewayIP == "" {
		p.refuseMove("the server's subnet has no DHCP or no gateway, and the bastion's own has both; set `subnet` to %s, "+
			"and keep the network's resources", subnet.ID)
	}
	if p.Cidr.Known() && p.Cidr.V != subnet.CIDR {
		p.c.Problems.Addf(p.Cidr.Path, "the subnet that moves in has the range %s, and another one would replace it; set this input to that", subnet.CIDR)
	}
	if !p.DNSNameservers.Set && len(subnet.DNSNameservers) > 0 {
		p.c.Problems.Addf(p.DNSNameservers.Path, "the subnet that moves in has the DNS servers %s; give them here, or an empty list to drop them",
			strings.Join(subnet.DNSNameservers, ", "))
	}
	p.c.Problems.Add("movedFrom", neutron.CheckPortSecurity(p.cloud.Ctx, p.cloud.Session, subnet.NetworkID))

	interfaces, err := neutron.InterfacesOn(p.cloud.Ctx, p.cloud.Session, subnet.ID)
	gateway := slices.IndexFunc(interfaces, func(port neutron.Port) bool { return port.FixedIPs[0].IPAddress == subnet.GatewayIP })
	if len(interfaces) == 0 {
		return err
	}
	attached := interfaces[max(0, gateway)]
	router := server.LookUp(p.cloud, &problem.List{}, p.Router, neutron.FindRouter) // FindNetwork reports a failure
	switch {
	case !p.take(stock, "RouterInterface", attached.ID, "router-interface"):
		p.refuseMove("the subnet's router interface is no resource of this stack; set `subnet` to %s, and keep the network's resources", subnet.ID)
	case router.Known() && router.V.ID != attached.DeviceID:
		p.c.Problems.Addf(router.Path, "the subnet that moves in is on the router %s; name that one, or remove this input", attached.DeviceID)
	case !p.Router.Set && !p.take(stock, "Router", attached.DeviceID, "router"):
		p.refuseMove("the server's router is no resource of this stack; set `router` to %s", attached.DeviceID)
	}
	return nil
}

// movedExternalID returns the external network of what moves in, or "".
func (p *plan) movedExternalID() string {
	return cmp.Or(p.move.address.FloatingNetworkID, asText(p.network.Moved[p.c.Child("router")].ExternalNetworkID))
}

// checkAddressStays comes after the look-ups of externalNetwork and floatingIpSubnet.
func (p *plan) checkAddressStays() {
	address, external, subnet := p.move.address, p.network.External, p.floatingIPSubnet
	const harm = "the address %s that moves in is not from there, so it would be released; remove this input"
	switch {
	case address.ID == "":
	case external.Known() && external.V.ID != address.FloatingNetworkID:
		p.c.Problems.Addf(external.Path, harm, address.FloatingIP)
	case subnet.Known() && !inRange(subnet.V.CIDR, address.FloatingIP):
		p.c.Problems.Addf(subnet.Path, harm, address.FloatingIP)
	}
}
