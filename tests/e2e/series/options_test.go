package series

import (
	"net/http"
	"os"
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

func TestCLIAMoveThatFailsKeepsTheImage(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	proxy := faultproxy.New(t, project)
	image := entry("image", seriesrig.Build(mirror, 1))
	stack := cli.YAML(t, proxy.Cloud, seriesrig.Program(t, lab.Object{"old": seriesrig.Catalog(image)}))
	stack.Up()
	ids := idsOf(t, project)

	moved := seriesrig.Catalog(image)
	stack.Program(seriesrig.Program(t, lab.Object{"new": moved}))
	assert.Contains(t, stack.Fail("up", "--continue-on-error"), "adopt: true")
	require.Equal(t, ids, idsOf(t, project))

	moved["properties"] = seriesrig.With(moved["properties"].(lab.Object), "adopt", true, "onDelete", "delete")
	stack.Program(seriesrig.Program(t, lab.Object{"new": moved}))
	// A long Retry-After ends the retries at once.
	proxy.Inject(faultproxy.Fault{Match: patches, Status: http.StatusServiceUnavailable, RetryAfter: "3600", Times: faultproxy.Always})
	assert.Contains(t, stack.Fail("up", "--continue-on-error"), "the update stops here")
	require.Equal(t, ids, idsOf(t, project))

	proxy.Reset()
	assert.Contains(t, stack.Up("--continue-on-error").Ops(":ImageSeries"), "delete")
	assert.Equal(t, ids, idsOf(t, project))
}

func TestCLIFollowsASavedPlan(t *testing.T) {
	s := startCatalog(t)
	s.Env = append(s.Env, "PULUMI_EXPERIMENTAL=true")
	for n := 1; n <= 2; n++ {
		path := s.WriteFile("local.img", string(seriesrig.Disk(n)))
		followed := lab.Object{"name": "image", "url": s.mirror.Put("disk.img", seriesrig.Disk(n)), "checksumsUrl": s.list(n)}
		// A preview does not know the ID that is in this URL.
		late := lab.Object{"name": "late", "url": s.mirror.URL("disk.img") + "?after=${cat.ids.image}", "checksumsUrl": s.list(n)}
		s.Program(seriesrig.Program(t, lab.Object{
			"cat": seriesrig.Catalog(followed, lab.Object{"name": "local", "file": "local.img"}), "next": seriesrig.Catalog(late),
		}) + "outputs:\n  current: ${cat.current}\n")
		s.Preview("--save-plan", "plan.json")
		require.NoError(t, os.Chtimes(path, time.Now(), time.Now().Add(-time.Minute)), "as in another checkout")
		s.Up("--plan", "plan.json")
		for _, name := range []string{"image", "local", "late"} {
			seriesrig.CheckName(t, s.cloud, name, seriesrig.Disk(n))
		}
	}
}

func TestCLISecretsDoNotComeBackFromGlance(t *testing.T) {
	s := startCatalog(t)
	const label, value = "s3cretlabel", "s3cretvalue"
	team, digest := lab.NewProject(t).ProjectID, imagesource.SHA256(seriesrig.Disk(1))
	secret := func(text string) lab.Object { return lab.Object{"fn::secret": text} }
	version := seriesrig.With(seriesrig.Build(s.mirror, 1), "version", secret(label), "checksum", secret(digest))
	// Only a private image may have secrets in what Glance shows.
	private := seriesrig.With(entry("image", version), "properties", lab.Object{"a": "1", "b": secret(value)}, "tags", []any{secret(value)})
	shared := seriesrig.With(entry("shared", seriesrig.Build(s.mirror, 2)), "projects", []any{secret(team)},
		"visibility", secret("shared"), "minRam", lab.Object{"fn::secret": 31337})
	s.Program(seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(private, shared)}))
	shown := s.Up("--diff").Output + s.State()

	ids := idsOf(t, s.cloud)
	seriesrig.Patch(t, s.cloud, ids[0], lab.Object{"b": nil, "tags": []string{}})
	lab.Do(t, s.cloud.Image, "DELETE", "images/"+ids[1]+"/members/"+team, nil)
	seriesrig.Patch(t, s.cloud, ids[1], lab.Object{"min_ram": 0, "visibility": "community"})
	shown += s.Must("refresh", "--diff").Output + s.State() + s.Preview("--diff").Output + s.Destroy().Output
	assert.Contains(t, shown, "with [secret]")
	assert.Contains(t, shown, "in place: visibility, min_ram")
	for _, text := range []string{label, value, team, digest, "to 31337", "to shared"} {
		assert.NotContains(t, shown, text)
	}
}

func TestCLITwoCatalogsWhoseChildrenWouldShareAName(t *testing.T) {
	s := startCatalog(t)
	build := seriesrig.Build(s.mirror, 1)
	s.Program(seriesrig.Program(t, lab.Object{"a": seriesrig.Catalog(entry("b-x", build)), "a-b": seriesrig.Catalog(entry("x", build))}))
	assert.Contains(t, s.Fail("preview"), `would both be a resource named "a-b-x"`)
}
