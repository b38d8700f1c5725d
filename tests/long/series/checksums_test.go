package series

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func declare(t *testing.T, stack *cli.Stack, image lab.Object, settings ...any) {
	stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(image, settings...)}))
}

func TestAChecksumsFileThatIsAddedLaterIsRead(t *testing.T) {
	t.Parallel()
	cloud, mirror := seriesrig.Project(t), imagesource.New(t)
	s := cli.YAML(t, cloud, "")
	unverified := lab.Object{"version": "1", "url": mirror.Put("disk.img", seriesrig.Disk(1))}
	declare(t, s, seriesrig.Offering(unverified))
	assert.Contains(t, s.Up().Output, "the download is not verified")

	declare(t, s, seriesrig.Offering(seriesrig.With(unverified, "checksumsUrl", mirror.Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"disk.img": seriesrig.Disk(2)})))))
	for range 2 {
		assert.Contains(t, s.Fail("up"), "checksum mismatch", "the digest of the unverified upload is not pinned")
	}
}

func TestPathOfASecretURLIsNotShown(t *testing.T) {
	t.Parallel()
	cloud, mirror := seriesrig.Project(t), imagesource.New(t)
	s := cli.YAML(t, cloud, "")
	const token = "t0keninpath"
	secret := func(path string) lab.Object { return lab.Object{"fn::secret": mirror.URL(token + "/" + path)} }
	concealed := func(output string) {
		t.Helper()
		assert.Contains(t, output, mirror.URL("[secret]"))
		assert.NotContains(t, output+s.State(), token)
	}
	image := lab.Object{"url": secret("disk.img"), "checksumsUrl": secret("disk.img.sha256"), "properties": lab.Object{"a": "1"}}
	declare(t, s, image)
	concealed(s.Fail("preview", "--diff"))
	concealed(s.Fail("up", "--diff"))
	mirror.Put(token+"/disk.img.sha256", imagesource.SHA256Sums(map[string][]byte{"disk.img": seriesrig.Disk(1)}))
	mirror.Put(token+"/disk.img", seriesrig.Disk(2))
	concealed(s.Preview("--diff").Output)
	concealed(s.Fail("up", "--diff"))

	mirror.Put(token+"/disk.img", seriesrig.Disk(1))
	s.Up()
	assert.Subset(t, seriesrig.Images(t, cloud, "image")[0], lab.Object{"image_source": "private", "a": "1"})
	s.ExpectNoChanges()

	// The publisher's URL is the secret, and the bytes come from a mirror.
	mirror.Put("mirror/origin.img", seriesrig.Disk(2))
	declare(t, s, lab.Object{"url": secret("origin.img")}, "mirrors", lab.Object{mirror.URL(token): mirror.URL("mirror")})
	s.Up()
	assert.Len(t, seriesrig.Layout(t, cloud, "image"), 2)
	assert.NotContains(t, fmt.Sprint(seriesrig.Images(t, cloud, ""), s.State()), token)
}
