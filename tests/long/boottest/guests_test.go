package boottest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// withoutRoot returns the guest's disk with its boot loader and partition table, and noise for a root file system.
func withoutRoot(t *testing.T) []byte {
	folder := t.TempDir()
	imagesource.QemuImg(t, folder, "dd", "-f", "qcow2", "-O", "raw", "bs=1M", "count=1", "if="+guests.Disk(), "of=start.raw")
	start, err := os.ReadFile(filepath.Join(folder, "start.raw"))
	require.NoError(t, err)
	return append(start, imagesource.Raw("no file system", 8<<20)...)
}

func TestARealGuestDecidesWhetherABuildIsPublished(t *testing.T) {
	guests.Prepare(t)
	good, err := os.ReadFile(guests.Disk())
	require.NoError(t, err)
	broken := withoutRoot(t)

	for name, settings := range map[string]func(*testing.T, *lab.Cloud) lab.Object{
		"with no port": func(t *testing.T, cloud *lab.Cloud) lab.Object {
			return lab.Object{"flavor": cloud.NewFlavor(t, 1, 1024, 2), "timeout": "15m"}
		},
		"on a network and a volume": func(t *testing.T, cloud *lab.Cloud) lab.Object {
			return lab.Object{"flavor": cloud.NewFlavor(t, 1, 1024, 0), "timeout": "15m", "network": seriesrig.BootNetwork(t, cloud)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud, mirror := seriesrig.Project(t), imagesource.New(t)
			release := func(disk []byte) lab.Object {
				return lab.Object{
					"name": "Debian", "url": mirror.Put("disk.img", disk), "properties": lab.Object{"lab_bootable": "true"},
					"checksumsUrl": mirror.Put("SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{"disk.img": disk})),
				}
			}
			stack := cli.YAML(t, cloud, program(t, lab.Object{"bootTest": settings(t, cloud)}, release(good)))
			assert.Contains(t, stack.Up().Output, "passed its boot test")
			assert.Empty(t, remains(t, cloud))

			release(broken)
			output := stack.UpUnmet().Output
			t.Log(output)
			assert.Contains(t, output, "failed its boot test")
			assert.Contains(t, output, "| grub>")
			assert.Empty(t, remains(t, cloud))
			images := seriesrig.Images(t, cloud, "")
			require.Len(t, images, 2)
			assert.Subset(t, images[0], lab.Object{"name": "Debian", "os_hash_value": imagesource.SHA512(good), result: "passed"})
			assert.Subset(t, images[1], lab.Object{"name": "Debian (staging)", "os_hidden": true, "visibility": "private", result: "failed"})
		})
	}
}
