package shelloperator

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const plainOperator = `resources:
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: NAMESPACE
      hooks: [{name: hook.sh, content: "#!/bin/sh\n[ \"$1\" != --config ] || cat $0.yaml", config: "{configVersion: v1, onStartup: 1}"}]
      rules: [{resources: [configmaps], verbs: [get]}]
`

const wrongCluster = "points to another cluster"

// A place is a namespace in the cluster of a kubeconfig.
type place struct{ kubeconfig, namespace string }

func newPlace(t *testing.T) place {
	p := place{lab.Getenv(t, "KUBECONFIG"), lab.Unique("shell")}
	t.Cleanup(func() { p.kubectl(t, "delete namespace --wait=false --ignore-not-found "+p.namespace) })
	return p
}

func (p place) kubectl(t *testing.T, words string, more ...string) string {
	t.Helper()
	args := slices.Concat([]string{"--kubeconfig", p.kubeconfig, "--namespace", p.namespace}, strings.Fields(words), more)
	return lab.Run(t, lab.Command(t, "kubectl", args...))
}

const ours = "--selector=app.kubernetes.io/name=shell-operator"

// objects lists the operator's objects of these kinds, with their UIDs.
func (p place) objects(t *testing.T, kinds string) string {
	t.Helper()
	return p.kubectl(t, "get --no-headers --output=custom-columns=:.kind,:.metadata.name,:.metadata.uid", kinds, ours)
}

const all = "deployments,configmaps,serviceaccounts,roles,rolebindings,services"

func (p place) fill(text string) string { return strings.ReplaceAll(text, "NAMESPACE", p.namespace) }

// from returns the stack as it runs in a shell whose KUBECONFIG leads to the place.
func (p place) from(stack *cli.Stack) *cli.Stack {
	other := *stack
	other.Env = append(slices.Clone(stack.Env), "KUBECONFIG="+p.kubeconfig)
	return &other
}

// editState imports the stack's state with each resource changed, or dropped if keep returns false.
func editState(t *testing.T, stack *cli.Stack, keep func(lab.Object) bool) {
	var state lab.Object
	require.NoError(t, json.Unmarshal([]byte(stack.Must("stack", "export").Stdout), &state))
	deployment := state.Object("deployment")
	deployment["resources"] = slices.DeleteFunc(deployment.Objects("resources"), func(r lab.Object) bool { return !keep(r) })
	text, err := json.Marshal(state)
	require.NoError(t, err)
	stack.Must("stack", "import", "--file", stack.WriteFile("state.json", string(text)))
}

func TestStagingLeavesProductionAlone(t *testing.T) {
	t.Parallel()
	staging := newPlace(t)
	production := place{lab.NewCluster(t), staging.namespace}
	stack := cli.YAML(t, lab.Demo(t), staging.fill(plainOperator))
	productionStack := production.from(stack).Sibling(lab.Unique("production"))
	stack.Up()
	productionStack.Up()
	inStaging, inProduction := staging.objects(t, all), production.objects(t, all)
	require.Equal(t, 6, strings.Count(inProduction, "\n"), inProduction)
	astray := production.from(stack)

	assert.Contains(t, astray.Fail("destroy", "--continue-on-error"), wrongCluster)
	assert.Contains(t, astray.Fail("preview", "--refresh"), wrongCluster)
	stack.Program("")
	assert.Contains(t, astray.Fail("up"), wrongCluster, "the component leaves the program")

	// The program's own settings change, as where it reads ~/.kube/config, and the component has a new name.
	text, err := os.ReadFile(production.kubeconfig)
	require.NoError(t, err)
	stack.WriteFile("config", string(text))
	alias := "urn:pulumi:" + stack.Name + "::test::openstackx:index:ShellOperator::operator"
	stack.Program(staging.fill(strings.Replace(plainOperator, "  operator:", "  renamed:", 1)) +
		`    options: {aliases: ["` + alias + `"], providers: ["${cluster}"]}
  cluster: {type: "pulumi:providers:kubernetes", properties: {kubeconfig: {fn::readFile: config}}}`)
	productionID := production.kubectl(t, "get namespace kube-system --output=jsonpath={.metadata.uid}")
	assert.Contains(t, stack.Fail("up"), "clusterIdentifier to "+productionID)
	assert.Equal(t, inProduction, production.objects(t, all))
	stack.Program(staging.fill(plainOperator))

	// Release 0.1.0 recorded only the Deployment's UID.
	editState(t, stack, func(resource lab.Object) bool {
		for _, field := range []string{"clusterId", "namespaceId", "clusterIdentifier"} {
			delete(resource.Object("outputs"), field)
			delete(resource.Object("inputs"), field)
		}
		return true
	})
	assert.Contains(t, astray.Fail("destroy"), wrongCluster)
	assert.Contains(t, astray.Fail("up"), wrongCluster)
	stack.Up()
	assert.Contains(t, stack.State(), "namespaceId")
	assert.Equal(t, inStaging, staging.objects(t, all))
	assert.Equal(t, inProduction, production.objects(t, all))

	// The engine saves what pulumi-kubernetes reads in a refresh that fails: here, that the objects are gone.
	productionStack.Destroy()
	assert.Contains(t, astray.Fail("refresh"), wrongCluster)
	assert.Contains(t, stack.Up("--refresh").Output, "is left from an earlier run")
	stack.ExpectNoChanges()

	stack.Program(staging.fill(plainOperator) + `    options: {providers: ["${cluster}"]}
  cluster:
    type: pulumi:providers:kubernetes
    properties: {kubeconfig: {fn::readFile: config}, clusterIdentifier: ` + productionID + `}`)
	// pulumi-kubernetes replaces nothing where it cannot compare two kubeconfigs.
	assert.Contains(t, stack.Fail("up"), "run `pulumi up --refresh`")
	stack.Up("--refresh")
	assert.Equal(t, 6, strings.Count(production.objects(t, all), "\n"), "a confirmed move")
}
