// Package usage checks the function getUsage against servers and volumes of several projects.
package usage

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// create makes a server or a volume that lasts as long as the test, and waits for its status.
func create(t *testing.T, service *gophercloud.ServiceClient, kind, status string, fields lab.Object) string {
	id := lab.Do(t, service, "POST", kind+"s", lab.Object{kind: fields}).Object(kind).String("id")
	path := kind + "s/" + id
	await := func() {
		for lab.Do(t, service, "GET", path, nil).Object(kind).String("status") != status {
			time.Sleep(300 * time.Millisecond)
		}
	}
	await()
	t.Cleanup(func() {
		await()
		lab.Do(t, service, "DELETE", path, nil)
	})
	return id
}

func program(t *testing.T, arguments lab.Object) string {
	text, err := json.Marshal(lab.Object{"usage": lab.Object{"fn::invoke": lab.Object{"function": "openstackx:getUsage", "arguments": arguments}}})
	require.NoError(t, err)
	return "outputs: " + string(text) + "\n"
}

// users gives the names of the servers, volumes and projects for each ID.
func users(all []lab.Object) map[string][]string {
	found := map[string][]string{}
	for _, subject := range all {
		names := []string{}
		for _, kind := range []string{"servers", "volumes", "projects"} {
			for _, user := range subject.Objects(kind) {
				names = append(names, user.String("name"))
			}
		}
		found[subject.String("id")] = names
	}
	return found
}

func TestUsageNamesTheUsersThatTheCredentialsCanSee(t *testing.T) {
	owner, tenant := seriesrig.Project(t), lab.NewProject(t)
	name, flavor, otherFlavor := lab.Unique("image"), owner.NewFlavor(t, 1, 512, 1), tenant.NewFlavor(t, 1, 512, 1)
	image := seriesrig.Upload(t, owner, name, seriesrig.Disk(1), lab.Object{"visibility": "community", "os_hidden": true})
	unused := seriesrig.Upload(t, owner, lab.Unique("unused"), seriesrig.Disk(2), nil)
	deleted := seriesrig.Upload(t, owner, lab.Unique("deleted"), seriesrig.Disk(3), nil)
	create(t, owner.Compute, "server", "ACTIVE", lab.Object{"name": "own", "flavorRef": flavor, "imageRef": image, "networks": "none"})
	create(t, owner.Compute, "server", "ACTIVE", lab.Object{"name": "orphan", "flavorRef": flavor, "imageRef": deleted, "networks": "none"})
	lab.Do(t, owner.Image, "DELETE", "images/"+deleted, nil)
	volume := create(t, tenant.Volume, "volume", "available", lab.Object{"name": "root", "size": 1, "imageRef": image})
	create(t, tenant.Compute, "server", "ACTIVE", lab.Object{
		"name": "on-volume", "flavorRef": otherFlavor, "networks": "none",
		"block_device_mapping_v2": []lab.Object{{"uuid": volume, "source_type": "volume", "destination_type": "volume", "boot_index": 0}},
	})

	proxy := faultproxy.New(t, lab.Admin(t))
	stack := cli.YAML(t, proxy.Cloud, program(t, lab.Object{}))
	stack.Up()
	result := stack.Outputs().Object("usage")
	assert.Equal(t, true, result["allProjects"])
	images, flavors := users(result.Objects("images")), users(result.Objects("flavors"))
	assert.ElementsMatch(t, []string{"on-volume", "own", "root", owner.ProjectName, tenant.ProjectName}, images[image])
	assert.Equal(t, []string{}, images[unused])
	assert.Equal(t, []string{"orphan", owner.ProjectName}, images[deleted])
	assert.Equal(t, []string{"orphan", "own", owner.ProjectName}, flavors[flavor])
	assert.Equal(t, []string{"on-volume", tenant.ProjectName}, flavors[otherFlavor])
	assert.Len(t, proxy.Requests(faultproxy.Match{Service: "compute", Path: "/servers"}), 1)
	assert.Empty(t, proxy.Requests(faultproxy.Match{Writes: true}))

	reader := stack.As(proxy.For(owner.NewUser(t, "reader")))
	reader.Program(program(t, lab.Object{"images": []string{name}}))
	reader.Up()
	result = stack.Outputs().Object("usage")
	assert.Equal(t, false, result["allProjects"])
	assert.Equal(t, map[string][]string{image: {"own", owner.ProjectName}}, users(result.Objects("images")))
	assert.Empty(t, result["flavors"])

	t.Log("neither a misspelt name nor an outage reads as no users")
	reader.Program(program(t, lab.Object{"images": []string{name + "x"}}))
	assert.Contains(t, reader.Fail("preview"), "did you mean")
	proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Path: "/volumes/detail"}, Status: http.StatusBadRequest})
	assert.Contains(t, reader.Fail("preview"), "listing volumes")
}
