// Package guests boots one real guest. `make e2e` runs it after the other suites, so that it has the cores to itself.
package guests

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAMemberLogsInToTheirBastionWithItsOutputsAlone(t *testing.T) {
	guests.Prepare(t)
	cloud, key := lab.NewProject(t), guests.NewKey(t)
	stack := cli.YAML(t, cloud, fmt.Sprintf(`
resources:
  bastion:
    type: openstackx:BastionStack
    properties: {flavor: %s, image: %s, allowedCidrs: [198.51.100.7], sshPublicKeys: [%q]}
outputs:
  serverId: ${bastion.serverId}
  sshAlias: ${bastion.sshAlias}
  sshConfig: ${bastion.sshConfig}
  knownHosts: ${bastion.knownHosts}
`, cloud.NewFlavor(t, 1, 1024, 10), guests.Image, key.Public))
	stack.Up()
	outputs := stack.Outputs()
	server, alias := outputs.String("serverId"), outputs.String("sshAlias")

	ssh := guests.NewClient(t, outputs.String("sshConfig"), outputs.String("knownHosts"), key)
	assert.Contains(t, ssh.Must("-G", alias), "\nstricthostkeychecking true\n")
	assert.Equal(t, "bastion\nroot\n", ssh.Must(alias, "id -un && sudo -n id -un"))

	assert.True(t, guests.Running(t, server))
	stack.Destroy()
	assert.False(t, guests.Running(t, server))
}
