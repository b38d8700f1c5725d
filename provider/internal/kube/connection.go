// Package kube registers components' Kubernetes children, connects our own resources to the same cluster, and waits
// for workloads.
package kube

import (
	"encoding/json"
	"errors"
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// A Connection is embedded in the inputs of a resource that talks to a cluster. Changing it replaces nothing.
type Connection struct {
	// Kubeconfig is a path or the file's text. The default is KUBECONFIG, then ~/.kube/config.
	Kubeconfig string `pulumi:"kubeconfig,optional" provider:"secret"`
	// Context and Cluster override the kubeconfig's current ones.
	Context string `pulumi:"context,optional"`
	Cluster string `pulumi:"cluster,optional"`
	// Identifier is the provider's clusterIdentifier. A cluster's ID there confirms a move to that cluster.
	Identifier string `pulumi:"clusterIdentifier,optional"`
}

// Settings are a [Connection] as a component passes it to a child.
type Settings struct {
	Kubeconfig input.Value[string] `pulumi:"kubeconfig"`
	Context    input.Value[string] `pulumi:"context"`
	Cluster    input.Value[string] `pulumi:"cluster"`
	Identifier input.Value[string] `pulumi:"clusterIdentifier"`
}

// Client returns a client for a component's plan. The settings must be known.
func (s Settings) Client() (*Client, error) {
	return Connection{Kubeconfig: s.Kubeconfig.V, Context: s.Context.V, Cluster: s.Cluster.V}.Client()
}

// SettingsOf returns the settings of the component's Kubernetes provider, or else the stack's kubernetes:* settings.
// It fails if they lead to another cluster than the one that the component is deployed in.
func SettingsOf(c *component.Context) (Settings, error) {
	settings, err := readSettings(c)
	if err == nil {
		err = settings.checkCluster(c)
	}
	if err == nil {
		err = settings.checkRename(c)
	}
	return settings, err
}

func readSettings(c *component.Context) (Settings, error) {
	given, err := c.EffectiveSettings("kubernetes")
	if err != nil {
		return Settings{}, err
	}
	setting := func(name string, secret bool) input.Value[string] {
		value, set := given.V[name]
		if !set && !given.Unknown {
			return input.Value[string]{}
		}
		text, isText := value.(string)
		if !isText {
			encoded, _ := json.Marshal(value) // a kubeconfig may be an object
			text = string(encoded)
		}
		derived := input.Derive(text, given)
		derived.Secret = secret
		return derived
	}
	settings := Settings{
		Kubeconfig: setting("kubeconfig", true), Context: setting("context", false), Cluster: setting("cluster", false),
		Identifier: setting("clusterIdentifier", false),
	}
	if folder, _ := given.V["renderYamlToDirectory"].(string); folder != "" {
		return settings, errors.New("the Kubernetes provider has renderYamlToDirectory, but this component must read from and " +
			"write to a cluster; give it a provider without that setting")
	}
	return settings, nil
}

// Changes collects a resource's diff, by the paths of its inputs.
type Changes map[string]p.PropertyDiff

// Compare records a change of the given kind if the values differ.
func (c Changes) Compare(path string, before, after any, kind p.DiffKind) {
	if !reflect.DeepEqual(before, after) {
		c[path] = p.PropertyDiff{Kind: kind, InputDiff: true}
	}
}

// Connection records changes to the connection.
func (c Changes) Connection(before, after Connection) {
	c.Compare("kubeconfig", before.Kubeconfig, after.Kubeconfig, p.Update)
	c.Compare("context", before.Context, after.Context, p.Update)
	c.Compare("cluster", before.Cluster, after.Cluster, p.Update)
	c.Compare("clusterIdentifier", before.Identifier, after.Identifier, p.Update)
}

// Response returns the result of Diff.
func (c Changes) Response(deleteBeforeReplace bool) infer.DiffResponse {
	return infer.DiffResponse{HasChanges: len(c) > 0, DetailedDiff: c, DeleteBeforeReplace: deleteBeforeReplace}
}
