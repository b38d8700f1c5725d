// Package previews compares the sentences of a preview with what the program and the cloud call for.
package previews

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// says compares one component's lines, given without its name.
func says(t *testing.T, preview cli.Result, component, want string) {
	t.Helper()
	var said []string
	for _, line := range preview.Summary() {
		if tag, sentence, found := strings.Cut(line, " "+component+": "); found {
			said = append(said, tag+" "+sentence)
		}
	}
	assert.Equal(t, strings.ReplaceAll(strings.TrimSpace(want), "\t", ""), strings.Join(said, "\n"))
}

func TestFlavors(t *testing.T) {
	t.Parallel()
	s, small := flavorrig.NewSite(t), flavorrig.Small
	// The other catalog's name starts those of all flavors, which must not make them its own.
	program := func(flavors ...string) string {
		return "resources:\n" +
			s.Catalog("catalog", "flavors: ["+strings.Join(flavors, "}, ")+"}]") + s.Catalog(s.Prefix, "flavors: ["+small("other")+"}]")
	}
	sized := func(name, ram string) string { return strings.Replace(small(name), "128", ram, 1) }
	same := small("same") + ", extraSpecs: {'x:b': c, 'x:d.e': ''}"
	const private = ", isPublic: false, projects: "
	stack := cli.YAML(t, s.Admin, program(small("removed"), small("lost"), small("resized"), small("fixed")+", id: PREFIX",
		small("edited")+", extraSpecs: {'x:a': {'fn::secret': hush-hush}}", small("closed")+private+"[admin]", same))
	stack.Up()
	assert.NotContains(t, stack.ExpectSettled().Output, "x:b")

	s.Do("DELETE", "flavors/"+s.ID("lost"), nil)
	stack.Program(program(small("new"), small("lost"), sized("resized", "256"), sized("fixed", "256")+", id: PREFIX",
		small("edited")+", extraSpecs: {'x:a': {'fn::secret': hush-again}}", small("closed")+private+"[]", same))
	preview := stack.Preview("--refresh", "--diff")
	says(t, preview, "catalog", s.Expand(`
		[delete] Deletes the flavor PREFIX-removed, except any that another catalog of this stack takes over.
		[delete] Takes some projects' access to the flavor PREFIX-closed away.
		[replace] Replaces 2 flavors (PREFIX-fixed and PREFIX-resized), because Nova cannot change a flavor in place.
		[update] Changes the description or extra specs of the flavor PREFIX-edited.
		[create] Creates the flavor PREFIX-lost again, after a deletion outside Pulumi.
		[create] Creates the flavor PREFIX-new.`))
	says(t, preview, s.Prefix, "")
	assert.NotContains(t, preview.Output, "hush-")
	stack.Up("--refresh")
	stack.ExpectSettled()

	stack.Program(program(small("new"), small("lost"), sized("resized", "256"), sized("fixed", "256")+", id: '${later.id}'",
		small("edited")+", extraSpecs: {'x:a': {'fn::secret': hush-again}}", small("closed")+private+"[]", same) +
		"  later: {type: 'kubernetes:core/v1:ConfigMap'}\n")
	says(t, stack.Preview(), "catalog", s.Expand(`
		[replace] May replace the flavor PREFIX-fixed.
		[interrupt] Some inputs are not known yet, so the update may do less than this.`))
}

func TestAClusterAndItsBastion(t *testing.T) {
	t.Parallel()
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHm58lAkYUBUUrFfv77WGYTw1DaXUQIyfxkTMnmMU7QE"
	user := func(name string) []lab.Object { return []lab.Object{{"name": name, "sshPublicKeys": []string{key}}} }
	c := kubeadmrig.NewUnbooted(t)
	c.Pool["count"], c.Pool["blockMetadata"] = 2, false
	gate := lab.Object{"flavor": c.Pool["flavor"], "image": "first", "allowedCidrs": []string{"198.51.100.7"}, "waitForReady": false, "users": user("ann")}
	c.Beside["gate"] = lab.Object{"type": "openstackx:index:BastionStack", "properties": gate}
	preview := c.Saved().Preview()
	says(t, preview, "gate", `
		[create] Creates the server.
		[create] Adds ann.
		[create] Creates the floating IP, the network, the port, the router, the security group ssh, the security group target and the subnet.`)
	assert.Contains(t, preview.Output, "[create] k: Creates a new cluster with 3 nodes (control-plane-1, main-1 and main-2).")
	c.Stack.Up()
	c.Stack.ExpectSettled()

	gate["users"], gate["allowedCidrs"], gate["assignFloatingIp"] = user("ben"), []string{"198.51.100.8"}, false
	c.Pool["count"], c.Pool["blockMetadata"] = 1, true
	c.Inputs["apiServerArgs"] = lab.Object{"request-timeout": "2m"}
	preview = c.Saved().Preview("--refresh", "--replace", c.ServerURN("control-plane-1"))
	says(t, preview, "gate", `
		[delete] Removes ann.
		[delete] Releases the floating IP, whose address may never come back.
		[delete] Removes the rule "ingress IPv4 tcp 22 198.51.100.7/32" from the security group ssh.
		[replace] Replaces the server, which ends everybody's sessions and takes the bastion away for one boot.
		[interrupt] Detaches the floating IP, which ends the connections through it, and attaches none.
		[update] Adds ben.
		[update] Adds the rule "ingress IPv4 tcp 22 198.51.100.8/32" to the security group ssh.`)
	says(t, preview, "k", `
		[delete] Deletes the node main-2.
		[replace] Replaces the node control-plane-1, deleting each server before its successor boots.`)
	assert.Contains(t, preview.Output, "and then fail: blockMetadata is on, but pods on main-1 can still read the user data")

	// Neither setting reaches a running node, and the second can be applied by hand.
	c.Pool["blockMetadata"] = false
	record := regexp.MustCompile("`openstack (server set --property .*)`").FindStringSubmatch(c.Saved().UpUnmet().Output)
	require.NotNil(t, record)
	command := lab.Command(t, "openstack", strings.Fields(record[1])...)
	command.Env = append(command.Env, c.Project.Env()...)
	lab.Run(t, command)
	c.Stack.ExpectNoChanges()
}

func TestAnOperator(t *testing.T) {
	t.Parallel()
	namespace := lab.Unique("shell")
	group := namespace + ".example.org"
	t.Cleanup(func() { lab.Run(t, lab.Command(t, "kubectl", "delete", "namespace", namespace, "--wait=false")) })
	program := func(text, more string) string {
		return `resources:
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: ` + namespace + `
      deleteCrds: true
      hooks:
        - name: hook.sh
          content: |
            #!/bin/sh
            [ "$1" != --config ] || exec echo '{"configVersion": "v1", "onStartup": 1}'
            echo ` + text + "\n" + more
	}
	stack := cli.YAML(t, lab.Demo(t), program("first", "      crds: [crd.yaml]\n      rules: [{resources: [configmaps], verbs: [get]}]\n"))
	stack.WriteFile("crd.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.`+group+`},
  spec: {group: `+group+`, scope: Namespaced, names: {kind: Thing, plural: things},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	stack.Up()
	stack.Program(program("second", ""))
	says(t, stack.Preview(), "operator", `
		[delete] Deletes the CRD things.`+group+` with all objects of that kind, unless another operator has it too.
		[delete] Deletes the permissions in `+namespace+`.
		[replace] Replaces the hooks.
		[interrupt] Restarts the operator, and no hook runs until it is back.`)
}
