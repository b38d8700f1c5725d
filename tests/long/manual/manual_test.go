// Package manual has the slow runs of what the manual shows.
package manual

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/programs"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

func TestTheTwoLineCatalogInPython(t *testing.T) {
	t.Parallel()
	lab.Exclusive(t, "scs-flavors") // Its images are public, and others check the whole cloud against SCS.
	cloud, publishers := lab.NewProject(t, "admin"), imagesource.NewPublishers(t)
	builds := map[string]imagesource.Build{"Ubuntu 24.04": publishers.Publish(t, "ubuntu-24.04"), "Debian 12": publishers.Publish(t, "debian-12")}
	stack := cli.Copy(t, cloud, "examples/images")
	python, _ := programs.Python(t)
	python.Use(stack, "images")
	// The publishers' stand-in has another address and key.
	mirrors, err := json.Marshal(publishers.Mirrors())
	require.NoError(t, err)
	stack.Adapt("__main__.py", "RAW,\n",
		fmt.Sprintf(`RAW, mirrors=%s, images=[{"name": "Ubuntu 24.04", "signing_keys": [%q]}]`, mirrors, publishers.Key.File))

	stack.Up()
	ids := stack.Outputs().Object("ids")
	assert.Len(t, ids, len(builds))
	for name, build := range builds {
		assert.Subset(t, lab.Do(t, cloud.Image, "GET", "images/"+ids.String(name), nil),
			lab.Object{"name": name, "visibility": "public", "disk_format": "raw", "os_hash_value": imagesource.SHA512(build.Raw)})
	}
}

// The page shows the output with "…" for what it leaves out.
func TestAMistakeInPythonLooksAsTheManualSays(t *testing.T) {
	t.Parallel()
	stack := cli.Copy(t, lab.NewProject(t), "examples/bastion")
	python, interpreter := programs.Python(t)
	python.Use(stack, "bastion")
	stack.WriteFile("keys/ann.pub", publicKey)
	output := stack.Fail("preview", "--config", "allowedCidr=198.51.100.7/24")

	_, shown, found := strings.Cut(programs.Read(t, lab.Path("docs/languages.md")), "```console\n$ pulumi preview\n")
	require.True(t, found)
	// What follows varies, since the engine interrupts the program.
	shown, _, _ = strings.Cut(shown, "Traceback")
	for part := range strings.FieldsFuncSeq(shown, func(r rune) bool { return r == '\n' || r == '…' }) {
		before, rest, found := strings.Cut(output, strings.TrimSpace(part))
		require.True(t, found, "%q is not in the rest of the output:\n%s", part, output)
		assert.NotContains(t, before, "\n    Traceback")
		output = rest
	}

	lab.Need(t, "python-lint")
	stack.WriteFile("wrong.py", `import pulumi_openstackx as x
x.BastionStack("b", flavor=1)
x.BastionStack("b", users=[{"name": "ann", "sudoo": True}])
x.ImageCatalog("i", standard="recommended")
`)
	mypy := lab.Command(t, "mypy", "--strict", "--python-executable", interpreter, "__main__.py", "wrong.py")
	onlyWrongFails(t, stack, mypy, "__main__.py", "wrong.py:2: error", "wrong.py:3: error", "wrong.py:4: error")
}

func TestTheUnitTestInGo(t *testing.T) {
	t.Parallel()
	programs.CheckUnitTest(t, "main.go", `Name: "ben",`, `Name: "ben", Sudo: pulumi.Bool(true),`, "go", "test")
}

func TestBastionInTypeScript(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	name := cloud.NewFlavor(t, 1, 2048, 20)
	programs.Image(t, cloud, name)
	stack := cli.Copy(t, cloud, "examples/bastion-typescript")
	sdks.InstallNode(t, stack.Dir, sdks.Build(t, "nodejs", ""))

	stack.WriteFile("wrong.ts", "import * as x from '@pulumi/openstackx';\nnew x.BastionStack('b', { flavor: 1, image: 'i', allowedCidrs: [] });\n")
	stack.WriteFile("check.json", `{"extends": "./tsconfig.json", "files": ["index.ts", "wrong.ts"]}`)
	onlyWrongFails(t, stack, lab.Command(t, "tsc", "--noEmit", "--project", "check.json"), "index.ts", "wrong.ts(2,")
	// The program is type-checked by now, and each run would do it again.
	stack.Env = append(stack.Env, "PULUMI_NODEJS_TRANSPILE_ONLY=true")

	stack.Up("--config", "flavor="+name, "--config", "image="+name, "--config", "allowedCidr=198.51.100.0/24",
		"--config", "sshPublicKeyFile="+stack.WriteFile("key.pub", publicKey))
	servers := lab.List(t, cloud.Compute, "servers/detail", "servers")
	require.Len(t, servers, 1)
	assert.Equal(t, "ACTIVE", servers[0].String("status"))
	addresses := lab.List(t, cloud.Network, "floatingips?project_id="+cloud.ProjectID, "floatingips")
	require.Len(t, addresses, 1)
	assert.Equal(t, addresses[0].String("floating_ip_address"), stack.Outputs().String("publicIp"))
	stack.ExpectNoChanges()
}

// onlyWrongFails runs a type checker on an example and on misuses of the SDK, which shows that the SDK is typed.
func onlyWrongFails(t *testing.T, stack *cli.Stack, checker *exec.Cmd, example string, wrong ...string) {
	checker.Dir = stack.Dir
	output, err := checker.CombinedOutput()
	require.Error(t, err, "%s", output)
	for _, place := range wrong {
		assert.Contains(t, string(output), place)
	}
	assert.NotContains(t, string(output), example)
}
