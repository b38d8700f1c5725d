package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/cloud"
	"github.com/openstackx/pulumi-openstackx/provider/internal/retry"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/membership"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

const (
	nodeToken    = "openstackx:index:KubeadmNode"
	consoleLines = 2000
)

// Node is a server's membership of a cluster. It is a resource of our own because something must wait for a join,
// and because only a resource's Delete runs before its server's.
type Node struct{}

var (
	_ infer.CustomUpdate[NodeArgs, NodeState] = Node{}
	_ infer.CustomDelete[NodeState]           = Node{}
)

// Annotate describes the resource.
func (r *Node) Annotate(n infer.Annotator) {
	n.SetToken("index", "KubeadmNode")
	n.Describe(r, "One server's membership of a KubeadmCluster, which makes these. Creating it waits for the node to join. "+
		"Deleting it drains the node, and removes its etcd member and its Node.")
}

// Create waits for the node.
func (Node) Create(ctx context.Context, request infer.CreateRequest[NodeArgs]) (infer.CreateResponse[NodeState], error) {
	args := request.Inputs
	state := NodeState{NodeArgs: args, AppliedLabels: args.Labels, AppliedTaints: args.Taints}
	if request.DryRun {
		return infer.CreateResponse[NodeState]{Output: state}, nil
	}
	_, projectID, err := connectNova(ctx, args.Region, "")
	if err == nil {
		state.ProjectID = projectID
		// A node of a cluster that answers may have joined in part, and must then be seen out like any other.
		if err = state.settle(ctx); err != nil && !errors.Is(err, membership.ErrNoAnswer) {
			err = infer.ResourceInitFailedError{Reasons: []string{err.Error()}}
		}
	}
	return infer.CreateResponse[NodeState]{ID: args.ServerID, Output: state}, err
}

// Update finishes a wait that failed, and applies labels and taints.
func (Node) Update(ctx context.Context, request infer.UpdateRequest[NodeArgs, NodeState]) (infer.UpdateResponse[NodeState], error) {
	state := request.State
	state.NodeArgs = request.Inputs
	if !state.Wait && state.marksDiffer() {
		p.GetLogger(ctx).Warningf("%s keeps its labels and taints, because waitForReady is false; change them with kubectl", state.Name)
	}
	var err error
	if !request.DryRun {
		err = state.settle(ctx)
	}
	return infer.UpdateResponse[NodeState]{Output: state}, err
}

func (s *NodeState) marksDiffer() bool {
	return !maps.Equal(s.Labels, s.AppliedLabels) || !slices.Equal(s.Taints, s.AppliedTaints)
}

func (s *NodeState) settle(ctx context.Context) error {
	if !s.Wait || s.Joined && !s.marksDiffer() {
		return nil
	}
	cluster, timeout, err := s.open(ctx, s.ReadyTimeout)
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !s.Joined {
		if err := cluster.Await(waiting, membership.Arrival{Name: s.Name, ControlPlane: s.ControlPlane, Ready: s.HasCNI}); err != nil {
			return fmt.Errorf("the node %s did not come up in %s: %w\n%s", s.Name, timeout, err, s.whereToLook(ctx, err))
		}
	}
	if err := cluster.Remark(waiting, s.Name, marks(s.AppliedLabels, s.AppliedTaints), marks(s.Labels, s.Taints)); err != nil {
		return fmt.Errorf("setting the labels and taints of %s: %w", s.Name, err)
	}
	s.Joined, s.AppliedLabels, s.AppliedTaints = true, s.Labels, s.Taints
	return nil
}

func marks(labels map[string]string, taints []string) membership.Marks {
	parsed := membership.Marks{Labels: labels}
	for _, text := range taints {
		if taint, err := guest.ParseTaint(text); err == nil {
			parsed.Taints = append(parsed.Taints, taint)
		}
	}
	return parsed
}

func (s *NodeState) open(ctx context.Context, timeout string) (*membership.Cluster, time.Duration, error) {
	limit, err := time.ParseDuration(timeout)
	if err != nil {
		return nil, 0, err
	}
	shown := ""
	cluster, err := membership.Access{
		URL:        s.APIURL,
		Kubernetes: pki.Pair{Public: s.CACertificate, Private: s.CAKey}, Etcd: pki.Pair{Public: s.EtcdCACertificate, Private: s.EtcdCAKey},
		Progress: func(reason string) {
			if reason != shown {
				shown = reason
				p.GetLogger(ctx).InfoStatusf("waiting: %s", reason)
			}
		},
	}.Open()
	return cluster, limit, err
}

func (s *NodeState) whereToLook(ctx context.Context, cause error) string {
	advice := fmt.Sprintf("Look at `openstack console log show %s`, or at /var/log/cloud-init-output.log on %s.", s.ServerID, s.Address)
	if nova, _, err := connectNova(ctx, s.Region, s.ProjectID); err == nil {
		console, _ := servers.ShowConsoleOutput(retry.Repeatable(ctx), nova, s.ServerID, servers.ShowConsoleOutputOpts{Length: consoleLines}).Extract()
		if report := lastReport(console); report != "" {
			advice = fmt.Sprintf("Its last report was %q. %s", report, advice)
		}
	}
	if errors.Is(cause, membership.ErrNoAnswer) {
		advice += " Check that allowedCidrs includes this machine."
	}
	advice += " The next update waits again; to start the node afresh, delete its server and run `pulumi up --refresh`."
	if s.ControlPlane {
		advice += " Never delete the last control-plane server of a cluster that has run: all its data goes with it."
	}
	return advice
}

// lastReport finds what the boot script last said on the console.
func lastReport(console string) (report string) {
	for line := range strings.Lines(console) {
		if _, said, found := strings.Cut(line, guest.ConsoleMark); found {
			report = strings.TrimSpace(said)
		}
	}
	return report
}

// Delete sees the node out. The engine does not call it when the whole cluster goes.
func (Node) Delete(ctx context.Context, request infer.DeleteRequest[NodeState]) (infer.DeleteResponse, error) {
	if err := request.State.leave(ctx); err != nil {
		return infer.DeleteResponse{}, fmt.Errorf("the node %s is not removed: %w", request.State.Name, err)
	}
	return infer.DeleteResponse{}, nil
}

func (s *NodeState) leave(ctx context.Context) error {
	nova, _, err := connectNova(ctx, s.Region, s.ProjectID)
	if err != nil {
		return err
	}
	isServer := func(id string) (bool, error) {
		err := servers.Get(ctx, nova, id).Err
		if cloud.IsNotFound(err) {
			return false, nil
		}
		return err == nil, cloud.Explain(err)
	}
	exists, err := isServer(s.ServerID)
	switch {
	case err != nil:
		return err
	case !s.Drain && s.ControlPlane && exists:
		return errors.New("it must leave etcd first, and `drain` was false in its last update. Turn `drain` on in an update of its own; " +
			"or run `kubeadm reset` on the node, delete its server, and run `pulumi up --refresh`")
	case !s.Drain && s.ControlPlane:
		p.GetLogger(ctx).Warningf("`drain` is false, so %s may still be a member of etcd, and its successor cannot join until `etcdctl member remove` has taken it out", s.Name)
		return nil
	case !s.Drain:
		p.GetLogger(ctx).Warningf("`drain` is false, so the cluster still lists %s; remove it with `kubectl delete node` unless a new server takes its name", s.Name)
		return nil
	}
	cluster, timeout, err := s.open(ctx, s.DrainTimeout)
	if err != nil {
		return err
	}
	return cluster.Remove(ctx, membership.Departure{
		Name: s.Name, Address: s.Address, ControlPlane: s.ControlPlane, ServerGone: !exists, IsServer: isServer, Timeout: timeout,
	})
}
