package orc

import (
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/orc/cloudsyaml"
)

func TestMistakesInTheInputs(t *testing.T) {
	for want, args := range map[string]Args{
		`namespace: "Orc" is not a valid namespace name`:   {Namespace: input.Derive("Orc", input.Meta{Path: "namespace"})},
		"cloudName: must have 1 to 256":                    {CloudName: input.Of("")},
		"controllerImage: ":                                {Install: true, ControllerImage: input.Of("https://quay.io/orc")},
		"proxy.https: must be a URL":                       {Install: true, Proxy: input.Of(OrcProxy{HTTPS: "me:hunter2@proxy:3128"})},
		"proxy: needs `http` or `https`":                   {Install: true, Proxy: input.Of(OrcProxy{NoProxy: "a"})},
		"version: has no effect with `install: false`":     {Version: "v2.4.0"},
		"roles: has no effect with `cloudsYaml`":           {CloudsYaml: input.Unknown[string](), Roles: []string{"admin"}},
		`secretName: "Clouds" is not a valid name`:         {SecretName: "Clouds"},
		"tolerations: has no effect with `install: false`": {Scheduling: kube.Scheduling{Tolerations: input.Unknown[[]kube.Toleration]()}},
		"authUrl: must be a URL":                           {AuthURL: input.Of("keystone:5000")},
		"caCert: holds no PEM certificate":                 {CACert: input.Of("-----BEGIN hunter2")},
	} {
		var problems problem.List
		args.check(&problems)
		seenFromCluster(input.Unknown[cloudsyaml.Cloud](), &args, &problems)
		if assert.ErrorContains(t, problems.Err(), want) {
			assert.Equal(t, 1, problems.Len(), want)
			assert.NotContains(t, problems.Err().Error(), "hunter2")
		}
	}
}

func TestAnIdentityThatCannotCreateTheCredential(t *testing.T) {
	var problems problem.List
	checkIdentity(&openstack.Session{Token: &openstack.Token{Roles: []tokens.Role{{Name: "member"}}}}, []string{"member", "membr"}, &problems)
	assert.ErrorContains(t, problems.Err(), "not scoped to a project, so it cannot create an application credential for ORC; pass `cloudsYaml`")
	assert.ErrorContains(t, problems.Err(), `did you mean "member"?`)
	assert.Equal(t, 2, problems.Len())
}
