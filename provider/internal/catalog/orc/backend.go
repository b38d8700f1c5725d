// Package orc is the catalogs' ORC back end: each entry becomes an object of the OpenStack Resource
// Controller, which makes the calls to OpenStack.
package orc

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// A Backend registers one catalog's entries. It needs no OpenStack session.
type Backend struct {
	// AllowInUse lets entries be deleted without a look at what uses them.
	AllowInUse input.Value[bool]
	// AllowUnverified lets an image that has no checksum come over plain HTTP.
	AllowUnverified input.Value[bool]

	c           *component.Context
	args        *catalog.Args
	settings    kube.Settings
	objectNames pulumi.StringMap
	saved       map[component.ChildKey]savedObject
}

type savedObject struct {
	Namespace  any `pulumi:"namespace"`
	ObjectName any `pulumi:"objectName"`
	Kind       any `pulumi:"kind"`
	OnDelete   any `pulumi:"onDelete"`
}

// NewBackend checks that the kubeconfig leads to the catalog's cluster.
func NewBackend(c *component.Context, args *catalog.Args) (*Backend, error) {
	settings, err := kube.SettingsOf(c)
	if err != nil {
		return nil, err
	}
	saved, err := component.SavedChildren[savedObject](c)
	b := &Backend{c: c, args: args, settings: settings, objectNames: pulumi.StringMap{}, saved: saved}
	c.Summarise(b.summarise)
	return b, err
}

// Flavor registers an entry, and returns its ID in Nova. The extra specs need OpenStack credentials.
func (b *Backend) Flavor(name string, resource input.Value[orcspec.Resource], specs map[string]string) (pulumi.StringOutput, error) {
	return b.register(catalog.Flavor, name, resource, specs)
}

// Image registers an entry, and returns its ID in Glance. The properties are set if the stack's credentials allow it.
func (b *Backend) Image(name string, resource input.Value[orcspec.Resource], properties map[string]string) (pulumi.StringOutput, error) {
	return b.register(catalog.Image, name, resource, properties)
}

// ObjectNames maps the entries registered so far to their objects' names in Kubernetes.
func (b *Backend) ObjectNames() pulumi.StringMapOutput { return b.objectNames.ToStringMapOutput() }

func (b *Backend) register(
	kind, name string, resource input.Value[orcspec.Resource], extras map[string]string,
) (pulumi.StringOutput, error) {
	var child struct {
		pulumi.CustomResourceState
		OpenstackID pulumi.StringOutput `pulumi:"openstackId"`
		ObjectName  pulumi.StringOutput `pulumi:"objectName"`
	}
	ref := b.args.Orc
	inputs := func(a *ObjectArgs) component.Inputs {
		inputs := component.Inputs{
			&a.Connection: b.settings, &a.Kind: kind, &a.Owner: Owner(b.c), &a.Resource: resource,
			&a.Namespace:  input.Derive(ref.V.Namespace, ref),
			&a.SecretName: input.Derive(ref.V.SecretName, ref),
			&a.CloudName:  input.Derive(ref.V.CloudName, ref),
			&a.Adopt:      b.args.Adopt, &a.OnDelete: b.args.Deletion(), &a.AllowInUse: b.AllowInUse,
			&a.KeptBy: input.NonZero(b.keptBy()), &a.AllowUnverified: b.AllowUnverified,
		}
		if len(extras) > 0 {
			inputs[&a.Extras] = extras
		}
		if saved, exists := b.saved[component.ChildKey{Type: objectToken, Name: b.c.Child(name)}]; exists {
			inputs[&a.DeployedAs] = fmt.Sprintf("%s/%s", saved.Namespace, saved.ObjectName)
		}
		return inputs
	}
	// For `up --replace` of an object that is gone: deleting it afterwards would delete the new one.
	deleteFirst := pulumi.DeleteBeforeReplace(true)
	err := component.Register(b.c, OrcObject{}, b.c.Child(name), inputs, &child, deleteFirst)
	b.objectNames[name] = child.ObjectName
	return child.OpenstackID, err
}

func (b *Backend) keptBy() string {
	switch {
	case b.c.Protected():
		return "protect"
	case b.c.Retained():
		return "retainOnDelete"
	}
	return ""
}

// Owner tells a component from every other that may share its namespace.
func Owner(c *component.Context) string { return catalog.StackName(c) + "/" + c.Name }
