package series

import (
	"fmt"
	"os"
	"slices"
	"sync"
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

func TestCLIOneFailureStopsNoOtherImageAndNoChangeCostsLittle(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	proxy := faultproxy.New(t, project)
	var entries []lab.Object
	for n := 1; n <= 6; n++ {
		entries = append(entries, seriesrig.With(seriesrig.Entry(fmt.Sprint("image-", n), seriesrig.Build(mirror, n)), "keepVersions", 1))
	}
	mirror.Put("disk-1.img", seriesrig.Disk(9))
	stack := cli.YAML(t, proxy.Cloud, seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(entries...)}))

	output := stack.Fail("up", "--parallel", "1")
	assert.Contains(t, output, imagesource.SHA256(seriesrig.Disk(1)))
	assert.Contains(t, output, imagesource.SHA256(seriesrig.Disk(9)))
	assert.Equal(t, []string{"2=2", "3=3", "4=4", "5=5", "6=6"}, seriesrig.Layout(t, project, "image-"))

	seriesrig.Build(mirror, 1)
	mirror.Reset()
	assert.Len(t, stack.Up().Ops(":ImageSeries"), 1)
	assert.Len(t, mirror.Requests(""), len(mirror.Requests("disk-1.img")))

	mirror.Reset()
	proxy.Reset()
	stack.Up("--refresh", "--expect-no-changes")
	assert.Empty(t, mirror.Requests(""))
	assert.Len(t, proxy.Requests(faultproxy.Match{Service: "image"}), 2, "one listing of hidden images and one of the others serve all series")
	assert.LessOrEqual(t, len(proxy.Requests(faultproxy.Match{Path: faultproxy.SignIn.Path, Method: "POST", Ours: true})), 2, "one sign-in for each of our two processes")

	// A reader's drift check sees a change by hand, and previews a rotation and a removal.
	ids := seriesrig.IDs(t, project)
	seriesrig.Patch(t, project, ids[0], lab.Object{"os_hidden": true})
	entries[1]["versions"] = []lab.Object{seriesrig.Build(mirror, 12)}
	stack.Program(seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(entries[:5]...)}))
	proxy.Reset()
	output = stack.As(proxy.For(project.NewUser(t, "reader"))).Fail("preview", "--refresh", "--expect-no-changes", "--diff")
	assert.Regexp(t, `will update .*`+ids[0]+`.*os_hidden to false`, output)
	assert.Regexp(t, `will retire .*`+ids[1], output)
	assert.Regexp(t, `will delete the expired .*`+ids[1], output)
	assert.Regexp(t, `"image-6" leaves the catalog.*will delete .*`+ids[5], output)
	assert.Empty(t, proxy.Requests(faultproxy.Match{Writes: true}))
	assert.Empty(t, mirror.Requests(""))

	stack.Up("--refresh")
	assert.Equal(t, []string{"1=1", "2=12", "3=3", "4=4", "5=5"}, seriesrig.Layout(t, project, "image-"))
	assert.Equal(t, false, seriesrig.Image(t, project, ids[0])["os_hidden"])
	stack.Destroy()
	assert.Empty(t, project.Contents(t))
}

func TestCLIInterruptAndKillDuringATransfer(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	data := imagesource.Raw("large", 8<<20)
	large := lab.Object{"version": "1", "url": mirror.PutFile("large.img", imagesource.File{Data: data, NoRanges: true}), "checksum": imagesource.SHA256(data)}
	victim := &seriesrig.Victim{Stack: cli.YAML(t, project, seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(seriesrig.Entry("image", large))}))}
	stopWith := func(signal os.Signal) time.Duration {
		mirror.Inject(imagesource.Fault{After: 6 << 20, Stall: true})
		ended := make(chan error)
		go func() { ended <- victim.Run("up") }()
		seriesrig.Await(t, func() bool {
			return slices.ContainsFunc(seriesrig.Images(t, project, ""), func(image lab.Object) bool { return image["status"] == "saving" })
		})
		victim.Signal(signal)
		signalled := time.Now()
		require.Error(t, <-ended)
		return time.Since(signalled)
	}
	t.Log("Ctrl-C ended the update in", stopWith(os.Interrupt))
	assert.Len(t, mirror.Requests(""), 1, "the transfer ended with the signal, and was not resumed after its stall")
	assert.Empty(t, project.Contents(t))

	stopWith(os.Kill)
	victim.Recover()
	victim.Stack.Up()
	assert.Equal(t, []string{"=1"}, seriesrig.Layout(t, project, "image"))
	seriesrig.CheckName(t, project, "image", data)
}

func TestCLIParallelismBoundsTransfers(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	var entries []lab.Object
	for n := 1; n <= 4; n++ {
		entries = append(entries, seriesrig.Entry(fmt.Sprint("image-", n), seriesrig.Build(mirror, n)))
	}
	// The first two downloads wait for each other, so fewer than two at once would never finish.
	var together sync.WaitGroup
	together.Add(2)
	mirror.Inject(imagesource.Fault{Times: 2, Do: func() { together.Done(); together.Wait() }})
	mirror.LimitRate(600 << 10)
	catalog := seriesrig.Catalog(entries...)
	catalog["properties"] = seriesrig.With(catalog["properties"].(lab.Object), "parallelism", 2, "connections", 1)
	cli.YAML(t, project, seriesrig.Program(t, lab.Object{"cat": catalog})).Up("--parallel", "16")
	_, peak := mirror.Active()
	assert.Equal(t, 2, peak)
	assert.Len(t, mirror.Requests(""), 4)
}
