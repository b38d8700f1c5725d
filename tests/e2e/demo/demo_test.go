// Package demo tests the program in the repository's root, which make demo deploys.
package demo

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(lab.Path(name))
	require.NoError(t, err)
	return string(text)
}

func standardFlavors(t *testing.T, cloud *lab.Cloud) map[string]string {
	ids := map[string]string{}
	for _, flavor := range lab.List(t, cloud.Compute, "flavors/detail", "flavors") {
		if name := flavor.String("name"); name == "SCS-2V-4-20s" || name == "SCS-1V-4" {
			ids[name] = flavor.String("id")
		}
	}
	return ids
}

func TestTheDemoDeploysFlavorsAnImageAndABastion(t *testing.T) {
	lab.Exclusive(t, "scs-flavors")
	cloud := lab.NewProject(t, "admin")
	require.Empty(t, standardFlavors(t, cloud), "the lab still holds the demo; run make lab-down first")
	project := t.TempDir()
	require.NoError(t, os.WriteFile(project+"/Pulumi.yaml", []byte(read(t, "Pulumi.yaml")), 0o644))
	stack := cli.In(t, cloud, project, "dev")
	stack.WriteFile("base.qcow2", string(imagesource.Image(t, "qcow2", "demo")))
	stack.WriteFile("key.pub", publicKey)
	stack.Must("config", "set-all", "--plaintext", "imageFile=base.qcow2", "--plaintext", "myAddress=198.51.100.7", "--plaintext", "myKeyFile=key.pub")

	preview := stack.Preview()
	assert.Equal(t, []string{"create"}, preview.Ops(":Instance"))
	assert.Len(t, preview.Ops(":Flavor"), 15)
	assert.Empty(t, cloud.Contents(t))
	assert.Empty(t, standardFlavors(t, cloud))

	stack.Up()
	servers := lab.List(t, cloud.Compute, "servers/detail", "servers")
	require.Len(t, servers, 1)
	assert.Equal(t, "ACTIVE", servers[0].String("status"))
	assert.Equal(t, "SCS-2V-4-20s", servers[0].Object("flavor").String("original_name"))
	image := lab.Do(t, cloud.Image, "GET", "images/"+servers[0].Object("image").String("id"), nil)
	assert.Equal(t, "base", image.String("name"))
	addresses := lab.List(t, cloud.Network, "floatingips?project_id="+cloud.ProjectID, "floatingips")
	require.Len(t, addresses, 1)
	assert.Equal(t, addresses[0].String("floating_ip_address"), stack.Outputs().String("address"))
	port := lab.Do(t, cloud.Network, "GET", "ports/"+addresses[0].String("port_id"), nil).Object("port")
	assert.Equal(t, servers[0].String("id"), port.String("device_id"))
	stack.ExpectNoChanges()
	stack.ExpectUpgradeFrom("testdata/released-state.json")

	stack.Destroy()
	assert.Empty(t, cloud.Contents(t))
	assert.Empty(t, standardFlavors(t, cloud))
}

func TestMissingAndMalformedInputsComeInOneMessage(t *testing.T) {
	cloud := lab.NewProject(t)
	stack := cli.YAML(t, cloud, `
resources:
  bastion:
    type: openstackx:BastionStack
    properties: {flavor: "", image: "", allowedCidrs: [198.51.100.300]}
`)
	output := stack.Fail("up")
	for _, problem := range []string{"flavor: is required", "image: is required", "allowedCidrs[0]: "} {
		assert.Contains(t, output, problem)
	}
	assert.Empty(t, cloud.Contents(t))
}
