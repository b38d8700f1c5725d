package rollout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

const logLines = 30

// A pod has one container.
type pod struct {
	Metadata kubeapi.Metadata
	Status   struct {
		Phase             string
		Conditions        []condition
		ContainerStatuses []container
	}
}

type container struct {
	Image        string
	RestartCount int
	State        struct {
		Waiting struct{ Reason, Message string }
	}
}

func (p pod) String() string { return p.Metadata.Namespace + "/" + p.Metadata.Name }

func (p pod) container() container {
	if len(p.Status.ContainerStatuses) == 0 {
		return container{}
	}
	return p.Status.ContainerStatuses[0]
}

// cannotStart leaves out ErrImagePull, which is also a registry's passing fault. The back-off follows it.
func (p pod) cannotStart() error {
	waiting := p.container().State.Waiting
	if !slices.Contains([]string{"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}, waiting.Reason) {
		return nil
	}
	return fmt.Errorf("the pod %s cannot get its image %s: %s", p, p.container().Image, waiting.Message)
}

// obstacle ends a sentence with what holds a pod back, if Kubernetes says.
func obstacle(pods []pod) string {
	for _, p := range pods {
		for _, c := range p.Status.Conditions {
			if c.Type == "PodScheduled" && c.Status == "False" {
				return ": " + c.Message
			}
		}
		if waiting := p.container().State.Waiting; waiting.Message != "" {
			return ": " + waiting.Message
		}
	}
	return ""
}

func (w Watcher) pods(ctx context.Context, selector string) ([]pod, error) {
	return kubeapi.List[pod](ctx, w.Client, kubeapi.Ref{APIVersion: "v1", Resource: "pods", Namespace: w.Namespace}, selector)
}

var passwordInURL = regexp.MustCompile(`(://[^:/@\s]*):\S*@`)

// log ends a sentence with a pod's last lines.
func (w Watcher) log(ctx context.Context, p pod) string {
	log, err := w.Client.Log(ctx, w.Namespace, p.Metadata.Name, logLines)
	if err != nil {
		return fmt.Sprintf(", and the log of %s cannot be read: %v", p, err)
	}
	log = passwordInURL.ReplaceAllString(strings.ToValidUTF8(strings.TrimSpace(log), "?"), "$1:[secret]@")
	return fmt.Sprintf("; the end of `kubectl logs --namespace %s %s`:\n%s", w.Namespace, p.Metadata.Name, log)
}
