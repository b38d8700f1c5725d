package sources

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func TestEachStandardIsCheckedAtItsOwnVersion(t *testing.T) {
	t.Parallel()
	cloud, name := seriesrig.Project(t), lab.Unique("Debian")
	// A community image is in its owner's default list, and in nobody else's.
	seriesrig.Upload(t, cloud, name, seriesrig.Disk(1), lab.Object{
		"visibility": "community", "os_distro": "debian", "os_version": "13", "os_purpose": "generic", "image_source": "private",
	})
	stack := cli.YAML(t, cloud, `
variables:
  report: {fn::invoke: {function: "openstackx:checkConformance", arguments: {standards: [SCS-0102-v1, scs-0104-v2]}}}
outputs:
  report: ${report}
`)
	stack.Up()
	messages := map[string]string{}
	for _, finding := range stack.Outputs().Object("report").Objects("findings") {
		if strings.HasPrefix(finding.String("subject"), name) {
			messages[finding.String("standard")] += finding.String("message")
		}
	}
	assert.Len(t, messages, 2)
	assert.Contains(t, messages["SCS-0102"], "must have the properties")
	assert.Contains(t, messages["SCS-0104-v2"], "https://cloud.debian.org/images/cloud/trixie/")
}
