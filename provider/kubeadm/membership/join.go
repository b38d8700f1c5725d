package membership

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
)

// ErrAPINotReady is in the error of a wait during which the API was never ready.
var ErrAPINotReady = errors.New("the API is not ready")

// A JoiningNode is a node to wait for.
type JoiningNode struct {
	Name         string
	Server       Server
	ControlPlane bool
	// Ready also waits for the Ready condition. No node is ready without a CNI.
	Ready bool
}

// Await returns once the API is ready and the node has joined, or when ctx ends.
func (c *Cluster) Await(ctx context.Context, joining JoiningNode) error {
	answered := false
	return c.until(ctx, func() error {
		err := c.api.Ready(ctx)
		if err != nil && answered {
			return fmt.Errorf("the API at %s is no longer ready: %w", c.URL, err)
		}
		if err != nil {
			return fmt.Errorf("%w at %s: %w", ErrAPINotReady, c.URL, err)
		}
		answered = true
		found, err := c.node(ctx, joining.Name)
		if err != nil {
			return err
		}
		if found == nil {
			return errors.New("its kubelet has not registered")
		}
		if !found.runsOn(joining.Server) {
			return errors.New("its kubelet has not registered, and the Node with its name belongs to an earlier server")
		}
		if joining.ControlPlane {
			if err := c.checkControlPlane(ctx, found); err != nil {
				return err
			}
		}
		if ready := found.ready(); joining.Ready && ready.Status != "True" {
			return fmt.Errorf("it is not ready: %s", ready.Message)
		}
		return nil
	})
}

// checkControlPlane fails unless the node could serve the API alone, as it must once a roll has taken the others.
func (c *Cluster) checkControlPlane(ctx context.Context, n *node) error {
	// kubeadm sets the label after the node has become a voting member of etcd.
	if _, labelled := n.Metadata.Labels[controlPlaneLabel]; !labelled {
		return errors.New("it has not joined the control plane")
	}
	for _, program := range []string{"kube-apiserver", "kube-vip"} {
		name := program + "-" + n.Metadata.Name
		found, err := kube.Get[pod](ctx, c.api, kube.Ref{APIVersion: "v1", Resource: "pods", Namespace: "kube-system", Name: name})
		if err != nil {
			return fmt.Errorf("reading the pod %s: %w", name, err)
		}
		if found == nil || !found.isReady() {
			return fmt.Errorf("its pod kube-system/%s is not ready", name)
		}
	}
	return nil
}

// LabelsAndTaints are those that the program gives a node.
type LabelsAndTaints struct {
	Labels map[string]string
	Taints []guest.Taint
}

// ControlPlaneOnly is how kubeadm keeps workloads and their load balancers off a control-plane node.
var ControlPlaneOnly = LabelsAndTaints{
	Labels: map[string]string{"node.kubernetes.io/exclude-from-external-load-balancers": ""},
	Taints: []guest.Taint{{Key: controlPlaneLabel, Effect: "NoSchedule"}},
}

// SetLabelsAndTaints swaps a node's earlier labels and taints for the wanted ones, and leaves those that others have set.
func (c *Cluster) SetLabelsAndTaints(ctx context.Context, name string, earlier, wanted LabelsAndTaints) error {
	if len(earlier.Labels)+len(earlier.Taints)+len(wanted.Labels)+len(wanted.Taints) == 0 {
		return nil
	}
	labels := map[string]any{}
	for key := range earlier.Labels {
		labels[key] = nil
	}
	for key, value := range wanted.Labels {
		labels[key] = value
	}
	return c.until(ctx, func() error {
		found, err := c.node(ctx, name)
		if err != nil {
			return err
		}
		if found == nil {
			return permanent{errors.New("the cluster has no such node; restart its kubelet, or replace its server")}
		}
		patch := map[string]any{"metadata": map[string]any{"labels": labels}}
		taints := mergeTaints(found.Spec.Taints, earlier.Taints, wanted.Taints)
		if !reflect.DeepEqual(taints, found.Spec.Taints) {
			// The list is written whole, so the write must fail if a controller has changed it meanwhile.
			patch["metadata"] = map[string]any{"labels": labels, "resourceVersion": found.Metadata.ResourceVersion}
			patch["spec"] = map[string]any{"taints": taints}
		}
		return c.api.Patch(ctx, nodeRef(name), patch)
	})
}

func mergeTaints(live []map[string]any, earlier, wanted []guest.Taint) (taints []map[string]any) {
	ours := slices.Concat(earlier, wanted)
	for _, taint := range live {
		if !slices.ContainsFunc(ours, func(t guest.Taint) bool { return t.Key == taint["key"] && t.Effect == taint["effect"] }) {
			taints = append(taints, taint)
		}
	}
	for _, taint := range wanted {
		taints = append(taints, map[string]any{"key": taint.Key, "value": taint.Value, "effect": taint.Effect})
	}
	return taints
}
