package images

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestTheCloudBaselineExampleMakesACloudConform(t *testing.T) {
	t.Parallel()
	lab.Exclusive(t, "scs-flavors")
	cloud, publishers := newProject(t, "admin"), imagesource.NewPublishers(t)
	ubuntu, debian := publishers.Publish(t, "ubuntu-24.04"), publishers.Publish(t, "debian-12")

	gate := cli.YAML(t, lab.Demo(t), `
variables:
  gate:
    fn::invoke: {function: "openstackx:checkConformance", arguments: {enforce: true, cloud: `+lab.Demo(t).Name+`}}
`)
	before := gate.Fail("preview")
	assert.Contains(t, before, "SCS-0103: SCS-1V-4")
	assert.Contains(t, before, "SCS-0104: Ubuntu 24.04: this mandatory image is missing")

	stack := cli.Copy(t, cloud, "examples/cloud-baseline")
	stack.Must("config", "set-all", "--plaintext", "ubuntuMirror="+publishers.URL("cloud-images.ubuntu.com"),
		"--plaintext", "debianMirror="+publishers.URL("cloud.debian.org"))
	program, err := os.ReadFile(filepath.Join(stack.Dir, "Pulumi.yaml"))
	require.NoError(t, err)
	const conversion = "      convertTo: raw\n"
	testKey := "      images: [{name: Ubuntu 24.04, signingKeys: [" + publishers.Key.File + "]}]\n"
	stack.WriteFile("Pulumi.yaml", strings.Replace(string(program), conversion, conversion+testKey, 1))
	assert.NotRegexp(t, "SCS-010.: ", stack.Up().Output)
	images, outputs := imagesOf(t, cloud), stack.Outputs()
	require.Equal(t, []string{"Debian 12", "Ubuntu 24.04"}, names(images))
	assert.Subset(t, images["Ubuntu 24.04"], lab.Object{
		"id": outputs.Object("images").Object("Ubuntu 24.04")["id"], "visibility": "public", "os_hash_value": imagesource.SHA512(ubuntu.Raw),
		"image_source": "https:/" + ubuntu.Path,
	})
	assert.Subset(t, images["Debian 12"], lab.Object{"os_distro": "debian", "hw_disk_bus": "scsi", "upstream_checksum": imagesource.SHA512(debian.QCOW2)})
	flavor := lab.Do(t, cloud.Compute, "GET", "flavors/"+outputs.Object("flavorIds").String("baseline.large"), nil).Object("flavor")
	assert.Equal(t, 32768, flavor.Int("ram"))

	// Other tests' public images and flavors may still fail the gate, but nothing of the example's does.
	after := gate.Try("preview")
	if after.Err != nil {
		require.Contains(t, after.Output, "does not conform")
	}
	for line := range strings.Lines(after.Output) {
		assert.NotRegexp(t, `SCS-0103: |SCS-010[24]: (Ubuntu 24.04|Debian 12):`, line)
	}
}

func TestTheNightlyWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	lab.Need(t, "actionlint", "shellcheck")
	lab.Run(t, lab.Command(t, "actionlint", lab.Path("examples/cloud-baseline/nightly.yml")))
}
