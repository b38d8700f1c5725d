package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/membership"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

const consoleLines = 2000

// Node is a server's membership of a cluster. It is a resource of our own because something must wait for a join,
// and because only a resource's Delete can drain a node before its server is deleted.
type Node struct{}

var (
	_ infer.CustomUpdate[NodeArgs, NodeState] = Node{}
	_ infer.CustomDelete[NodeState]           = Node{}
)

// Annotate sets the token.
func (*Node) Annotate(n infer.Annotator) { n.SetToken("index", "KubeadmNode") }

// NodeArgs are the inputs. Delete has nothing else to go by.
type NodeArgs struct {
	Name         string `pulumi:"name" provider:"replaceOnChanges"`
	ServerID     string `pulumi:"serverId" provider:"replaceOnChanges"`
	Address      string `pulumi:"address"`
	ControlPlane bool   `pulumi:"controlPlane"`
	Region       string `pulumi:"region,optional"`

	APIURL            string `pulumi:"apiUrl"`
	CACertificate     string `pulumi:"caCertificate"`
	CAKey             string `pulumi:"caKey" provider:"secret"`
	EtcdCACertificate string `pulumi:"etcdCaCertificate,optional"`
	EtcdCAKey         string `pulumi:"etcdCaKey,optional" provider:"secret"`

	Wait         bool   `pulumi:"waitForReady"`
	HasCNI       bool   `pulumi:"hasCni"`
	ReadyTimeout string `pulumi:"readyTimeout"`
	Drain        bool   `pulumi:"drain"`
	DrainTimeout string `pulumi:"drainTimeout"`

	Labels map[string]string `pulumi:"labels,optional"`
	Taints []string          `pulumi:"taints,optional"`
	// Schedulable is for the control plane, which has no other labels or taints.
	Schedulable bool `pulumi:"schedulable,optional"`
}

// NodeState is what the stack records.
type NodeState struct {
	NodeArgs
	ProjectID string `pulumi:"projectId"`
	Joined    bool   `pulumi:"joined"`
	// These differ from the inputs after a change without waitForReady.
	AppliedLabels      map[string]string `pulumi:"appliedLabels,optional"`
	AppliedTaints      []string          `pulumi:"appliedTaints,optional"`
	AppliedSchedulable bool              `pulumi:"appliedSchedulable,optional"`
}

// Create waits for the node to join.
func (Node) Create(ctx context.Context, request infer.CreateRequest[NodeArgs]) (infer.CreateResponse[NodeState], error) {
	args := request.Inputs
	state := NodeState{NodeArgs: args, AppliedLabels: args.Labels, AppliedTaints: args.Taints, AppliedSchedulable: args.Schedulable}
	if request.DryRun {
		return infer.CreateResponse[NodeState]{Output: state}, nil
	}
	_, projectID, err := connectNova(ctx, args.Region, "")
	if err == nil {
		state.ProjectID = projectID
		err = state.apply(ctx)
	}
	return infer.CreateResponse[NodeState]{ID: args.ServerID, Output: state}, err
}

// Update finishes a wait that failed, and applies labels and taints.
func (Node) Update(ctx context.Context, request infer.UpdateRequest[NodeArgs, NodeState]) (infer.UpdateResponse[NodeState], error) {
	state := request.State
	state.NodeArgs = request.Inputs
	if !state.Wait && state.labelsOrTaintsChanged() {
		p.GetLogger(ctx).Warningf("%s keeps its labels and taints, because waitForReady is false; change them with kubectl", state.Name)
	}
	var err error
	if !request.DryRun {
		err = state.apply(ctx)
	}
	return infer.UpdateResponse[NodeState]{Output: state}, err
}

// apply keeps the state after a failure, provided that the API was reachable. The node may have partly joined, and
// must then be removed like any other, according to the latest inputs.
func (s *NodeState) apply(ctx context.Context) error {
	err := s.awaitAndLabel(ctx)
	if errors.Is(err, membership.ErrAPINotReady) {
		return err
	}
	return component.Unfinished(errors.Join(err, s.recordDrain(ctx)))
}

// recordDrain writes on the server what Delete would do, for the component, which cannot read this state.
// It comes last, also after Ctrl-C, so that the server promises nothing that the stack has not saved.
func (s *NodeState) recordDrain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	drain := strconv.FormatBool(s.Drain)
	client, server, err := s.server(ctx)
	if server != nil && server.Metadata[drainKey] != drain {
		err = client.SetServerMetadata(ctx, s.ServerID, drainKey, drain)
	}
	if openstack.IsConflict(err) {
		return fmt.Errorf("%w. Unlock, unshelve or repair the server and run `pulumi up` again; "+
			"or, for a worker, delete the server and run `pulumi up --refresh`", err)
	}
	return err
}

func (s *NodeState) labelsOrTaintsChanged() bool {
	return !maps.Equal(s.Labels, s.AppliedLabels) || !slices.Equal(s.Taints, s.AppliedTaints) || s.Schedulable != s.AppliedSchedulable
}

func (s *NodeState) awaitAndLabel(ctx context.Context) error {
	if !s.Wait || s.Joined && !s.labelsOrTaintsChanged() {
		return nil
	}
	cluster, timeout, err := s.open(ctx, s.ReadyTimeout)
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !s.Joined {
		client, server, err := s.server(ctx)
		if err != nil {
			return err
		}
		if server == nil {
			return fmt.Errorf("the server of %s has been deleted; run `pulumi up --refresh` to create a new one", s.Name)
		}
		err = cluster.Await(waiting, membership.JoiningNode{
			Name: s.Name, Server: membership.Server{ID: server.ID, Created: server.Created},
			ControlPlane: s.ControlPlane, Ready: s.HasCNI,
		})
		if err != nil {
			return fmt.Errorf("the node %s did not come up in %s: %w\n%s", s.Name, timeout, err, s.advice(ctx, client, err))
		}
	}
	earlier, wanted := parseLabelsAndTaints(s.AppliedLabels, s.AppliedTaints), parseLabelsAndTaints(s.Labels, s.Taints)
	if s.Schedulable {
		earlier = membership.ControlPlaneOnly
	} else if s.ControlPlane {
		wanted = membership.ControlPlaneOnly
	}
	if err := cluster.SetLabelsAndTaints(waiting, s.Name, earlier, wanted); err != nil {
		// The change may have taken effect, so the next update repeats it, and removes whatever it does not want of either.
		s.Joined, s.AppliedTaints = false, slices.Concat(s.AppliedTaints, s.Taints)
		s.AppliedLabels = maps.Collect(maps.All(s.AppliedLabels))
		maps.Copy(s.AppliedLabels, s.Labels)
		return fmt.Errorf("setting the labels and taints of %s: %w", s.Name, err)
	}
	s.Joined, s.AppliedLabels, s.AppliedTaints, s.AppliedSchedulable = true, s.Labels, s.Taints, s.Schedulable
	return nil
}

func parseLabelsAndTaints(labels map[string]string, taints []string) membership.LabelsAndTaints {
	parsed := membership.LabelsAndTaints{Labels: labels}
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
	cluster, err := membership.Access{
		URL:        s.APIURL,
		Kubernetes: pki.Pair{Public: s.CACertificate, Private: s.CAKey},
		Etcd:       pki.Pair{Public: s.EtcdCACertificate, Private: s.EtcdCAKey},
		Progress:   func(reason string) { p.GetLogger(ctx).InfoStatusf("waiting: %s", reason) },
	}.Open()
	return cluster, limit, err
}

// server returns the node's server, or nil if it has been deleted.
func (s *NodeState) server(ctx context.Context) (*nova.Client, *nova.Server, error) {
	client, _, err := connectNova(ctx, s.Region, s.ProjectID)
	if err != nil {
		return nil, nil, err
	}
	server, err := client.Server(ctx, s.ServerID)
	return client, server, err
}

// advice says where to look for the reason why a node did not come up, and what to do next.
func (s *NodeState) advice(ctx context.Context, client *nova.Client, cause error) string {
	var sentences []string
	console, err := client.ConsoleLog(ctx, s.ServerID, consoleLines)
	if report := lastReport(console); report != "" {
		sentences = append(sentences, fmt.Sprintf("Its last report on the console was %q.", report))
	}
	guestLog := "/var/log/cloud-init-output.log on " + s.Address
	if openstack.Status(err) == http.StatusNotImplemented {
		sentences = append(sentences, fmt.Sprintf("Nova has no console log for the server %s, so read %s.", s.ServerID, guestLog))
	} else {
		sentences = append(sentences, fmt.Sprintf("Read `openstack console log show %s`, or %s.", s.ServerID, guestLog))
	}
	sentences = append(sentences, "The next update waits again.")
	if errors.Is(cause, membership.ErrAPINotReady) {
		sentences = append(sentences, "Check that allowedCidrs includes this machine.")
	} else {
		sentences = append(sentences, "To recreate the node, run `pulumi up --replace` with its server's URN.")
	}
	if s.ControlPlane {
		sentences = append(sentences, "Do not delete this server by hand: etcd could lose its quorum or its data.",
			"To start over with an empty cluster, delete all the cluster's servers and run `pulumi up --refresh`.")
	}
	return strings.Join(sentences, " ")
}

// lastReport finds what the boot script last wrote to the console.
func lastReport(console string) (report string) {
	for line := range strings.Lines(console) {
		if _, said, found := strings.Cut(line, guest.ConsolePrefix); found {
			report = strings.TrimSpace(said)
		}
	}
	return report
}

// Delete removes the node from the cluster. The engine does not call it when the whole cluster is destroyed.
func (Node) Delete(ctx context.Context, request infer.DeleteRequest[NodeState]) (infer.DeleteResponse, error) {
	if err := request.State.remove(ctx); err != nil {
		return infer.DeleteResponse{}, fmt.Errorf("cannot remove the node %s: %w", request.State.Name, err)
	}
	return infer.DeleteResponse{}, nil
}

func (s *NodeState) remove(ctx context.Context) error {
	client, server, err := s.server(ctx)
	if err != nil {
		return err
	}
	exists := server != nil
	// The plan goes by the server's metadata, which an interrupted update leaves ahead of this state.
	drain := s.Drain || exists && removalOf(*server) == rollout.Drained
	switch {
	case !drain && s.ControlPlane && exists:
		return errors.New("it must leave etcd first, and `drain` was false in its last update. Deploy drain: true first; " +
			"or run `kubeadm reset` on the node, delete its server, and run `pulumi up --refresh`")
	case !drain && s.ControlPlane:
		p.GetLogger(ctx).Warningf("`drain` is false, so %s may still be a member of etcd; "+
			"its replacement cannot join until you run `etcdctl member remove`", s.Name)
		return nil
	case !drain:
		p.GetLogger(ctx).Warningf("`drain` is false, so the cluster still lists %s; "+
			"remove it with `kubectl delete node`, unless a new server takes its name", s.Name)
		return nil
	}
	cluster, timeout, err := s.open(ctx, s.DrainTimeout)
	if err != nil {
		return err
	}
	leaving := membership.LeavingNode{
		Name: s.Name, Address: s.Address, ServerID: s.ServerID, ControlPlane: s.ControlPlane, ServerGone: !exists, Timeout: timeout,
		DeleteLocalData: exists && mayLoseLocalData(*server),
	}
	if !exists {
		leaving.Replacements, err = s.serversWithSameName(ctx, client)
		if err != nil {
			return err
		}
	}
	return cluster.Remove(ctx, leaving)
}

func (s *NodeState) serversWithSameName(ctx context.Context, client *nova.Client) (found []membership.Server, err error) {
	// Nova's filter also matches a part of a name.
	all, err := client.Servers(ctx, url.Values{"name": {s.Name}})
	for _, server := range all {
		if server.Name == s.Name && server.Metadata[nodeKey] != "" {
			found = append(found, membership.Server{ID: server.ID, Created: server.Created})
		}
	}
	return found, err
}
