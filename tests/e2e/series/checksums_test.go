package series

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// A catalogStack is an ImageCatalog with the one entry "image". Checksums files are read by the catalog, so these
// tests need the real engine.
type catalogStack struct {
	*cli.Stack
	t      *testing.T
	cloud  *lab.Cloud
	mirror *imagesource.Server
}

func startCatalog(t *testing.T) catalogStack {
	t.Parallel()
	cloud := seriesrig.Project(t)
	return catalogStack{cli.YAML(t, cloud, ""), t, cloud, imagesource.New(t)}
}

func (s catalogStack) declare(image lab.Object, settings ...any) {
	catalog := seriesrig.Catalog(seriesrig.With(image, "name", "image"))
	catalog["properties"] = seriesrig.With(catalog["properties"].(lab.Object), settings...)
	s.Program(seriesrig.Program(s.t, lab.Object{"cat": catalog}))
}

func (s catalogStack) layout() []string { return seriesrig.Layout(s.t, s.cloud, "image") }

func (s catalogStack) current() lab.Object { return seriesrig.Images(s.t, s.cloud, "image")[0] }

// list serves a checksums file that gives disk.img the digest of build n.
func (s catalogStack) list(n int) string {
	return s.mirror.Put("SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{"disk.img": seriesrig.Disk(n), "disk.img.manifest": nil}))
}

func TestLatestFollowsTheChecksumsFile(t *testing.T) {
	s := startCatalog(t)
	publish := func(n int) {
		s.mirror.PutFile("disk.img", imagesource.File{Data: seriesrig.Disk(n), Modified: time.Date(2026, 3, n, 9, 0, 0, 0, time.UTC)})
		s.list(n)
	}
	latest := lab.Object{"version": "latest", "url": s.mirror.URL("disk.img"), "checksumsUrl": s.mirror.URL("SHA256SUMS")}
	s.declare(seriesrig.Offering(latest))
	assert.Contains(t, s.Fail("preview"), "404", "with no build to keep, a wrong address is a mistake")

	publish(1)
	s.Up()
	assert.Equal(t, imagesource.SHA256(seriesrig.Disk(1)), s.current()["upstream_checksum"])
	s.mirror.Reset()
	s.ExpectNoChanges()
	require.Len(t, s.mirror.Requests(""), 1, "an unchanged upstream costs one small request")

	s.declare(seriesrig.Offering(seriesrig.With(latest, "checksumsUrl", s.mirror.URL("SHA265SUMS"))))
	assert.Contains(t, s.Fail("preview"), "404", "so is a new address that has never worked")

	// The new build is announced and cannot be fetched; then the announcement goes away too.
	publish(2)
	s.mirror.Remove("disk.img")
	s.declare(seriesrig.Offering(latest))
	assert.Contains(t, s.UpUnmet().Output, "404")
	s.mirror.Remove("SHA256SUMS")
	s.declare(seriesrig.With(seriesrig.Offering(latest), "tags", []string{"stable"}))
	assert.Contains(t, s.UpUnmet().Output, `cannot look for a new build of "image", so the current one stays`)
	assert.Subset(t, s.current(), lab.Object{
		"internal_version": "20260301", "upstream_checksum": imagesource.SHA256(seriesrig.Disk(1)), "tags": []any{"stable"},
	})

	publish(2)
	s.Up()
	assert.Equal(t, []string{"=20260302", "20260301=20260301"}, s.layout())

	// Only the label changes, and the checksums file still names the newest build.
	s.declare(seriesrig.Offering(seriesrig.With(latest, "version", "20260301")))
	s.Up()
	assert.Equal(t, []string{"=20260301", "20260302=20260302"}, s.layout())
	seriesrig.CheckName(t, s.cloud, "image", seriesrig.Disk(1))
}

func TestOnlyAPublishedDigestIsPinned(t *testing.T) {
	s := startCatalog(t)
	s.declare(seriesrig.Offering(lab.Object{
		"version": "20260105.1", "url": s.mirror.Put("disk.img", seriesrig.Disk(2)), "checksumsUrl": s.list(1),
	}))
	assert.Contains(t, s.Fail("up"), "checksum mismatch", "the list is stale")

	s.list(2)
	s.Up()
	assert.Subset(t, s.current(), lab.Object{"image_build_date": "2026-01-05", "os_hash_value": imagesource.SHA512(seriesrig.Disk(2))})

	s.list(3)
	s.mirror.Reset()
	s.ExpectNoChanges()
	assert.Empty(t, s.mirror.Requests(""), "a published version outlives its source")
}

func TestCredentialsStayOutOfGlanceOutputAndPlainState(t *testing.T) {
	s := startCatalog(t)
	const password, token = "hunter2pw", "s1gnedt0ken"
	private := func(path string, data []byte) string {
		url := s.mirror.PutFile(path, imagesource.File{Data: data, User: "ci", Password: password})
		return strings.Replace(url, "://", "://ci:"+password+"@", 1) + "?token=" + token
	}
	url := private("disk.img", seriesrig.Disk(2))
	image := lab.Object{
		"url": url, "properties": lab.Object{"a": "1", "image_source": url, "z": "2"},
		"checksumsUrl": private("SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{"disk.img": seriesrig.Disk(1)})),
	}
	s.declare(image, "transfer", "webDownload")
	shown := s.Fail("up")
	assert.Contains(t, shown, "task records")

	s.declare(image)
	shown += s.Preview("--diff").Output + s.Fail("up", "--diff")
	assert.Contains(t, shown, "checksum mismatch")
	private("disk.img", seriesrig.Disk(1))
	shown += s.Up("--diff").Output
	s.mirror.Remove("SHA256SUMS")
	shown += s.Fail("up", "--refresh")

	shown += fmt.Sprint(seriesrig.Images(t, s.cloud, ""), s.State())
	assert.Contains(t, s.Must("stack", "export", "--show-secrets").Stdout, password)
	assert.Equal(t, s.mirror.URL("disk.img"), s.current()["image_source"])
	assert.NotContains(t, shown, password)
	assert.NotContains(t, shown, token)
	for _, request := range s.mirror.Requests("") {
		assert.Empty(t, request.Header.Get("X-Auth-Token"))
	}
}
