package bastion

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const awkward = `zoë's "laptop": #1 {ü} 日本`

const theirCloudConfig = `#cloud-config
ssh_pwauth: true
packages: [tmux]
users:
  - name: monitor
runcmd:
  - |
    echo ` + awkward + `
write_files:
  - path: /etc/motd
    content: |
      ` + awkward + `
        second: line
`

// A life is one bastion of lab-demo through the changes that it may meet. Each step starts where the last one ended.
type life struct {
	stack           *cli.Stack
	demo, colleague *lab.Cloud
	github          *github
	inputs, outputs object

	pasted, inFile, onGithub, jumper keyPair
	imageID                          string
	removeImage, removeFlavor        func()
}

func TestABastionThroughItsLife(t *testing.T) {
	t.Parallel()
	l := &life{demo: lab.Demo(t), github: newGithub(t), pasted: newKey(t), inFile: newKey(t), onGithub: newKey(t), jumper: newKey(t)}
	l.colleague = l.demo.NewUser(t)
	flavor, image := lab.Unique("flavor"), lab.Unique("Linux: zoë's")
	_, l.removeFlavor = newFlavor(t, l.demo, flavor, 128, 1)
	l.imageID, l.removeImage = newImage(t, l.demo, image, object{"image_original_user": "debian"})
	l.github.keys.Store("octocat", l.onGithub.public+"\n")
	l.inputs = object{
		"flavor": flavor, "image": image, "sshPort": 2222,
		"allowedCidrs":  list{"198.51.100.7", "198.51.100.7/32", "2001:DB8:0::/48"},
		"sshPublicKeys": list{l.pasted.public + " " + awkward + "\n"}, "sshPublicKeyFiles": list{"~/team keys"},
		"githubUsers": list{"Octocat"}, "githubUrl": l.github.url,
		"users":    list{object{"name": "jumper", "sshPublicKeys": list{l.jumper.public}}},
		"userData": theirCloudConfig, "tags": list{awkward}, "dnsNameservers": list{"192.0.2.53"},
	}
	l.stack = cli.YAML(t, l.demo, "")
	l.stack.Env = append(l.stack.Env, "HOME="+l.stack.Dir)
	l.stack.WriteFile("team keys", "\ufeff# "+awkward+"\r\n\r\n"+l.fileKey()+" "+awkward+"\r\n")

	// Later builds must outlive the step that makes them.
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"is built", l.isBuilt},
		{"stays while its sources move on", func(step *testing.T) { l.staysWhileSourcesMoveOn(t, step) }},
		{"stays when a change is taken back", l.staysWhenAChangeIsTakenBack},
		{"drift is found and fixed", l.driftIsFoundAndFixed},
		{"new keys replace the server on the current build", l.newKeysReplaceTheServer},
		{"generation takes GitHub's current keys", l.generationTakesCurrentKeys},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
	addressID := floatingIPOf(t, l.demo, l.outputs.String("publicIp")).String("id")
	l.stack.Destroy()
	assert.Empty(t, lab.List(t, l.demo.Network, "floatingips?floating_ip_address="+l.outputs.String("publicIp")+"&id="+addressID, "floatingips"))
	assert.Empty(t, lab.List(t, l.demo.Network, "networks?id="+l.outputs.String("networkId"), "networks"))
}

func (l *life) fileKey() string {
	return `from="127.0.0.1",environment="A=é: \"b\"" ` + l.inFile.public
}

func (l *life) change(t *testing.T, changes object) *cli.Stack {
	l.inputs = with(l.inputs, changes)
	stack := l.stack.With(t)
	stack.Program(program(t, object{"gate": bastion(l.inputs)}))
	return stack
}

// settled reads the outputs, and requires that another member of the project finds nothing to change.
func (l *life) settled(t *testing.T) (before object) {
	before, l.outputs = l.outputs, l.stack.With(t).Outputs().Object("gate")
	l.stack.With(t).As(l.colleague).ExpectSettled()
	return before
}

// replaced deploys a change that replaces the server and nothing else in the cloud.
func (l *life) replaced(t *testing.T, stack *cli.Stack, flags ...string) (before object) {
	result := stack.Up(flags...)
	for _, change := range result.Changes {
		assert.Regexp(t, ":(Instance|Memory|BastionBootCheck|ServerFlavor)$", change.Type)
	}
	assert.Equal(t, []string{"create-replacement", "replace", "delete-replaced"}, result.Ops(":Instance"))
	assert.NotContains(t, stack.State(), "PRIVATE KEY")
	before = l.settled(t)
	assert.NotEqual(t, before["serverId"], l.outputs["serverId"])
	for _, output := range []string{"publicIp", "privateIp", "portId"} {
		assert.Equal(t, before[output], l.outputs[output])
	}
	assert.Equal(t, l.imageID, serverOf(t, l.outputs).Object("image").String("id"))
	return before
}

func (l *life) isBuilt(t *testing.T) {
	stack := l.change(t, nil)
	preview := stack.Preview("--diff")
	up := stack.Up("--diff")
	assert.Equal(t, changed(preview), changed(up))
	assert.Contains(t, up.Output, "ssh_pwauth is ignored")
	assert.Contains(t, up.Output, "is unconfirmed, because Nova offers no console log")
	assert.NotContains(t, up.Output, "whole internet")
	l.settled(t)

	out, server := l.outputs, serverOf(t, l.outputs)
	assert.Equal(t, "ACTIVE", server["status"])
	assert.Equal(t, list{awkward}, server["tags"])
	assert.Nil(t, server["key_name"])
	assert.Equal(t, "ssh -p 2222 debian@"+out.String("publicIp"), out["sshCommand"])
	assert.Contains(t, out["sshConfig"], "HostName "+out.String("publicIp")+"\n  Port 2222\n")
	assert.Equal(t, out["portId"], floatingIPOf(t, l.demo, out.String("publicIp"))["port_id"])
	assert.Equal(t, list{out["securityGroupId"]}, portOf(t, l.demo, out)["security_groups"])
	assert.ElementsMatch(t, []string{"IPv4 tcp 2222-2222 198.51.100.7/32", "IPv6 tcp 2222-2222 2001:db8::/48"}, ingressOf(t, l.demo, out.String("securityGroupId")))
	assert.ElementsMatch(t, []string{"IPv4 tcp 22-22 " + out.String("securityGroupId"), "IPv6 tcp 22-22 " + out.String("securityGroupId")},
		ingressOf(t, l.demo, out.String("targetSecurityGroupId")))
	subnet := lab.Do(t, l.demo.Network, "GET", "subnets/"+out.String("subnetId"), nil).Object("subnet")
	assert.Equal(t, "192.168.0.0/24", subnet["cidr"])
	assert.Equal(t, list{"192.0.2.53"}, subnet["dns_nameservers"])
	assert.ElementsMatch(t, list{l.pasted.public, l.fileKey(), l.onGithub.public, l.jumper.public}, out["authorizedKeys"])
	for _, resource := range stack.Resources() {
		if strings.HasSuffix(resource.String("type"), ":FloatingIpAssociate") {
			assert.Contains(t, fmt.Sprint(resource["dependencies"]), "gate-router-interface")
		}
	}

	config := configOf(t, server)
	t.Run("the host key is secret", func(t *testing.T) {
		secret := strings.Split(config.HostKeys["ed25519_private"], "\n")[3]
		for _, shown := range []string{preview.Output, up.Output, stack.State()} {
			assert.NotContains(t, shown, secret)
			assert.NotContains(t, shown, "PRIVATE KEY")
			assert.NotContains(t, shown, base64.StdEncoding.EncodeToString([]byte("#cloud-confi")))
		}
	})
	t.Run("their user data runs beside ours", func(t *testing.T) {
		checkSchema(t, userDataOf(t, server))
		assert.False(t, config.Passwords)
		assert.True(t, config.DisableRoot)
		assert.Equal(t, []string{"tmux"}, config.Packages)
		assert.Equal(t, awkward+"\n  second: line\n", config.file(t, "/etc/motd"))
		require.Len(t, config.Runcmd, 3)
		assert.Equal(t, "echo "+awkward+"\n", config.Runcmd[2])
		assert.Len(t, config.Users, 3)
	})
	t.Run("the metadata service is blocked", func(t *testing.T) { checkMetadataBlock(t, config) })
	t.Run("OpenSSH admits the keys alone", func(t *testing.T) {
		checkOpenSSH(t, config, out, []keyPair{l.pasted, l.inFile, l.onGithub}, l.jumper)
	})
}

func (l *life) staysWhileSourcesMoveOn(whole, t *testing.T) {
	l.removeImage()
	l.removeFlavor()
	l.github.keys.Store("octocat", "<html>an outage</html>")
	gone := l.stack.With(t).ExpectNoChanges()
	assert.Contains(t, gone.Output, "the keys fetched earlier stay in use")

	// With nothing to start from, new keys fail before the server is touched.
	stack := l.stack.With(t)
	stack.Program(program(t, object{"gate": bastion(with(l.inputs, object{"sshPublicKeys": list{newKey(t).public}}))}))
	refused := stack.Try("up")
	assert.Error(t, refused.Err)
	assert.Regexp(t, `image: image .* not found`, refused.Output)
	assert.Empty(t, changed(refused))

	l.imageID, l.removeImage = newImage(whole, l.demo, l.inputs.String("image"), object{"image_original_user": "debian"})
	newFlavor(whole, l.demo, l.inputs.String("flavor"), 256, 1)
	earlier := l.onGithub
	l.onGithub = newKey(t)
	l.github.keys.Store("octocat", earlier.public+"\n"+l.onGithub.public+"\n")
	l.stack.WriteFile("team keys", l.pasted.public+"\n"+l.fileKey())
	up := l.change(t, object{
		"sshPublicKeys": list{l.fileKey() + " another comment", l.pasted.public, l.pasted.public},
		"githubUsers":   list{"octocat", "@octocat"},
		"allowedCidrs":  list{"2001:db8::/48", "0.0.0.0/0"},
	}).Up("--refresh")
	assert.Equal(t, []string{"update gate-ssh-rules"}, changed(up))
	for _, notice := range []string{"open to the whole internet", "do not log in yet", "there is a newer build"} {
		assert.Contains(t, up.Output, notice)
	}
	assert.Equal(t, l.settled(t), l.outputs)
	assert.ElementsMatch(t, []string{"IPv4 tcp 2222-2222 0.0.0.0/0", "IPv6 tcp 2222-2222 2001:db8::/48"}, ingressOf(t, l.demo, l.outputs.String("securityGroupId")))
}

// The sources have moved on, so anything that was decided again would replace the server.
func (l *life) staysWhenAChangeIsTakenBack(t *testing.T) {
	stack := l.stack.With(t)
	stack.Program(program(t, object{"gate": bastion(with(l.inputs, object{"generation": 7, "hostKeyGeneration": 7, "floatingIp": l.outputs["publicIp"]}))}))
	refused := stack.Try("up", "--diff")
	assert.Error(t, refused.Err)
	assert.Contains(t, refused.Output, "naming it here would release it")
	decisions := []string{"update gate-boot", "update gate-github-keys", "update gate-host-key", "update gate-user-data"}
	assert.Subset(t, changed(refused), decisions)
	assert.NotContains(t, refused.Output+stack.State(), "PRIVATE KEY")

	assert.Equal(t, append([]string{"delete gate-floating-ip-claim"}, decisions...), changed(l.change(t, nil).Up()))
}

func (l *life) driftIsFoundAndFixed(t *testing.T) {
	stack, group := l.stack.With(t), l.outputs.String("securityGroupId")
	declared := ingressOf(t, l.demo, group)
	lab.Do(t, l.demo.Network, "POST", "security-group-rules", object{"security_group_rule": object{
		"security_group_id": group, "direction": "ingress", "protocol": "tcp", "port_range_min": 80, "port_range_max": 80,
	}})
	lab.Do(t, l.demo.Network, "PUT", "ports/"+l.outputs.String("portId"), object{"port": object{"security_groups": list{}, "port_security_enabled": false}})

	drift := stack.As(l.demo.NewUser(t, "reader")).Try("preview", "--refresh", "--expect-no-changes", "--diff")
	assert.Error(t, drift.Err)
	assert.Contains(t, drift.Output, "ingress IPv4 tcp 80 any")
	want := []string{"update gate-port-groups", "update gate-ssh-rules"}
	assert.Equal(t, want, changed(drift), drift.Output)
	assert.Equal(t, want, changed(stack.Up("--refresh")))
	assert.ElementsMatch(t, declared, ingressOf(t, l.demo, group))
	assert.Equal(t, list{group}, portOf(t, l.demo, l.outputs)["security_groups"])
}

func (l *life) newKeysReplaceTheServer(t *testing.T) {
	added := newKey(t)
	stack := l.change(t, object{"sshPublicKeys": list{added.public}})
	preview := stack.Preview()
	assert.Contains(t, changed(preview), "replace gate-server")
	assert.Contains(t, preview.Output, "[update] gate: Adds a key of the administrator.\n")
	assert.Contains(t, preview.Output, "ends everybody's sessions")
	assert.Equal(t, l.replaced(t, stack)["knownHosts"], l.outputs["knownHosts"])
	keys := configOf(t, serverOf(t, l.outputs)).keys()["debian"]
	assert.Contains(t, keys, added.public)
	assert.NotContains(t, keys, l.onGithub.public)
	assert.Len(t, keys, 4)
}

func (l *life) generationTakesCurrentKeys(t *testing.T) {
	assert.Equal(t, l.replaced(t, l.change(t, object{"generation": 1}))["knownHosts"], l.outputs["knownHosts"])
	keys := configOf(t, serverOf(t, l.outputs)).keys()["debian"]
	assert.Contains(t, keys, l.onGithub.public)
	assert.Len(t, keys, 5)
}
