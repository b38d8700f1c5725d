package images

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const imageReport = `
variables:
  conformance:
    fn::invoke:
      function: openstackx:checkConformance
      arguments: {standards: [SCS-0102, SCS-0104]}
outputs:
  conformance: ${conformance}
`

// findingsAbout picks ours from the findings about all the lab's public images.
func findingsAbout(findings []lab.Object, prefixes ...string) (lines []string) {
	for _, finding := range findings {
		for _, prefix := range prefixes {
			if subject := finding.String("subject"); strings.HasPrefix(subject, prefix) {
				lines = append(lines, strings.Join([]string{finding.String("severity"), finding.String("standard"), subject}, " "))
			}
		}
	}
	return lines
}

func TestDefinitionsPassSCSAfterARotation(t *testing.T) {
	t.Parallel()
	cloud := newProject(t, "admin")
	// Retired images stay listed here, which is the harder case for SCS-0102.
	stack := cli.YAML(t, cloud, catalog("osismFiles: [etc]\nshowRetired: true"))
	member := cli.YAML(t, lab.Demo(t), imageReport)
	report := func() lab.Object {
		member.Up()
		return member.Outputs().Object("conformance")
	}

	ubuntu := definition{name: "Ubuntu 22.04", distro: "ubuntu", release: "22.04", purpose: "generic"}
	debian := definition{name: "Debian 13", distro: "debian", release: "13", purpose: "generic"}
	publish := func(label string) {
		ubuntu.versions = []string{build(t, label, "https://cloud-images.ubuntu.com/jammy/")}
		debian.versions = []string{build(t, label, "https://cdimage.debian.org/cdimage/cloud/trixie/")}
		stack.WriteFile("etc/ubuntu.yml", definitionFile(ubuntu))
		stack.WriteFile("etc/debian.yaml", definitionFile(debian))
		assert.NotContains(t, stack.Up().Output, "SCS-0102: ")
	}
	for _, label := range []string{"20260101", "20260201"} {
		publish(label)
	}
	rotated := imagesOf(t, cloud)
	require.Equal(t, []string{"Debian 13", "Debian 13 20260101", "Ubuntu 22.04", "Ubuntu 22.04 20260101"}, names(rotated))
	for name, image := range rotated {
		purpose := map[bool]string{true: "oldgeneric", false: "generic"}[strings.Contains(name, " 2026")]
		assert.Subset(t, image, lab.Object{"os_purpose": purpose, "visibility": "public", "os_hidden": false}, name)
	}
	assert.Empty(t, findingsAbout(report().Objects("findings"), "Ubuntu 22.04", "Debian 13"))

	// Debian is frozen at a newer version that must not arrive, and a careless definition joins.
	debian.disabled, debian.versions = true, []string{build(t, "20260501", "https://example.org/")}
	stack.WriteFile("etc/debian.yaml", definitionFile(debian))
	twin := definition{name: "Ubuntu Twin", distro: "ubuntu", release: "22.04", purpose: "generic", versions: ubuntu.versions}
	stack.WriteFile("etc/twin.yml", strings.Replace(definitionFile(twin), "      replace_frequency: quarterly\n", "", 1))
	preview := stack.Preview().Output
	assert.Contains(t, preview, `SCS-0102: Ubuntu Twin: is a second generic image of ubuntu 22.04 x86_64, beside "Ubuntu 22.04"`)
	assert.Contains(t, preview, "etc/twin.yml:3: meta lacks replace_frequency")

	stack.Up()
	after := imagesOf(t, cloud)
	delete(after, "Ubuntu Twin")
	assert.Equal(t, rotated, after)
	conformance := report()
	assert.Equal(t, false, conformance["passed"])
	assert.Equal(t, []string{"error SCS-0102 Ubuntu Twin", "warning SCS-0102 Ubuntu Twin"},
		findingsAbout(conformance.Objects("findings"), "Ubuntu Twin", "Ubuntu 22.04", "Debian 13"))
	assert.Equal(t, cloud.AuthURL+" RegionOne", conformance["cloud"])
}
