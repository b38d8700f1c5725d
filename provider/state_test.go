package provider

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
)

// A sampler makes up values that a schema allows, with or without the optional properties.
type sampler struct {
	types    map[string]schema.ComplexTypeSpec
	optional bool
}

func (s sampler) object(spec schema.ObjectTypeSpec) map[string]any {
	values := map[string]any{}
	for name, field := range spec.Properties {
		if s.optional || slices.Contains(spec.Required, name) {
			values[name] = s.value(field.TypeSpec)
		}
	}
	return values
}

func (s sampler) value(spec schema.TypeSpec) any {
	named, isNamed := s.types[strings.TrimPrefix(spec.Ref, "#/types/")]
	switch {
	case len(named.Enum) > 0:
		return named.Enum[0].Value
	case isNamed:
		return s.object(named.ObjectTypeSpec)
	case spec.Items != nil:
		return []any{s.value(*spec.Items)}
	case spec.AdditionalProperties != nil:
		return map[string]any{"key": s.value(*spec.AdditionalProperties)}
	case spec.Type == "boolean":
		return true
	case spec.Type == "integer", spec.Type == "number":
		return 1.0
	}
	return "text"
}

// stopHere is an input that no resource has. infer decodes the state first and the inputs second, so an error that
// names it proves that the state was accepted, and none of the resource's own code runs.
const stopHere = "stopAfterTheState"

// decodeState returns the error that the plugin has with a resource's stored state, if any.
func decodeState(t *testing.T, token string, state map[string]any) error {
	served, err := New()
	require.NoError(t, err)
	server, err := p.RawServer(Name, Version, served)(nil)
	require.NoError(t, err)

	urn := string(resource.NewURN("stack", "project", "", tokens.Type(token), "name"))
	stored, err := structpb.NewStruct(state)
	require.NoError(t, err)
	inputs, err := structpb.NewStruct(map[string]any{stopHere: true})
	require.NoError(t, err)
	_, err = server.Update(t.Context(), &rpc.UpdateRequest{Id: "id", Urn: urn, Olds: stored, News: inputs, Preview: true})
	if status.Code(err) == codes.Unimplemented {
		// A resource that cannot be updated has no step that stops in time, so its state is decoded as a preview's inputs.
		_, err = server.Create(t.Context(), &rpc.CreateRequest{Urn: urn, Properties: stored, Preview: true})
		return err
	}
	require.Error(t, err)
	if strings.Contains(err.Error(), stopHere) {
		return nil
	}
	return err
}

// recordResources writes the schema of the resources that components register, which schema.json leaves out.
func recordResources(t *testing.T, path string) {
	moduleMap, err := modules()
	require.NoError(t, err)
	options := infer.Options{ModuleMap: moduleMap}
	for _, offer := range offers {
		options.Resources = append(options.Resources, offer.Resources...)
	}
	spec, err := p.GetSchema(t.Context(), Name, Version, infer.Provider(options))
	require.NoError(t, err)
	text, err := json.MarshalIndent(spec, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o644))
}

func TestReleasedResourcesAreServedAndTheirStateDecodes(t *testing.T) {
	own := "testdata/released-resources-" + Version + ".json"
	if _, err := os.Stat(own); err != nil && os.Getenv("RECORD_FIXTURES") != "" {
		recordResources(t, own)
	}
	for file, resources := range map[string]int{"released-schema.json": 18, "released-resources-0.2.0.json": 29} {
		released, checked := releasedSchema(t, file), 0
		for token, spec := range released.Resources {
			if spec.IsComponent {
				continue
			}
			checked++
			for _, optional := range []bool{false, true} {
				state := sampler{released.Types, optional}.object(spec.ObjectTypeSpec)
				assert.NoError(t, decodeState(t, token, state), "%s of %s, with optional properties: %t", token, file, optional)
			}
		}
		assert.Equal(t, resources, checked, file)
	}
}

func TestStateThatNoLongerDecodesIsNoticed(t *testing.T) {
	const memory = Name + ":index:Memory"
	state := map[string]any{"key": "k", "value": "v"}
	require.NoError(t, decodeState(t, memory, state))
	assert.ErrorContains(t, decodeState(t, memory, map[string]any{"key": "k", "value": "v", "dropped": "x"}), "dropped")
	assert.ErrorContains(t, decodeState(t, memory, map[string]any{"key": "k"}), "value")
	assert.Error(t, decodeState(t, memory, map[string]any{"key": "k", "value": "v", "renew": "text"}))
	assert.ErrorContains(t, decodeState(t, Name+":index:Removed", state), "not found")
}
