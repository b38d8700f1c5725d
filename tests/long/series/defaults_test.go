package series

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func catalogOf(image lab.Object, settings ...any) lab.Object {
	catalog := seriesrig.Catalog(seriesrig.With(image, "name", "image"))
	return seriesrig.With(catalog, "properties", seriesrig.With(catalog["properties"].(lab.Object), settings...))
}

func TestADeadSourceHoldsUpNeitherDependentsNorDeletions(t *testing.T) {
	t.Parallel()
	cloud, mirror := seriesrig.Project(t), imagesource.New(t)
	stack := cli.YAML(t, cloud, "")
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	data := imagesource.File{Data: seriesrig.Disk(1), Modified: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}
	followed := lab.Object{
		"url":          mirror.PutFile("disk.img", data),
		"checksumsUrl": mirror.Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"disk.img": data.Data})),
	}
	declare := func(dependent string, settings ...any) {
		user := seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 2)), "name", dependent, "properties", lab.Object{"on": "${cat.ids.image}"})
		stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(followed, settings...), "user": seriesrig.Catalog(user)}))
	}
	declare("user-a")
	stack.Up()

	mirror.Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"other.img": nil, "third.img": nil}))
	stack.ExpectDrift()
	declare("user-b")
	assert.Regexp(t, "and then fail: image .*no digest for", stack.Preview("--save-plan", "plan.json").Output)
	assert.Contains(t, stack.UpUnmet("--plan", "plan.json").Output, `image (images[0]): cannot look for a new build of "image"`)
	assert.Equal(t, []string{"b=2"}, seriesrig.Layout(t, cloud, "user-"))
	seriesrig.CheckName(t, cloud, "image", data.Data)

	declare("user-b", "onSourceError", "warn")
	assert.Contains(t, stack.Up().Output, "warning: cannot look for a new build")
	stack.ExpectNoChanges()
}

func TestARenamedEntryThatFailsKeepsTheOldImage(t *testing.T) {
	t.Parallel()
	cloud, mirror := seriesrig.Project(t), imagesource.New(t)
	image := seriesrig.Offering(seriesrig.Build(mirror, 1))
	stack := cli.YAML(t, cloud, seriesrig.Program(t, lab.Object{"cat": catalogOf(image)}))
	stack.Up()
	mirror.Remove("disk-1.img")
	stack.Program(seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(seriesrig.With(image, "name", "renamed"))}))
	assert.Contains(t, stack.Fail("up"), "404")
	seriesrig.CheckName(t, cloud, "image", seriesrig.Disk(1))
}

func TestPlainHTTPNeedsAChecksumForANewUpload(t *testing.T) {
	t.Parallel()
	cloud, proxy := seriesrig.Project(t), imagesource.New(t)
	proxy.Put("disk.img", seriesrig.Disk(1))
	stack := cli.YAML(t, cloud, "")
	// The server stands in for mirror.invalid as a proxy, which no request to loopback goes through.
	stack.Env = append(stack.Env, "HTTP_PROXY="+proxy.URL(""), "http_proxy="+proxy.URL(""), "NO_PROXY=127.0.0.1,localhost", "no_proxy=127.0.0.1,localhost")
	declare := func(settings ...any) {
		stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(lab.Object{"url": "http://mirror.invalid/disk.img"}, settings...)}))
	}
	for _, backend := range []string{"series", "stock"} {
		declare("backend", backend)
		assert.Contains(t, stack.Fail("preview"), "plain HTTP and has no checksum", backend)
	}
	assert.Empty(t, proxy.Requests(""))

	declare("allowUnverified", true)
	stack.Up()
	seriesrig.CheckName(t, cloud, "image", seriesrig.Disk(1))
	declare()
	stack.ExpectNoChanges()
}

func TestACatalogRefusesAnotherProjectOrRegion(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"series", "stock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			cloud, other := seriesrig.Project(t), seriesrig.Project(t)
			image := lab.Object{"url": imagesource.New(t).Put("disk.img", seriesrig.Disk(1))}
			stack := cli.YAML(t, cloud, seriesrig.Program(t, lab.Object{"cat": catalogOf(image, "backend", backend)}))
			stack.Env = append(stack.Env, "HOME="+t.TempDir()) // where the stock provider caches downloads
			stack.Up()
			assert.Contains(t, stack.As(other).Fail("up"), "the credentials are now for")
			assert.Empty(t, other.Contents(t))
			stack.Must("config", "set", "openstack:region", "RegionTwo")
			assert.Contains(t, stack.Fail("preview"), "set region to RegionOne to keep them there")
		})
	}
}

func TestStockPublishesNoDiskThatIsCutShort(t *testing.T) {
	t.Parallel()
	cloud, mirror, disk := seriesrig.Project(t), imagesource.New(t), seriesrig.Disk(1)
	stack := cli.YAML(t, cloud, "")
	stack.Env = append(stack.Env, "HOME="+t.TempDir())
	url := mirror.Put("disk.img", disk[:len(disk)/2])
	stack.Program(seriesrig.Program(t, lab.Object{"cat": catalogOf(lab.Object{"url": url}, "backend", "stock")}))
	assert.Contains(t, stack.Fail("up"), "truncated")
	assert.Empty(t, cloud.Contents(t))

	// The source is whole when the plan reads it, at its start and then in full, and cut when the stock resource does.
	mirror.Put("disk.img", disk)
	mirror.Inject(imagesource.Fault{Do: func() {}}, imagesource.Fault{Do: func() { mirror.Put("disk.img", disk[:len(disk)/2]) }})
	assert.Contains(t, stack.UpUnmet("--skip-preview").Output, "has uploaded other bytes than the source has")
}
