// Package rollout decides what one update does to each node of a cluster, and in which order.
package rollout

import (
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// A Node is one that the program asks for, or one whose server exists.
type Node struct {
	// Key is the pool's name and the node's number.
	Key          string
	ControlPlane bool
	// Generation is empty where a preview cannot tell it.
	Generation string
	// NeverStarted says that Nova failed to create the server, so it holds no data.
	NeverStarted bool
	Removal      Removal
}

// A Removal is what would precede a server's deletion. An earlier update has decided that.
type Removal int

// A server is Unrecorded if the update that made it ended before the stack knew it as a node.
const (
	Drained Removal = iota
	Undrained
	Unrecorded
)

// An Action is what happens to a node's server.
type Action int

// Add also replaces a server that never started.
const (
	Keep Action = iota
	Add
	Replace
)

// A Step is one node's part in an update.
type Step struct {
	Node
	Action Action
	// RunsInit says that the server runs `kubeadm init`. Any other joins the cluster.
	RunsInit bool
	// After are the nodes that must be in the cluster before the server is touched. Their steps come earlier.
	After []string
}

// Options say what the update may do through the cluster's API.
type Options struct{ Wait, Drain bool }

// Started returns the nodes whose servers have run.
func Started(existing []Node) []Node {
	return slices.DeleteFunc(slices.Clone(existing), func(n Node) bool { return n.NeverStarted })
}

// Plan returns a step for each wanted node, of which the control plane comes first, and reports what would harm the cluster.
func Plan(wanted, existing []Node, options Options, problems *problem.List) []Step {
	started := Started(existing)
	var controlPlane, workers, rolled []Step
	for _, node := range wanted {
		step := Step{Node: node}
		switch i := indexOf(started, node.Key); {
		case i < 0:
			step.Action = Add
		case node.Generation != "" && node.Generation != started[i].Generation:
			step.Action = Replace
		}
		switch {
		case node.ControlPlane:
			controlPlane = append(controlPlane, step)
		case step.Action == Replace:
			rolled = append(rolled, step)
		default:
			workers = append(workers, step)
		}
	}
	if len(controlPlane) == 0 {
		return nil
	}
	// Only while no server exists is it certain that this does not create a second cluster.
	controlPlane[0].RunsInit = len(started) == 0
	order(controlPlane, workers, rolled, options)
	steps := slices.Concat(controlPlane, workers, rolled)
	check(steps, wanted, started, options, problems)
	if options.Drain {
		checkRemovals(steps, started, problems)
	}
	return steps
}

func indexOf(nodes []Node, key string) int {
	return slices.IndexFunc(nodes, func(n Node) bool { return n.Key == key })
}

// order lets control-plane nodes join one by one and new workers all at once. Replacements come last, one by one.
func order(controlPlane, workers, rolled []Step, options Options) {
	first := controlPlane[0]
	for i := 1; i < len(controlPlane); i++ {
		if options.Wait {
			controlPlane[i].After = []string{controlPlane[i-1].Key}
		} else if first.RunsInit {
			controlPlane[i].After = []string{first.Key}
		}
	}
	before := []string{controlPlane[len(controlPlane)-1].Key}
	for i, worker := range workers {
		if options.Wait || first.RunsInit {
			workers[i].After = []string{first.Key}
		}
		// A kept worker too: it may be an earlier run's replacement that never joined.
		before = append(before, worker.Key)
	}
	for i := range rolled {
		rolled[i].After, before = before, []string{rolled[i].Key}
	}
}

func check(steps []Step, wanted, started []Node, options Options, problems *problem.List) {
	members := 0
	for _, node := range started {
		if !node.ControlPlane {
			continue
		}
		members++
		if indexOf(wanted, node.Key) < 0 && !options.Drain {
			problems.Addf("controlPlane.count", "a control-plane node must leave etcd before it is deleted, "+
				"or etcd may lose its quorum, and that needs `drain`. Deploy drain: true first, then lower the count")
		}
	}
	if members == 0 && len(started) > 0 {
		problems.Addf("controlPlane", "all control-plane servers are gone, but workers still exist, "+
			"and they would connect to a new, empty cluster. To start over, "+
			"delete the workers' servers too and run `pulumi up --refresh`, or destroy the cluster")
		return
	}
	for _, step := range steps {
		switch {
		case step.Action == Add && step.ControlPlane:
			members++
		case step.Action != Replace:
		case step.ControlPlane && members < 3:
			problems.Addf("generation", "this would replace %s, and a control plane of fewer than three nodes does not survive that. "+
				"Set the generation back and raise controlPlane.count to 3 first, or change only a worker pool's own `generation`", step.Key)
		case !options.Wait || !options.Drain:
			problems.Addf("generation", "nodes are replaced one at a time, which needs `waitForReady` and `drain`. "+
				"Deploy both as true first, or set the generation back")
		}
	}
}

// checkRemovals refuses to delete a node without the drain that the update asks for.
func checkRemovals(steps []Step, started []Node, problems *problem.List) {
	var undrained, inEtcd, unseen []string
	for _, node := range started {
		switch {
		case node.isKept(steps):
		case node.Removal == Undrained:
			undrained = append(undrained, node.Key)
		case node.Removal == Unrecorded && node.ControlPlane:
			inEtcd = append(inEtcd, node.Key)
		case node.Removal == Unrecorded:
			unseen = append(unseen, node.Key)
		}
	}
	const then = "then lower the count or change the generation"
	if undrained != nil {
		problems.Addf("drain", "drain is turned on in the same update that removes %s, so no drain would happen. "+
			"Deploy drain: true first, %s",
			problem.Choice(undrained), then)
	}
	if inEtcd != nil {
		problems.Addf("controlPlane", "the update that created %s did not finish, so it would be deleted without leaving etcd, "+
			"which may lose its quorum. Run that update again, %s", problem.Choice(inEtcd), then)
	}
	if unseen != nil {
		problems.Addf("workers", "the update that created %s did not finish, so it would be deleted without a drain, "+
			"although it may have joined and run pods. Run that update again, %s", problem.Choice(unseen), then)
	}
}

// isKept tells whether the steps leave an existing node's server.
func (n Node) isKept(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Key == n.Key && s.Action == Keep })
}
