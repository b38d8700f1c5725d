// Package series holds the long checks of ImageSeries: scenarios with many runs of the real CLI, and a large image.
package series

import (
	"crypto/sha256"
	"fmt"
	"io"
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

var scenarios = map[string]func(seriesrig.Sweep, *testing.T){
	"first upload": seriesrig.Sweep.FirstUpload, "rotation": seriesrig.Sweep.Rotation, "deletion": seriesrig.Sweep.Deletion,
}

func TestCLIStoppedAtEveryWrite(t *testing.T) {
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		for name, scenario := range scenarios {
			t.Run(fmt.Sprint(signal, " ", name), func(t *testing.T) {
				t.Parallel()
				proxy := faultproxy.New(t, seriesrig.Project(t))
				stack := cli.YAML(t, proxy.Cloud, "")
				victim := &seriesrig.Victim{Stack: stack}
				sweep := seriesrig.Sweep{
					Proxy: proxy, Name: "image", Inputs: lab.Object{"name": "image"},
					Up: func(inputs lab.Object) error {
						stack.Program(seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(inputs)}))
						return victim.Run("up")
					},
					Destroy: func() error { return victim.Run("destroy") },
					Stop:    func() { victim.Signal(signal) },
					Settled: func(lab.Object) { stack.ExpectNoChanges() },
				}
				if signal == os.Kill {
					sweep.Recover = victim.Recover
				}
				scenario(sweep, t)
			})
		}
	}
}

func TestPluginKilledAtEveryWriteOfImportAndSharing(t *testing.T) {
	for _, transfer := range []string{"import", "webDownload"} {
		t.Run(transfer, func(t *testing.T) {
			t.Parallel()
			proxy := faultproxy.New(t, seriesrig.Project(t, "admin"))
			inputs := lab.Object{"transfer": transfer, "projects": []string{lab.NewProject(t).ProjectID}}
			seriesrig.New(t, proxy.Cloud).Sweep(proxy, inputs).Rotation(t)
		})
	}
}

func TestFiveGiBInUnder150MB(t *testing.T) {
	const size = 5 << 30
	s, mirror := seriesrig.New(t, seriesrig.Project(t)), imagesource.New(t)
	hash := sha256.New()
	_, err := io.Copy(hash, imagesource.Huge("large", size))
	require.NoError(t, err)
	url := mirror.PutFile("large.img", imagesource.File{Content: imagesource.Huge("large", size)})

	run := s.Up(seriesrig.Offering(lab.Object{"url": url, "checksum": fmt.Sprintf("%x", hash.Sum(nil))}))
	assert.Equal(t, size, seriesrig.Image(t, s.Cloud, run.Current()).Int("size"))
	assert.Regexp(t, `transferring .*/s.* left`, run.Status)
	usage := s.Plugin.Load().Command.ProcessState.SysUsage().(*syscall.Rusage)
	t.Logf("peak resident memory: %d MB; written to disk: %d blocks", usage.Maxrss*1024/1e6, usage.Oublock)
	assert.Less(t, usage.Maxrss*1024, int64(150e6))
	assert.Less(t, usage.Oublock*512, int64(1<<20), "nothing is copied to disk")
}
