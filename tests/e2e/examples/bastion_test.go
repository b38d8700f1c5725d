// Package examples deploys the programs in examples/ that show languages, environments and pipelines.
package examples

import (
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPmNnrAIfV+n8+SbEs2UElAsC/GAKeA4DM6NE+g16GTj"

// newFlavor makes a flavor with a disk, since the lab has no volumes. It is private, so no other test sees it.
func newFlavor(t *testing.T, users ...*lab.Cloud) string {
	admin, name := lab.Admin(t), lab.Unique("flavor")
	fields := lab.Object{"name": name, "vcpus": 1, "ram": 2048, "disk": 20, "os-flavor-access:is_public": false}
	id := lab.Do(t, admin.Compute, "POST", "flavors", lab.Object{"flavor": fields}).Object("flavor").String("id")
	t.Cleanup(func() { lab.Do(t, admin.Compute, "DELETE", "flavors/"+id, nil) })
	for _, user := range users {
		lab.Do(t, admin.Compute, "POST", "flavors/"+id+"/action", lab.Object{"addTenantAccess": lab.Object{"tenant": user.ProjectID}})
	}
	return name
}

func newImage(t *testing.T, cloud *lab.Cloud) string {
	name := lab.Unique("image")
	id := lab.Do(t, cloud.Image, "POST", "images", lab.Object{"name": name, "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Image, "DELETE", "images/"+id, nil) })
	lab.Do(t, cloud.Image, "PUT", "images/"+id+"/file", bytes.NewReader(imagesource.Raw(name, 4096)))
	return name
}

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

// deployBastion follows an example's README. prepare stands for its step that fetches the SDK.
func deployBastion(t *testing.T, example string, prepare func(*cli.Stack)) {
	cloud := lab.NewProject(t)
	flavor, image := newFlavor(t, cloud), newImage(t, cloud)
	before := cloud.Contents(t)
	stack := cli.Copy(t, cloud, example)
	prepare(stack)
	stack.Must("config", "set-all", "--plaintext=openstack:cloud="+cloud.Name, "--plaintext=flavor="+flavor, "--plaintext=image="+image,
		"--plaintext=allowedCidr=198.51.100.0/24", "--plaintext=sshPublicKeyFile="+stack.WriteFile("key.pub", publicKey))

	stack.Up()
	outputs := stack.Outputs()
	checkBastion(t, cloud, outputs, flavor, "198.51.100.0/24")
	assert.Contains(t, outputs.String("sshCommand"), outputs.String("publicIp"))
	stack.ExpectNoChanges()
	stack.Destroy()
	assert.Equal(t, before, cloud.Contents(t))
}

func TestBastionInPython(t *testing.T) {
	t.Parallel()
	deployBastion(t, "examples/bastion-python", func(stack *cli.Stack) {
		// pip builds inside the folder that it installs.
		sdk := t.TempDir()
		require.NoError(t, os.CopyFS(sdk, os.DirFS(lab.Path("sdk/python"))))
		python := sdks.InstallPython(t, stack.Dir, sdk)

		lab.Need(t, "python-lint")
		stack.WriteFile("wrong.py", "import pulumi_openstackx as x\nx.BastionStack('b', flavor=1, image='i', allowed_cidrs=[])\n")
		check := lab.Command(t, "mypy", "--python-executable", python, "--cache-dir", lab.Path(".lab/mypy-example"), "__main__.py", "wrong.py")
		check.Dir = stack.Dir
		onlyWrongFails(t, check, "wrong.py:2:", "__main__.py")
	})
}

// useGoSDK mends the example's relative path to the SDK, which the copy has broken.
func useGoSDK(t *testing.T, stack *cli.Stack) {
	lab.Need(t, "pulumi-language-go")
	edit := exec.Command("go", "mod", "edit", "-replace", "github.com/openstackx/pulumi-openstackx/sdk="+lab.Path("sdk"))
	edit.Dir = stack.Dir
	lab.Run(t, edit)
}

func TestBastionInGo(t *testing.T) {
	t.Parallel()
	deployBastion(t, "examples/bastion-go", func(stack *cli.Stack) { useGoSDK(t, stack) })
}

func TestTheGoSDKPassesNestedInputs(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	stack := cli.Copy(t, cloud, "examples/bastion-go")
	useGoSDK(t, stack)
	program, err := os.ReadFile("testdata/nested.go")
	require.NoError(t, err)
	stack.WriteFile("main.go", string(program))
	stack.WriteFile("Pulumi.yaml", "name: bastion-go\nruntime: go\n")
	stack.WriteFile("nested.qcow2", string(imagesource.Image(t, "qcow2", "nested")))

	stack.Up()
	images := lab.List(t, cloud.Image, "images?owner="+cloud.ProjectID, "images")
	require.Len(t, images, 1)
	assert.Subset(t, images[0], lab.Object{"name": "nested", "visibility": "private", "image_original_user": "output-user", "note": "hush-hush"})
	assert.NotContains(t, stack.State(), "hush-hush")
}

func TestBastionInTypeScript(t *testing.T) {
	t.Parallel()
	deployBastion(t, "examples/bastion-typescript", func(stack *cli.Stack) {
		sdks.InstallNode(t, stack.Dir, sdks.Build(t, "nodejs", ""))

		wrong := stack.WriteFile("wrong.ts", "import * as x from '@pulumi/openstackx';\nnew x.BastionStack('b', { flavor: 1, image: 'i', allowedCidrs: [] });\n")
		stack.WriteFile("check.json", `{"extends": "./tsconfig.json", "files": ["index.ts", "`+filepath.Base(wrong)+`"]}`)
		check := lab.Command(t, "tsc", "--noEmit", "--project", "check.json")
		check.Dir = stack.Dir
		onlyWrongFails(t, check, "wrong.ts(2,", "index.ts")
		// The program is type-checked by now, and each run would do it again.
		stack.Env = append(stack.Env, "PULUMI_NODEJS_TRANSPILE_ONLY=true")
	})
}

// onlyWrongFails runs a type checker on an example and on a misuse of the SDK, which shows that the SDK is typed.
func onlyWrongFails(t *testing.T, checker *exec.Cmd, wrong, example string) {
	output, err := checker.CombinedOutput()
	require.Error(t, err, "%s", output)
	assert.Contains(t, string(output), wrong)
	assert.NotContains(t, string(output), example)
}
