package transfer

import (
	"archive/tar"
	"bufio"
	"io"
	"path"
	"regexp"
	"strings"
)

var diskExtension = regexp.MustCompile(`(?i)\.(raw|img|qcow2|vmdk|vhdx?|vdi|iso)$`)

func isTar(head []byte) bool { return hasAt(head, 257, "ustar") }

// untar calls read with the one disk in the archive, or the one of the declared format. Publishers pack logs, manifests
// and root file systems beside it, under any name. No name is ever used as a path.
func untar(in io.Reader, declared Format, read func(io.Reader) error) error {
	archive := tar.NewReader(in)
	member := bufio.NewReaderSize(nil, headSize)
	var image string
	none := unsupported("the tar archive contains no disk image; use the publisher's qcow2 or raw file")
	for range maxEntries {
		header, err := archive.Next()
		switch {
		case err == io.EOF && image == "":
			return none
		case err == io.EOF:
			_, err = io.Copy(io.Discard, in) // the compression's own check is at its end
			return err
		case err != nil:
			return err
		case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse:
			continue
		}
		member.Reset(archive)
		head, err := member.Peek(int(min(header.Size, headSize)))
		if err != nil {
			return err
		}
		if !isDisk(header.Name, head) {
			continue
		}
		if _, err := identify(head, declared); err != nil {
			none = unsupported("%q in the tar archive: %v", shorten(header.Name), err)
			continue
		}
		if image != "" {
			return unsupported("the tar archive contains both %q and %q; if their formats differ, choose one with diskFormat, "+
				"or else put each image in an archive of its own", shorten(image), shorten(header.Name))
		}
		image = header.Name
		if err := read(member); err != nil {
			return err
		}
	}
	return unsupported("the tar archive has more than %d entries; use the publisher's qcow2 or raw file", maxEntries)
}

// isDisk goes by the name too, since a raw disk need have no structure.
func isDisk(name string, head []byte) bool {
	if len(head) == 0 || strings.HasPrefix(path.Base(name), ".") { // macOS adds ._disk.raw
		return false
	}
	found, err := detect(head)
	return diskExtension.MatchString(name) || err == nil && (found.format != Raw || layoutOf(head).known())
}
