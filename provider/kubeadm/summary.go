package kubeadm

import (
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

func (p *plan) summarise(s *component.Summary) {
	changing := p.summariseServers(s)
	// A node's port and membership come and go with its server.
	s.TakeFunc(func(step component.Step) bool {
		key := strings.TrimSuffix(strings.TrimSuffix(step.Name, "-node"), "-port")
		return step.Type == "KubeadmNode" && changing[key] != 0 ||
			step.Type == "Port" && step.Op == changing[key] && step.Op != component.Replace
	})
	var labelled, awaited, rejoining []string
	for _, step := range s.Take(component.AnyOp&^component.Delete, "KubeadmNode") {
		switch key := strings.TrimSuffix(step.Name, "-node"); {
		case step.Op == component.Replace:
			rejoining = append(rejoining, key)
		case step.Op == component.Update && step.ChangesAny("labels", "taints", "schedulable"):
			labelled = append(labelled, key)
		default:
			awaited = append(awaited, key)
		}
	}
	s.SayOf(component.Interrupt, "Takes %s out of the cluster, and keeps the server", "node", rejoining)
	if p.WaitForReady.V || p.WaitForReady.Unknown {
		s.SayOf(component.Update, "Changes the labels or taints of %s", "node", labelled)
		s.SayOf(component.Update, "Checks that the cluster has %s", "node", awaited)
	}
	for _, memory := range s.Take(component.Update, "Memory") {
		if memory.Name == "admin" && memory.Changes("value") {
			s.Sayf(component.Update, "Renews the administrator's certificate in the output kubeconfig")
		}
	}
	s.SayEach(s.Take(component.AnyOp, "Instance", "KubeadmServerGroup"), map[string]string{
		"Instance": "the server of %s", "KubeadmServerGroup": "the control plane's server group",
	})
	server.Summarise(s)
}

// summariseServers returns what happens to the servers that come or go, by their nodes' keys.
func (p *plan) summariseServers(s *component.Summary) map[string]component.Op {
	changing := map[string]component.Op{}
	var drained, undrained, rolled, lost, forced, created, strays []string
	for _, step := range s.Take(component.Delete|component.Replace|component.Create, "Instance") {
		changing[step.Name] = step.Op
		old, exists := p.existing.servers[step.Name]
		switch {
		case step.Op == component.Create:
			created = append(created, step.Name)
		case step.Op == component.Delete && exists && removalOf(old) == rollout.Drained:
			drained = append(drained, step.Name)
		case step.Op == component.Delete:
			undrained = append(undrained, step.Name)
		case p.knowsCloud() && (!exists || nova.NeverStarted(old)):
			lost = append(lost, step.Name)
		case slices.ContainsFunc(p.nodes, func(n node) bool { return n.Key == step.Name && n.Action == rollout.Replace }):
			rolled = append(rolled, step.Name)
		default:
			forced = append(forced, step.Name)
		}
	}
	for _, stray := range p.strays {
		strays = append(strays, stray.ID)
	}
	s.SayOf(component.Delete, "Drains and deletes %s", "node", drained)
	s.SayOf(component.Delete, "Deletes %s", "node", undrained)
	s.SayOf(component.Delete, "Deletes %s, which an interrupted update created and the state lacks", "server", strays)
	s.SayOf(component.Replace, "Drains and replaces %s, one node at a time", "node", rolled)
	s.SayOf(component.Replace, "Replaces %s, deleting each server before its successor boots", "node", forced)
	s.SayOf(component.Replace, "Replaces %s, for which no server runs", "node", lost)
	if len(drained)+len(rolled)+len(forced) > 0 && p.DeleteLocalData.V {
		s.Sayf(component.Delete, "Deletes any local persistent volumes of the nodes that go, as deleteLocalData allows")
	}
	if p.knowsCloud() && !p.hasStarted() {
		s.SayOf(component.Create, "Creates a new cluster with %s", "node", created)
	} else {
		s.SayOf(component.Create, "Adds %s", "node", created)
	}
	return changing
}
