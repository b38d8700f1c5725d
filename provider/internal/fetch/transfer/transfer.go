// Package transfer streams a disk image from a URL or a file to a consumer, verified and unpacked,
// with no copy on disk and in memory that does not grow with the image.
//
// Each step is a goroutine that hands pooled chunks to the next, so waiting for the network, hashing and
// unpacking overlap:
//
//	download → hash → unpack → hash → withhold the end until verified → consumer
//
// Only a qcow2 image that is to be converted goes to a temporary file first, and from there:
//
//	read clusters → hash → consumer
package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// The defaults of a Request's fields.
const (
	defaultConnections = 5
	defaultMaxSize     = 1 << 40 // Glance's own default cap
)

// maxStarts is how often a transfer may begin at the first byte.
const maxStarts = 4

// Request says what to transfer. Only Source is required.
type Request struct {
	// Source is an http(s) URL, a file: URL or a path.
	Source string
	// Open, if set, gives the bytes, and Source only names them in messages. It needs a Checksum.
	Open Opener
	// Checksum is the digest of the bytes as downloaded, or as unpacked. Without one, the bytes must look like a whole disk.
	Checksum Digest
	// AllowUnverified lets a source with no checksum come over plain HTTP, which is otherwise a [PlainHTTPError].
	AllowUnverified bool
	// Format is the declared disk_format, which the data must match. If empty, it is detected.
	Format Format
	// ConvertTo, which can only be Raw, has a qcow2 image converted. ISOs, kernels and ramdisks pass as they are,
	// and the other formats are refused. Format is still that of the source.
	ConvertTo Format
	// SentAlgorithms are the hashes to take of the bytes that the consumer gets.
	// The default is SHA512, which is also Glance's.
	SentAlgorithms []Algorithm
	// Connections is the most that one download may use to read ahead. 1 turns read-ahead off.
	Connections int
	// MaxSize limits the image in bytes, both as downloaded and unpacked.
	MaxSize int64
	// StallTimeout is how long the source may send nothing before the connection is closed.
	StallTimeout time.Duration
	// Progress, if set, is called at the start and then once a second, never after Run has returned.
	Progress func(Progress)

	copyTo *os.File
}

// Info is what is known of an image before the consumer reads its first byte.
type Info struct {
	Format       Format // the disk_format to give Glance
	Converted    bool   // the source is qcow2, and Format and Size are those of its raw disk
	Compression  Compression
	Size         int64     // bytes that the consumer will get, or -1 if unknown
	SourceSize   int64     // bytes to download, or -1 if unknown
	VirtualSize  int64     // size of the disk in a qcow2 image, or 0
	LastModified time.Time // zero if unknown
}

// Result describes a finished transfer. Its sizes are exact.
type Result struct {
	Info
	// Source is the request's checksum, or else the SHA-512 of the bytes as downloaded.
	Source Digest
	// Sent holds the digests of the bytes that the consumer got: at least the request's SentAlgorithms.
	Sent map[Algorithm]Digest
}

// MismatchError says that the source's bytes do not have the expected digest.
type MismatchError struct {
	Source           string // without credentials
	Expected, Actual Digest
	// Unpacked is zero unless the source was unpacked to its end.
	Unpacked Digest
}

func (e *MismatchError) Error() string {
	got := e.Actual.String()
	if !e.Unpacked.IsZero() {
		got += " as downloaded and " + e.Unpacked.String() + " unpacked"
	}
	return fmt.Sprintf("checksum mismatch for %s: expected %s, got %s; the file was replaced or damaged, "+
		"or the checksum belongs to another file", e.Source, e.Expected, got)
}

// PlainHTTPError refuses a source that nothing protects on its way. No request has been sent to that address.
type PlainHTTPError struct {
	// RedirectedTo is the http URL, without credentials, if the source's own is not one.
	RedirectedTo string
}

func (e PlainHTTPError) Error() string {
	how := "it comes over plain HTTP"
	if e.RedirectedTo != "" {
		how = "it redirects to " + e.RedirectedTo + ", which is plain HTTP,"
	}
	return how + " and has no checksum, so anyone on the network could replace the image; " +
		"use https, give a checksum, or set allowUnverified"
}

// Consumer reads an image to its end. Reading fails before the last bytes if the image does not verify,
// so a consumer that passes the bytes on never completes a bad upload.
type Consumer func(ctx context.Context, info Info, image io.Reader) error

// A restartError says that the transfer cannot continue from the bytes read so far.
type restartError string

func (e restartError) Error() string { return string(e) }

func needsRestart(err error) bool { return errors.As(err, new(restartError)) }

// Run streams the request's image into consume. If an interrupted download cannot be resumed, it calls consume again
// from the first byte. When the consumer fails because reading failed, Run returns the reason for that.
func Run(ctx context.Context, request Request, consume Consumer) (result Result, err error) {
	request = request.withDefaults()
	var spooled *spool
	defer func() { spooled.close() }()
	err = withRestarts(ctx, request, func(s *stream) (err error) {
		spooled.close()
		spooled = nil
		if !s.info.Converted {
			result, err = s.deliver(ctx, request.SentAlgorithms, consume)
			return err
		}
		spooled, err = newSpool(ctx, s.spoolSize)
		if err != nil {
			return explain(ctx, request.Source, err)
		}
		result, err = s.deliver(ctx, nil, spooled.fill)
		result.Size = s.info.Size
		return err
	})
	switch {
	case err != nil:
		return Result{}, err
	case spooled != nil:
		return convertToRaw(ctx, request, spooled.file, result, consume)
	}
	return result, nil
}

// Verify reads the whole source, and rejects what Run would reject.
func Verify(ctx context.Context, request Request) (Result, error) {
	return Run(ctx, request, func(_ context.Context, _ Info, image io.Reader) error {
		_, err := io.Copy(io.Discard, image)
		return err
	})
}

// Save is [Verify], and leaves the bytes in file as they were downloaded.
func Save(ctx context.Context, request Request, file *os.File) (Result, error) {
	request.copyTo = file
	return Verify(ctx, request)
}

// Inspect reads only the start of the source, and rejects what Run would reject before its first byte.
func Inspect(ctx context.Context, request Request) (info Info, err error) {
	request.Connections = 1
	err = withRestarts(ctx, request.withDefaults(), func(s *stream) error {
		info = s.info
		return nil
	})
	return info, err
}

// withRestarts opens a stream and calls use, from the first byte again after each restartError.
func withRestarts(ctx context.Context, request Request, use func(*stream) error) error {
	restarts := policy
	restarts.Retries = maxStarts - 1
	err := restarts.DoWhile(ctx, needsRestart, func() error {
		s := newStream(ctx, request)
		defer s.close()
		// After a restart, the server is not trusted with ranges again.
		request.Connections = 1
		if err := s.open(); err != nil {
			return explain(ctx, request.Source, err)
		}
		return use(s)
	})
	if needsRestart(err) {
		return fmt.Errorf("%w (started %d times)", err, maxStarts)
	}
	return err
}

func (r Request) withDefaults() Request {
	r.Connections = cmp.Or(r.Connections, defaultConnections)
	r.MaxSize = cmp.Or(r.MaxSize, defaultMaxSize)
	r.StallTimeout = cmp.Or(r.StallTimeout, time.Minute)
	if len(r.SentAlgorithms) == 0 {
		r.SentAlgorithms = []Algorithm{SHA512}
	}
	return r
}

func (r Request) sourceAlgorithm() Algorithm { return cmp.Or(r.Checksum.Algorithm, SHA512) }

// explain names the source in an error of the pipeline.
func explain(ctx context.Context, location string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, new(*MismatchError)):
		return err
	}
	return fmt.Errorf("%s: %w", fetch.Redact(location), err)
}
