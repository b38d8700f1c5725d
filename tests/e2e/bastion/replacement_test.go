package bastion

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// onlyServer returns the project's one server, with its user data.
func onlyServer(t testing.TB, cloud *lab.Cloud) object {
	all := lab.List(t, cloud.Compute, "servers", "servers")
	require.Len(t, all, 1)
	return serverOf(t, object{"serverId": all[0]["id"]})
}

func TestARemovedUserLosesAccessWhateverElseHappens(t *testing.T) {
	t.Parallel()
	cloud, github := lab.NewProject(t), newGithub(t)
	proxy, leaver, forgetful := faultproxy.New(t, cloud), newKey(t).public, newKey(t).public
	github.keys.Store("forgetful", forgetful)
	stays, leaves := object{"name": "stays", "githubUser": "forgetful"}, object{"name": "leaves", "sshPublicKeys": list{leaver}}
	inputs := with(smallest(t, cloud), object{"githubUrl": github.url, "users": list{stays, leaves}})
	stack := cli.YAML(t, proxy.Cloud, "")
	write := func(inputs object, retain bool, others object) {
		gate := with(bastion(inputs), object{"options": object{"retainOnDelete": retain}})
		stack.Program(program(t, with(others, object{"gate": gate})))
	}
	write(inputs, true, object{})
	stack.Up()
	first := stack.Outputs().Object("gate")

	// The server alone cannot change, and the outputs say so.
	inputs["users"] = list{stays}
	write(with(inputs, object{"sshPort": 2222}), true, object{})
	assert.Contains(t, stack.Up("--target", "**::gate-server").Output, "the server keeps its accounts and keys")
	assert.Equal(t, first, stack.Outputs().Object("gate"))

	// The old server is retained, another user's account is gone, and a neighbour fails during the deletion.
	github.keys.Delete("forgetful")
	deleting, refused := make(chan struct{}), make(chan struct{})
	neighbour := faultproxy.Match{Method: "POST", Path: "/images$"}
	proxy.Inject(
		faultproxy.Fault{Match: neighbour, Status: 400, Do: func(faultproxy.Request) { waitFor(t, deleting); close(refused) }},
		faultproxy.Fault{Match: faultproxy.Match{Method: "DELETE", Path: "/servers/"}, Do: func(faultproxy.Request) {
			close(deleting)
			waitFor(t, refused)
		}},
	)
	disk := imagesource.Raw("other", 1<<20)
	image := object{"name": "other", "url": imagesource.New(t).Put("other.raw", disk), "checksum": "sha256:" + imagesource.SHA256(disk)}
	write(inputs, true, object{"images": object{"type": "openstackx:index:ImageCatalog", "properties": object{"images": list{image}}}})
	assert.Contains(t, stack.Fail("up"), "no key of this user logs in")
	require.Zero(t, proxy.Pending())
	server := onlyServer(t, cloud)
	assert.Equal(t, list{"ACTIVE", server["id"]}, list{server["status"], portOf(t, cloud, first)["device_id"]})
	assert.Equal(t, fmt.Sprint(inputs["sshPublicKeys"]), fmt.Sprint(configOf(t, server).keys()["bastion"]))
	assert.NotContains(t, userDataOf(t, server), leaver)
	assert.NotContains(t, userDataOf(t, server), forgetful)

	// A replacement that Nova refuses is taken back.
	proxy.Inject(faultproxy.Fault{Match: faultproxy.ServerCreations, Status: 403})
	write(with(inputs, object{"generation": 1}), false, object{})
	assert.Contains(t, stack.Fail("up"), "the bastion has no working server")
	write(inputs, false, object{})
	stack.Up()
	stack.ExpectNoChanges()
	last := stack.Outputs().Object("gate")
	assert.Equal(t, onlyServer(t, cloud)["id"], last["serverId"])
	assert.Equal(t, inputs["sshPublicKeys"], last["authorizedKeys"])
}

// waitFor lets a request go on when the test ends, even if the event never came.
func waitFor(t *testing.T, event <-chan struct{}) {
	select {
	case <-event:
	case <-t.Context().Done():
	}
}

func TestABastionIsResizedAfterItsFlavorWasDeleted(t *testing.T) {
	t.Parallel()
	admin, cloud := lab.Admin(t), lab.NewProject(t)
	flavor, image := lab.Unique("flavor"), lab.Unique("image")
	_, removeFlavor := newFlavor(t, cloud, flavor, 128, 1)
	larger, _ := newFlavor(t, cloud, lab.Unique("flavor"), 256, 1)
	own, _ := newImage(t, cloud, image, nil)
	newImage(t, admin, image, object{"visibility": "public"})
	inputs := object{
		"flavor": object{"fn::secret": flavor}, "image": object{"fn::secret": image}, "createKeyPair": true,
		"allowedCidrs": list{"198.51.100.7"}, "sshPublicKeys": list{newKey(t).public},
	}
	// Nova allows no dot in a key pair's name.
	write := func(inputs object) string {
		return program(t, object{"gate": with(bastion(inputs), object{"name": "gate.eu"})})
	}
	stack := cli.YAML(t, cloud, write(inputs))
	stack.Up()
	before := onlyServer(t, cloud)
	assert.Equal(t, own, before.Object("image")["id"], "the project's own image wins over the cloud's")
	assert.False(t, strings.Contains(stack.State(), flavor) || strings.Contains(stack.State(), image), "a secret came back plain")

	removeFlavor()
	stack.Must("refresh")
	stack.Program(write(with(inputs, object{"flavor": larger})))
	assert.Equal(t, []string{"update gate.eu-flavor", "update gate.eu-server-flavor"}, changed(stack.Up()))
	after := onlyServer(t, cloud)
	assert.Equal(t, list{before["id"], "ACTIVE", 256}, list{after["id"], after["status"], after.Object("flavor").Int("ram")})
	stack.Preview("--expect-no-changes")
	stack.ExpectNoChanges()
}
