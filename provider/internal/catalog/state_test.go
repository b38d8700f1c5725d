package catalog

import (
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// A stateStore is an engine that finds the stack's state under one name only.
type stateStore struct {
	pulumi.MockResourceMonitor
	stackName string
	// outages is how many calls fail first.
	outages *int
}

func (s stateStore) Call(call pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if *s.outages--; *s.outages >= 0 {
		return nil, errors.New("the bucket is busy")
	}
	if call.Args["stackName"].StringValue() != s.stackName {
		return nil, errors.New("unknown stack")
	}
	saved := map[string]any{"urn": map[string]any{"outputs": map[string]any{"name": "a", "other": 1}}}
	return resource.NewPropertyMapFromMap(map[string]any{"outputs": saved}), nil
}

func TestReadStateRetriesAndThenFails(t *testing.T) {
	usual := retry.Default
	retry.Default.FirstWait, retry.Default.LongestWait = time.Millisecond, time.Millisecond
	defer func() { retry.Default = usual }()
	for stackName, readable := range map[string]bool{"organization/p/s": true, "s": true, "another": false} {
		var state State
		var problems problem.List
		require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
			state = ReadState(&component.Context{Context: ctx, Problems: &problems})
			return nil
		}, pulumi.WithMocks("p", "s", stateStore{stackName: stackName, outages: new(3)})))
		if readable {
			assert.NoError(t, problems.Err(), stackName)
			assert.Equal(t, State{"urn": {Name: "a"}}, state, stackName)
		} else {
			assert.ErrorContains(t, problems.Err(), "cannot read the stack's state")
		}
	}
}
