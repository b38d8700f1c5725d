package kube

import (
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Ready fails unless the API server reports that it and its storage are ready.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.read(ctx, Ref{Resource: "readyz"}, c.rest.Get().AbsPath("readyz"))
	return err
}

// Version returns the API server's version, such as v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	body, err := c.read(ctx, Ref{Resource: "version"}, c.rest.Get().AbsPath("version"))
	if err != nil {
		return "", err
	}
	var version struct{ GitVersion string }
	err = json.Unmarshal(body, &version)
	return version.GitVersion, err
}

// Resources returns the resources of a group version such as apps/v1, or none if the cluster does not serve it.
func (c *Client) Resources(ctx context.Context, apiVersion string) (names []string, err error) {
	body, err := c.read(ctx, Ref{APIVersion: apiVersion}, c.rest.Get().AbsPath("apis", apiVersion))
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	var list metav1.APIResourceList
	err = json.Unmarshal(body, &list)
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			names = append(names, resource.Name)
		}
	}
	return names, err
}

func podRef(namespace, name string) Ref {
	return Ref{APIVersion: "v1", Resource: "pods", Namespace: namespace, Name: name}
}

// PodsOn returns a node's pods.
func PodsOn[T any](ctx context.Context, c *Client, node string) ([]T, error) {
	return list[T](ctx, c, podRef("", ""), metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
}

// Evict deletes a pod if its disruption budget allows it. A newer pod of the same name is left alone.
func (c *Client) Evict(ctx context.Context, pod metav1.ObjectMeta) error {
	ref := podRef(pod.Namespace, pod.Name)
	eviction := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion":    "policy/v1",
		"kind":          "Eviction",
		"metadata":      map[string]any{"namespace": pod.Namespace, "name": pod.Name},
		"deleteOptions": map[string]any{"preconditions": map[string]any{"uid": string(pod.UID)}},
	}}
	return ignoreNotFound(c.call(ctx, ref, func(ctx context.Context) error {
		_, err := c.resource(ref).Create(ctx, eviction, metav1.CreateOptions{}, "eviction")
		return err
	}))
}
