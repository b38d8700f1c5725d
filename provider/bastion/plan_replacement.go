package bastion

import "strings"

// decideSlot puts a replacement beside the running server, if the program asks for that.
func (p *plan) decideSlot() {
	p.target = p.serving
	if !p.CreateBeforeDelete || p.running == nil || p.running.ID != p.savedServerID() {
		return
	}
	zone, _, _ := strings.Cut(p.AvailabilityZone.V, ":")
	newZone := zone != "" && zone != p.running.AvailabilityZone
	newUserData := !isUserData(asText(p.saved[p.serving.name("server")].UserData), p.userData.V)
	switch {
	case p.leavesSubnet():
		// The address cannot stay on the old server while the router interface is replaced.
		p.noteReplacement("The bastion moves to another subnet, so the old server goes first in spite of createBeforeDelete")
	case newZone || newUserData:
		p.target = p.serving.other()
	}
}

func (p *plan) leavesSubnet() bool {
	ownRange := asText(p.saved["subnet"].Cidr)
	if !p.Subnet.Set {
		return p.Cidr.Known() && p.Cidr.V != ownRange
	}
	return ownRange != "" || p.network.Subnet.Known() && !inRange(p.network.Subnet.V.CIDR, p.savedAddresses()...)
}
