package catalog

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// Saved is one resource of the stack's state. Its outputs have secrets in the clear.
type Saved struct {
	URN     urn.URN
	Outputs any
}

// As decodes the outputs as JSON, if the resource has that type.
func (s Saved) As(token string, outputs any) bool {
	if string(s.URN.Type()) != token {
		return false
	}
	text, err := json.Marshal(s.Outputs)
	return err == nil && json.Unmarshal(text, outputs) == nil
}

// holderOutputs are all that is read, since the SDK would load every resource that another output refers to.
type holderOutputs struct {
	Name       any `pulumi:"name"`
	OnDelete   any `pulumi:"onDelete"`
	Frozen     any `pulumi:"frozen"`
	Properties any `pulumi:"properties"`
	Kind       any `pulumi:"kind"`
	Resource   any `pulumi:"resource"`
	FlavorID   any `pulumi:"flavorId"`
	Held       any `pulumi:"held"`
	Leaving    any `pulumi:"leaving"`
	Retain     any `pulumi:"retain"`
}

// readState asks the engine for the stack's saved resources, among them those that the program has dropped.
// It is good for refusals only: this run may or may not have updated a resource yet.
func readState(c *component.Context) (saved []Saved, err error) {
	var state struct {
		Resources map[string]struct {
			Outputs holderOutputs `pulumi:"outputs"`
		} `pulumi:"outputs"`
	}
	args := map[string]any{"stackName": c.Organization() + "/" + c.Project() + "/" + c.Stack()}
	_, err = c.InvokePackageRaw("pulumi:pulumi:readStackResourceOutputs", args, &state, "")
	for key, resource := range state.Resources {
		saved = append(saved, Saved{urn.URN(key), resource.Outputs})
	}
	return saved, err
}
