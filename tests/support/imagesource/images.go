package imagesource

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Raw returns a partitioned disk of the given size, at least 1 KiB, that does not compress. Each seed gives other bytes.
func Raw(seed string, size int) []byte {
	disk := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(seed))).Read(disk[512:])
	// Glance inspects the partition table: one bootable Linux partition from the second sector on.
	copy(disk[446:], []byte{0x80, 0, 2, 0, 0x83, 0xfe, 0xff, 0xff, 1, 0, 0, 0})
	binary.LittleEndian.PutUint32(disk[458:], uint32(size/512-1))
	copy(disk[510:], "\x55\xaa")
	return disk
}

// Huge returns a raw disk of any size that takes one MiB of memory, for a File's Content.
func Huge(seed string, size int64) *io.SectionReader {
	// An odd period, so that a range read from the wrong offset shows.
	return Repeat(Raw(seed, 1<<20-3), size)
}

// Repeat returns data again and again, up to size bytes.
func Repeat(data []byte, size int64) *io.SectionReader {
	return io.NewSectionReader(repeated(data), 0, size)
}

type repeated []byte

func (r repeated) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		n += copy(p[n:], r[(offset+int64(n))%int64(len(r)):])
	}
	return n, nil
}

// Image returns a small real image in one of Glance's disk formats. Each seed gives other bytes.
func Image(t testing.TB, format, seed string) []byte {
	t.Helper()
	return Convert(t, format, Raw(seed, 256<<10))
}

// Convert has qemu-img turn a raw disk into qcow2, vmdk, vhd, vhdx or vdi. For iso, it adds a volume descriptor.
func Convert(t testing.TB, format string, raw []byte, options ...string) []byte {
	t.Helper()
	switch format {
	case "raw":
		return raw
	case "iso":
		return withVolumeDescriptor(raw)
	case "vhd":
		format = "vpc"
	}
	folder := t.TempDir()
	write(t, filepath.Join(folder, "in"), raw)
	QemuImg(t, folder, slices.Concat([]string{"convert", "-f", "raw", "-O", format}, options, []string{"in", "out"})...)
	return read(t, filepath.Join(folder, "out"))
}

// ToRaw returns what qemu-img makes of a qcow2 image.
func ToRaw(t testing.TB, qcow2 []byte) []byte {
	t.Helper()
	folder := t.TempDir()
	write(t, filepath.Join(folder, "in"), qcow2)
	QemuImg(t, folder, "convert", "-f", "qcow2", "-O", "raw", "in", "out")
	return read(t, filepath.Join(folder, "out"))
}

// QemuImg runs qemu-img in a folder. Tests that need no lab use it too, so it is installed if it is missing.
func QemuImg(t testing.TB, folder string, args ...string) {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	root := filepath.Join(file, "../../../..")
	program := filepath.Join(root, ".lab/bin/qemu-img")
	if _, err := exec.LookPath(program); err != nil {
		run(t, root, nil, filepath.Join(root, "tests/tools/ensure"), "qemu-img")
	}
	run(t, folder, nil, append([]string{program}, args...)...)
}

func withVolumeDescriptor(raw []byte) []byte {
	const block, first = 2048, 16 * 2048
	iso := append(make([]byte, first+2*block), raw...)
	copy(iso[first:], "\x01CD001\x01")
	binary.LittleEndian.PutUint32(iso[first+80:], uint32(len(iso)/block))
	binary.LittleEndian.PutUint16(iso[first+128:], block)
	copy(iso[first+block:], "\xffCD001\x01")
	return iso
}

// Compress packs data with the program gzip, xz, bzip2 or zstd, or into a zip archive.
func Compress(t testing.TB, program string, data []byte) []byte {
	t.Helper()
	if program != "zip" {
		return run(t, "", data, program, "-1", "-c")
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	entry, err := archive.Create("disk.img")
	if err == nil {
		_, err = entry.Write(data)
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// Tar has the program tar pack the files, in the order of their names. The options are tar's, such as -J or --sparse.
func Tar(t testing.TB, files map[string][]byte, options ...string) []byte {
	t.Helper()
	folder := t.TempDir()
	for name, data := range files {
		write(t, filepath.Join(folder, name), data)
	}
	return run(t, folder, nil, slices.Concat([]string{"tar", "--sort=name", "-cf", "-"}, options, []string{"."})...)
}

// SHA256 returns the digest as bare hex.
func SHA256(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// SHA512 returns the digest as bare hex, as in Glance's os_hash_value.
func SHA512(data []byte) string { return fmt.Sprintf("%x", sha512.Sum512(data)) }

// SHA256Sums returns a checksums file in Ubuntu's shape for the given names and contents.
func SHA256Sums(files map[string][]byte) []byte {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = fmt.Appendf(list, "%s *%s\n", SHA256(files[name]), name)
	}
	return list
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func run(t testing.TB, folder string, input []byte, command ...string) []byte {
	t.Helper()
	var complaint strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = folder, bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, &complaint)
	}
	return output
}
