package component

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
)

// The SDK has no public way to turn a URN into a resource that children can depend on, but it does so for inputs.
// So it is given one input for each URN that the real inputs depend on.

func dependenciesAsInputs(inputs property.Map) property.Map {
	found := map[string]property.Value{}
	var visit func(property.Value)
	visit = func(v property.Value) {
		for _, dependency := range v.Dependencies() {
			found[string(dependency)] = property.New(true).WithDependencies([]urn.URN{dependency})
		}
		switch {
		case v.IsArray():
			for _, item := range v.AsArray().All {
				visit(item)
			}
		case v.IsMap():
			for _, entry := range v.AsMap().All {
				visit(entry)
			}
		}
	}
	visit(property.New(inputs))
	return property.NewMap(found)
}

func dependenciesAsResources(ctx context.Context, inputs provider.ConstructInputs) (map[urn.URN]pulumi.Resource, error) {
	outputs, err := inputs.Map()
	if err != nil {
		return nil, err
	}
	resources := map[urn.URN]pulumi.Resource{}
	for name, output := range outputs {
		awaited, err := internals.UnsafeAwaitOutput(ctx, pulumi.ToOutput(output))
		if err != nil {
			return nil, err
		}
		for _, resource := range awaited.Dependencies {
			resources[urn.URN(name)] = resource
		}
	}
	return resources, nil
}
