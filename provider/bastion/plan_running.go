package bastion

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// fingerprintKey is the server's metadata item with its host key's fingerprint, by which the component finds it.
const fingerprintKey = "ssh_host_key_fingerprint"

func (p *plan) savedServerID() string { return p.saved.id(p.serving.name("server")) }

// findSaved finds the server that the state has, and those with the bastion's name.
func (p *plan) findSaved() (err error) {
	if p.cloud.Session == nil {
		return nil
	}
	p.nova, err = nova.For(p.cloud.Session)
	if err == nil && p.prefix.Known() {
		p.runningIDs, err = p.nova.ServerIDs(p.cloud.Ctx, p.prefix.V)
		p.runningIDs = slices.DeleteFunc(p.runningIDs, func(id string) bool { return id == p.move.server.ID })
	}
	if err == nil && p.savedServerID() != "" {
		p.running, err = p.nova.Server(p.cloud.Ctx, p.savedServerID())
	}
	if err != nil {
		return err
	}
	return p.checkNothingDropped()
}

// checkNothingDropped notices a refresh in another project. It fails, but only after the stock provider has taken
// its resources for deleted. Going on would build a second bastion, and leave the first one's address behind.
func (p *plan) checkNothingDropped() error {
	portID := asText(p.saved[p.serving.name("port-groups")].PortID)
	if portID == "" || p.saved.id(p.serving.name("port")) != "" {
		return nil
	}
	onPort, err := neutron.DeviceOf(p.cloud.Ctx, p.cloud.Session, portID)
	if onPort == "" {
		return err
	}
	return fmt.Errorf("the bastion's server %s and its port exist, but the stack's state has lost them, as after a refresh "+
		"with another project's credentials; restore the state from before that refresh with `pulumi stack import`", onPort)
}

// usedBy identifies the running server for package remember. If the state has none, those that share the name count as one.
func (p *plan) usedBy() string {
	if p.running != nil && p.running.ID == p.savedServerID() {
		return p.running.ID
	}
	return strings.Join(slices.Sorted(slices.Values(p.runningIDs)), " ")
}

func (p *plan) hasHostKey(s nova.Server) bool {
	return p.hostKey.Known() && s.Metadata[fingerprintKey] == p.hostKey.V.Public.Fingerprint()
}

// findRunning finds a server that the state lacks, or else what earlier runs have created of its network.
// The host key tells it from others of its name, and finds it when it is about to be renamed.
func (p *plan) findRunning() (err error) {
	if p.running != nil || p.nova == nil || !p.prefix.Known() {
		return nil
	}
	for _, id := range p.runningIDs {
		p.running, err = p.nova.Server(p.cloud.Ctx, id)
		if err != nil || p.running != nil && p.hasHostKey(*p.running) {
			return err
		}
	}
	if p.running == nil {
		p.running, err = p.newestWithHostKey(nil)
	}
	if p.running != nil || err != nil {
		return err
	}
	var names []string
	for _, suffix := range []string{"-network", "-subnet", "-router", p.serving.name("-port"), "-ssh", "-target"} {
		names = append(names, p.prefix.V+suffix)
	}
	p.withoutServer, err = neutron.ListInventory(p.cloud.Ctx, p.cloud.Session, p.prefix.V, names...)
	return err
}

// newestWithHostKey returns the newest server that matches the query and has the bastion's host key, or nil.
func (p *plan) newestWithHostKey(query url.Values) (*nova.Server, error) {
	if p.nova == nil || !p.hostKey.Known() {
		return nil, nil
	}
	all, err := p.nova.Servers(p.cloud.Ctx, query)
	ours := slices.DeleteFunc(all, func(s nova.Server) bool { return !p.hasHostKey(s) })
	if len(ours) == 0 {
		return nil, err
	}
	return new(slices.MaxFunc(ours, func(a, b nova.Server) int { return a.Created.Compare(b.Created) })), nil
}

// failedServer returns the bastion's server if it never started, and otherwise nil. The stock provider drops Nova's
// reason for that, and later takes the server for a good one.
func (p *plan) failedServer() (newest *nova.Server, err error) {
	// The short listing nearly always settles it.
	for _, query := range []url.Values{{"status": {"ERROR"}}, nil} {
		newest, err = p.newestWithHostKey(query)
		if newest == nil || !nova.NeverStarted(*newest) {
			return nil, err
		}
	}
	return newest, nil
}

// lostServer identifies a server that must be replaced although the state may have it, or returns "".
// It never started, or it was deleted for a replacement that then failed.
func (p *plan) lostServer() string {
	failed, err := p.failedServer()
	p.c.Problems.Add("", err)
	if failed != nil {
		p.c.Warnf("the server %s did not start and will be replaced. Nova's reason: %s", failed.ID, failed.Fault.Message)
		return failed.ID
	}
	var vacancies []string
	for _, port := range p.withoutServer.Ports {
		if port.DeviceID != "" {
			return ""
		}
		// Each server that leaves a port raises its revision.
		vacancies = append(vacancies, fmt.Sprintf("%s@%d", port.ID, port.RevisionNumber))
	}
	return strings.Join(slices.Sorted(slices.Values(vacancies)), " ")
}
