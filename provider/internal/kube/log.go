package kube

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

const logLines = 30

// PrivateLogAnnotation on a pod keeps its log out of messages. Its value completes "which is not quoted because ...".
const PrivateLogAnnotation = "openstackx/private-log"

var secretOption = regexp.MustCompile(`(?m)^\S*(?:password|secret|key|token)\w* = "(.+)"$`)

// log returns a pod's last lines. After a crash they are those of the crashed run.
func (w Watcher) log(ctx context.Context, p pod, lines int) (string, error) {
	request := w.Client.rest.Get().AbsPath("api/v1/namespaces", w.Namespace, "pods", p.Metadata.Name, "log")
	body, err := w.Client.read(ctx, podRef(w.Namespace, p.Metadata.Name), request.Param("tailLines", strconv.Itoa(lines)))
	return strings.TrimSpace(string(body)), err
}

// logTail ends a sentence with the last lines of a pod's log. The engine prints an error and stores it in plain text,
// so the log is quoted only without the pod's secrets.
func (w Watcher) logTail(ctx context.Context, p pod) string {
	command := fmt.Sprintf("`kubectl logs --namespace %s %s`", w.Namespace, p.Metadata.Name)
	if reason := p.Metadata.Annotations[PrivateLogAnnotation]; reason != "" {
		return fmt.Sprintf("; see %s, which is not quoted because %s", command, reason)
	}
	secrets, err := w.secretsOf(ctx, p)
	if err != nil {
		return fmt.Sprintf("; see %s, which is not quoted because it may hold secrets that cannot be read: %v", command, err)
	}
	log, err := w.log(ctx, p, logLines)
	if err != nil {
		return fmt.Sprintf(", and the log of %s cannot be read: %v", p, err)
	}
	return fmt.Sprintf("; the last lines of %s:\n%s", command, secrets.ConcealLog(log))
}

// secretsOf returns the variables that a pod takes from Secrets, and the passwords in its mounted configuration.
func (w Watcher) secretsOf(ctx context.Context, p pod) (secrets fetch.Secrets, err error) {
	isMounted := map[string]bool{}
	for _, volume := range p.Spec.Volumes {
		isMounted[volume.Secret.SecretName] = true
	}
	for _, container := range p.Spec.Containers {
		for _, variable := range container.Env {
			isMounted[variable.ValueFrom.SecretKeyRef.Name] = false
		}
		for _, source := range container.EnvFrom {
			isMounted[source.SecretRef.Name] = false
		}
	}
	delete(isMounted, "")
	for name, mounted := range isMounted {
		ref := Ref{APIVersion: "v1", Resource: "secrets", Namespace: w.Namespace, Name: name}
		secret, err := Get[struct{ Data map[string][]byte }](ctx, w.Client, ref)
		if secret == nil {
			return secrets, cmp.Or(err, fmt.Errorf("%s does not exist", ref))
		}
		for _, value := range secret.Data {
			if !mounted {
				secrets.AddLogged(string(value))
				continue
			}
			for _, option := range secretOption.FindAllSubmatch(value, -1) {
				secrets.AddLogged(string(option[1]))
			}
		}
	}
	return secrets, nil
}
