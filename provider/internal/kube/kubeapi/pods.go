package kubeapi

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Log returns the last lines of the log of a pod with one container. After a crash they are the crashed run's.
func (c *Client) Log(ctx context.Context, namespace, pod string, lines int) (string, error) {
	ref := Ref{APIVersion: "v1", Resource: "pods", Namespace: namespace, Name: pod}
	address := c.server.JoinPath(append(ref.path(), "log")...)
	address.RawQuery = url.Values{"tailLines": {strconv.Itoa(lines)}}.Encode()
	var log []byte
	err := c.send(ctx, request{method: http.MethodGet}, address, &log)
	return string(log), err
}

// DeleteWithPods is [Client.Delete] for a Job, whose pods would otherwise stay. The Job goes after its last pod.
func (c *Client) DeleteWithPods(ctx context.Context, ref Ref) error {
	query := url.Values{"propagationPolicy": {"Foreground"}}
	return unlessNotFound(c.do(ctx, request{method: http.MethodDelete, ref: ref, query: query}, nil))
}
