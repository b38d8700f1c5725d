package kube

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func schedulingOf(t *testing.T, tolerations string) (Scheduling, error) {
	var inputs map[string]any
	require.NoError(t, json.Unmarshal([]byte(`{"tolerations": `+tolerations+`}`), &inputs))
	var s Scheduling
	var problems problem.List
	input.Decoder{Problems: &problems}.Decode(resource.FromResourcePropertyValue(resource.NewPropertyValue(inputs)).AsMap(), &s)
	CheckScheduling(s, &problems)
	return s, problems.Err()
}

func TestTolerationsReachThePodAsGiven(t *testing.T) {
	const given = `[{"operator": "Exists"}, {"key": "example.org/tier", "value": "control", "effect": "NoSchedule"},
		{"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}]`
	s, err := schedulingOf(t, given)
	require.NoError(t, err)
	assert.JSONEq(t, given, string(JSON(s.PodTolerations())))
	assert.NotNil(t, s.TolerationsInput())

	s, err = schedulingOf(t, `[]`)
	require.NoError(t, err)
	assert.Nil(t, s.TolerationsInput())
}

func TestTolerationsThatKubernetesRefuses(t *testing.T) {
	for given, message := range map[string]string{
		`{}`:                                     "tolerations[0].key: is required",
		`{"key": "a b"}`:                         `tolerations[0].key: "a b" is not a valid key`,
		`{"key": "a", "value": "b c"}`:           "tolerations[0].value:",
		`{"operator": "Exists", "value": "b"}`:   "cannot be combined with the operator Exists",
		`{"key": "a", "operator": "exists"}`:     "use Equal or Exists",
		`{"key": "a", "effect": "NoScheduling"}`: "is not a taint's effect",
		`{"key": "a", "tolerationSeconds": 5}`:   "applies only to the effect NoExecute",
	} {
		_, err := schedulingOf(t, "["+given+"]")
		assert.ErrorContains(t, err, message, given)
	}
}

func TestOnlySeveralPodsGetABudget(t *testing.T) {
	assert.False(t, HasBudget(input.Of(1)))
	assert.True(t, HasBudget(input.Of(2)))
	assert.True(t, HasBudget(input.Unknown[int]()))
}
