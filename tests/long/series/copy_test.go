package series

import (
	"fmt"
	"net/http"
	"slices"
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

// publish makes build n the latest, of the n-th of March.
func publish(mirror *imagesource.Server, n int) {
	mirror.PutFile("disk.img", imagesource.File{Data: seriesrig.Disk(n), Modified: time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC)})
	mirror.Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"disk.img": seriesrig.Disk(n)}))
}

func TestTwoRegionsInOneProgramPublishAndRejectTogether(t *testing.T) {
	t.Parallel()
	one, mirror := seriesrig.Project(t), imagesource.New(t)
	two, stack := seriesrig.InRegionTwo(t, one), cli.YAML(t, one, "")
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	const name = "a|b <i>"
	deploy := func(more string) (summary []string) {
		stack.Program(fmt.Sprintf(`resources:
  one:
    type: openstackx:ImageCatalog
    properties:
      images:
        - {name: %[1]q, url: %[2]q, checksumsUrl: %[3]q, minRam: 512, properties: {hw_disk_bus: scsi, internal: x}, %[4]s}
  two:
    type: openstackx:ImageCatalog
    properties:
      region: RegionTwo
      copyFrom: {region: RegionOne, keepIds: true}
      images: [{name: %[1]q}]
    options: {dependsOn: ["${one}"]}
outputs: {history: "${two.history}", report: "${two.report}"}
`, name, mirror.URL("disk.img"), mirror.URL("SUMS"), more))
		summary = stack.Preview("--save-plan", "plan.json").Summary()
		stack.Up("--plan", "plan.json")
		assert.Equal(t, seriesrig.IDs(t, one), seriesrig.IDs(t, two))
		return summary
	}

	publish(mirror, 1)
	assert.Equal(t, []string{"[create] one: Publishes the image a|b <i>.", "[create] two: Publishes the image a|b <i>."}, slices.Sorted(slices.Values(deploy(""))))
	seriesrig.CheckName(t, two, name, seriesrig.Disk(1))
	assert.EqualValues(t, len(seriesrig.Disk(1)), mirror.Sent("disk.img"), "the publisher is asked once")
	copied := seriesrig.Images(t, two, name)[0]
	assert.Subset(t, copied, lab.Object{"hw_disk_bus": "scsi", "min_ram": 512.0, "image_source": mirror.URL("disk.img")})
	assert.NotContains(t, copied, "internal")

	publish(mirror, 2)
	assert.Contains(t, deploy(""), "[update] one: Publishes a new build of the image a|b <i> under a new ID, and retires the present one.")
	seriesrig.CheckName(t, two, name, seriesrig.Disk(2))

	mirror.Reset()
	assert.Subset(t, deploy("rejectVersions: [20260302], endOfLife: 2999-01-01"), []string{
		"[update] one: Rejects and hides the build 20260302 of a|b <i>.",
		"[update] one: Makes the build 20260301 of a|b <i> current, with no transfer.",
		"[update] two: May publish or delete builds of the image a|b <i>: that depends on what is not known yet.",
	})
	assert.Zero(t, mirror.Sent("disk.img"))
	for _, region := range []*lab.Cloud{one, two} {
		assert.Equal(t, []string{"=20260301", "20260302=20260302"}, seriesrig.Layout(t, region, name))
		assert.Equal(t, true, seriesrig.Images(t, region, name)[1]["os_hidden"])
	}
	assert.Equal(t, "2999-01-01", seriesrig.Images(t, one, name)[0]["provided_until"])
	stack.ExpectSettled()

	outputs := stack.Outputs()
	builds := outputs.Object("history").Objects(name)
	require.Len(t, builds, 2)
	assert.Subset(t, builds[0], lab.Object{
		"id": copied["id"], "state": "current", "buildDate": "2026-03-01", "published": copied["created_at"],
		"checksum": "sha256:" + imagesource.SHA256(seriesrig.Disk(1)),
	})
	assert.Subset(t, builds[1], lab.Object{"version": "20260302", "state": "rejected"})
	assert.Regexp(t, `(?s)## a\\\|b &lt;i&gt;\n.*\| 20260302 \| rejected \|`, outputs["report"])
}

func TestACopyNeedsNoPublisherAndOutlastsItsSource(t *testing.T) {
	t.Parallel()
	staging, production, mirror := seriesrig.Project(t), seriesrig.Project(t), imagesource.New(t)
	two := seriesrig.InRegionTwo(t, production)
	// The source is private, so only the user's own role there shows it.
	keystone := lab.Admin(t).Identity
	member := lab.List(t, keystone, "roles?name=member", "roles")[0].String("id")
	lab.Do(t, keystone, "PUT", "projects/"+staging.ProjectID+"/users/"+production.UserID+"/roles/"+member, nil)

	qcow2 := imagesource.Image(t, "qcow2", "first")
	first := lab.Object{"version": "1", "url": mirror.Put("first.qcow2", qcow2), "checksum": imagesource.SHA256(qcow2)}
	source := seriesrig.New(t, staging)
	source.Name = "image"
	firstID := source.Up(seriesrig.With(seriesrig.Offering(first), "convertTo", "raw")).Current()
	seriesrig.Patch(t, staging, firstID, lab.Object{"openstackx_published": time.Now().AddDate(0, 0, -8).Format(time.RFC3339)})
	secondID := source.Up(seriesrig.Offering(seriesrig.Build(mirror, 2))).Current()
	seriesrig.Upload(t, staging, "snapshot", seriesrig.Disk(3), lab.Object{
		"openstackx_image": secondID, "openstackx_series": "image", "openstackx_state": "current", "openstackx_sequence": "9",
	})
	mirror.Close()

	proxy := faultproxy.New(t, production)
	stack := cli.YAML(t, proxy.Cloud, "")
	declare := func(minAgeDays int) {
		from := lab.Object{"region": "RegionOne", "project": staging.ProjectName, "keepIds": true, "minAgeDays": minAgeDays}
		entry := lab.Object{"versions": []lab.Object{first}, "diskFormat": "qcow2", "keepVersions": 1}
		stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(entry, "region", "RegionTwo", "copyFrom", from)}))
	}
	ofSource := func(r faultproxy.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.Path, "/file")
	}
	declare(7)
	stack.Up()
	assert.Equal(t, []string{firstID}, seriesrig.IDs(t, two))
	seriesrig.CheckName(t, two, "image", imagesource.ToRaw(t, qcow2))
	assert.Equal(t, "sha256:"+imagesource.SHA256(qcow2), seriesrig.Image(t, two, firstID)["openstackx_checksum"])
	reads := proxy.Requests(faultproxy.Match{When: ofSource})
	require.Len(t, reads, 1)
	asMemberThere := func(r faultproxy.Request) bool {
		return r.Header.Get("X-Auth-Token") == reads[0].Header.Get("X-Auth-Token")
	}
	assert.Empty(t, proxy.Requests(faultproxy.Match{When: asMemberThere, Writes: true}), "the source is only read")

	declare(30)
	stack.ExpectNoChanges() // no build is old enough, so the one that is here stays

	declare(0)
	stack.Up()
	require.Equal(t, []string{secondID, firstID}, seriesrig.IDs(t, two), "the first one expires with the next update")

	listsSource := func(r faultproxy.Request) bool { return strings.Contains(fmt.Sprint(r.Query), staging.ProjectID) }
	proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{When: listsSource}, Status: http.StatusForbidden, Times: faultproxy.Always})
	assert.Contains(t, stack.UpUnmet().Output, "so the current one stays: cannot read project "+staging.ProjectID)
	assert.Equal(t, []string{secondID, firstID}, seriesrig.IDs(t, two), "an outage deletes nothing")
	seriesrig.CheckName(t, two, "image", seriesrig.Disk(2))
}

func TestWithNoGoodBuildTheNameIsEmptyAndAnEndOfLifeEndsIt(t *testing.T) {
	t.Parallel()
	cloud, mirror := seriesrig.Project(t), imagesource.New(t)
	stack := cli.YAML(t, cloud, "")
	declare := func(more ...any) {
		followed := lab.Object{"url": mirror.URL("disk.img"), "checksumsUrl": mirror.URL("SUMS"), "keepVersions": 1}
		stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(seriesrig.With(followed, more...))}))
	}
	publish(mirror, 1)
	declare()
	stack.Up()

	declare("rejectVersions", []string{"20260301"})
	assert.Contains(t, stack.UpUnmet().Output, `no build can have the name "image"`)
	assert.Equal(t, []string{"20260301=20260301"}, seriesrig.Layout(t, cloud, "image"))

	publish(mirror, 2)
	today := time.Now().UTC()
	declare("rejectVersions", []string{"20260301"}, "endOfLife", today.AddDate(0, 0, 2).Format(time.DateOnly))
	stack.Up()
	assert.Equal(t, []string{"=20260302"}, seriesrig.Layout(t, cloud, "image"))

	// As if the days had passed: the state and the program have the same date.
	mirror.Close()
	past := today.AddDate(0, 0, -2).Format(time.DateOnly)
	state := strings.ReplaceAll(stack.Must("stack", "export", "--show-secrets").Stdout, today.AddDate(0, 0, 2).Format(time.DateOnly), past)
	stack.Must("stack", "import", "--file", stack.WriteFile("state.json", state))
	declare("rejectVersions", []string{"20260301"}, "endOfLife", past)
	assert.Contains(t, stack.Fail("preview", "--expect-no-changes"), "[delete] cat: Deletes the expired build 20260302 of image.")
	stack.Up()
	assert.Empty(t, seriesrig.IDs(t, cloud))
	stack.ExpectNoChanges()
}
