package main

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// An image is a file on the mirror that becomes a raw disk in Glance.
type image struct {
	name, url string
	// checksum is of the download, and stored is Glance's hash of the disk.
	checksum, stored string
	// unpack is the program that a pipe needs, if any.
	unpack string
}

func newImage(t testing.TB, mirror *imagesource.Server, name string, download, disk *io.SectionReader) image {
	return image{
		name: name, url: mirror.PutFile(name+".img", imagesource.File{Content: download}),
		checksum: "sha256:" + digest(t, sha256.New(), download), stored: digest(t, sha512.New(), disk),
	}
}

func digest(t testing.TB, h hash.Hash, content *io.SectionReader) string {
	_, err := io.Copy(h, io.NewSectionReader(content, 0, content.Size()))
	require.NoError(t, err)
	return fmt.Sprintf("%x", h.Sum(nil))
}

// serve puts images on a new mirror whose connections have the given rate; 0 is no limit.
func serve(t testing.TB, count int, size, rate int64) (*imagesource.Server, []image) {
	mirror := imagesource.New(t)
	mirror.LimitRate(rate)
	var images []image
	for i := range count {
		name := fmt.Sprintf("bench-%04d", i)
		disk := imagesource.Repeat(imagesource.Raw(name, int(min(size, mib-3))), size)
		images = append(images, newImage(t, mirror, name, disk, disk))
	}
	return mirror, images
}

// serveCompressed packs one piece at the program's default level, and repeats the result:
// xz would take ten minutes over the whole, and both formats allow streams in a row.
func serveCompressed(t testing.TB, program string, size int64) (_ image, ratio float64) {
	// These shares bring both to about 3:1.
	piece := diskLike(t, int(min(size, 32*mib)), map[string]int{"xz": 8, "zstd": 64}[program])
	command := exec.Command(program, "-c", "-T1")
	command.Stdin = bytes.NewReader(piece)
	packed := []byte(lab.Run(t, command))

	pieces := size / int64(len(piece))
	served := newImage(t, imagesource.New(t), "bench-"+program,
		imagesource.Repeat(packed, pieces*int64(len(packed))), imagesource.Repeat(piece, pieces*int64(len(piece))))
	served.unpack = program
	return served, float64(len(piece)) / float64(len(packed))
}

// diskLike is machine code and its data, with one block in so many that does not compress.
func diskLike(t testing.TB, size, oneIn int) []byte {
	const block = 64 << 10
	code, err := os.ReadFile(lab.Path(".lab/bin/pulumi-language-yaml"))
	require.NoError(t, err)
	disk := imagesource.Raw("compressible", size)
	for at := block; at < size; at += block {
		if at/block%oneIn != 0 {
			copy(disk[at:at+block], code[at%(len(code)-block):])
		}
	}
	return disk
}
