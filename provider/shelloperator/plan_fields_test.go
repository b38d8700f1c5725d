package shelloperator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestWhichFieldsASchemaDrops(t *testing.T) {
	var object any
	require.NoError(t, yaml.Unmarshal([]byte(`{kind: A, metadata: {name: a}, spec: {size: 1, ports: [{port: 1}]}}`), &object))
	const keep = "x-kubernetes-preserve-unknown-fields: true"
	for spec, want := range map[string][]string{
		"{properties: {size: {}, ports: {items: {properties: {port: {}}}}}}": nil,
		"{properties: {sise: {}, ports: {items: {properties: {prot: {}}}}}}": {"spec.size", "spec.ports[].port"},
		"{" + keep + "}": nil,
		"{" + keep + ", properties: {ports: {items: {}}}}":          {"spec.ports[].port"},
		"{properties: {size: {}, ports: {" + keep + "}}}":           nil,
		"{additionalProperties: {items: {properties: {port: {}}}}}": nil,
		"{additionalProperties: true}":                              {"spec.*[].port"},
	} {
		root := schema{IsObject: true}
		require.NoError(t, yaml.Unmarshal([]byte("properties: {spec: "+spec+"}"), &root))
		var dropped []string
		root.prune(object, "", func(field string) { dropped = append(dropped, field) })
		assert.ElementsMatch(t, want, dropped, spec)
	}
}
