package shelloperator

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func TestWhatCannotStartAPodIsRefused(t *testing.T) {
	type object = map[string]any
	for message, inputs := range map[string]object{
		`limits: "1GB" is not a valid quantity`:            {"limits": object{"memory": "1GB"}},
		`nodeSelector: "a b" is not a valid value`:         {"nodeSelector": object{"zone": "a b"}},
		`envFromSecrets[1]: "My_Secret" is not a valid na`: {"envFromSecrets": []any{"fine", "My_Secret"}},
		`imagePullSecrets[0]: "" is not a valid name`:      {"imagePullSecrets": []any{""}},
		`limits: "256m" of memory is in thousandths`:       {"limits": object{"memory": "256m"}},
		"runs only on amd64 nodes":                         {"nodeSelector": object{"kubernetes.io/arch": "arm64"}},
		"tolerations[0].effect":                            {"tolerations": []any{object{"key": "a", "effect": "Never"}}},
		`env["A"]: contains a NUL`:                         {"env": object{"A": "\x00"}},
		"setup: is larger than the 128 KiB":                {"setup": strings.Repeat("#", 128<<10)},
	} {
		inputs["namespace"], inputs["name"], inputs["hooks"] = "ns", "operator", []any{}
		var problems problem.List
		planned := plan{Args: &Args{}}
		properties := resource.FromResourcePropertyValue(resource.NewPropertyValue(inputs)).AsMap()
		input.Decoder{Problems: &problems}.Decode(properties, planned.Args)
		planned.check(&problems)
		assert.ErrorContains(t, problems.Err(), message)
	}
}
