package kubeapi

import (
	"context"
	"net/http"
	"net/url"
)

// Ready fails unless the API server says that it and its storage are ready.
func (c *Client) Ready(ctx context.Context) error {
	return c.send(ctx, request{method: http.MethodGet}, c.server.JoinPath("readyz"), nil)
}

// Version returns the API server's version, such as v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	var version struct{ GitVersion string }
	err := c.send(ctx, request{method: http.MethodGet}, c.server.JoinPath("version"), &version)
	return version.GitVersion, err
}

// PodsOn returns a node's pods, which are too few to need pages.
func PodsOn[T any](ctx context.Context, c *Client, node string) ([]T, error) {
	var list struct{ Items []T }
	query := url.Values{"fieldSelector": {"spec.nodeName=" + node}}
	err := c.do(ctx, request{method: http.MethodGet, ref: Ref{APIVersion: "v1", Resource: "pods"}, query: query}, &list)
	return list.Items, err
}

// Evict deletes a pod if its disruption budget allows, and not a later pod of the same name.
func (c *Client) Evict(ctx context.Context, pod Metadata) error {
	ref := Ref{APIVersion: "v1", Resource: "pods", Namespace: pod.Namespace, Name: pod.Name}
	eviction := map[string]any{
		"apiVersion": "policy/v1", "kind": "Eviction",
		"metadata":      map[string]string{"namespace": pod.Namespace, "name": pod.Name},
		"deleteOptions": map[string]any{"preconditions": map[string]string{"uid": pod.UID}},
	}
	return unlessNotFound(c.send(ctx, request{method: http.MethodPost, body: eviction}, c.server.JoinPath(append(ref.path(), "eviction")...), nil))
}
