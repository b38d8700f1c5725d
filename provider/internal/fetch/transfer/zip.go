package transfer

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"path"
	"regexp"
	"strings"

	"github.com/klauspost/compress/flate"
)

// archive/zip needs random access to start at the directory at the end of the file.
// A stream has to go by the header in front of each entry (APPNOTE.TXT, section 4.3).
const (
	zipFileMagic       = "PK\x03\x04"
	zipDescriptorMagic = "PK\x07\x08"
	zipDirectoryMagic  = "PK\x01\x02"
	zipEndMagic        = "PK\x05\x06"

	zipEncrypted     = 1 << 0
	zipHasDescriptor = 1 << 3
	zipStored        = 0
	zipDeflated      = 8
	zip64Field       = 1

	maxZipCompanion = 64 << 20
)

// zipCompanion matches what is packed beside an image: notes, checksums, signatures and desktop metadata.
var zipCompanion = regexp.MustCompile(`(?i)^(\..*|(sha|md)\d+sums?|thumbs\.db|` +
	`(readme|licen[sc]e|copying|notice|changelog|checksums?)(\.\w+)?|` +
	`.*\.(txt|md|html?|pdf|json|xml|ya?ml|ini|ovf|mf|asc|sig|gpg|(sha|md)\d+(sums?)?))$`)

type zipEntry struct {
	name           string
	flags, method  uint16
	crc            uint32
	compressedSize uint64
	zip64          bool
}

func (e zipEntry) isCompanion() bool {
	name := strings.ReplaceAll(e.name, `\`, "/")
	return strings.HasSuffix(name, "/") || zipCompanion.MatchString(path.Base(name))
}

// unzip calls read with the one file in the archive that can be an image.
func unzip(in *bufio.Reader, read func(io.Reader) error) error {
	var image *zipEntry
	for range maxEntries {
		magic, err := in.Peek(4)
		if err != nil {
			return unexpectedEOF(err)
		}
		if string(magic) == zipDirectoryMagic || string(magic) == zipEndMagic {
			if image == nil {
				return unsupported("the zip archive contains no image")
			}
			return nil
		}
		entry, err := readZipHeader(in)
		switch {
		case err != nil:
		case entry.isCompanion():
			err = entry.read(in, skipZipCompanion)
		case image != nil:
			err = unsupported("the zip archive contains both %q and %q; put each image in an archive of its own",
				shorten(image.name), shorten(entry.name))
		default:
			image = &entry
			err = entry.read(in, read)
		}
		if err != nil {
			return err
		}
	}
	return unsupported("the zip archive has more than %d entries; zip the image on its own", maxEntries)
}

func skipZipCompanion(r io.Reader) error {
	switch _, err := io.CopyN(io.Discard, r, maxZipCompanion+1); err {
	case io.EOF:
		return nil
	case nil:
		return unsupported("the zip archive has a note or metadata file above %s; zip the image on its own",
			formatBytes(maxZipCompanion))
	default:
		return err
	}
}

func readZipHeader(in io.Reader) (zipEntry, error) {
	le := binary.LittleEndian
	var fixed [30]byte
	if _, err := io.ReadFull(in, fixed[:]); err != nil {
		return zipEntry{}, unexpectedEOF(err)
	}
	if !hasAt(fixed[:], 0, zipFileMagic) {
		return zipEntry{}, errors.New("an entry has no valid header")
	}
	nameSize := int(le.Uint16(fixed[26:]))
	variable := make([]byte, nameSize+int(le.Uint16(fixed[28:])))
	if _, err := io.ReadFull(in, variable); err != nil {
		return zipEntry{}, unexpectedEOF(err)
	}
	entry := zipEntry{
		name:           string(variable[:nameSize]),
		flags:          le.Uint16(fixed[6:]),
		method:         le.Uint16(fixed[8:]),
		crc:            le.Uint32(fixed[14:]),
		compressedSize: uint64(le.Uint32(fixed[18:])),
	}
	for extra := variable[nameSize:]; len(extra) >= 4; {
		field := extra[4:min(len(extra), 4+int(le.Uint16(extra[2:])))]
		if le.Uint16(extra) == zip64Field {
			entry.zip64 = true
			if entry.compressedSize == math.MaxUint32 && len(field) >= 16 {
				entry.compressedSize = le.Uint64(field[8:])
			}
		}
		extra = extra[4+len(field):]
	}
	return entry, nil
}

// read calls use with the entry's content, checks that, and leaves in at the next header.
func (e zipEntry) read(in *bufio.Reader, use func(io.Reader) error) error {
	hasDescriptor := e.flags&zipHasDescriptor != 0
	var content io.Reader
	switch {
	case e.flags&zipEncrypted != 0:
		return unsupported("the zip archive is encrypted; create it without a password")
	case e.method == zipDeflated:
		content = flate.NewReader(in)
	case e.method != zipStored:
		return unsupported("the zip archive uses compression method %d, not deflate or store; create it with `zip`", e.method)
	case hasDescriptor && e.compressedSize == 0 && !e.isEmpty(in):
		return unsupported("the zip archive stores a file without its size and cannot be streamed; create it with `zip`")
	default:
		content = io.LimitReader(in, int64(min(e.compressedSize, math.MaxInt64)))
	}

	crc := crc32.NewIEEE()
	if err := use(io.TeeReader(content, crc)); err != nil {
		return err
	}
	if _, err := in.Peek(1); err != nil {
		return unexpectedEOF(err)
	}
	if hasDescriptor {
		var err error
		e.crc, err = e.readDescriptor(in)
		if err != nil {
			return unexpectedEOF(err)
		}
	}
	if crc.Sum32() != e.crc {
		return fmt.Errorf("%q fails its CRC check", shorten(e.name))
	}
	return nil
}

func (e zipEntry) isEmpty(in *bufio.Reader) bool {
	next, _ := in.Peek(8)
	return string(next) == zipDescriptorMagic+"\x00\x00\x00\x00"
}

// readDescriptor reads the CRC and sizes that follow an entry which was itself written as a stream.
func (e zipEntry) readDescriptor(in *bufio.Reader) (crc uint32, err error) {
	// Some header always follows, so this much is there.
	next, err := in.Peek(28)
	if err != nil {
		return 0, err
	}
	start := 0
	if hasAt(next, 0, zipDescriptorMagic) {
		start = 4
	}
	crc = binary.LittleEndian.Uint32(next[start:])
	// The sizes have 4 or 8 bytes each, and not every writer announces the latter.
	end := start + 12
	if e.zip64 || !hasAt(next, end, zipFileMagic) && !hasAt(next, end, zipDirectoryMagic) {
		end += 8
	}
	_, err = in.Discard(end)
	return crc, err
}
