// Package runbook follows docs/image-runbook.md from top to bottom, with the programs that the page shows.
package runbook

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

const name = "Debian 13"

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	entryLine = regexp.MustCompile(`- \{name: .*\n`)
)

func TestTheRunbook(t *testing.T) {
	page, err := os.ReadFile(lab.Path("docs/image-runbook.md"))
	require.NoError(t, err)
	blocks := yamlBlock.FindAllStringSubmatch(string(page), -1)
	require.Len(t, blocks, 5, "each block of the page needs a step here")
	nightly, promotion, pin, reject, endOfLife := blocks[0][1], blocks[1][1], blocks[2][1], blocks[3][1], blocks[4][1]

	one, publishers := seriesrig.Project(t), imagesource.NewPublishers(t)
	two, proxy := seriesrig.InRegionTwo(t, one), faultproxy.New(t, one)
	proxy.Inject(faultproxy.Console("debian login: "))
	mirrors, err := json.Marshal(publishers.Mirrors())
	require.NoError(t, err)
	// Public images would show in other tests, and the lab's hypervisor is not of the preset's type.
	adapt := strings.NewReplacer("    properties:\n", "    properties:\n      mirrors: "+string(mirrors)+"\n",
		"visibility: public", `visibility: private, properties: {hypervisor_type: ""}`)
	write := func(stack *cli.Stack, program, entry string) *cli.Stack {
		if entry != "" {
			program = entryLine.ReplaceAllLiteralString(program, entry)
		}
		stack.WriteFile("Pulumi.yaml", adapt.Replace(program))
		return stack
	}
	start := func(folder string, settings ...string) *cli.Stack {
		stack := cli.Copy(t, proxy.Cloud, "examples/image-pipeline/"+folder)
		stack.Must("config", "set-all", "--plaintext", settings[0], "--plaintext", settings[1])
		return stack
	}
	staging := start("staging", "openstack:region=RegionOne", "flavor="+one.NewFlavor(t, 1, 4096, 20))
	production := start("production", "openstack:region=RegionTwo", "stagingRegion=RegionOne")
	current := func(region *lab.Cloud) string { return seriesrig.Images(t, region, name)[0].String("id") }
	labelled := func(entry string, build imagesource.Build) string {
		return strings.Replace(entry, "20260301", build.Day.Format("20060102"), 1)
	}

	t.Log("two nights, of which the first is four days ago")
	publishers.Publish(t, "debian-13")
	write(staging, nightly, "").Up("--refresh")
	good := current(one)
	seriesrig.Patch(t, one, good, lab.Object{"openstackx_published": time.Now().AddDate(0, 0, -4).Format(time.RFC3339)})
	second := publishers.Publish(t, "debian-13")
	staging.Up("--refresh")
	broken := current(one)
	history := staging.Outputs().Object("history").Objects(name)
	require.Len(t, history, 2)
	assert.Subset(t, history[0], lab.Object{"id": broken, "version": second.Day.Format("20060102"), "bootTest": "passed"})

	t.Log("production takes the older build, and the newer one when it is pinned")
	publishers.Reset()
	write(production, promotion, "").Up("--refresh")
	assert.Equal(t, good, current(two))
	write(production, promotion, labelled(pin, second)).Up("--refresh")
	assert.Equal(t, broken, current(two))
	assert.Empty(t, publishers.Requests(second.ChecksumsPath))

	t.Log("that one is broken")
	seriesrig.Patch(t, one, broken, lab.Object{"min_ram": 0, "min_disk": 0}) // for a small server
	seriesrig.Boot(t, one, broken)
	write(staging, nightly, labelled(reject, second)).Up("--refresh")
	write(production, promotion, "").Up("--refresh")
	for _, region := range []*lab.Cloud{one, two} {
		assert.Equal(t, good, current(region))
		assert.Equal(t, true, seriesrig.Image(t, region, broken)["os_hidden"])
	}
	assert.Zero(t, publishers.Sent(second.Path))

	t.Log("the release is withdrawn")
	write(production, promotion, endOfLife).Up("--refresh")
	assert.Equal(t, "2030-06-30", seriesrig.Image(t, two, good)["provided_until"])
	assert.Contains(t, production.Outputs().String("report"), "2030-06-30")
	survey := start("usage", "cloud="+one.Name, "image="+name)
	survey.Up()
	users := map[string]int{}
	for _, image := range survey.Outputs().Object("usage").Objects("images") {
		users[image.String("id")] = len(image.Objects("projects"))
	}
	assert.Subset(t, users, map[string]int{good: 0, broken: 1})
	write(staging, nightly, strings.Replace(endOfLife, "2030", "2020", 1)).Up("--refresh")
	assert.Equal(t, []string{broken}, seriesrig.IDs(t, one), "only the build that a server uses stays")
}
