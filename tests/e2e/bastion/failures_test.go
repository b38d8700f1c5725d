package bastion

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestMistakesComeAtOnceBeforeTheFirstResource(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	inputs, github, key := smallest(t, cloud), newGithub(t), newKey(t)
	github.keys.Store("keyless", "")
	inputs["githubUrl"] = github.url
	private := lab.Do(t, cloud.Network, "POST", "networks", object{"network": object{"name": "private"}}).Object("network").String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Network, "DELETE", "networks/"+private, nil) })
	twin, _ := newImage(t, cloud, "twin", nil)
	newImage(t, cloud, "twin", nil)
	newImage(t, cloud, "demanding", object{"min_ram": 512, "min_disk": 20})
	before := cloud.Contents(t)
	var noise string // it does not compress
	for range 4000 {
		noise += rand.Text()
	}

	stack := cli.YAML(t, cloud, "")
	stack.WriteFile("id_ed25519", key.private)
	for _, c := range []struct {
		command string
		inputs  object
		want    []string
	}{
		{"up", object{
			"flavor": "tiny", "image": "twin", "externalNetwork": "private", "allowedCidrs": list{"198.51.100.0/33"},
			"sshPublicKeys": list{key.private}, "sshPublicKeyFiles": list{"id_ed25519"}, "githubUsers": list{"nobody", "keyless"},
			"users": list{object{"name": "root"}}, "securityGroups": list{"web"},
		}, []string{
			`flavor: flavor "tiny" not found`, inputs.String("flavor"), `image: the name "twin" matches 2 images`, twin,
			`externalNetwork: the network "private" is not external; available: PUBLICNET`, "allowedCidrs[0]: ",
			"sshPublicKeys[0]: this is a private key", "sshPublicKeyFiles[0]: id_ed25519: this is a private key",
			`githubUsers[0]: ` + github.url + ` has no user "nobody"`, `githubUsers[1]: "keyless" has no SSH keys`,
			"users[0].name: ", "users[0]: this account has no key", `securityGroups[0]: security group "web" not found`,
		}},
		{"preview", object{"image": "demanding", "availabilityZone": "nowa"}, []string{
			`availabilityZone: availability zone "nowa" not found; did you mean "nova"?`,
			`flavor: "` + inputs.String("flavor") + `" has 128 MiB of RAM, but the image needs 512`,
			`flavor: "` + inputs.String("flavor") + `" has a disk of 1 GiB, but the image needs 20`,
		}},
		{"preview", object{"userData": "#!/bin/sh\n" + noise, "image": "demandng", "externalNetwork": "public", "bootVolumeType": "floppy"}, []string{
			`bootVolumeType: volume type "floppy" not found`,
			"Nova's limit is 65535", `did you mean "demanding"?`, `external network "public" not found`, "PUBLICNET",
		}},
	} {
		stack.Program(program(t, object{"gate": bastion(with(inputs, c.inputs))}))
		output := stack.Fail(c.command, "--diff")
		for _, want := range c.want {
			assert.Contains(t, output, want)
		}
		assert.NotContains(t, output+stack.State(), strings.Split(key.private, "\n")[3])
	}
	assert.ElementsMatch(t, before, cloud.Contents(t))
}

func TestWhatThisRunStillMakesIsCheckedWhenItExists(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	inputs := smallest(t, cloud)
	// A provider stands for any resource whose output is known before it exists, as an ImageCatalog's names are.
	stack := cli.YAML(t, cloud, program(t, object{
		"catalog": object{"type": "pulumi:providers:openstackx", "properties": object{"region": "future"}},
		"known":   bastion(with(inputs, object{"image": "${catalog.region}", "flavor": "${catalog.id}"})),
		"waiting": with(bastion(with(inputs, object{"image": "future"})), object{"options": object{"dependsOn": list{"${catalog}"}}}),
	}))
	assert.Equal(t, []string{"create", "create"}, stack.Preview().Ops(":Instance"))
	before := cloud.Contents(t)
	assert.Contains(t, stack.Fail("up"), `image "future" not found`)
	assert.ElementsMatch(t, before, cloud.Contents(t))
}

func TestUpFinishesOnceTheCloudsReasonIsFixed(t *testing.T) {
	t.Parallel()
	admin, cloud := lab.Admin(t), lab.NewProject(t)
	proxy := faultproxy.New(t, cloud)
	flavor, _ := newFlavor(t, cloud, lab.Unique("flavor"), 128, 1)
	diskless, _ := newFlavor(t, cloud, lab.Unique("flavor"), 128, 0)
	larger, _ := newFlavor(t, cloud, lab.Unique("flavor"), 256, 2)
	_, removeImage := newImage(t, cloud, "linux", nil)
	inputs := object{"flavor": flavor, "image": "linux", "allowedCidrs": list{"198.51.100.7"}, "sshPublicKeys": list{newKey(t).public}}
	stack := cli.YAML(t, proxy.Cloud, program(t, object{"gate": bastion(inputs)}))

	proxy.Inject(faultproxy.Fault{
		Match: faultproxy.Match{Method: "POST", Path: "/floatingips$"}, Status: 400,
		Body: `{"NeutronError": {"type": "ExternalIpAddressExhausted", "message": "Unable to find any IP address"}}`,
	})
	// Meanwhile our own requests meet a flaky cloud, and the answer to one that adds rules is lost.
	for _, path := range []string{"/flavors/detail$", "/images$", "/networks$", "/servers/detail$"} {
		ours := faultproxy.Match{Ours: true, Method: "GET", Path: path}
		proxy.Inject(faultproxy.Fault{Match: ours, Status: 503}, faultproxy.Fault{Match: ours, Truncate: true})
	}
	proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Ours: true, Method: "POST", Path: "/security-group-rules$"}, Applied: true, Reset: true})
	assert.Contains(t, stack.Fail("up"), "Unable to find any IP address")

	creation := faultproxy.ServerCreations
	proxy.Inject(faultproxy.Fault{Match: creation, Status: 403, Body: `{"forbidden": {"message": "Quota exceeded for instances"}}`})
	assert.Contains(t, stack.Fail("up"), "Quota exceeded for instances")
	assert.Zero(t, proxy.Pending())

	const noHostHas = "trait:HW_CPU_X86_AVX512F"
	lab.Do(t, admin.Compute, "POST", "flavors/"+flavor+"/os-extra_specs", object{"extra_specs": object{noHostHas: "required"}})
	assert.Contains(t, stack.Fail("up"), "Nova's reason: No valid host was found")
	lab.Do(t, admin.Compute, "DELETE", "flavors/"+flavor+"/os-extra_specs/"+noHostHas, nil)
	stack.Up()
	stack.ExpectNoChanges()
	servers := lab.List(t, cloud.Compute, "servers/detail", "servers")
	require.Len(t, servers, 1)
	assert.Equal(t, "ACTIVE", servers[0]["status"])
	assert.Len(t, ingressOf(t, cloud, stack.Outputs().Object("gate").String("securityGroupId")), 1)

	t.Run("another flavor resizes, unless the disk would shrink", func(t *testing.T) {
		stack := stack.With(t)
		stack.Program(program(t, object{"gate": bastion(with(inputs, object{"flavor": larger}))}))
		assert.Equal(t, []string{"update gate-flavor", "update gate-server-flavor"}, changed(stack.Preview()))
		stack.Program(program(t, object{"gate": bastion(with(inputs, object{"flavor": diskless}))}))
		assert.Contains(t, stack.Fail("preview"), "change `generation` too")
		stack.Program(program(t, object{"gate": bastion(inputs)}))
	})

	removeImage()
	current, removeCurrent := newImage(t, cloud, "linux", nil)
	t.Run("up --replace starts from the current build", func(t *testing.T) {
		stack := stack.With(t)
		stack.Up("--replace", "**::gate-server")
		assert.Equal(t, current, serverOf(t, stack.Outputs().Object("gate")).Object("image").String("id"))
		stack.ExpectNoChanges()
	})

	stack.Destroy()
	removeCurrent()
	assert.Empty(t, cloud.Contents(t))
}
