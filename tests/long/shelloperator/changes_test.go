// Package shelloperator has the changes to a ShellOperator that fail halfway.
package shelloperator

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const program = `resources:
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: NAMESPACE
      name: first
      hooks:
        - name: hook.sh
          content: |
            #!/bin/sh
            true
            [ "$1" != --config ] || exec echo '{"configVersion": "v1", "onStartup": 1}'
            echo "started with $TOKEN"
      env: {TOKEN: {fn::secret: good}}
      rules: [{resources: [configmaps], verbs: [get]}]
      limits: {memory: 256Mi}
    options: {protect: false}
  theirs:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {name: theirs, namespace: "${operator.namespace}"}
`

func TestGoingBackAfterAFailedUp(t *testing.T) {
	t.Parallel()
	namespace := lab.Unique("shell")
	kubectl := func(t *testing.T, args ...string) string {
		return lab.Run(t, lab.Command(t, "kubectl", append(args, "--namespace", namespace)...))
	}
	t.Cleanup(func() { kubectl(t, "delete", "namespace", namespace, "--wait=false", "--ignore-not-found") })
	with := func(changes ...string) string {
		return strings.NewReplacer(append(changes, "NAMESPACE", namespace)...).Replace(program)
	}
	// A new pod starts only if all that it names is there.
	expectWhole := func(t *testing.T) {
		assert.Regexp(t, `^deployment.apps/first\s+service/first-metrics\s+configmap/first-hooks-\w+\s+secret/first-env-\w+\s+`+
			`serviceaccount/first\s+role\S+:first\s+rolebinding\S+:first\s+$`,
			kubectl(t, "get", "deployments,services,configmaps,secrets,serviceaccounts,roles,rolebindings", ours, "--output=name"))
		kubectl(t, "delete", "pods", ours)
		await(t, "the hook to run", func() bool {
			log, _ := lab.Command(t, "kubectl", "logs", ours, "--namespace", namespace).Output()
			return strings.Contains(string(log), "started with good")
		})
		kubectl(t, "wait", "pods", ours, "--for=condition=Ready", "--timeout=3m")
		kubectl(t, "rollout", "status", "deployment/first", "--timeout=3m")
	}
	whole := cli.YAML(t, lab.Demo(t), with())
	whole.Up()
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		require.True(t, t.Run(name, func(t *testing.T) { run(t, whole.With(t)) }))
	}

	step("from a hook that crashes the operator, although it is protected", func(t *testing.T, stack *cli.Stack) {
		stack.Program(with("protect: false", "protect: true"))
		stack.Up()
		defer stack.Must("state", "unprotect", "--all", "--yes")
		stack.Program(with("protect: false", "protect: true", "  true", "  exit 1", "good", "bad"))
		assert.Regexp(t, `(?s)keeps crashing.*found /hooks/hook.sh`, stack.UpUnmet().Output)
		assert.Contains(t, stack.UpUnmet().Output, "keeps crashing", "running again fixes nothing")

		stack.Program(with("protect: false", "protect: true"))
		stack.Up()
		expectWhole(t)
	})

	step("from another name, which spares what uses the outputs", func(t *testing.T, stack *cli.Stack) {
		theirs := func() string {
			return kubectl(t, "get", "serviceaccount", "theirs", "--output=jsonpath={.metadata.uid}")
		}
		before := theirs()
		stack.Program(with("first", "second", "  true", "  exit 1"))
		assert.Contains(t, stack.UpUnmet().Output, "keeps crashing")
		stack.Program(with())
		stack.Up()
		expectWhole(t)
		assert.Equal(t, before, theirs())
		stack.ExpectNoChanges()
	})

	step("from a deleted namespace", func(t *testing.T, stack *cli.Stack) {
		kubectl(t, "delete", "namespace", namespace)
		assert.Equal(t, []string{"create"}, stack.Up("--refresh").Ops(":KubernetesNamespace"))
		expectWhole(t)
	})

	step("what uses the outputs is destroyed before the operator", func(t *testing.T, stack *cli.Stack) {
		var order []string
		for _, change := range stack.Destroy().Changes {
			if change.Name == "theirs" || change.Name == "operator-metrics" || change.Name == "operator-operator" {
				order = append(order, change.Name)
			}
		}
		assert.Equal(t, []string{"theirs", "operator-operator", "operator-metrics"}, order)
	})
}

func TestAPreviewTakesValuesThatAreNotKnownYet(t *testing.T) {
	t.Parallel()
	stack := cli.YAML(t, lab.Demo(t), strings.ReplaceAll(`resources:
  later: {type: "kubernetes:core/v1:ConfigMap"}
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: later
      hooks: [{name: hook.py, content: "#!/usr/bin/env python3", config: "{configVersion: v1, onStartup: 1}"}]
      setup: LATER
      env: {PLAIN: LATER, TOKEN: {fn::secret: LATER}}
      envFromSecrets: [LATER]
      imagePullSecrets: [LATER]
`, "LATER", `"${later.id}"`))
	assert.Equal(t, []string{"create"}, stack.Preview().Ops(":Deployment"))
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(300 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain for %s", what)
	}
}
