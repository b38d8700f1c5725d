// Package limits checks that input past the stated limits is refused under the kernel's caps on memory and CPU time.
package limits

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/osism"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

const (
	memoryCap = 512 << 20
	// CPU time, unlike the clock, does not depend on what else the machine does.
	cpuSecondsCap = 60

	inChild = "OPENSTACKX_TEST_CHILD"
)

// underCaps runs the calling test again in a capped process, where it calls work.
func underCaps(t *testing.T, work func()) (output string, err error) {
	if os.Getenv(inChild) != "" {
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: cpuSecondsCap, Max: cpuSecondsCap}))
		work()
		fmt.Println("finished")
		t.SkipNow() // what follows is the parent's part
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=8m", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	// The stack of each thread counts against the cap.
	child.Env = []string{inChild + "=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "TMPDIR=" + os.TempDir()}
	text, err := child.CombinedOutput()
	return string(text), err
}

func TestTheMemoryCapHolds(t *testing.T) {
	output, err := underCaps(t, func() {
		var held [][]byte
		for len(held) < 2*memoryCap>>20 {
			if held = append(held, make([]byte, 1<<20)); len(held)<<20 == memoryCap/2 {
				fmt.Println("half the cap")
			}
		}
		runtime.KeepAlive(held)
	})
	require.Contains(t, output, "half the cap")
	require.Error(t, err)
	require.NotContains(t, output, "finished")
}

func TestInputPastALimitIsRefusedUnderCaps(t *testing.T) {
	text := func(content func() string) func(*testing.T) error {
		return func(t *testing.T) error { return readDefinitions(t, saved(t, content())) }
	}
	for name, c := range map[string]struct {
		try  func(*testing.T) error
		want string
	}{
		"huge file": {func(t *testing.T) error {
			path := saved(t, "")
			require.NoError(t, os.Truncate(path, 4*memoryCap))
			return readDefinitions(t, path)
		}, "larger than the limit of 16 MiB"},
		"endless file": {func(t *testing.T) error {
			return readDefinitions(t, endless(t, make([]byte, 1<<20)))
		}, "larger than the limit of 16 MiB"},
		"nesting": {text(func() string { return "images: " + strings.Repeat("[", 100_000) }), "more than 32 levels"},
		"aliases": {text(aliasBomb), "more than 500000 values"},
		"values":  {text(func() string { return "images: [" + strings.Repeat("a,", fetch.MaxText/2-8) + "]" }), "more than 500000 values"},
		"entries": {text(func() string { return manyImages(osism.MaxEntries + 1) }), "at most 5000 entries, and these files have 5001"},
		"huge clouds.yaml": {func(t *testing.T) error {
			return readClouds(t, "clouds: ["+strings.Repeat("a,", fetch.MaxText/2-8)+"]")
		}, "larger than 1 MiB"},
		"dense clouds.yaml": {func(t *testing.T) error {
			return readClouds(t, "clouds: ["+strings.Repeat("a,", 1<<19-8)+"]")
		}, `"prod"`},
		"aliases of clouds.yaml": {func(t *testing.T) error {
			return readClouds(t, mergeBomb())
		}, "aliases expand"},
		"checksum list": {func(t *testing.T) error {
			list := strings.Repeat(strings.Repeat("0", 32)+" a\n", fetch.MaxText/35)
			_, err := transfer.ListedDigest([]byte(list), "SUMS", "disk.img")
			return err
		}, "disk.img"},
		"key file": {func(t *testing.T) error {
			_, err := sshkeys.ReadFile(t.Context(), saved(t, strings.Repeat("a\n", fetch.MaxText/2)))
			return err
		}, "line 1"},
		"redirects of a file": {func(t *testing.T) error {
			return readDefinitions(t, serve(t, http.RedirectHandler("/again", http.StatusFound)))
		}, "more than 10 redirects"},
		"redirects of an image": {func(t *testing.T) error {
			return download(t, serve(t, http.RedirectHandler("/again", http.StatusFound)))
		}, "more than 10 redirects"},
		"decompressed size": {func(t *testing.T) error {
			return download(t, endless(t, packedZeros(t)))
		}, "larger than the limit of 640.0 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := underCaps(t, func() { require.ErrorContains(t, c.try(t), c.want) })
			require.NoError(t, err, output)
			require.Contains(t, output, "finished")
		})
	}
}

func TestADiskLargerThanTheMemoryCapIsConverted(t *testing.T) {
	if os.Getenv(inChild) == "" {
		t.Setenv("TMPDIR", t.TempDir()) // which the capped process inherits
		imagesource.QemuImg(t, os.TempDir(), "create", "-f", "qcow2", "disk.qcow2", fmt.Sprint(memoryCap+128<<20))
	}
	path := filepath.Join(os.TempDir(), "disk.qcow2")
	output, err := underCaps(t, func() {
		result, err := transfer.Verify(t.Context(), transfer.Request{Source: path, ConvertTo: transfer.Raw})
		require.NoError(t, err)
		require.Greater(t, result.Size, int64(memoryCap))
	})
	require.NoError(t, err, output)
	require.Contains(t, output, "finished")
}

func readDefinitions(t *testing.T, location string) error {
	var problems problem.List
	files := osism.ReadFiles(t.Context(), osism.ImageFiles, []string{location}, &problems)
	if problems.Err() == nil {
		images, _ := osism.Images(files, &problems)
		osism.Select(images, func(image osism.Image) string { return image.Name }, nil, nil, &problems)
	}
	return problems.Err()
}

func readClouds(t *testing.T, text string) error {
	t.Setenv("OS_CLIENT_CONFIG_FILE", saved(t, text))
	_, err := openstack.Settings{Cloud: "prod"}.Resolve()
	return err
}

// download has a lower limit than the product's 1 TiB, but still one that does not fit in memory.
func download(t *testing.T, url string) error {
	request := transfer.Request{Source: url, MaxSize: memoryCap + 128<<20}
	_, err := transfer.Run(t.Context(), request, func(_ context.Context, _ transfer.Info, image io.Reader) error {
		_, err := io.Copy(io.Discard, image)
		return err
	})
	return err
}

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "images.yml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func serve(t *testing.T, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/file"
}

// endless serves a block over and over.
func endless(t *testing.T, block []byte) (url string) {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(block)
		}
	}))
}

func packedZeros(t *testing.T) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(make([]byte, 4<<20))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func aliasBomb() string {
	text := "a0: &a0 [x]\n"
	for i := 1; i < 20; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text + "images: *a19\n"
}

func mergeBomb() string {
	text := "a0: &a0 {region_name: x}\n"
	for i := 1; i < 20; i++ {
		text += fmt.Sprintf("a%d: &a%d {<<: [%s]}\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text + "clouds: {prod: *a19}\n"
}

func manyImages(count int) string {
	var text strings.Builder
	text.WriteString("images:\n")
	for i := range count {
		fmt.Fprintf(&text, "- {name: image-%d, multi: true, format: raw, login: a, status: active, visibility: private, min_disk: 0, min_ram: 0, "+
			"tags: [], meta: {}, versions: [{version: '1', url: 'http://127.0.0.1/disk'}]}\n", i)
	}
	return text.String()
}
