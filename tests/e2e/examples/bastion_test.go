package examples

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/programs"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPmNnrAIfV+n8+SbEs2UElAsC/GAKeA4DM6NE+g16GTj"

// checkBastion asks OpenStack about a project's only server, and returns it.
func checkBastion(t *testing.T, cloud *lab.Cloud, outputs lab.Object, flavor string, allowed ...string) lab.Object {
	t.Helper()
	servers := lab.List(t, lab.Admin(t).Compute, "servers/detail?all_tenants=1&project_id="+cloud.ProjectID, "servers")
	require.Len(t, servers, 1)
	server := servers[0]
	assert.Equal(t, "ACTIVE", server.String("status"))
	assert.Equal(t, flavor, server.Object("flavor").String("original_name"))
	userData, err := base64.StdEncoding.DecodeString(server.String("OS-EXT-SRV-ATTR:user_data"))
	require.NoError(t, err)
	assert.Contains(t, string(userData), publicKey)

	ports := lab.List(t, cloud.Network, "ports?device_id="+server.String("id"), "ports")
	require.Len(t, ports, 1)
	addresses := lab.List(t, cloud.Network, "floatingips?port_id="+ports[0].String("id"), "floatingips")
	require.Len(t, addresses, 1)
	assert.Equal(t, addresses[0].String("floating_ip_address"), outputs.String("publicIp"))
	assert.Contains(t, outputs.String("knownHosts"), "ssh-ed25519 ")

	var admitted []string
	for _, rule := range lab.List(t, cloud.Network, "security-group-rules?direction=ingress&security_group_id="+groupOf(t, cloud, server), "security_group_rules") {
		assert.Equal(t, 22, rule.Int("port_range_min"))
		admitted = append(admitted, rule.String("remote_ip_prefix"))
	}
	assert.ElementsMatch(t, allowed, admitted)
	return server
}

func groupOf(t *testing.T, cloud *lab.Cloud, server lab.Object) string {
	groups := lab.List(t, cloud.Network, "ports?device_id="+server.String("id"), "ports")[0]["security_groups"].([]any)
	require.Len(t, groups, 1)
	return groups[0].(string)
}

// teamOnTheLab returns a file of examples/bastion, as the project "team" with a flavor and an image that the lab has.
func teamOnTheLab(t *testing.T, file, flavor string) string {
	return strings.NewReplacer("name: bastion", "name: team", "SCS-1V-2", flavor, "Ubuntu 24.04", flavor).
		Replace(programs.Read(t, lab.Path("examples/bastion", file)))
}

// deployTheBastion deploys in Python, and then carries on with the same stack in Go and in YAML.
func deployTheBastion(t *testing.T, cloud *lab.Cloud, flavor string, python, golang programs.Runtime) {
	programs.Image(t, cloud, flavor)
	before, dir := cloud.Contents(t), t.TempDir()
	inYAML := teamOnTheLab(t, "Pulumi.yaml", flavor)
	require.NoError(t, os.WriteFile(dir+"/Pulumi.yaml", []byte(inYAML), 0o644))
	stack := cli.In(t, cloud, dir, "dev")
	stack.WriteFile("__main__.py", teamOnTheLab(t, "__main__.py", flavor))
	stack.WriteFile("keys/ann.pub", publicKey)
	stack.WriteFile("keys/ben.pub", publicKey)

	python.Use(stack, "team")
	stack.Up("--config", "allowedCidr=198.51.100.0/24")
	checkBastion(t, cloud, stack.Outputs(), flavor, "198.51.100.0/24")
	golang.Use(stack, "team")
	stack.ExpectNoChanges()
	stack.WriteFile("Pulumi.yaml", inYAML)
	// Unlike the SDKs, YAML asks for no version of the plugin, so its providers differ.
	for _, change := range stack.Preview().Changes {
		assert.Equal(t, "pulumi:providers:openstackx", change.Type, change)
	}

	stack.Destroy()
	assert.Equal(t, before, cloud.Contents(t))
}

func passNestedInputs(t *testing.T, golang programs.Runtime) {
	cloud := lab.NewProject(t)
	stack := cli.YAML(t, cloud, "")
	golang.Use(stack, "test")
	stack.WriteFile("nested.qcow2", string(imagesource.Image(t, "qcow2", "nested")))

	stack.Up()
	images := lab.List(t, cloud.Image, "images?owner="+cloud.ProjectID, "images")
	require.Len(t, images, 1)
	assert.Subset(t, images[0], lab.Object{"name": "nested", "visibility": "private", "image_original_user": "output-user", "note": "hush-hush"})
	assert.NotContains(t, stack.State(), "hush-hush")
}
