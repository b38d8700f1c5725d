package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync/atomic"
)

func (s *stream) startUnpacking(packed *pipe) *pipe {
	compression := s.info.Compression
	return s.steps.start(pipeDepth, func(emit emitter) error {
		var size atomic.Int64
		emitAll := func(r io.Reader) error { return pump(r, s.limited(&size, emit)) }
		err := unpack(compression, &chunkReader{next: packed.next}, !s.request.Checksum.IsZero(), func(r io.Reader) error {
			content := bufio.NewReaderSize(r, sector)
			head, err := content.Peek(sector)
			switch {
			case err != nil && err != io.EOF:
				return err
			case err == io.EOF:
				return emitAll(bytes.NewReader(head))
			case !isTar(head):
				return emitAll(content)
			}
			s.inTar = true
			return untar(&cappedReader{content, s.request.MaxSize, 0}, s.request.Format, emitAll)
		})
		if errors.As(err, new(tooLargeError)) || errors.As(err, new(unsupportedError)) {
			return err
		}
		if s.inTar && errors.Is(err, tar.ErrHeader) {
			compression = Tar
		}
		if err != nil && s.request.Checksum.IsZero() && !packed.failed() {
			return damagedError(compression, err)
		}
		// The checksum also covers whatever follows the compressed data. If the decoder has failed, a checksum
		// mismatch or a failed download is the more useful error.
		if err := packed.each(func(c chunk) error { c.recycle(); return nil }); err != nil {
			return err
		}
		if err != nil {
			return cmp.Or(s.verifyChecksum(Digest{}), damagedError(compression, err))
		}
		return nil
	})
}

// A cappedReader limits what is unpacked only to be skipped.
type cappedReader struct {
	io.Reader
	limit, count int64
}

func (r *cappedReader) Read(p []byte) (int, error) {
	if r.count > r.limit {
		return 0, tooLargeError(r.limit)
	}
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	return n, err
}

// startCheckingUnpacked verifies a packed source, whose checksum may describe it before or after unpacking.
func (s *stream) startCheckingUnpacked(unpacked *pipe) *pipe {
	algorithm := s.request.Checksum.Algorithm
	h := algorithms[algorithm].newHash()
	s.sentHashes[algorithm] = h
	return s.steps.start(pipeDepth, func(emit emitter) error {
		err := unpacked.each(func(c chunk) error {
			h.Write(c)
			return emit(c)
		})
		if err != nil {
			return err
		}
		return s.verifyChecksum(digestOf(algorithm, h))
	})
}
