// Package v2 registers the objects of the provider's YAML components.
package v2

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// RegisterResource registers an object under the type of its API version and kind.
func RegisterResource(ctx *pulumi.Context, apiVersion, kind, name string, object pulumi.Input,
	opts ...pulumi.ResourceOption,
) (pulumi.CustomResource, error) {
	if !strings.Contains(apiVersion, "/") {
		apiVersion = "core/" + apiVersion
	}
	var resource struct{ pulumi.CustomResourceState }
	return &resource, ctx.RegisterResource("kubernetes:"+apiVersion+":"+kind, name, object, &resource, opts...)
}
