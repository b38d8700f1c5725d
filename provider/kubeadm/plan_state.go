package kubeadm

import (
	"encoding/json"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

// savedState is what the stack's state says of a cluster.
type savedState struct {
	// ids are those of the stack's servers and ports, and members those of the servers that have a [Node].
	ids, members map[string]bool
	keysBySetup  map[string][]grant
}

// readSavedState goes by IDs and the cluster's tag, which a rename does not change.
func readSavedState(c *component.Context, clusterTag string) (savedState, error) {
	resources, err := component.SavedResources[struct {
		ID       any `pulumi:"id"`
		ServerID any `pulumi:"serverId"`
		Key      any `pulumi:"key"`
		Value    any `pulumi:"value"`
	}](c)
	text := func(output any) string { content, _ := output.(string); return content }
	keysKey, _ := json.Marshal(keysMemoryKey(clusterTag)) // it holds only text
	saved := savedState{ids: map[string]bool{}, members: map[string]bool{}}
	for urn, outputs := range resources {
		switch urn.Type().Name() {
		case "Instance", "Port":
			saved.ids[text(outputs.ID)] = true
		case "KubeadmNode":
			saved.members[text(outputs.ServerID)] = true
		case "Memory":
			if text(outputs.Key) == string(keysKey) {
				_ = json.Unmarshal([]byte(text(outputs.Value)), &saved.keysBySetup) // it may be empty
			}
		}
	}
	return saved, err
}

// findStrays deals with the servers that the state lacks, each of which would get a twin. One whose creation was cut
// short is removed. Any other has been a node, and the state is wrong.
func (p *plan) findStrays() {
	var known []nova.Server
	var lost []string
	for _, s := range p.existing.all {
		port, hasPort := p.existing.ports[s.Name]
		switch {
		case p.saved.ids[s.ID]:
		case removalOf(s) == rollout.Unrecorded && !p.saved.members[s.ID] && hasPort && p.saved.ids[port.ID]:
			p.strays = append(p.strays, s)
			p.existing.usage.Add(machineOf(s).Need(), 1)
			continue
		default:
			lost = append(lost, s.Name)
		}
		known = append(known, s)
	}
	p.existing.setServers(known)
	if lost != nil {
		p.c.Problems.Addf("", "the cluster has servers that the stack's state lacks, and this update would create them again: %s. "+
			"A refresh with another project's credentials does that. Restore the state from before it with `pulumi stack import`",
			problem.Choice(lost))
	}
	for _, s := range p.strays {
		if inControlPlane(s) && p.mayHaveJoined(s) && p.Drain.Known() && !p.Drain.V {
			p.c.Problems.Addf("drain", "an interrupted update left the server %s (%s), which may have joined etcd. "+
				"Set drain to true; or run `kubeadm reset` on it, and delete it", s.Name, s.ID)
		} else if !p.c.DryRun() {
			p.c.Warnf("the update removes the server %s (%s), which an interrupted update created and the state lacks", s.Name, s.ID)
		}
	}
}

func (p *plan) mayHaveJoined(stray nova.Server) bool {
	return p.hasStarted() && !nova.NeverStarted(stray)
}
