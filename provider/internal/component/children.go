package component

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A child is a custom resource that the component has registered.
type child struct {
	ChildKey
	resource pulumi.CustomResource
}

// AfterAll makes a child depend on all that the component has registered so far, so that it is deleted before them.
func (c *Context) AfterAll() pulumi.ResourceOption {
	var all []pulumi.Resource
	for _, child := range c.children {
		all = append(all, child.resource)
	}
	return pulumi.DependsOn(all)
}

// trackChildren is an option for the component, which its children inherit.
func (c *Context) trackChildren() pulumi.ResourceOption {
	track := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		resource, custom := args.Resource.(pulumi.CustomResource)
		if !custom {
			return nil
		}
		c.children = append(c.children, child{ChildKey{args.Type, args.Name}, resource})
		if c.watcher == nil {
			return nil
		}
		return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(slices.Clip(args.Opts), c.watcher.option)}
	}
	return pulumi.Transformations([]pulumi.ResourceTransformation{track})
}
