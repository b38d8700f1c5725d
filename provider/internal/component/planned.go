package component

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

// PlannedChildren returns the outputs that this run has given to one child of each component of the same type that this
// one depends on. So a preview can learn what the cloud does not show yet. An unknown output is left at its zero value.
func PlannedChildren[T any](c *Context, token, name string) (planned []T) {
	for _, other := range c.request.Dependencies {
		if other.Type() != c.request.Urn.Type() {
			continue
		}
		var reply struct {
			State T `pulumi:"state"`
		}
		child := urn.New(other.Stack(), other.Project(), other.QualifiedType(), tokens.Type(token), other.Name()+"-"+name)
		// The engine's only error is that there is no such child.
		if _, err := c.InvokePackageRaw("pulumi:pulumi:getResource", map[string]any{"urn": string(child)}, &reply, ""); err == nil {
			planned = append(planned, reply.State)
		}
	}
	return planned
}
