package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// RevisionLabel on a workload's pod template tells its new pods from those that are being replaced.
const RevisionLabel = "openstackx/revision"

// A Watcher waits for workloads and runs Jobs in one namespace. It fails early, with the log, if a pod cannot work.
type Watcher struct {
	Client    *Client
	Namespace string
	// OwnerID goes into the [OwnerAnnotation] of the Jobs that it runs. It deletes no other Jobs.
	OwnerID  string
	Interval time.Duration
	// RetryText, if set, is what a pod logs each time that its start fails without a crash.
	RetryText string
	// Status is told what is being waited for.
	Status func(string)
}

// A workload is a Job, a Deployment or a StatefulSet.
type workload struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas int
		Template struct{ Metadata metav1.ObjectMeta }
	}
	Status struct {
		ObservedGeneration                       int64
		Replicas, UpdatedReplicas, ReadyReplicas int
		Conditions                               Conditions
	}
}

// Conditions are those in an object's status.
type Conditions []struct{ Type, Status, Message string }

// Has tells whether a condition has the status, and returns its message.
func (c Conditions) Has(conditionType string, status metav1.ConditionStatus) (message string, found bool) {
	for _, condition := range c {
		if condition.Type == conditionType && condition.Status == string(status) {
			return condition.Message, true
		}
	}
	return "", false
}

func (w *workload) isRolledOut() bool {
	wanted, status := w.Spec.Replicas, w.Status
	return status.ObservedGeneration >= w.Metadata.Generation &&
		status.Replicas == wanted && status.UpdatedReplicas == wanted && status.ReadyReplicas == wanted
}

// AwaitWorkload waits until all pods of "deployments/NAME" or "statefulsets/NAME" are up to date and ready.
func (w Watcher) AwaitWorkload(ctx context.Context, name string) error {
	ref := workloadRef(w.Namespace, name)
	earlierRestarts, earlierRetries := map[string]int{}, map[string]int{}
	return Poll(ctx, w.Interval, w.Status, func() (string, error) {
		found, err := w.mustGet(ctx, ref)
		if err != nil || found.isRolledOut() {
			return "", err
		}
		pods, err := w.pods(ctx, RevisionLabel+"="+found.Spec.Template.Metadata.Labels[RevisionLabel])
		if err != nil {
			return "", err
		}
		for _, pod := range pods {
			if err := pod.imageError(); err != nil {
				return "", err
			}
			// The cause of crashes from before this wait may have been fixed since.
			uid, container := string(pod.Metadata.UID), pod.container()
			if _, seen := earlierRestarts[uid]; !seen {
				earlierRestarts[uid] = container.RestartCount
			}
			if container.State.Waiting.Reason == "CrashLoopBackOff" && container.RestartCount > earlierRestarts[uid] {
				return "", fmt.Errorf("the pod %s keeps crashing%s", pod, w.logTail(ctx, pod))
			}
			if w.keepsRetrying(ctx, pod, earlierRetries) {
				return "", fmt.Errorf("the pod %s keeps failing to finish its start-up%s", pod, w.logTail(ctx, pod))
			}
		}
		reason := pendingReason(pods)
		if message, failed := found.Status.Conditions.Has("ReplicaFailure", metav1.ConditionTrue); failed {
			reason = ": " + message
		}
		ready := min(found.Status.UpdatedReplicas, found.Status.ReadyReplicas)
		return fmt.Sprintf("%s (%d of %d ready)%s", ref, ready, found.Spec.Replicas, reason), nil
	})
}

// keepsRetrying allows for a few failures, and for more if they began before this wait.
func (w Watcher) keepsRetrying(ctx context.Context, p pod, earlier map[string]int) bool {
	const failures, furtherFailures, lines = 4, 2, 10_000
	if w.RetryText == "" || !p.isRunning() || p.container().Ready {
		return false
	}
	log, err := w.log(ctx, p, lines)
	if err != nil {
		return false // the wait then ends with its timeout
	}
	uid, count := string(p.Metadata.UID), strings.Count(log, w.RetryText)
	if first, seen := earlier[uid]; !seen || count < first {
		earlier[uid] = count
	}
	return count >= max(failures, earlier[uid]+furtherFailures)
}

func (w Watcher) mustGet(ctx context.Context, ref Ref) (*workload, error) {
	found, err := Get[workload](ctx, w.Client, ref)
	if found == nil && err == nil {
		err = fmt.Errorf("%s does not exist; if it was deleted by hand, run `pulumi up --refresh`", ref)
	}
	return found, err
}

// Poll calls check until it fails or is waiting for nothing more, and reports each new reason to wait.
func Poll(ctx context.Context, interval time.Duration, report func(string), check func() (waitingFor string, err error)) error {
	var last string
	err := wait.PollUntilContextCancel(ctx, interval, true, func(context.Context) (bool, error) {
		waitingFor, err := check()
		if err != nil || waitingFor == "" {
			return true, err
		}
		if waitingFor != last {
			last = waitingFor
			report("waiting for " + last)
		}
		return false, nil
	})
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("timed out waiting for %s", cmp.Or(last, "the Kubernetes API"))
	}
	return fmt.Errorf("interrupted while waiting for %s", cmp.Or(last, "the Kubernetes API"))
}
