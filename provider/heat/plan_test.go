package heat

import (
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func TestMovesToAnotherDatabase(t *testing.T) {
	const operator = `"databaseUrl": null, "mariadb": {"name": "m"}`
	planned := func(changes, deployed string) (*plan, error) {
		p, err := checked(inputsWith(t, "{"+changes+"}"))
		require.NoError(t, err)
		var problems problem.List
		p.deployed.database = deployed
		p.planDatabase(&problems)
		return p, problems.Err()
	}
	for _, c := range []struct {
		from, to string
		refused  bool
	}{
		{operator, operator + `, "name": "other"`, true},
		{operator, operator + `, "namespace": "other"`, true},
		{operator, `"databaseUrl": null, "mariadb": {"name": "other"}`, true},
		{operator, `"databaseUrl": null, "mariadb": {"name": "m", "namespace": "other"}`, true},
		{operator, `"databaseUrl": "mysql://db/heat"`, true},
		{``, operator, true},
		{``, `"databaseUrl": "mysql://db/other"`, true},
		{``, `"databaseUrl": "mysql://db/other", "allowEmptyDatabase": true`, false},
		{``, `"databaseUrl": "mysql://other:password@alias/heat", "name": "other"`, false},
		{operator, `"databaseUrl": "mysql://db/openstack_heat"`, false},
		{operator, `"databaseUrl": null, "mariadb": {"name": "m", "host": "m-primary"}`, false},
		{`"databaseUrl": "mysql://db/openstack_heat"`, operator, false},
	} {
		first, err := planned(c.from, "")
		require.NoError(t, err)
		_, err = planned(c.to, first.database.V)
		assert.Equal(t, c.refused, err != nil, "from %s to %s: %v", c.from, c.to, err)
	}
}

func TestTheEngineOutlivesItsOwnShutdownTimeout(t *testing.T) {
	for config, want := range map[string]struct {
		variable string
		grace    int
	}{
		`{}`: {"3600", 3630},
		`{"default": {"graceful_shutdown_timeout": "7200"}}`: {"", 7230},
		`{"DEFAULT": {"graceful_shutdown_timeout": "0"}}`:    {"", 3630},
	} {
		p, err := checked(inputsWith(t, `{"config": `+config+`}`))
		require.NoError(t, err)
		template := (&builder{plan: p, configName: input.Of("config")}).engineTemplate()
		awaited, err := internals.UnsafeAwaitOutput(t.Context(), template.ToPodTemplateSpecOutput())
		require.NoError(t, err)
		spec, variable := awaited.Value.(corev1.PodTemplateSpec).Spec, ""
		for _, env := range spec.Containers[0].Env {
			if env.Name == "OS_DEFAULT__GRACEFUL_SHUTDOWN_TIMEOUT" {
				variable = *env.Value
			}
		}
		assert.Equal(t, want.variable, variable, config)
		assert.Equal(t, want.grace, *spec.TerminationGracePeriodSeconds, config)
	}
}
