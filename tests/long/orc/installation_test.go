package orc

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

// TestAnInstallationKeepsItsObjects takes ORC from v2.4.0 to the default, and then through what could cost it its CRDs.
func TestAnInstallationKeepsItsObjects(t *testing.T) {
	lab.Exclusive(t, "orc")
	orcrig.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: orc-system}}")
	cloud, mirror, flavor := lab.NewProject(t, "admin"), imagesource.New(t), lab.Unique("kept")
	// A copy at a URL passes without manifestSha256 only if the built-in digest is that of upstream's file.
	serve := func(path, manifest string) string {
		text, err := os.ReadFile(manifest)
		require.NoError(t, err)
		return mirror.Put(path, text)
	}
	earlier, current := serve("/earlier.yaml", orcrig.EarlierManifest()), serve("/current.yaml", orcrig.Manifest())
	withID := fmt.Sprintf("{name: %s-id, id: %[1]s, vcpus: 1, ram: 128}", flavor)
	program := func(name, manifest, more string) string {
		return fmt.Sprintf(`
resources:
  %s: {type: "openstackx:OrcBootstrap", properties: {manifest: %q, secretName: openstack-clouds}}
  flavors:
    type: openstackx:FlavorCatalog
    properties: {orc: "${%[1]s.credentialsRef}", flavors: [{name: %[3]s, vcpus: 1, ram: 128}, %[4]s]}
`, name, manifest, flavor, more)
	}
	stack := cli.YAML(t, cloud, program("orc", earlier, withID))
	kubeconfig := orcrig.Kubectl(t, "config", "view", "--flatten")
	stack.Must("config", "set", "--secret", "kubernetes:kubeconfig", "--", kubeconfig)
	assert.Contains(t, stack.Fail("preview"), "a flavor's id needs ORC v2.6.0 or later")
	stack.Program(program("orc", earlier, ""))
	assert.Empty(t, stack.Up().Ops(":Namespace"), "it exists")
	handWritten(t, "orc-system", "theirs")
	t.Cleanup(func() { orcrig.Kubectl(t, "delete", networks, "--all", "--namespace=orc-system") })
	objects := func() []string {
		return strings.Fields(orcrig.Kubectl(t, "get", networks+",flavors,secrets", "--namespace=orc-system",
			"--output=jsonpath={.items[*].metadata.uid} {.items[*].status.id}"))
	}
	before := objects()
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		require.True(t, t.Run(name, func(t *testing.T) {
			run(t, stack.With(t))
			assert.Subset(t, objects(), before)
		}))
		stack.Program(program("orc", current, withID))
	}

	step("the upgrade is announced", func(t *testing.T, stack *cli.Stack) {
		stack.Program(program("orc", current, withID))
		preview := followPlan(t, stack)
		assert.Contains(t, preview.Output, "ORC changes from v2.4.0 to v2.6.0")
		assert.Empty(t, preview.Harmful())
		assert.Equal(t, flavor, only(t, orcrig.FlavorsNamed(t, flavor+"-id"))["id"])
	})
	step("a downgrade stops at objects of the newer kinds", func(t *testing.T, stack *cli.Stack) {
		orcrig.Apply(t, `{apiVersion: openstack.k-orc.cloud/v1alpha1, kind: Trunk, metadata: {name: theirs, namespace: default}, spec: {
  managementPolicy: unmanaged, import: {filter: {name: none}}, cloudCredentialsRef: {secretName: none, cloudName: openstack}}}`)
		stack.Program(program("orc", earlier, ""))
		assert.Contains(t, stack.Fail("preview"), "the cluster still has Trunk default/theirs")
		orcrig.Kubectl(t, "delete", "trunks", "theirs", "--namespace=default")
		assert.Regexp(t, `\[delete] orc: Deletes \d+ CRDs \(.*trunks\.openstack\.k-orc\.cloud`, stack.Preview().Output)
	})
	step("a move to another Secret is announced", func(t *testing.T, stack *cli.Stack) {
		stack.Program(fmt.Sprintf(`resources: {orc: {type: "openstackx:OrcBootstrap", properties: {manifest: %q, secretName: other}}}`, current))
		assert.Contains(t, stack.Preview().Output, "[replace] orc: Moves ORC's credentials to another Secret, and deletes the old one")
	})
	step("a rename without an alias is taken back", func(t *testing.T, stack *cli.Stack) {
		stack.Program(program("renamed", current, withID))
		assert.Contains(t, stack.Fail("up", "--continue-on-error"), "the cluster already has ORC")
		stack.Program(program("orc", current, withID))
		stack.Up()
	})
	step("a provider that renders YAML is refused", func(t *testing.T, stack *cli.Stack) {
		stack.Must("config", "set", "kubernetes:renderYamlToDirectory", "rendered")
		assert.Contains(t, stack.Fail("up"), "has renderYamlToDirectory")
		stack.Must("config", "rm", "kubernetes:renderYamlToDirectory")
		stack.Up()
	})
	step("the cluster gets another address", func(t *testing.T, stack *cli.Stack) {
		require.Contains(t, kubeconfig, "server: https://127.0.0.1:")
		moved := strings.Replace(kubeconfig, "server: https://127.0.0.1:", "tls-server-name: 127.0.0.1\n    server: https://localhost:", 1)
		use := func(kubeconfig string) {
			stack.Must("config", "set", "--secret", "kubernetes:kubeconfig", "--", kubeconfig)
		}
		use(moved)
		assert.Contains(t, stack.Fail("preview"), "deploy a clusterIdentifier")
		assert.Contains(t, stack.Fail("up", "--continue-on-error"), "deploy a clusterIdentifier")
		use(kubeconfig)
		stack.Must("config", "set", "kubernetes:clusterIdentifier", "lab")
		// The failed run has saved the provider with the new address, and the engine compares with that once more.
		assert.Contains(t, stack.Fail("up"), "deploy a clusterIdentifier")
		stack.Up()
		use(moved)
		assert.Empty(t, stack.Up().Ops(":CustomResourceDefinition"))
	})
}

func TestAnotherClusterIsLeftAlone(t *testing.T) {
	lab.Exclusive(t, "orc")
	other, name := lab.NewCluster(t), lab.Unique("flavor")
	stack := cli.YAML(t, lab.NewProject(t, "admin"), strings.Replace(
		withCatalogs("orc-system", "FlavorCatalog", "flavors: [{name: "+name+", vcpus: 1, ram: 128}]"), "install: false", "manifest: "+orcrig.Manifest(), 1))
	stack.Up()
	orcrig.Kubectl(t, "--kubeconfig", other, "apply", "--server-side", "--filename", orcrig.Manifest())
	installed := func() string {
		return orcrig.Kubectl(t, "--kubeconfig", other, "get", "crds,deployments,secrets,clusterroles,flavors", "--all-namespaces",
			"--output=jsonpath={.items[*].metadata.uid}")
	}
	before := installed()

	elsewhere := stack.With(t)
	elsewhere.Env = append(elsewhere.Env, "KUBECONFIG="+other)
	for _, command := range [][]string{{"up"}, {"destroy", "--continue-on-error"}, {"preview", "--refresh"}} {
		assert.Contains(t, elsewhere.Fail(command...), "points to another cluster", command)
	}
	assert.Equal(t, before, installed())
	assert.Len(t, orcrig.FlavorsNamed(t, name), 1)
}
