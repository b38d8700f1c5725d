package manual

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestACatalogsFlavorWithoutADiskBootsTheBastionFromAVolume(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t, "admin")
	stack := cli.YAML(t, cloud, fmt.Sprintf(`
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      flavors: [{name: %[1]s, vcpus: 1, ram: 1024, disk: 0}]
  images:
    type: openstackx:ImageCatalog
    properties:
      images: [{name: %[1]s, file: base.qcow2}]
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: ${flavors.ids["%[1]s"]}
      image: ${images.names["%[1]s"]}
      allowedCidrs: [198.51.100.7]
      sshPublicKeys: [%[2]q]
outputs:
  serverId: ${bastion.serverId}
  imageId: ${images.ids["%[1]s"]}
`, lab.Unique("diskless"), publicKey))
	stack.WriteFile("base.qcow2", string(imagesource.Image(t, "qcow2", "volume")))

	stack.Up()
	outputs := stack.Outputs()
	volumes := lab.List(t, cloud.Volume, "volumes/detail", "volumes")
	require.Len(t, volumes, 1)
	assert.Subset(t, volumes[0], lab.Object{"status": "in-use", "bootable": "true", "size": 10.0})
	assert.Equal(t, outputs["imageId"], volumes[0].Object("volume_image_metadata")["image_id"])
	assert.Equal(t, outputs["serverId"], volumes[0].Objects("attachments")[0]["server_id"])
	stack.ExpectNoChanges()

	stack.Destroy()
	assert.Empty(t, cloud.Contents(t))
}
