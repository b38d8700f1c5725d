package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// minStepTimeout lets the steps around a drain outlast a move of the API's address, however short the drain's limit is.
const minStepTimeout = 2 * time.Minute

// A LeavingNode is a node to remove.
type LeavingNode struct {
	Name, Address, ServerID string
	ControlPlane            bool
	// ServerGone says that the node's server has been deleted already.
	ServerGone bool
	// DeleteLocalData lets it go although it holds persistent volumes.
	DeleteLocalData bool
	// Replacements are the servers that have its name since then.
	Replacements []Server
	// Timeout bounds the drain, and each of the waits around it.
	Timeout time.Duration
}

// Remove drains a node, takes it out of etcd and deletes its Node. A call that was cut short is finished by the next.
func (c *Cluster) Remove(ctx context.Context, d LeavingNode) error {
	step := func(timeout time.Duration, attempt func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return c.until(ctx, func() error { return attempt(ctx) })
	}
	stepTimeout, replaced := max(d.Timeout, minStepTimeout), false
	err := step(stepTimeout, func(ctx context.Context) (err error) {
		replaced, err = c.isReplaced(ctx, d)
		if err == nil && !d.ServerGone && !d.DeleteLocalData {
			err = c.CheckLocalData(ctx, d.Name)
		}
		if err != nil || !d.ControlPlane {
			return err
		}
		_, err = c.planEtcdRemoval(ctx, d, replaced)
		return err
	})
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if !d.ServerGone {
		if err := step(d.Timeout, func(ctx context.Context) error { return c.drain(ctx, d.Name) }); err != nil {
			return fmt.Errorf("it was not drained in %s: %w\nThe node stays, cordoned. Make room for its pods elsewhere or relax their "+
				"disruption budget, and run `pulumi up` again. To keep the node, restore the count and run `kubectl uncordon %s`",
				d.Timeout, err, d.Name)
		}
	}
	if d.ControlPlane {
		if err := step(stepTimeout, func(ctx context.Context) error { return c.leaveEtcd(ctx, d, replaced) }); err != nil {
			return fmt.Errorf("it is drained, but is still an etcd member: %w", err)
		}
	}
	if replaced {
		return nil
	}
	return step(stepTimeout, func(ctx context.Context) error { return c.api.Delete(ctx, nodeRef(d.Name)) })
}

// isReplaced tells whether a new server has taken the node's name. That happens when the old one was deleted by
// hand, because Pulumi then makes the new server first.
func (c *Cluster) isReplaced(ctx context.Context, d LeavingNode) (bool, error) {
	found, err := c.node(ctx, d.Name)
	if found == nil || found.hasUUID(d.ServerID) {
		return false, err
	}
	return slices.ContainsFunc(d.Replacements, found.runsOn), nil
}

type pod struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Volumes []struct{ PersistentVolumeClaim struct{ ClaimName string } }
	}
	Status struct {
		Phase      string
		Conditions []condition
	}
}

func (p pod) isReady() bool {
	return slices.ContainsFunc(p.Status.Conditions, func(c condition) bool { return isReady(c) && c.Status == "True" })
}

// mustLeave is false for a pod that has ended or belongs to its node.
func (p pod) mustLeave() bool {
	_, static := p.Metadata.Annotations["kubernetes.io/config.mirror"]
	owner := metav1.GetControllerOf(&p.Metadata)
	daemon := owner != nil && owner.Kind == "DaemonSet"
	return !static && !daemon && p.Status.Phase != "Succeeded" && p.Status.Phase != "Failed"
}

// drain makes one pass, and fails while pods remain.
func (c *Cluster) drain(ctx context.Context, name string) error {
	found, err := c.node(ctx, name)
	if found == nil {
		return err
	}
	if err := c.api.Patch(ctx, nodeRef(name), map[string]any{"spec": map[string]bool{"unschedulable": true}}); err != nil {
		return err
	}
	pods, err := kube.PodsOn[pod](ctx, c.api, name)
	if err != nil {
		return err
	}
	var remaining []string
	for _, p := range pods {
		reason := "still terminating"
		switch terminating := p.Metadata.DeletionTimestamp != nil; {
		// Only its kubelet could confirm that a pod has ended.
		case !p.mustLeave(), terminating && found.ready().Status == "Unknown":
			continue
		case !terminating:
			var refusal *apierrors.StatusError
			if err := c.api.Evict(ctx, p.Metadata); errors.As(err, &refusal) {
				reason = refusal.Error()
			} else if err != nil {
				return err
			}
		}
		remaining = append(remaining, fmt.Sprintf("%s/%s: %s", p.Metadata.Namespace, p.Metadata.Name, reason))
	}
	if remaining != nil {
		return fmt.Errorf("pods remain: %s", problem.Choice(remaining))
	}
	return nil
}
