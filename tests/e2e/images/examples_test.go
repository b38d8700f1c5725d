package images

import (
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
	cloud, source := newProject(t, "admin"), imagesource.New(t)
	const ubuntuFile, debianFile = "noble-server-cloudimg-amd64.img", "debian-12-genericcloud-amd64.qcow2"
	ubuntu, debian := imagesource.Image(t, "qcow2", "ubuntu"), imagesource.Image(t, "qcow2", "debian")
	source.Put("ubuntu/noble/current/"+ubuntuFile, ubuntu)
	source.Put("ubuntu/noble/current/SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{ubuntuFile: ubuntu}))
	source.Put("debian/images/cloud/bookworm/latest/"+debianFile, debian)
	source.Put("debian/images/cloud/bookworm/latest/SHA512SUMS", []byte(imagesource.SHA512(debian)+"  "+debianFile+"\n"))

	gate := cli.YAML(t, lab.Demo(t), `
variables:
  gate:
    fn::invoke: {function: "openstackx:checkConformance", arguments: {enforce: true, cloud: `+lab.Demo(t).Name+`}}
`)
	before := gate.Fail("preview")
	assert.Contains(t, before, "SCS-0103: SCS-1V-4")
	assert.Contains(t, before, "SCS-0104: Ubuntu 24.04: this mandatory image is missing")

	stack := cli.Copy(t, cloud, "examples/cloud-baseline")
	stack.Must("config", "set-all", "--plaintext", "ubuntuMirror="+source.URL("ubuntu"), "--plaintext", "debianMirror="+source.URL("debian"))
	assert.NotContains(t, stack.Up().Output, "SCS-010")
	images, outputs := imagesOf(t, cloud), stack.Outputs()
	require.Equal(t, []string{"Debian 12", "Ubuntu 24.04"}, names(images))
	assert.Subset(t, images["Ubuntu 24.04"], lab.Object{
		"id": outputs.Object("images").Object("Ubuntu 24.04")["id"], "visibility": "public", "os_hash_value": imagesource.SHA512(ubuntu),
		"image_source": "https://cloud-images.ubuntu.com/noble/current/" + ubuntuFile,
	})
	assert.Subset(t, images["Debian 12"], lab.Object{"os_distro": "debian", "hw_disk_bus": "scsi", "upstream_checksum": imagesource.SHA512(debian)})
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
