package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// An origin is where the bytes come from.
type origin interface {
	// open returns the size, or -1 if that is unknown.
	open(ctx context.Context) (size int64, modified time.Time, err error)
	send(ctx context.Context, emit emitter) error
	// endConfirmed tells, after send, whether a cut would have been noticed.
	endConfirmed() bool
	close()
}

// A stream is one pass over a source, from its first byte.
type stream struct {
	request Request
	steps   *steps
	origin  origin
	info    Info
	image   *pipe // the unpacked bytes

	// done counts the bytes that progress is reported in.
	done atomic.Int64
	// The hashes may be read once the pipe that they feed has ended.
	sourceHash hash.Hash
	sentHashes map[Algorithm]hash.Hash
	// needsFooter is set for a fixed-size VHD, which only its last sector identifies.
	needsFooter bool
	// layout is nil if a checksum shows that the image is whole.
	layout *layout
	// inTar is set before the first unpacked byte.
	inTar bool
	// spoolSize is the least that an image to be converted takes on disk, or -1.
	spoolSize int64
}

func newStream(ctx context.Context, request Request) *stream {
	return &stream{request: request, steps: newSteps(ctx), sentHashes: map[Algorithm]hash.Hash{}}
}

func (s *stream) close() {
	s.steps.stop()
	if s.origin != nil {
		s.origin.close()
	}
}

// open starts the download and reads as far as it takes to know what the image is.
func (s *stream) open() error {
	downloaded, err := s.startDownload()
	if err != nil {
		return err
	}
	head, err := downloaded.peek(headSize)
	if err != nil {
		return err
	}
	algorithm := s.request.sourceAlgorithm()
	s.sourceHash = algorithms[algorithm].newHash()
	s.image = s.startHash(s.sourceHash, downloaded)

	if !s.request.Format.isBootFile() {
		s.info.Compression = detectCompression(head)
	}
	if s.info.Compression == Uncompressed {
		s.info.Size = s.info.SourceSize
		s.sentHashes[algorithm] = s.sourceHash
	} else {
		s.info.Size = -1
		s.image = s.startUnpacking(s.image)
		if !s.request.Checksum.IsZero() {
			s.image = s.startCheckingUnpacked(s.image)
		}
	}
	return s.identify()
}

func (s *stream) startDownload() (*pipe, error) {
	source, err := parseLocation(s.request.Source)
	if err != nil {
		return nil, err
	}
	if s.request.Open != nil {
		s.origin = &opened{opener: s.request.Open}
	} else if source.url != nil {
		s.origin = &download{url: source.url, request: s.request}
	} else {
		s.origin = &localFile{path: source.path}
	}
	s.info.SourceSize, s.info.LastModified, err = s.origin.open(s.steps.ctx)
	if err != nil {
		return nil, err
	}
	if s.info.SourceSize > s.request.MaxSize {
		return nil, tooLargeError(s.request.MaxSize)
	}
	downloaded := s.steps.start(pipeDepth, func(emit emitter) error {
		return s.origin.send(s.steps.ctx, s.limited(&s.done, emit))
	})
	if s.request.copyTo != nil {
		downloaded = s.startCopying(s.request.copyTo, downloaded)
	}
	return downloaded, nil
}

type tooLargeError int64

func (limit tooLargeError) Error() string {
	return "the image is larger than the limit of " + formatBytes(float64(limit))
}

// limited counts the bytes that pass, and fails above the request's limit.
func (s *stream) limited(count *atomic.Int64, emit emitter) emitter {
	return func(c chunk) error {
		if count.Add(int64(len(c))) > s.request.MaxSize {
			return tooLargeError(s.request.MaxSize)
		}
		return emit(c)
	}
}

func (s *stream) startHash(h hash.Hash, in *pipe) *pipe {
	return s.startWatching(func(p []byte) { h.Write(p) }, in)
}

func (s *stream) startWatching(watch func([]byte), in *pipe) *pipe {
	return s.steps.start(pipeDepth, func(emit emitter) error {
		return in.each(func(c chunk) error {
			watch(c)
			return emit(c)
		})
	})
}

// startCopying writes what passes to a file, in place of what an earlier start wrote.
func (s *stream) startCopying(file *os.File, in *pipe) *pipe {
	return s.steps.start(pipeDepth, func(emit emitter) error {
		if err := file.Truncate(0); err != nil {
			return err
		}
		out := io.NewOffsetWriter(file, 0)
		return in.each(func(c chunk) error {
			if _, err := out.Write(c); err != nil {
				return err
			}
			return emit(c)
		})
	})
}

func (s *stream) identify() error {
	head, err := s.image.peek(headSize)
	if err != nil {
		return err
	}
	if s.inTar {
		s.info.Compression = Tar
	}
	found, err := identify(head, s.request.Format)
	if err == nil && s.request.Checksum.IsZero() {
		s.layout = layoutOf(head)
		if !s.layout.known() {
			err = checkPlausible(head, s.request.Source)
		}
	}
	if err != nil && s.info.Compression != Uncompressed {
		return fmt.Errorf("after %s decompression, %w", s.info.Compression, err)
	}
	if err != nil {
		return err
	}
	s.info.Format, s.info.VirtualSize, s.needsFooter = found.format, found.virtualSize, found.needsFooter
	return s.planConversion(head)
}

func (s *stream) sourceDigest() Digest {
	return digestOf(s.request.sourceAlgorithm(), s.sourceHash)
}

func (s *stream) verifyChecksum(unpacked Digest) error {
	expected, actual := s.request.Checksum, s.sourceDigest()
	if !expected.IsZero() && actual != expected && unpacked != expected {
		return &MismatchError{Source: fetch.Redact(s.request.Source), Expected: expected, Actual: actual, Unpacked: unpacked}
	}
	return nil
}

// verify is for after the last byte.
func (s *stream) verify(last chunk) error {
	if s.info.Compression == Uncompressed { // a packed source has been verified on its way here
		if err := s.verifyChecksum(Digest{}); err != nil {
			return err
		}
	}
	if s.layout != nil {
		fix := "use another mirror or a complete copy of the file"
		if s.info.Converted {
			// Not every writer pads the last compressed cluster, and decompressing it shows whether it is whole.
			s.layout.needed -= min(s.layout.needed, sector-1)
		} else {
			fix += ", or set checksum if it is meant to be so"
		}
		if err := s.layout.checkWhole(); err != nil {
			return fmt.Errorf("%w; %s", err, fix)
		}
		if !s.origin.endConfirmed() && !s.layout.known() && s.info.Compression == Uncompressed {
			return errors.New("neither the server nor the image gives the file's length, " +
				"so a download that was cut short would go unnoticed; set checksum, or use another mirror")
		}
	}
	if s.needsFooter {
		return checkVHDFooter(last)
	}
	return nil
}

// deliver lets the consumer read the verified source.
func (s *stream) deliver(ctx context.Context, sent []Algorithm, consume Consumer) (result Result, err error) {
	stop := reportProgress(s.request.Progress, Progress{Total: s.info.SourceSize}, &s.done)
	defer stop()
	if s.layout != nil {
		s.image = s.startWatching(s.layout.watch, s.image)
	}
	result.Info = s.info
	result.Size, result.Sent, err = s.handOver(ctx, sent, s.verify, consume)
	if err != nil {
		return Result{}, err
	}
	result.Source, result.SourceSize = cmp.Or(s.request.Checksum, s.sourceDigest()), s.done.Load()
	return result, nil
}

// handOver finishes the pipeline with the wanted hashes and a gate, and lets the consumer read it.
func (s *stream) handOver(
	ctx context.Context, wanted []Algorithm, verify func(last chunk) error, consume Consumer,
) (size int64, sent map[Algorithm]Digest, err error) {
	for _, algorithm := range wanted {
		if s.sentHashes[algorithm] == nil {
			s.sentHashes[algorithm] = algorithms[algorithm].newHash()
			s.image = s.startHash(s.sentHashes[algorithm], s.image)
		}
	}
	reader := newGate(s.image, verify)
	consumerErr := consume(ctx, s.info, reader)
	size, complete, readErr := reader.outcome()
	switch {
	case readErr != nil:
		return 0, nil, explain(ctx, s.request.Source, readErr)
	case consumerErr != nil:
		return 0, nil, consumerErr
	case !complete:
		return 0, nil, fmt.Errorf("the upload ended after %d bytes, before the end of the image", size)
	}
	sent = map[Algorithm]Digest{}
	for algorithm, h := range s.sentHashes {
		sent[algorithm] = digestOf(algorithm, h)
	}
	return size, sent, nil
}
