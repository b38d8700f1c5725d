package orc

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

func followPlan(t *testing.T, stack *cli.Stack) (preview cli.Result) {
	t.Helper()
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	preview = stack.Preview("--save-plan", "plan.json")
	stack.Up("--plan", "plan.json")
	return preview
}

func failedReplacements(t *testing.T) {
	cloud, source, namespace, name := lab.NewProject(t, "admin"), imagesource.New(t), orcrig.NewNamespace(t), lab.Unique("kept")
	proxy := faultproxy.New(t, cloud) // ORC goes through it too
	program := func(ram int, build, checksum string) string {
		disk := imagesource.Image(t, "qcow2", build)
		if checksum == "" {
			disk = disk[:len(disk)-1000]
		} else {
			checksum = "checksum: " + imagesource.SHA512(imagesource.Image(t, "qcow2", checksum))
		}
		return fmt.Sprintf(`
outputs: {flavor: "${flavors.ids[\"%[2]s\"]}", image: "${images.ids[\"%[2]s\"]}"}
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {install: false, namespace: %[1]s}
  flavors:
    type: openstackx:FlavorCatalog
    properties: {orc: "${orc.credentialsRef}", flavors: [{name: %[2]s, ram: %[3]d, vcpus: 1, disk: 1}]}
  images:
    type: openstackx:ImageCatalog
    properties: {orc: "${orc.credentialsRef}", images: [{name: %[2]s, url: %[4]q, %[5]s}]}
`, namespace, name, ram, source.Put("/"+build+".img", disk), checksum)
	}
	expect := func(ram int, build string) lab.Object {
		t.Helper()
		flavors, images := orcrig.FlavorsNamed(t, name), orcrig.ImagesNamed(t, name)
		require.Len(t, flavors, 1)
		require.Len(t, images, 1)
		assert.Equal(t, ram, flavors[0].Int("ram"))
		assert.Equal(t, imagesource.SHA512(imagesource.Image(t, "qcow2", build)), images[0].String("os_hash_value"))
		assert.Len(t, orcrig.InNamespace(t, namespace), 3, "no trial is left")
		assert.Len(t, lab.List(t, cloud.Image, "images?owner="+cloud.ProjectID, "images"), 1)
		return lab.Object{"flavor": flavors[0]["id"], "image": images[0]["id"]}
	}
	// ORC repeats a request that Nova refuses.
	var refused atomic.Value
	refused.Store("nothing")
	proxy.Inject(faultproxy.Fault{Times: faultproxy.Always, Status: 400, Match: faultproxy.Match{
		Method: "POST", Path: "/flavors$", When: func(r faultproxy.Request) bool {
			return strings.Contains(r.Body, `"ram":2048`) && strings.Contains(r.Body, refused.Load().(string))
		},
	}})
	stack := cli.YAML(t, proxy.Cloud, program(1024, "a", "a"))
	followPlan(t, stack)
	ids := expect(1024, "a")

	refused.Store(`-check"`)
	stack.Program(program(2048, "b", "wrong"))
	output := stack.Fail("up", "--continue-on-error")
	assert.Regexp(t, `the flavor "`+name+`" stays as it is.*400`, output)
	assert.Regexp(t, `the image "`+name+`" stays as it is.*hash verification failed`, output)
	assert.Equal(t, ids, expect(1024, "a"))

	refused.Store(name + `"`)
	stack.Program(program(2048, "b", ""))
	output = stack.Fail("up", "--continue-on-error")
	assert.Contains(t, output, "The old flavor was put back")
	assert.Regexp(t, `stays as it is.*the image is truncated`, output)
	assert.Equal(t, ids["image"], expect(1024, "a")["image"])

	refused.Store("nothing")
	stack.Program(program(2048, "b", "b"))
	assert.Contains(t, followPlan(t, stack).Summary(),
		"[replace] images: Has ORC replace the image "+name+". Each new one is tried first, and its name is missing for a moment.")
	assert.Equal(t, expect(2048, "b"), stack.Outputs())
}

func changeOfBackEnd(t *testing.T) {
	cloud, namespace, name := lab.NewProject(t, "admin"), orcrig.NewNamespace(t), lab.Unique("both")
	disk := imagesource.Image(t, "qcow2", "both")
	url := imagesource.New(t).Put("/disk.img", disk)
	program := func(options string) string {
		return fmt.Sprintf(`
outputs: {flavors: "${flavors.ids}", images: "${images.ids}"}
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {install: false, namespace: %s}
  flavors:
    type: openstackx:FlavorCatalog
    properties: {%[2]s flavors: [{name: %[3]s, ram: 1024, vcpus: 1, disk: 1}]}
  images:
    type: openstackx:ImageCatalog
    properties: {%[2]s images: [{name: %[3]s, url: %[4]q, checksum: %[5]q}]}
`, namespace, options, name, url, imagesource.SHA512(disk))
	}
	const orc = `orc: "${orc.credentialsRef}",`
	stack := cli.YAML(t, cloud, program("onDelete: retain,"))
	stack.Up()
	ids := stack.Outputs()
	kept := func() {
		t.Helper()
		flavors, images := orcrig.FlavorsNamed(t, name), orcrig.ImagesNamed(t, name)
		require.Len(t, flavors, 1)
		require.Len(t, images, 1)
		assert.Equal(t, ids, lab.Object{"flavors": map[string]any{name: flavors[0]["id"]}, "images": map[string]any{name: images[0]["id"]}})
	}

	stack.Program(program(orc + "adopt: true, onDelete: delete,"))
	stack.Up()
	kept()
	assert.Len(t, orcrig.InNamespace(t, namespace), 3)

	// ORC's objects would go last, and take along what had just been adopted.
	stack.Program(program("adopt: true,"))
	assert.Contains(t, stack.Fail("up", "--continue-on-error"), "Deploy onDelete: retain with the orc back end first")
	kept()

	stack.Destroy()
	assert.Empty(t, append(orcrig.FlavorsNamed(t, name), orcrig.ImagesNamed(t, name)...))
}
