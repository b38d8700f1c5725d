package series

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func TestTheStandardImagesConformThroughThreeRotations(t *testing.T) {
	t.Parallel()
	lab.Exclusive(t, "scs-flavors") // the example's test, which takes this lock, publishes the same names
	cloud, publishers := seriesrig.Project(t, "admin"), imagesource.NewPublishers(t)
	presets := map[string]string{"Ubuntu 24.04": "ubuntu-24.04", "Debian 12": "debian-12"}
	stack := cli.YAML(t, cloud, seriesrig.Program(t, lab.Object{"images": lab.Object{"type": "openstackx:ImageCatalog", "properties": lab.Object{
		"standard": "recommended", "convertTo": "raw", "mirrors": publishers.Mirrors(),
		"images": []lab.Object{{"name": "Ubuntu 24.04", "signingKeys": []string{publishers.Key.File}}},
	}}}))
	member := cli.YAML(t, lab.Demo(t), `
variables:
  report: {fn::invoke: {function: "openstackx:checkConformance", arguments: {standards: [SCS-0102, SCS-0104]}}}
outputs:
  report: ${report}
`)
	// Other tests' public images are in the report too.
	findings := func() (ours []lab.Object) {
		member.Up()
		for _, finding := range member.Outputs().Object("report").Objects("findings") {
			if subject := finding.String("subject"); strings.HasPrefix(subject, "Ubuntu 24.04") || strings.HasPrefix(subject, "Debian 12") {
				ours = append(ours, finding)
			}
		}
		return ours
	}
	builds := map[string]imagesource.Build{}
	publish := func() {
		for name, id := range presets {
			builds[name] = publishers.Publish(t, id)
		}
	}
	deploy := func() {
		stack.Up()
		for name, build := range builds {
			seriesrig.CheckName(t, cloud, name, build.Raw)
			assert.Subset(t, seriesrig.Images(t, cloud, name)[0], lab.Object{
				"disk_format": "raw", "visibility": "public", "image_build_date": build.Day.Format("2006-01-02"),
			})
		}
	}

	publish()
	preview := stack.Preview().Output
	assert.Contains(t, preview, "Ubuntu 24.04 (preset ubuntu-24.04) is signed: its checksums file must have a signature by the key "+publishers.Key.Fingerprint)
	assert.Contains(t, preview, "Debian 12 (preset debian-12) is not signed")
	assert.Contains(t, preview, "ubuntu-capi-image-vX.Y, which is left out")
	assert.Contains(t, preview, "converted to raw")
	deploy()
	assert.Empty(t, findings())
	for range 3 {
		publish()
		deploy()
	}
	assert.Empty(t, findings())
	assert.Len(t, seriesrig.Images(t, cloud, ""), 6, "each preset keeps three builds")
	stack.ExpectNoChanges()

	// Someone else signs Ubuntu's next build, and Debian goes on.
	trusted := builds["Ubuntu 24.04"]
	publishers.Key = imagesource.NewKey(t)
	publish()
	publishers.Reset()
	assert.Contains(t, stack.UpUnmet().Output, "the signature is not accepted")
	require.Empty(t, publishers.Requests(trusted.Path))
	seriesrig.CheckName(t, cloud, "Ubuntu 24.04", trusted.Raw)
	seriesrig.CheckName(t, cloud, "Debian 12", builds["Debian 12"].Raw)
}

func TestKeysThatAreAddedLaterAreCheckedForAPublishedLabel(t *testing.T) {
	t.Parallel()
	cloud, mirror, key := seriesrig.Project(t), imagesource.New(t), imagesource.NewKey(t)
	list := imagesource.SHA256Sums(map[string][]byte{"disk.img": seriesrig.Disk(1)})
	version := lab.Object{"version": "1", "url": mirror.Put("disk.img", seriesrig.Disk(1)), "checksumsUrl": mirror.Put("SUMS", list)}
	stack := cli.YAML(t, cloud, seriesrig.Program(t, lab.Object{"cat": catalogOf(seriesrig.Offering(version))}))
	stack.Up()

	signed := seriesrig.With(seriesrig.Offering(seriesrig.With(version, "signatureUrl", mirror.URL("SUMS.asc"))), "signingKeys", []string{key.Armored})
	stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(signed)}))
	assert.Contains(t, stack.UpUnmet().Output, "the signature is missing")
	mirror.Put("SUMS.asc", key.Sign(t, list))
	stack.Up()
	mirror.Reset()
	stack.ExpectNoChanges()
	assert.Empty(t, mirror.Requests(""), "once it has verified, the digest is pinned")
}
