package shelloperator

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const widgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NAMESPACE.example.org},
  spec: {group: NAMESPACE.example.org, scope: Namespaced, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema:
      {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}]}}`

const widgetOperator = `
    type: openstackx:ShellOperator
    properties:
      namespace: NAMESPACE
      crds: [widgets.yaml]
      hooks:
        - name: hook.sh
          config: "{configVersion: v1, kubernetes: [{apiVersion: NAMESPACE.example.org/v1, kind: Widget}]}"
          content: |
            #!/bin/sh
            [ "$1" != --config ] || exec cat "$0.yaml"
            echo "found $(jq -c '[.[].objects[]?.object.metadata.name]' "$BINDING_CONTEXT_PATH")"
`

func TestPeoplesObjectsOutliveMistakesWithTheirCRD(t *testing.T) {
	t.Parallel()
	here := newPlace(t)
	crd := here.fill("crd/widgets.NAMESPACE.example.org")
	t.Cleanup(func() { here.kubectl(t, "delete --ignore-not-found "+crd) })
	operator := func(name string, inputs ...string) string {
		return here.fill("\n  " + name + ":" + widgetOperator + "      " + strings.Join(inputs, "\n      "))
	}
	stack := cli.YAML(t, lab.Demo(t), "resources:"+operator("a", "name: operator"))
	stack.WriteFile("widgets.yaml", here.fill(widgets))
	stack.Up()
	here.kubectl(t, "create --filename", stack.WriteFile("widget.yaml",
		here.fill("{apiVersion: NAMESPACE.example.org/v1, kind: Widget, metadata: {name: kept}, spec: {size: 3}}")))
	size := func() string {
		return here.kubectl(t, here.fill("get widgets.NAMESPACE.example.org/kept --output=jsonpath={.spec.size}"))
	}

	// By default the namespace and the CRD stay, and the next operator takes them up.
	stack.Destroy()
	deleting := "resources:" + operator("a", "name: operator", "deleteCrds: true")
	stack.Program(deleting)
	stack.Up()
	assert.Contains(t, here.kubectl(t, "logs", ours), `found ["kept"]`)

	// A rename without an alias, and a move to another operator, are both taken back.
	stack.Program("resources:" + operator("b", "name: operator", "deleteCrds: true"))
	assert.Contains(t, stack.Fail("up"), "give it an alias")
	stack.Program(deleting + operator("c", "deleteCrds: true"))
	assert.Contains(t, stack.Fail("preview"), here.fill("was installed by NAMESPACE/operator"))
	stack.Program(deleting + operator("c", "deleteCrds: true", "adopt: true"))
	stack.Up()
	stack.Program(deleting)
	assert.Contains(t, stack.Up().Output, "another ShellOperator still has it")
	require.Equal(t, "3", size())

	stack.Program("resources:" + strings.Replace(operator("a", "name: operator"), "[widgets.yaml]", "[]", 1))
	assert.Contains(t, stack.Fail("up"), "that CRD would still be deleted")

	stack.Program(deleting)
	stack.WriteFile("widgets.yaml", here.fill(strings.Replace(widgets, "size", "sise", 1)))
	assert.Contains(t, stack.Fail("up"), here.fill("lacks spec.size, so Kubernetes would remove that field from NAMESPACE/kept"))
	require.Equal(t, "3", size())
	stack.Program(deleting + "\n      dropFields: [spec.size]")
	assert.Contains(t, stack.Preview().Summary(),
		here.fill("[delete] a: Removes the field spec.size of the CRD widgets.NAMESPACE.example.org from NAMESPACE/kept."))
	stack.Up()
	await(t, "the field to go", func() bool { return size() == "" })

	stack.Destroy()
	assert.Empty(t, here.kubectl(t, "get --ignore-not-found "+crd))
}

func TestObjectsThatExistAlready(t *testing.T) {
	t.Parallel()
	here := newPlace(t)
	text, err := os.ReadFile(here.kubeconfig)
	require.NoError(t, err)
	program := here.fill(plainOperator) + `      env: {TOKEN: {fn::secret: token}, EDITION: one}
    options: {providers: ["${cluster}"]}
  cluster: {type: "pulumi:providers:kubernetes", properties: {kubeconfig: {fn::readFile: config}}}
`
	stack := cli.YAML(t, lab.Demo(t), strings.Replace(program, "kubeconfig: {fn::readFile: config}", "renderYamlToDirectory: out", 1))
	stack.WriteFile("config", string(text))
	assert.Contains(t, stack.Fail("up"), "has renderYamlToDirectory")
	assert.Empty(t, here.kubectl(t, "get namespace --ignore-not-found "+here.namespace))

	stack.Program(program)
	here.kubectl(t, "create namespace "+here.namespace)
	here.kubectl(t, "create serviceaccount operator")
	assert.Regexp(t, `serviceaccounts \S+/operator already exists and does not belong`, stack.Fail("preview"))
	here.kubectl(t, "delete serviceaccount operator")
	stack.Up()

	// This is the state after a kill while the Deployment is made, once the pending operation is cleared.
	editState(t, stack, func(resource lab.Object) bool {
		return !strings.HasSuffix(resource.String("type"), ":Deployment") && !strings.HasSuffix(resource.String("type"), "Rollout")
	})
	assert.Contains(t, stack.Up().Output, "is left from an earlier run")
	program = strings.Replace(program, "EDITION: one", "EDITION: two", 1)
	stack.Program(program)
	assert.Equal(t, []string{"update"}, stack.Up().Ops(":Deployment"))

	// pulumi-kubernetes takes another address for another cluster, and replaces every object.
	stack.WriteFile("config", strings.Replace(string(text), "//127.0.0.1", "//localhost", 1))
	stack.Preview()
	assert.Contains(t, stack.Up().Ops(":ConfigMap"), "replace")
	assert.Equal(t, 7, strings.Count(here.objects(t, all+",secrets"), "\n"))
	stack.ExpectNoChanges()
}

func TestARenameAfterARunThatFailed(t *testing.T) {
	t.Parallel()
	here := newPlace(t)
	stack := cli.YAML(t, lab.Demo(t), here.fill(plainOperator)+"      name: operator\n")
	stack.Up()
	// The neighbour fails after the ConfigMap's replacement, so the old one stays in the state, pending deletion.
	edited := strings.Replace(here.fill(plainOperator), "cat $0.yaml", "cat $0.yaml # edited", 1) + "      name: operator\n"
	stack.Program(edited + `  neighbour:
    type: kubernetes:core/v1:ConfigMap
    properties: {metadata: {name: Not_Valid, namespace: "${operator.namespace}"}}`)
	assert.Contains(t, stack.Fail("up"), "Not_Valid")
	require.Equal(t, 2, strings.Count(here.objects(t, "configmaps"), "\n"))

	renamed := strings.Replace(edited, "  operator:", "  renamed:", 1) +
		`    options: {aliases: ["urn:pulumi:` + stack.Name + `::test::openstackx:index:ShellOperator::operator"]}`
	stack.Program(renamed)
	assert.Contains(t, stack.Fail("up"), "under the earlier name first")
	stack.Program(edited)
	stack.Up()
	before := here.objects(t, all)
	stack.Program(renamed)
	stack.Up()
	assert.Equal(t, before, here.objects(t, all))
	assert.Equal(t, 6, strings.Count(here.objects(t, all), "\n"))
	stack.Destroy()
}
