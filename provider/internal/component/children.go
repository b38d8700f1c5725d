package component

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// AfterAll makes a child depend on all that the component has registered so far, so that it is deleted before them.
func (c *Context) AfterAll() pulumi.ResourceOption { return pulumi.DependsOn(slices.Clone(c.children)) }

// trackChildren is an option for the component, which its children inherit.
func (c *Context) trackChildren() pulumi.ResourceOption {
	track := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if child, custom := args.Resource.(pulumi.CustomResource); custom {
			c.children = append(c.children, child)
		}
		return nil
	}
	return pulumi.Transformations([]pulumi.ResourceTransformation{track})
}
