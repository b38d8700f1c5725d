package series

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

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
	private := seriesrig.With(seriesrig.Entry("image", version), "properties", lab.Object{"a": "1", "b": secret(value)}, "tags", []any{secret(value)})
	shared := seriesrig.With(seriesrig.Entry("shared", seriesrig.Build(s.mirror, 2)), "projects", []any{secret(team)},
		"visibility", secret("shared"), "minRam", lab.Object{"fn::secret": 31337})
	s.Program(seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(private, shared)}))
	shown := s.Up("--diff").Output + s.State()

	ids := seriesrig.IDs(t, s.cloud)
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
	s.Program(seriesrig.Program(t, lab.Object{"a": seriesrig.Catalog(seriesrig.Entry("b-x", build)), "a-b": seriesrig.Catalog(seriesrig.Entry("x", build))}))
	assert.Contains(t, s.Fail("preview"), `would both be a resource named "a-b-x"`)
}
