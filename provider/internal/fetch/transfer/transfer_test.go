package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

func TestSizesAroundChunkBoundaries(t *testing.T) {
	server := imagesource.New(t)
	for _, size := range []int{1024, chunkSize - 1, chunkSize, chunkSize + 1, 2 * chunkSize, 20*chunkSize + 7} {
		data := imagesource.Raw("sizes", size)
		for _, source := range []string{
			saved(t, data), server.Put("plain", data), server.PutFile("chunked", imagesource.File{Data: data, NoLength: true}),
		} {
			requireImage(t, Request{Source: source, Checksum: sha256Of(data)}, data)
		}
	}
}

func TestResultAndInfo(t *testing.T) {
	image := qemuImage(t, "disk.qcow2")
	packed := gzipped(t, image)
	date := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	url := imagesource.New(t).PutFile("image", imagesource.File{Data: packed, Modified: date})

	got, result, err := run(t, Request{Source: url, SentAlgorithms: []Algorithm{SHA256, SHA512}})
	require.NoError(t, err)
	info := Info{Format: QCOW2, Compression: Gzip, Size: -1, SourceSize: int64(len(packed)), VirtualSize: 6 * mib, LastModified: date}
	assert.Equal(t, info, got.info)
	inspected, err := Inspect(t.Context(), Request{Source: url})
	require.NoError(t, err)
	assert.Equal(t, info, inspected)

	info.Size = int64(len(image))
	assert.Equal(t, Result{
		Info:   info,
		Source: Digest{SHA512, imagesource.SHA512(packed)},
		Sent:   map[Algorithm]Digest{SHA256: sha256Of(image), SHA512: {SHA512, imagesource.SHA512(image)}},
	}, result)
}

func TestBytesThatFailAreNeverComplete(t *testing.T) {
	wrong := sha256Of([]byte("another file"))
	for _, size := range []int{2048, chunkSize, 4 * chunkSize, 4*chunkSize + 1} {
		image := imagesource.Raw("mismatch", size)
		for _, data := range [][]byte{image, gzipped(t, image)} {
			got, _, err := run(t, Request{Source: saved(t, data), Checksum: wrong})
			var mismatch *MismatchError
			require.ErrorAs(t, err, &mismatch)
			assert.ErrorContains(t, err, "expected "+wrong.String()+", got "+sha256Of(data).String())
			assert.Less(t, len(got.data), size)
		}
	}
}

func TestHTTPUploadCompletesOnlyWhenVerified(t *testing.T) {
	image := imagesource.Raw("upload", 8*chunkSize)
	for _, data := range [][]byte{image, gzipped(t, image)} {
		for _, checksum := range []Digest{sha256Of(data), sha256Of(nil)} {
			var stored []byte
			store := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if body, err := io.ReadAll(r.Body); err == nil {
					stored = body
				}
			}))
			_, err := Run(t.Context(), Request{Source: saved(t, data), Checksum: checksum}, func(ctx context.Context, info Info, r io.Reader) error {
				put, _ := http.NewRequestWithContext(ctx, http.MethodPut, store.URL, r)
				put.ContentLength = info.Size
				response, err := store.Client().Do(put)
				if err != nil {
					return errors.New("upload failed")
				}
				return response.Body.Close()
			})
			store.Close()
			if checksum == sha256Of(data) {
				require.NoError(t, err)
				assert.True(t, bytes.Equal(image, stored))
			} else {
				require.ErrorAs(t, err, new(*MismatchError))
				assert.Empty(t, stored)
			}
		}
	}
}

func TestConsumerFailures(t *testing.T) {
	data := imagesource.Raw("consumer", 8*mib)
	url := imagesource.New(t).Put("image", data)
	full := errors.New("quota exceeded")
	_, err := Run(t.Context(), Request{Source: url}, func(context.Context, Info, io.Reader) error { return full })
	assert.Same(t, full, err)

	reading := func(n int) Consumer {
		return func(_ context.Context, _ Info, r io.Reader) error {
			_, _ = io.CopyN(io.Discard, r, int64(n))
			return nil
		}
	}
	_, err = Run(t.Context(), Request{Source: url}, reading(len(data)-1))
	assert.ErrorContains(t, err, "before the end of the image")
	_, err = Run(t.Context(), Request{Source: url}, reading(len(data)))
	assert.NoError(t, err, "a consumer that knows the size need not read up to EOF")
	_, err = Run(t.Context(), Request{Source: url, Checksum: sha256Of(nil)}, reading(len(data)))
	assert.ErrorAs(t, err, new(*MismatchError), "even if the consumer drops the error")
	requireNoConnections(t)
}

func TestCancellationEndsAStalledTransfer(t *testing.T) {
	server := imagesource.New(t)
	url := server.Put("image", imagesource.Raw("cancel", 4*mib))
	for _, after := range []int64{0, 100, 2 * mib} {
		ctx, cancel := context.WithCancel(t.Context())
		server.Inject(imagesource.Fault{After: after, Do: cancel, Stall: true})
		_, err := Run(ctx, Request{Source: url, StallTimeout: time.Hour}, new(upload).consume)
		assert.ErrorIs(t, err, context.Canceled)
		requireNoConnections(t)
	}
}

func TestLocalFiles(t *testing.T) {
	data := imagesource.Raw("files", 4096)
	folder := t.TempDir()
	path := filepath.Join(folder, "my disk.img")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	t.Setenv("HOME", folder)
	t.Chdir(folder)
	escaped := strings.ReplaceAll(path, " ", "%20")
	for _, source := range []string{
		path, "my disk.img", "~/my disk.img", "file:my disk.img", "file:" + path, "file://" + escaped, "FILE://localhost" + escaped,
	} {
		requireImage(t, Request{Source: source}, data)
	}

	for source, want := range map[string]string{
		"missing.img":               "missing.img: no such file",
		folder:                      "this is a folder",
		os.DevNull:                  "not a regular file",
		saved(t, nil):               "the file is empty",
		"ftp://127.0.0.1/disk.img":  "ftp URLs are not supported",
		"https:///no-host/disk.img": "has no host",
		"":                          "has no source",
	} {
		got, _, err := run(t, Request{Source: source})
		assert.ErrorContains(t, err, want)
		assert.Zero(t, got.calls)
	}
	_, err := Inspect(t.Context(), Request{Source: "missing.img"})
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestFileThatChangesIsReadAgain(t *testing.T) {
	path := saved(t, imagesource.Raw("before", 16*mib))
	after := imagesource.Raw("after", 15*mib)
	got := new(upload)
	_, err := Run(t.Context(), Request{Source: path}, func(ctx context.Context, info Info, r io.Reader) error {
		if got.calls == 0 {
			require.NoError(t, os.WriteFile(path, after, 0o600))
		}
		return got.consume(ctx, info, r)
	})
	require.NoError(t, err)
	assert.Equal(t, 2, got.calls)
	assert.True(t, bytes.Equal(after, got.data))
}

func TestSizeLimit(t *testing.T) {
	server := imagesource.New(t)
	data := make([]byte, 8*mib)
	for _, source := range []string{
		saved(t, data),
		server.Put("plain", data),
		server.PutFile("chunked", imagesource.File{Data: data, NoLength: true}),
		server.Put("bomb", gzipped(t, data)),
	} {
		got, _, err := run(t, Request{Source: source, MaxSize: mib, Checksum: sha256Of(nil)})
		assert.ErrorContains(t, err, "larger than the limit of 1.0 MiB")
		assert.LessOrEqual(t, len(got.data), mib)
		requireImage(t, Request{Source: source, MaxSize: 8 * mib}, data)
	}
	_, err := Inspect(t.Context(), Request{Source: server.PutFile("huge", imagesource.File{Content: imagesource.Huge("huge", 2<<40)})})
	assert.ErrorContains(t, err, "larger than the limit of 1.0 TiB")
}

func TestMemoryDoesNotGrowWithTheImage(t *testing.T) {
	replace(t, &paceWindow, 0)
	const size = 192 * mib
	url := imagesource.New(t).PutFile("huge", imagesource.File{Content: imagesource.Huge("memory", size)})
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	liveHeap() // the second collection empties the pools
	before := liveHeap()
	request := Request{Source: url, SentAlgorithms: []Algorithm{SHA512}}
	_, err := Run(t.Context(), request, func(_ context.Context, _ Info, r io.Reader) error {
		for range 8 {
			if _, err := io.CopyN(io.Discard, r, size/8); err != nil {
				return err
			}
			assert.Less(t, liveHeap()-before, int64(48*mib))
		}
		return nil
	})
	require.NoError(t, err)
}

func TestProgress(t *testing.T) {
	data := imagesource.Raw("progress", 4*mib)
	reports := make(chan Progress, 1000)
	request := Request{Source: saved(t, data), Progress: func(p Progress) { reports <- p }}
	_, err := Run(t.Context(), request, func(_ context.Context, _ Info, r io.Reader) error {
		first := <-reports
		assert.EqualValues(t, len(data), first.Total)
		assert.Less(t, first.Done, first.Total)
		_, err := io.Copy(io.Discard, r)
		for report := range reports {
			if report.Done == report.Total {
				assert.Positive(t, report.Rate)
				break
			}
		}
		return err
	})
	require.NoError(t, err)

	for want, progress := range map[string]Progress{
		"512.0 MiB of 2.0 GiB (25%), 20.0 MiB/s, 1m17s left": {512 * mib, 2048 * mib, 20 * mib, false},
		"1.5 KiB, 100 B/s":                     {1536, -1, 100, false},
		"0 B of 1.0 MiB (0%)":                  {0, mib, 0, false},
		"1.0 MiB of 1.0 MiB (100%), 1.0 MiB/s": {mib, mib, mib, false},
		"1.0 KiB of 2.0 KiB (50%) as raw":      {1024, 2048, 0, true},
	} {
		assert.Equal(t, want, fmt.Sprint(progress))
	}
}
