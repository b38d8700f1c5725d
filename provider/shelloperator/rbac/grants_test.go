package rbac

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/hooks"
)

const redis = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: redis.example.org, uid: "1", creationTimestamp: null}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Redis, plural: redis, shortNames: [rd]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {maximum: 9007199254740993, default: 2024-01-02}}}]
status: {}
`

func TestCRDsKeepTheirValuesAndLoseWhatAnExportAdds(t *testing.T) {
	var problems problem.List
	definitions := ParseCRDs("crd", []byte("---\n# nothing\n---\n"+redis+"---\n"), &problems)
	require.NoError(t, problems.Err())
	require.Len(t, definitions, 1)
	assert.Contains(t, definitions[0].Manifest, `{"default":"2024-01-02","maximum":9007199254740993}`)
	assert.NotRegexp(t, "uid|status|creationTimestamp", definitions[0].Manifest)
}

func TestCRDsAreChecked(t *testing.T) {
	with := func(before, after string) string { return strings.Replace(redis, before, after, 1) }
	for message, text := range map[string]string{
		"the file is empty":                       "# nothing\n",
		"document 2 is not valid YAML":            redis + "---\na: [\n",
		`its kind is "Pod"`:                       "kind: Pod",
		`its kind is ""`:                          "- a list",
		"convert it":                              with("k8s.io/v1", "k8s.io/v1beta1"),
		"metadata.name must be redis.example.org": with("name: redis.", "name: redises."),
		"spec.scope must be":                      with("Namespaced", "namespaced"),
		"exactly one":                             with("storage: true", "storage: false"),
		"needs a name and a schema":               with("schema:", "scheme:"),
		"served has the wrong type (string)":      with("served: true", `served: "true"`),
		"put their values in quotes":              with(`uid: "1"`, "labels: {a: 1}"),
	} {
		var problems problem.List
		ParseCRDs("crd", []byte(text), &problems)
		assert.ErrorContains(t, problems.Err(), message)
	}
}

func FuzzParseCRDs(f *testing.F) {
	f.Add(redis)
	f.Add(`{"kind": "CustomResourceDefinition"}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, definition := range ParseCRDs("crd", []byte(text), &problem.List{}) {
			assert.True(t, json.Valid([]byte(definition.Manifest)))
		}
	})
}

func rule(group, resource, verbs string, namespaces ...string) []Rule {
	return []Rule{{
		APIGroups: strings.Fields(group), Resources: strings.Fields(resource), Verbs: strings.Fields(verbs), Namespaces: namespaces,
	}}
}

func summary(grants Grants) string {
	type fields struct{ groups, resources, verbs, names []string }
	all := map[string][]fields{}
	for namespace, rules := range grants {
		for _, rule := range rules {
			all[namespace] = append(all[namespace], fields{rule.ApiGroups, rule.Resources, rule.Verbs, rule.ResourceNames})
		}
	}
	return fmt.Sprint(all)
}

func TestPlan(t *testing.T) {
	type watches = []hooks.Watch
	for _, test := range []struct {
		watches       watches
		rules         []Rule
		want, message string
	}{
		{want: "map[]"},
		{watches: watches{{Kind: "RD", Namespaces: []string{"a", "b"}}, {Kind: "redis", Namespaces: []string{"a"}}},
			want: "map[a:[{[example.org] [redis] [list watch] []}] b:[{[example.org] [redis] [list watch] []}]]"},
		{watches: watches{{Kind: "Event"}}, want: "map[*:[{[] [events] [list watch] []}]]"},
		{watches: watches{{Kind: "deploy", ByLabel: true}}, want: "map[*:[{[] [namespaces] [list watch] []} {[apps] [deployments] [list watch] []}]]"},
		{watches: watches{{Kind: "Issuer"}}, want: "map[*:[{[cert.io] [issuers] [list watch] []}]]"},
		{watches: watches{{Kind: "Policy", APIVersion: "later.io/v1", Namespaces: []string{"own"}}}, rules: rule("later.io", "policies", "list watch"),
			want: "map[own:[{[later.io] [policies] [list watch] []}]]"},
		{watches: watches{{Kind: "Policy", APIVersion: "later.io/v1"}}, rules: rule("later.io", "policies", "list watch", "*"),
			want: "map[*:[{[later.io] [policies] [list watch] []}]]"},
		{watches: watches{{Kind: "Policy", APIVersion: "later.io/v1"}}, rules: rule("later.io", "policies", "list watch"),
			message: "in all the namespaces that it watches"},
		{rules: rule("", "pods deployments/scale", "patch"), want: "map[own:[{[] [pods] [patch] []} {[apps] [deployments/scale] [patch] []}]]"},
		{rules: rule("", "nodes", "get", "*"), want: "map[*:[{[] [nodes] [get] []}]]"},

		{watches: watches{{Kind: "Deployment", APIVersion: "v1"}}, message: `there is one in the API group "apps"`},
		{watches: watches{{Kind: "Policy", APIVersion: "later.io/v1"}}, rules: rule("later.io", "policies", "get"), message: "could not be listed: partly"},
		{watches: watches{{Kind: "Redis", APIVersion: "example.org/v2"}}, message: "its versions are v1"},
		{watches: watches{{Kind: "Event", APIVersion: "events.k8s.io/v1"}}, want: "map[*:[{[events.k8s.io] [events] [list watch] []}]]"},
		{watches: watches{{Kind: "Event", APIVersion: "events.k8s.io/v1beta1"}}, message: "could never fire; it has events.k8s.io/v1"},
		{watches: watches{{Kind: "Pod", APIVersion: "v2"}}, message: "does not serve v2"},
		{watches: watches{{Kind: "Twin"}}, message: "add `apiVersion`"},
		{watches: watches{{Kind: "Node", Namespaces: []string{"a"}}}, message: "remove `namespace`"},
		{rules: rule("", "Deployment", "get"), message: `write "deployments"`},
		{rules: rule("", "issuers", "get"), message: "apiGroups: is required"},
		{rules: rule("", "nodes", "get"), message: "nodes are cluster-scoped"},
		{rules: rule("", "pods", ""), message: "needs `resources` and `verbs`"},
		{rules: rule("", "pods", "get", "All"), message: "not a valid namespace name"},
	} {
		problems := &problem.List{}
		planner := Planner{
			Namespace: "own", Problems: problems, Known: append(BuiltIn(), KindsOf(ParseCRDs("crd", []byte(redis), problems))...),
			Served: func() map[string][]string {
				return map[string][]string{"": {"v1"}, "events.k8s.io": {"events.k8s.io/v1"}}
			},
			InCluster: func() ([]Kind, error) {
				return []Kind{
					{Group: "cert.io", Plural: "issuers", Aliases: []string{"Issuer"}},
					{Group: "a.io", Plural: "twins", Aliases: []string{"Twin"}}, {Group: "b.io", Plural: "twins", Aliases: []string{"Twin"}},
				}, errors.New("partly")
			},
		}
		grants := planner.Plan(test.watches, test.rules)
		if test.message != "" {
			assert.ErrorContains(t, problems.Err(), test.message)
		} else if assert.NoError(t, problems.Err()) {
			assert.Equal(t, test.want, summary(grants))
		}
	}
}
