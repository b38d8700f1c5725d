package boottest

import (
	"fmt"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// A killable is a stack whose tests make all four kinds of things. Its first build was published without a test.
type killable struct {
	*seriesrig.Victim
	t        *testing.T
	cloud    *lab.Cloud
	proxy    *faultproxy.Proxy
	mirror   *imagesource.Server
	settings lab.Object
}

func newKillable(t *testing.T) killable {
	cloud := seriesrig.Project(t)
	k := killable{t: t, cloud: cloud, proxy: faultproxy.New(t, cloud), mirror: imagesource.New(t)}
	k.settings = lab.Object{"bootTest": lab.Object{"flavor": cloud.NewFlavor(t, 1, 512, 0), "network": seriesrig.BootNetwork(t, cloud)}}
	k.Victim = &seriesrig.Victim{Stack: cli.YAML(t, k.proxy.Cloud, program(t, k.settings, seriesrig.With(k.entry(1), "bootTest", false)))}
	k.Stack.Up()
	require.Empty(t, k.proxy.Requests(faultproxy.ServerCreations), "the entry has opted out")
	return k
}

func (k killable) entry(n int) lab.Object {
	return seriesrig.With(seriesrig.Entry("image", seriesrig.Build(k.mirror, n)), "keepVersions", 1)
}

// kill deploys the images, and kills the CLI and its plugins once the cloud has applied a request. It reports false if none matched.
func (k killable) kill(match faultproxy.Match, skip int, images ...lab.Object) bool {
	k.Stack.Program(program(k.t, k.settings, images...))
	withConsole(k.proxy, seriesrig.Booted)
	k.proxy.Inject(faultproxy.Fault{Match: match, Skip: skip, Applied: true, Stall: true, Do: func(request faultproxy.Request) {
		k.t.Logf("killing after %s", request)
		k.Signal(os.Kill)
		k.Stack.EndOrphans()
	}})
	err := k.Run("up")
	k.proxy.WaitIdle()
	struck := k.proxy.Pending() == 0
	withConsole(k.proxy, seriesrig.Booted)
	if struck {
		k.Stack.Must("cancel", "--yes")
	} else {
		require.NoError(k.t, err)
	}
	return struck
}

// A kill before a write leaves the cloud as a kill after the previous one does.
func TestAKillAtEachWriteLeavesNothingAfterTheNextUpdate(t *testing.T) {
	t.Parallel()
	k := newKillable(t)
	afterUpload := faultproxy.Match{Writes: true, When: func(r faultproxy.Request) bool {
		return r.Service != "image" || r.Method == http.MethodPatch
	}}
	write := 0
	for ; k.kill(afterUpload, write, k.entry(write+2)); write++ {
		n := write + 2
		seriesrig.CheckName(t, k.cloud, "image", seriesrig.Disk(n-1), seriesrig.Disk(n))
		k.mirror.Reset()
		k.Stack.Up()
		require.Empty(t, remains(t, k.cloud))
		seriesrig.CheckName(t, k.cloud, "image", seriesrig.Disk(n))
		assert.Equal(t, "passed", seriesrig.Images(t, k.cloud, "image")[0][result])
		assert.Zero(t, k.mirror.Sent(fmt.Sprintf("disk-%d.img", n)), "the upload is used again")
	}
	assert.GreaterOrEqual(t, write, 11, "the record on the image, five creations, three deletions, the result and the name")
	k.Stack.ExpectNoChanges()
}

func TestAKilledTestIsClearedWhateverComesNext(t *testing.T) {
	t.Parallel()
	k := newKillable(t)
	kill := func(images ...lab.Object) {
		require.True(t, k.kill(faultproxy.ServerCreations, 0, images...))
		require.Len(t, remains(t, k.cloud), 4)
	}

	t.Log("the new entry is removed, so no series has anything to do")
	kill(k.entry(1), seriesrig.Entry("other", seriesrig.Build(k.mirror, 2)))
	k.Stack.Program(program(t, k.settings, k.entry(1)))
	reader := k.proxy.For(k.cloud.NewUser(t, "reader"))
	assert.Contains(t, k.Stack.As(reader).Preview().Output, "will delete the server")
	require.Empty(t, k.proxy.Requests(faultproxy.Match{Writes: true}))
	k.Stack.Up()
	assert.Empty(t, remains(t, k.cloud))

	t.Log("bootTest is removed")
	kill(k.entry(3))
	k.Stack.Program(program(t, lab.Object{}, k.entry(1)))
	k.Stack.Up()
	assert.Empty(t, remains(t, k.cloud))

	t.Log("Ctrl-C needs no further run")
	k.Stack.Program(program(t, k.settings, k.entry(4)))
	k.proxy.Reset()
	interrupt := faultproxy.Console("still booting")
	interrupt.Times, interrupt.Do = 1, func(faultproxy.Request) { k.Signal(syscall.SIGINT) }
	k.proxy.Inject(interrupt, faultproxy.Console("still booting"))
	require.Error(t, k.Run("up"))
	assert.Zero(t, k.proxy.Pending())
	assert.Empty(t, remains(t, k.cloud))
	seriesrig.CheckName(t, k.cloud, "image", seriesrig.Disk(1))

	t.Log("the stack is destroyed")
	kill(k.entry(5))
	k.Stack.Destroy()
	assert.Empty(t, remains(t, k.cloud))
	assert.Empty(t, seriesrig.IDs(t, k.cloud))
}
