package provider

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func currentSchema(t *testing.T) schema.PackageSpec {
	plugin, err := New()
	require.NoError(t, err)
	spec, err := p.GetSchema(t.Context(), Name, Version, plugin)
	require.NoError(t, err)
	return spec
}

// objectsOf returns every set of fields in a schema. Those that users fill have keys that end in "inputs" or "type".
func objectsOf(spec schema.PackageSpec) map[string]schema.ObjectTypeSpec {
	objects := map[string]schema.ObjectTypeSpec{}
	resources := map[string]schema.ResourceSpec{Name + ":index:Provider": *spec.Provider}
	maps.Copy(resources, spec.Resources)
	for token, r := range resources {
		objects[token+" inputs"] = schema.ObjectTypeSpec{Description: r.Description, Properties: r.InputProperties, Required: r.RequiredInputs}
		objects[token+" outputs"] = r.ObjectTypeSpec
	}
	for token, f := range spec.Functions {
		objects[token+" inputs"] = schema.ObjectTypeSpec{Description: f.Description, Properties: f.Inputs.Properties, Required: f.Inputs.Required}
		objects[token+" outputs"] = schema.ObjectTypeSpec{Description: f.Description, Properties: f.ReturnType.ObjectTypeSpec.Properties}
	}
	for token, t := range spec.Types {
		if len(t.Enum) == 0 {
			objects[token+" type"] = t.ObjectTypeSpec
		}
	}
	return objects
}

func TestEverythingIsDescribedAndInTheIndexModule(t *testing.T) {
	spec := currentSchema(t)
	for key, object := range objectsOf(spec) {
		assert.True(t, strings.HasPrefix(key, Name+":index:"), "%s: add its package to packagesWithTypes", key)
		assert.NotEmpty(t, object.Description, key)
		for name, property := range object.Properties {
			assert.NotEmpty(t, property.Description, "%s: %s", key, name)
		}
	}
	for token, enum := range spec.Types {
		for _, member := range enum.Enum {
			assert.NotEmpty(t, member.Description, "%s: %v", token, member.Value)
		}
	}
}

// breaks lists what a program written against released would trip over in current.
func breaks(released, current schema.PackageSpec) (found []string) {
	objects := objectsOf(current)
	for key, before := range objectsOf(released) {
		after, exists := objects[key]
		if !exists {
			found = append(found, key+": removed")
			continue
		}
		for name, was := range before.Properties {
			switch is, exists := after.Properties[name]; {
			case !exists:
				found = append(found, key+": "+name+" removed")
			case !assert.ObjectsAreEqual(was.TypeSpec, is.TypeSpec):
				found = append(found, key+": "+name+" retyped")
			case was.Default != is.Default:
				found = append(found, key+": "+name+" has another default")
			}
		}
		for _, name := range after.Required {
			if !strings.HasSuffix(key, "outputs") && !slices.Contains(before.Required, name) {
				found = append(found, key+": "+name+" became required")
			}
		}
	}
	for token, before := range released.Types {
		for _, member := range before.Enum {
			if !slices.ContainsFunc(current.Types[token].Enum, func(m schema.EnumValueSpec) bool { return m.Value == member.Value && m.Name == member.Name }) {
				found = append(found, token+": "+member.Value.(string)+" removed")
			}
		}
	}
	return found
}

func releasedSchema(t *testing.T, file string) (released schema.PackageSpec) {
	text, err := os.ReadFile(filepath.Join("testdata", file))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &released))
	return released
}

// publicPart leaves out the resources that only components register, and the types that nothing else uses.
func publicPart(t *testing.T, spec schema.PackageSpec) schema.PackageSpec {
	all := spec.Types
	spec.Resources, spec.Types = maps.Clone(spec.Resources), map[string]schema.ComplexTypeSpec{}
	maps.DeleteFunc(spec.Resources, func(_ string, r schema.ResourceSpec) bool { return !r.IsComponent })
	for known := -1; known < len(spec.Types); {
		known = len(spec.Types)
		text, err := json.Marshal(spec)
		require.NoError(t, err)
		for token, definition := range all {
			if strings.Contains(string(text), `"#/types/`+token+`"`) {
				spec.Types[token] = definition
			}
		}
	}
	return spec
}

func TestTheReleasedInterfaceStillHolds(t *testing.T) {
	for _, file := range []string{"released-schema.json", "released-schema-0.2.0.json"} {
		released := publicPart(t, releasedSchema(t, file))
		require.Len(t, released.Resources, 7, file)
		require.Contains(t, released.Types, Name+":index:ConformanceFinding", file)
		assert.Empty(t, breaks(released, currentSchema(t)), file)
	}
}

func TestTheSchemaHasOnlyComponentsAndFunctions(t *testing.T) {
	spec := currentSchema(t)
	public := publicPart(t, spec)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(public.Resources)), slices.Collect(maps.Keys(spec.Resources)))
	assert.ElementsMatch(t, slices.Collect(maps.Keys(public.Types)), slices.Collect(maps.Keys(spec.Types)))
}

func TestBreaksAreNoticed(t *testing.T) {
	changed := currentSchema(t)
	delete(changed.Provider.InputProperties, "cloud")
	changed.Provider.InputProperties["region"] = changed.Provider.InputProperties["insecure"]
	changed.Provider.RequiredInputs = []string{"token"}
	assert.ElementsMatch(t, []string{
		"openstackx:index:Provider inputs: cloud removed",
		"openstackx:index:Provider inputs: region retyped",
		"openstackx:index:Provider inputs: token became required",
	}, breaks(currentSchema(t), changed))
}
