package shelloperator

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

const starting = `resources:
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: NAMESPACE
      waitForHooks: null
      env: {TOKEN: {fn::secret: hunter2-token}}
      hooks:
        - name: hook.sh
          config: "{configVersion: v1, onStartup: 1, kubernetes: [{kind: ConfigMap, namespace: {nameSelector: {matchNames: [NAMESPACE]}}}]}"
          content: |
            #!/bin/sh
            [ "$1" != --config ] || exec cat "$0.yaml"
            if grep -q FAILS "$BINDING_CONTEXT_PATH"; then echo "cannot use $TOKEN"; exit 1; fi
  theirs:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {name: theirs, namespace: "${operator.namespace}"}
`

func TestUpWaitsForTheHooksToStart(t *testing.T) {
	t.Parallel()
	here := newPlace(t)
	failsAt := func(word string) string { return strings.Replace(here.fill(starting), "FAILS", word, 1) }
	stack := cli.YAML(t, lab.Demo(t), failsAt("onStartup"))
	output := stack.UpUnmet().Output
	assert.Regexp(t, `(?s)keeps failing to finish its start-up.*cannot use \[secret\]`, output)
	assert.NotContains(t, output+stack.State(), "hunter2")
	here.kubectl(t, "get serviceaccount theirs")
	stack.ExpectDrift()

	stack.Program(failsAt("Synchronization"))
	assert.Regexp(t, `(?s)keeps failing.*for Synchronization`, stack.UpUnmet().Output)

	stack.Program(strings.Replace(failsAt("Synchronization"), "waitForHooks: null", "waitForHooks: false", 1))
	stack.Up()
}

const withSetup = `resources:
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: NAMESPACE
      requests: {cpu: "0.05", memory: 1024Ki}
      tolerations: [{key: dedicated, operator: Exists}]
      setup:
        fn::secret: |
          set -x
          ln -s /bin/echo $HOME/bin/tool
          mkdir $HOME/cache && echo token=hunter2-setup >$HOME/cache/login && chmod 500 $HOME/cache
          true
      hooks:
        - {name: common/util.sh, content: 'say() { tool "said $* [$${OPENSTACKX_SETUP-}]"; }'}
        - name: hook.sh
          config: "{configVersion: v1, kubernetes: [{kind: ServiceAccount, namespace: {nameSelector: {matchNames: [NAMESPACE]}}}]}"
          content: |
            #!/bin/sh
            [ "$1" != --config ] || exec cat "$0.yaml"
            . ./common/util.sh
            say "$(wc -c <$HOME/cache/login)"
            [ "$(jq -r '.[0].object.metadata.name' "$BINDING_CONTEXT_PATH")" != restart ] || kill $PPID
`

func TestASecretSetupRunsAtEachStartAndIsShownNowhere(t *testing.T) {
	t.Parallel()
	here := newPlace(t)
	stack := cli.YAML(t, lab.Demo(t), here.fill(withSetup))
	shown := stack.Up("--diff").Output + stack.ExpectNoChanges().Output
	assert.Contains(t, here.kubectl(t, "logs --tail=-1", ours), "said 20 []")
	pod := func(field string) string {
		return here.kubectl(t, "get pods --output=jsonpath={.items[0]."+field+"}", ours)
	}
	assert.JSONEq(t, `{"kubernetes.io/arch": "amd64"}`, pod("spec.nodeSelector"))
	assert.Contains(t, pod("spec.tolerations"), `{"key":"dedicated","operator":"Exists"}`)
	shown += here.kubectl(t, "get deployments,pods,configmaps --output=yaml")

	here.kubectl(t, "create serviceaccount restart")
	await(t, "the container to be ready again", func() bool {
		return pod("status.containerStatuses[0]['restartCount','ready']") == "1 true"
	})

	stack.Program(here.fill(strings.Replace(withSetup, "          true\n", "          false\n", 1)))
	output := stack.UpUnmet("--diff").Output
	assert.Contains(t, output, "which is not quoted because `setup` is a secret")
	assert.NotContains(t, shown+output+stack.State(), "hunter2")
}

const inPython = `import pulumi
import pulumi_openstackx as openstackx

operator = openstackx.ShellOperator(
    "greeter",
    namespace="NAMESPACE",
    hooks=[{
        "name": "greet.sh",
        "config": "{configVersion: v1, onStartup: 1}",
        "content": '#!/bin/sh\n[ "$1" != --config ] || exec cat "$0.yaml"\necho "hello, $WHO"\n',
    }],
    env={"WHO": pulumi.Output.secret("Python")},
    rules=[{"resources": ["configmaps"], "verbs": ["get"], "resource_names": ["settings"]}],
)
pulumi.export("deployment", operator.deployment_name)
`

func TestAnOperatorInPython(t *testing.T) {
	t.Parallel()
	here, project, sdk := newPlace(t), t.TempDir(), t.TempDir()
	// pip builds inside the folder that it installs.
	require.NoError(t, os.CopyFS(sdk, os.DirFS(lab.Path("sdk/python"))))
	sdks.InstallPython(t, project, sdk)
	require.NoError(t, os.WriteFile(project+"/Pulumi.yaml", []byte("{name: test, runtime: {name: python, options: {virtualenv: venv}}}"), 0o644))
	stack := cli.In(t, lab.Demo(t), project, lab.Unique("s"))
	stack.WriteFile("__main__.py", here.fill(inPython))
	stack.Up()
	assert.Contains(t, here.kubectl(t, "logs deployment/"+stack.Outputs().String("deployment")), "hello, Python")
	assert.Contains(t, here.kubectl(t, "get roles --output=jsonpath={.items[*].rules}"), `"resourceNames":["settings"]`)
	stack.ExpectNoChanges()
}
