package kube

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A pod has one container.
type pod struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Volumes    []struct{ Secret struct{ SecretName string } }
		Containers []struct {
			Env []struct {
				ValueFrom struct{ SecretKeyRef reference }
			}
			EnvFrom []struct{ SecretRef reference }
		}
	}
	Status struct {
		Phase             string
		Conditions        Conditions
		ContainerStatuses []container
	}
}

type reference struct{ Name string }

type container struct {
	Image        string
	Ready        bool
	RestartCount int
	State        struct {
		Waiting struct{ Reason, Message string }
	}
}

func (p pod) String() string { return p.Metadata.Namespace + "/" + p.Metadata.Name }

func (p pod) isRunning() bool { return p.Status.Phase == "Running" }

func (p pod) container() container {
	if len(p.Status.ContainerStatuses) == 0 {
		return container{}
	}
	return p.Status.ContainerStatuses[0]
}

// imageError ignores ErrImagePull, which may be transient. ImagePullBackOff follows if it is not.
func (p pod) imageError() error {
	waiting := p.container().State.Waiting
	if !slices.Contains([]string{"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}, waiting.Reason) {
		return nil
	}
	return fmt.Errorf("the pod %s cannot pull its image %s: %s", p, p.container().Image, waiting.Message)
}

// pendingReason ends a sentence with the reason why a pod is not running, if Kubernetes gives one.
func pendingReason(pods []pod) string {
	for _, p := range pods {
		if message, unschedulable := p.Status.Conditions.Has("PodScheduled", metav1.ConditionFalse); unschedulable {
			return ": " + message
		}
		if message := p.container().State.Waiting.Message; message != "" {
			return ": " + message
		}
	}
	return ""
}

func (w Watcher) pods(ctx context.Context, selector string) ([]pod, error) {
	return List[pod](ctx, w.Client, podRef(w.Namespace, ""), selector)
}
