package kubeadm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

// joinWindow is how long a new server's user data is valid, as long as kubeadm's own token.
const joinWindow = day

// A node is one step of the update, and the server that would be made for it today.
type node struct {
	rollout.Step
	pool    *pool
	machine input.Value[machine]
	zone    input.Value[string]
	// madeFrom is the part of the server's metadata that stays as it was when the server was made.
	madeFrom map[string]input.Value[string]
	// inPlaceOf is the ID of a server that never started, which this one replaces.
	inPlaceOf string
}

func (p *plan) generation(of *pool) input.Value[string] {
	generation := input.Derive(fmt.Sprintf("%d.%d", p.Generation.V, of.Generation.V), p.Generation, of.Generation)
	generation.Secret = false
	return generation
}

func (p *plan) planNodes() {
	var wanted []rollout.Node
	byKey := map[string]node{}
	for _, pool := range p.pools {
		for number := 1; number <= pool.count; number++ {
			n := node{pool: pool, zone: server.Part("", pool.AvailabilityZones)}
			if zones := pool.AvailabilityZones.V; len(zones) > 0 {
				n.zone.V = zones[(number-1)%len(zones)]
			}
			n.zone.Set = n.zone.Unknown || n.zone.V != ""
			byKey[pool.key(number)] = n
			wanted = append(wanted, rollout.Node{Key: pool.key(number), ControlPlane: pool.controlPlane, Generation: p.generation(pool).V})
		}
	}
	options := rollout.Options{Wait: p.WaitForReady.V || p.WaitForReady.Unknown, Drain: p.Drain.V || p.Drain.Unknown}
	existing := p.existing.nodes()
	for i := range existing {
		// A preview cannot tell whether an unknown `drain` is being turned on.
		if p.Drain.Unknown && existing[i].Removal == rollout.Undrained {
			existing[i].Removal = rollout.Drained
		}
	}
	steps := rollout.Plan(wanted, existing, options, p.c.Problems)
	for _, step := range steps {
		n := byKey[step.Key]
		if old := p.existing.servers[step.Key]; nova.NeverStarted(old) {
			n.inPlaceOf = old.ID
			p.c.Warnf("the server %s did not start and will be replaced. Nova's reason: %s", old.ID, old.Fault.Message)
		}
		n.Step = step
		p.nodes = append(p.nodes, n)
	}
	for _, pool := range p.pools {
		p.planMachines(pool)
	}
	p.warnOfDifferences()
	if p.knowsCloud() {
		if _, err := p.cloud.CheckQuota(p.need(), p.c.Problems); err != nil {
			p.c.Warnf("quota: %v", err)
		}
	}
}

// planMachines finds a pool's flavor and image. One that is gone is only a warning until the pool needs a new server.
func (p *plan) planMachines(pool *pool) {
	var failures problem.List
	found := pool.findMachine(p.cloud, p.PreparedImage, &failures)
	needed := false
	for i := range p.nodes {
		n := &p.nodes[i]
		if n.pool != pool {
			continue
		}
		needed = needed || n.Action != rollout.Keep
		n.machine = found
		if !found.Set && n.Action == rollout.Keep {
			n.machine = input.Of(machineOf(p.existing.servers[n.Key]))
		}
		setup := p.setupOf(*n)
		n.madeFrom = map[string]input.Value[string]{
			versionKey: p.KubernetesVersion, setupKey: p.digest(setup.V.text(), setup),
			imageKey: server.Part(n.machine.V.imageID, n.machine), flavorKey: server.Part(n.machine.V.flavorID, n.machine),
			volumeKey: server.Part(strconv.Itoa(n.machine.V.VolumeSize), n.machine),
		}
		if n.ControlPlane {
			n.madeFrom[apiServerKey] = p.apiServerDigest()
		} else {
			n.madeFrom[openMetadataKey] = server.Part("", pool.openMetadata)
			if pool.openMetadata.V {
				n.madeFrom[openMetadataKey] = server.Part("true", pool.openMetadata)
			}
		}
	}
	if needed || !p.hasStarted() {
		p.c.Problems.Add("", failures.Err())
		return
	}
	for _, failure := range failures.All() {
		p.c.Warnf("%s: adding or replacing a node would fail: %v", pool.place, failure)
	}
}

func (p *plan) warnOfDifferences() {
	inputs := map[string]string{
		imageKey: "image", flavorKey: "flavor", volumeKey: "boot volume",
		setupKey: "SSH keys, userData, kubeletArgs, packageKey, blockMetadata, zone or volume type",
	}
	differing := map[string][]string{}
	for _, n := range p.nodes {
		for key, what := range inputs {
			today := n.madeFrom[key]
			if n.Action == rollout.Keep && today.Known() && today.V != p.existing.servers[n.Key].Metadata[key] {
				differing[what] = append(differing[what], n.Key)
			}
		}
	}
	for _, what := range slices.Sorted(maps.Keys(differing)) {
		p.c.Warnf("these nodes keep their earlier %s: %s. Change `generation`, the cluster's or a pool's, to replace them one at a time",
			what, problem.Choice(differing[what]))
	}
}

// need returns what this run adds. Removed nodes are deleted last, so they free nothing in time.
func (p *plan) need() quota.Need {
	need := p.infrastructure()
	need.Add(p.existing.usage, -1)
	for _, n := range p.nodes {
		if n.Action == rollout.Keep {
			continue
		}
		need.Add(n.machine.V.Need(), 1)
		if old, exists := p.existing.servers[n.Key]; exists {
			need.Add(machineOf(old).Need(), -1)
		}
	}
	return need
}
