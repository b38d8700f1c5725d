package component

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// StackName returns the stack's fully qualified name.
func (c *Context) StackName() string { return c.Organization() + "/" + c.Project() + "/" + c.Stack() }

// SavedResources asks the engine for the outputs of the stack's saved resources, with secrets in the clear. Among them
// are those that the program has dropped. This run may or may not have updated another component's resources yet.
//
// T is a struct that names only the outputs that are read, since the SDK would load every resource that another output
// refers to. Its fields have the type any, because unrelated resources have outputs of the same names.
func SavedResources[T any](c *Context) (map[urn.URN]T, error) {
	var reply struct {
		Resources map[string]struct {
			Outputs T `pulumi:"outputs"`
		} `pulumi:"outputs"`
	}
	read := func(stack string) error {
		_, err := c.InvokePackageRaw("pulumi:pulumi:readStackResourceOutputs", map[string]any{"stackName": stack}, &reply, "")
		return err
	}
	policy := retry.Default
	policy.Retries = 3
	err := policy.DoWhile(c.Context.Context(), func(err error) bool { return err != nil }, func() error {
		err := read(c.StackName())
		// A self-managed state store in the old layout knows neither organizations nor projects.
		if err != nil && c.Organization() == "organization" && read(c.Stack()) == nil {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the stack's state, which is needed to check that this run deletes nothing by mistake: %w", err)
	}
	saved := map[urn.URN]T{}
	for key, resource := range reply.Resources {
		saved[urn.URN(key)] = resource.Outputs
	}
	return saved, nil
}

// SavedChildren is [SavedResources] for the component's own children, also those from before a rename with an alias.
// Each is listed under its type and the name that it has in this run.
func SavedChildren[T any](c *Context) (map[ChildKey]T, error) {
	saved, err := SavedResources[T](c)
	return childrenOf(saved, c.Name, append([]urn.URN{c.request.Urn}, c.request.Aliases...)), err
}

// RenamedChildren returns those of the [SavedChildren] that this run gives another URN.
func RenamedChildren[T any](c *Context) (map[ChildKey]T, error) {
	aliases := slices.DeleteFunc(slices.Clone(c.request.Aliases), func(alias urn.URN) bool { return alias == c.request.Urn })
	if len(aliases) == 0 {
		return nil, nil
	}
	saved, err := SavedResources[T](c)
	return childrenOf(saved, c.Name, aliases), err
}

// A ChildKey is a child's type token and logical name.
type ChildKey struct{ Type, Name string }

func childrenOf[T any](saved map[urn.URN]T, name string, selves []urn.URN) map[ChildKey]T {
	children := map[ChildKey]T{}
	for _, self := range slices.DeleteFunc(selves, func(self urn.URN) bool { return !self.IsValid() }) {
		// The engine does not tell a resource's parent. Of the components "a" and "a-b", "a-b-c" belongs to the latter.
		var rivals []urn.URN
		for other := range saved {
			if other.QualifiedType() == self.QualifiedType() && strings.HasPrefix(other.Name(), self.Name()+"-") {
				rivals = append(rivals, other)
			}
		}
		for child, outputs := range saved {
			mayOwn := func(parent urn.URN) bool {
				return strings.HasPrefix(child.Name(), parent.Name()+"-") &&
					string(child.QualifiedType()) == string(parent.QualifiedType())+urn.TypeDelimiter+string(child.Type())
			}
			if mayOwn(self) && !slices.ContainsFunc(rivals, mayOwn) {
				children[ChildKey{string(child.Type()), name + strings.TrimPrefix(child.Name(), self.Name())}] = outputs
			}
		}
	}
	return children
}
