package kube

import (
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
)

// Changes collects a resource's diff, by the paths of its inputs.
type Changes map[string]p.PropertyDiff

// Compare notes a change of the given kind if the values differ.
func (c Changes) Compare(path string, before, after any, kind p.DiffKind) {
	if !reflect.DeepEqual(before, after) {
		c[path] = p.PropertyDiff{Kind: kind, InputDiff: true}
	}
}

// Connection notes changes to the way to the cluster.
func (c Changes) Connection(before, after Connection) {
	c.Compare("kubeconfig", before.Kubeconfig, after.Kubeconfig, p.Update)
	c.Compare("context", before.Context, after.Context, p.Update)
	c.Compare("cluster", before.Cluster, after.Cluster, p.Update)
}

// Response answers a Diff.
func (c Changes) Response(deleteBeforeReplace bool) infer.DiffResponse {
	return infer.DiffResponse{HasChanges: len(c) > 0, DetailedDiff: c, DeleteBeforeReplace: deleteBeforeReplace}
}

// Unfinished makes an error, if there is one, keep the resource in state, where the next run updates it.
func Unfinished(err error) error {
	if err == nil {
		return nil
	}
	return unfinished{infer.ResourceInitFailedError{Reasons: []string{err.Error()}}}
}

// unfinished shows its reason, which infer's own error leaves out.
type unfinished struct{ infer.ResourceInitFailedError }

func (u unfinished) Error() string { return u.Reasons[0] }
func (u unfinished) Unwrap() error { return u.ResourceInitFailedError }
