package bastion

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

func TestTheTeamExample(t *testing.T) {
	t.Parallel()
	cloud, github, admin, member := lab.NewProject(t), newGithub(t), newKey(t), newKey(t)
	github.keys.Store("an-admin", admin.public)
	github.keys.Store("a-member", member.public)
	github.keys.Store("a-guest", member.public)
	inputs := smallest(t, cloud)
	shared := []string{"config", "set-all", "--path", "--plaintext", "flavor=" + inputs.String("flavor"), "--plaintext", "image=" + inputs.String("image")}

	network := cli.Copy(t, cloud, "examples/bastion-team/network")
	sdks.InstallPython(t, network.Dir, sdks.Build(t, "python", ""))
	network.Must(append(shared, "--plaintext", "allowedCidr=198.51.100.0/24", "--plaintext", "githubUrl="+github.url,
		"--plaintext", "admins[0]=An-Admin", "--plaintext", "members[0]=a-member", "--plaintext", "guests.a-guest=2999-03-31")...)
	// These servers have no guest that could confirm its accounts.
	assert.Contains(t, network.Preview().Ops(":BastionAccess"), "create")
	network.Must("config", "set", "liveAccess", "false")
	network.Up()
	outputs := network.Outputs()
	assert.NotContains(t, outputs["sshConfig"], "User ")

	// The second project uses the first one's backend and packages.
	project := *network
	project.Dir = t.TempDir()
	require.NoError(t, os.CopyFS(project.Dir, os.DirFS(lab.Path("examples/bastion-team/database"))))
	require.NoError(t, os.Symlink(filepath.Join(network.Dir, "venv"), filepath.Join(project.Dir, "venv")))
	database := project.Sibling(lab.Unique("s"))
	database.Must(append(shared, "--plaintext", "networkStack=organization/team-network/"+network.Name)...)
	database.Up()

	for _, address := range []string{outputs.String("appIp"), database.Outputs().String("databaseIp")} {
		ports := lab.List(t, cloud.Network, "ports?network_id="+outputs.String("networkId")+"&fixed_ips=ip_address="+address, "ports")
		require.Len(t, ports, 1)
		assert.Equal(t, list{outputs["targetSecurityGroupId"]}, ports[0]["security_groups"])
		server := serverOf(t, object{"serverId": ports[0]["device_id"]})
		assert.Equal(t, "ACTIVE", server["status"])
		assert.Equal(t, []string{admin.public}, configOf(t, server).keys()["an-admin"])
		assert.Contains(t, userDataOf(t, server), `expiredate: "2999-04-01"`)
	}
	gate := lab.List(t, cloud.Compute, "servers?name="+outputs.String("sshAlias"), "servers")
	require.Len(t, gate, 1)
	config := configOf(t, serverOf(t, object{"serverId": gate[0]["id"]}))
	assert.Equal(t, map[string][]string{"an-admin": {admin.public}, "a-member": {member.public}, "a-guest": {member.public}}, config.keys())
	assert.Contains(t, config.file(t, "/etc/ssh/sshd_config.d/00-openstackx.conf"), "Match User a-guest\n  PermitOpen *:5432\n")
	assert.Len(t, ingressOf(t, cloud, outputs.String("targetSecurityGroupId")), 4)
}
