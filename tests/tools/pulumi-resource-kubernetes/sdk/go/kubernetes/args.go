// Package kubernetes, with the two packages below it, replaces the Go SDK inside the provider. The provider's
// YAML and Helm components use a few of its names, and the real one is half a million lines to compile.
package kubernetes

import "reflect"

// UntypedArgs is a Kubernetes object as a resource's inputs.
type UntypedArgs map[string]any

func (UntypedArgs) ElementType() reflect.Type { return reflect.TypeFor[map[string]any]() }
