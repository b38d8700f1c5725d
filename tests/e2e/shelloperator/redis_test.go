// Package shelloperator tests ShellOperator on the real API server. shell-operator itself does not run: the lab's
// stand-in for its image feeds the hooks.
package shelloperator

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestRedisOperator(t *testing.T) {
	t.Parallel()
	lab.Exclusive(t, "redis-operator")
	const crd = "crd/redis.example.org"
	ns := newNamespace(t)
	t.Cleanup(func() { ns.kubectl(t, "delete", crd, "--ignore-not-found") })
	stack := cli.Copy(t, lab.Demo(t), "examples/redis-operator")
	edit(t, stack, "Pulumi.yaml", "default: redis\n", "default: "+string(ns)+"\n")
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		require.True(t, t.Run(name, func(t *testing.T) { run(t, stack.With(t)) }))
	}
	awaitDeployment := func(t *testing.T, name, want string) {
		t.Helper()
		ns.await(t, "the Deployment "+name+" to be "+want, func() bool {
			return want == ns.kubectl(t, "get", "deployment", name, "--ignore-not-found",
				"--output=jsonpath={.spec.replicas} {.spec.template.spec.containers[0].resources.limits.memory}")
		})
	}
	redis := func(name string) string {
		return "{apiVersion: example.org/v1, kind: Redis, metadata: {name: " + name + "}}"
	}

	step("a first preview changes nothing", func(t *testing.T, stack *cli.Stack) {
		preview := stack.Preview()
		assert.Equal(t, []string{"create"}, preview.Ops(":Deployment"))
		assert.Empty(t, preview.Ops(":ClusterRole"))
		assert.Empty(t, ns.kubectl(t, "get", crd, "namespace/"+string(ns), "--ignore-not-found"))
	})

	step("the hook creates, scales and deletes a Deployment", func(t *testing.T, stack *cli.Stack) {
		assert.Contains(t, stack.Up().Output, "http://redis-operator-metrics."+string(ns)+".svc:9115/metrics")
		assert.Equal(t, "9115", ns.kubectl(t, "get", "endpointslices", "--selector=kubernetes.io/service-name=redis-operator-metrics",
			"--output=jsonpath={.items[*].ports[*].port}"))
		ns.awaitLog(t, "running /hooks/redis.sh for Synchronization")
		assert.Equal(t, 1, strings.Count(ns.log(t), "found "))

		ns.kubectl(t, "apply", "--filename", lab.Path("examples/redis-operator/cache.yaml"))
		awaitDeployment(t, "cache-redis", "2 256Mi")
		ns.kubectl(t, "patch", "redis", "cache", "--type=merge", `--patch={"spec": {"replicas": 0}}`)
		awaitDeployment(t, "cache-redis", "0 256Mi")
		// Without its owner reference, nothing but the hook deletes the Deployment.
		ns.kubectl(t, "patch", "deployment", "cache-redis", "--type=merge", `--patch={"metadata": {"ownerReferences": null}}`)
		ns.kubectl(t, "delete", "redis", "cache")
		awaitDeployment(t, "cache-redis", "")
		assert.NotContains(t, ns.log(t), "failed")
	})

	step("its account is refused everything else", func(t *testing.T, _ *cli.Stack) {
		pod := ns.get(t, "pods", operatorPods).Objects("items")[0]
		require.Equal(t, "redis-operator", pod.Object("spec").String("serviceAccountName"))
		assert.ElementsMatch(t, []string{"deployments.apps [create patch delete]", "redis.example.org [list watch]"},
			permissions(t, ns, "redis-operator", ns))
		assert.Empty(t, permissions(t, ns, "redis-operator", "default"))
		token := strings.TrimSpace(ns.kubectl(t, "create", "token", "redis-operator"))
		for _, attempt := range []string{"get secrets", "get redis --all-namespaces", "delete redis cache"} {
			output, err := lab.Command(t, "kubectl", append(strings.Fields(attempt), "--namespace", string(ns), "--token", token)...).CombinedOutput()
			assert.Error(t, err)
			assert.Contains(t, string(output), "Forbidden", attempt)
		}
	})

	step("a second preview is clean, and so is an upgrade", func(t *testing.T, stack *cli.Stack) {
		stack.ExpectSettled()
		// The state has a digest of the example's hooks, so it has to be recorded again when they change.
		stack.ExpectUpgradeFrom("testdata/released-state.json")
	})

	step("an edited hook rolls the pod, and two never run at once", func(t *testing.T, stack *cli.Stack) {
		mostAtOnce := ns.watchPods(t)
		edit(t, stack, "hooks/redis.sh", "# One run", "echo second edition\n# One run")
		assert.Equal(t, []string{"update"}, stack.Up().Ops(":Deployment"))
		ns.awaitLog(t, "second edition")
		assert.Equal(t, 1, mostAtOnce())
	})

	step("destroy leaves people's objects", func(t *testing.T, stack *cli.Stack) {
		ns.apply(t, redis("kept"))
		awaitDeployment(t, "kept-redis", "1 128Mi")
		stack.Destroy()
		assert.Empty(t, ns.kubectl(t, "get", "deployments,services,configmaps,serviceaccounts,roles,rolebindings", operatorPods, "--output=name"))
		assert.Equal(t, "redis.example.org/kept\n", ns.kubectl(t, "get", "redis", "--output=name"))
	})
}
