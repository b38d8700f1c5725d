// Package transfer streams a disk image from a URL or a file to a consumer.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Format is a disk format, spelt as in Glance's disk_format.
type Format string

// The formats that are told from an image's first bytes. Anything else is Raw.
const (
	Raw   Format = "raw"
	QCOW2 Format = "qcow2"
	VMDK  Format = "vmdk"
	VHD   Format = "vhd"
	VHDX  Format = "vhdx"
	VDI   Format = "vdi"
	ISO   Format = "iso"
)

// Compression is the wrapping of a source: "", "gzip", "xz", "bzip2", "zstd" or "zip".
type Compression string

// Request says what to transfer. Only Source is required.
type Request struct {
	// Source is an http(s) URL, a file: URL or a path.
	Source string
	// Checksum is the digest of the bytes as downloaded. The zero value verifies nothing.
	Checksum Digest
	// Format is the declared disk_format, which the bytes must fit. Empty takes what they are.
	Format Format
	// SentAlgorithms are the hashes to take of the bytes that the consumer gets.
	// The default is SHA512, which is also Glance's.
	SentAlgorithms []Algorithm
	// Connections is the most that one download may use to read ahead. 1 turns read-ahead off; 0 is the default.
	Connections int
	// MaxSize limits the unpacked image, in bytes; 0 is the default of 1 TiB.
	MaxSize int64
	// StallTimeout is how long the source may send nothing; 0 is the default.
	StallTimeout time.Duration
	// Progress, if set, is called about once a second from another goroutine.
	Progress func(Progress)
}

// Info is what is known of an image before the consumer reads its first byte.
type Info struct {
	Format       Format // the disk_format to give Glance
	Compression  Compression
	Size         int64     // bytes that the consumer will get, or -1 if unknown
	SourceSize   int64     // bytes to download, or -1 if unknown
	VirtualSize  int64     // size of the disk, or 0 if the header does not tell
	LastModified time.Time // zero if the source does not tell
}

// Result describes a finished transfer. Its sizes are exact.
type Result struct {
	Info
	// Source is the digest of the bytes as downloaded; it is set even if the request had no checksum.
	Source Digest
	// Sent holds the digests of the bytes that the consumer got: at least the request's SentAlgorithms.
	Sent map[Algorithm]Digest
}

// Progress is the state of a running transfer. Its String suits a status line.
type Progress struct {
	Done, Total int64 // bytes of the source; Total is -1 if unknown
	Rate        float64
}

func (p Progress) String() string { return fmt.Sprintf("%d of %d bytes", p.Done, p.Total) }

// MismatchError says that the source's bytes do not have the expected digest.
type MismatchError struct {
	Source           string // without credentials
	Expected, Actual Digest
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("checksum mismatch for %s: expected %s, got %s", e.Source, e.Expected, e.Actual)
}

// Consumer reads an image to its end. Reading fails before the last bytes if they do not verify.
type Consumer func(ctx context.Context, info Info, image io.Reader) error

var errPending = errors.New("transfer: not available yet")

// Run streams the request's image into consume. If the source changes under a cut download, it calls consume
// again from the first byte. A failure of the source is returned in preference to the consumer's error.
func Run(ctx context.Context, request Request, consume Consumer) (Result, error) {
	return Result{}, errPending
}

// Inspect reads only the start of the source and applies Run's checks to it.
func Inspect(ctx context.Context, request Request) (Info, error) { return Info{}, errPending }

// LastModified asks for the source's date without downloading it. It is zero if the source does not tell.
func LastModified(ctx context.Context, source string) (time.Time, error) {
	return time.Time{}, errPending
}

// LookUpDigest fetches a checksums file (path or URL) in one request and returns the digest that it gives for the image.
func LookUpDigest(ctx context.Context, checksums, image string) (Digest, error) {
	return Digest{}, errPending
}

// FindDigest returns the digest that the text of a checksums file gives for the image (path or URL).
func FindDigest(list, image string) (Digest, error) { return Digest{}, errPending }
