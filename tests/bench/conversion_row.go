package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const curlAndQemuImg = "`curl`, `qemu-img`, `curl`"

func conversion(t testing.TB, results *table) {
	size := scaledSize(3584 * mib)
	served, packedSize := serveQCOW2(t, size, scaledSize(600*mib))
	images := []image{served}
	got := compare(t, 1,
		filling(us, images, func(t testing.TB, project *lab.Cloud) sample {
			inputs := catalogOf(images)
			inputs["convertTo"] = "raw"
			return pulumi(t, inYAML("ImageCatalog", inputs)(t, project), "up")
		}),
		filling(curlAndQemuImg, images, func(t testing.TB, project *lab.Cloud) sample {
			return measure(t, curlScript(t, project, images, "CONVERT_IN="+t.TempDir()))
		}),
	)
	work := fmt.Sprintf("A compressed qcow2 of %d MiB, converted to a raw disk of %d MiB", packedSize/mib, size/mib)
	results.close(work, got, curlAndQemuImg, 1)
	memory := got[us].most(func(s sample) float64 { return s.providersMB })
	results.measures.add("Memory for the conversion", fmt.Sprintf("%.0f MB in all our processes", memory), judged("200 MB", memory < 200))
}

// serveQCOW2 fills a disk so far that it compresses to about packedSize, and leaves the rest empty.
func serveQCOW2(t testing.TB, size, packedSize int64) (_ image, actualSize int64) {
	piece := diskLike(t, int(min(packedSize, 32*mib)), 8)
	used := packedSize * int64(len(piece)) / int64(len(imagesource.Convert(t, "qcow2", piece, "-c")))

	folder := t.TempDir()
	raw, err := os.Create(filepath.Join(folder, "raw"))
	require.NoError(t, err)
	defer raw.Close()
	_, err = io.Copy(raw, imagesource.Repeat(piece, used))
	require.NoError(t, err)
	require.NoError(t, raw.Truncate(size))
	imagesource.QemuImg(t, folder, "convert", "-c", "-W", "-f", "raw", "-O", "qcow2", "raw", "qcow2")
	require.NoError(t, os.Remove(raw.Name())) // or the kernel would write it out during a timed run

	qcow2, err := os.Open(filepath.Join(folder, "qcow2"))
	require.NoError(t, err)
	t.Cleanup(func() { qcow2.Close() })
	require.NoError(t, qcow2.Sync())
	actualSize, err = qcow2.Seek(0, io.SeekEnd)
	require.NoError(t, err)
	download := io.NewSectionReader(qcow2, 0, actualSize)
	return newImage(t, imagesource.New(t), "bench-qcow2", download, io.NewSectionReader(raw, 0, size)), actualSize
}
