package transfer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/lima-vm/go-qcow2reader/image/qcow2"
	qcow2log "github.com/lima-vm/go-qcow2reader/log"
)

const (
	// maxConvertedSize is far above any cloud image. A file of a few KiB can claim any size, and all of it would be sent.
	maxConvertedSize = 256 << 30
	// maxConverters inflate faster than one core hashes.
	maxConverters = 4
)

func damagedQCOW2(format string, args ...any) error {
	return fmt.Errorf("the qcow2 image is damaged (%s); use another mirror or an intact copy of the file", fmt.Sprintf(format, args...))
}

// planConversion decides from the first bytes whether the image is converted, so that a refusal costs no download.
func (s *stream) planConversion(head []byte) error {
	switch format := s.info.Format; {
	case s.request.ConvertTo == "", format == s.request.ConvertTo, format == ISO, !format.isDetectable():
		return nil
	case format != QCOW2 || s.request.ConvertTo != Raw:
		return fmt.Errorf("this image is %s, and only qcow2 can be converted, to raw; "+
			"use the publisher's qcow2 or raw file, or put the image in a catalog without convertTo", format)
	}
	if err := checkConvertible(head, min(s.request.MaxSize, maxConvertedSize)); err != nil {
		return err
	}
	s.layout = layoutOf(head) // even a checksum does not show that the tables are sound
	s.spoolSize = max(s.info.Size, s.info.SourceSize)
	// Like qemu-img, this drops a last part of a sector.
	s.info.Format, s.info.Converted, s.info.Size = Raw, true, s.info.VirtualSize&^(sector-1)
	return nil
}

// checkConvertible checks the header fields that the library trusts: it would open a backing file on this machine,
// and allocate tables of any size.
func checkConvertible(head []byte, maxSize int64) error {
	const corrupt, extendedL2, knownFeatures = 1 << 1, 1 << 4, 1<<5 - 1
	if _, err := readQCOW2(head); err != nil {
		return err
	}
	if len(head) < sector {
		return damagedQCOW2("it ends inside its header")
	}
	clusterBits, size, tables := be32(head[20:]), be64(head[24:]), be32(head[36:])
	features, entryBits := uint64(0), uint64(3)
	if be32(head[4:]) == 3 {
		features = be64(head[72:])
	}
	if features&extendedL2 != 0 {
		entryBits = 4
	}
	switch {
	case be32(head[32:]) != 0:
		return errors.New("the qcow2 image is encrypted, so it cannot be converted; decrypt it with `qemu-img convert`")
	case features&corrupt != 0:
		return damagedQCOW2("it is marked as corrupt")
	case features&^knownFeatures != 0:
		return errors.New("the qcow2 image uses a feature that is unknown here; " + convert)
	case size > uint64(maxSize):
		return fmt.Errorf("the qcow2 image claims a disk of %s, and at most %s are converted to raw; "+
			"if it is not damaged, shrink the disk or leave out convertTo", formatBytes(float64(size)), formatBytes(float64(maxSize)))
	case size < sector:
		return damagedQCOW2("its disk has %d bytes", size)
	case clusterBits < 9 || clusterBits > 21 || features&extendedL2 != 0 && clusterBits < 14:
		return damagedQCOW2("its cluster size is invalid")
	case 8*tables > maxTableSize || tables<<(2*clusterBits-entryBits) < size:
		return damagedQCOW2("its L1 table does not fit the size of its disk")
	}
	return nil
}

// convertToRaw hands the consumer the disk in a qcow2 file that has passed planConversion and been verified.
func convertToRaw(ctx context.Context, request Request, file io.ReaderAt, result Result, consume Consumer) (Result, error) {
	disk, err := openQCOW2(file, result.Size)
	if err != nil {
		return Result{}, explain(ctx, request.Source, err)
	}
	s := newStream(ctx, request)
	defer s.close()
	s.info = result.Info
	s.image = s.steps.start(pipeDepth, func(emit emitter) error { return readInParallel(s.steps, disk, s.limited(&s.done, emit)) })
	stop := reportProgress(request.Progress, Progress{Total: disk.Size(), Converting: true}, &s.done)
	defer stop()
	result.Size, result.Sent, err = s.handOver(ctx, request.SentAlgorithms, func(chunk) error { return nil }, consume)
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

func openQCOW2(file io.ReaderAt, size int64) (*io.SectionReader, error) {
	setUpLibrary()
	image, err := qcow2.Open(file, nil)
	if err == nil {
		err = image.Readable()
	}
	head := make([]byte, min(size, headSize))
	if err == nil {
		err = readFullAt(image, head, 0)
	}
	if err != nil {
		return nil, damagedQCOW2("%v", err)
	}
	// Whatever probes the raw image would take it for the inner one, with that one's backing file.
	if found, err := detect(head); err != nil || found.format != Raw && found.format != ISO {
		return nil, errors.New("the disk in this qcow2 image is itself an image or an archive, so it would not boot; " +
			"it was probably made with `qemu-img convert -f raw` from a file that is not raw")
	}
	return io.NewSectionReader(image, 0, size), nil
}

// readFullAt is needed because the library takes the end of the file for the end of the disk.
func readFullAt(disk io.ReaderAt, p []byte, offset int64) error {
	n, err := disk.ReadAt(p, offset)
	switch {
	case n == len(p) && (err == nil || err == io.EOF):
		return nil
	case err == nil, errors.Is(err, io.EOF):
		return fmt.Errorf("its data for byte %d of the disk is missing", offset+int64(n))
	}
	return err
}

// readInParallel emits the disk in order. Each reader takes every nth chunk.
func readInParallel(steps *steps, disk *io.SectionReader, emit emitter) error {
	readers := make([]*pipe, min(runtime.GOMAXPROCS(0), maxConverters))
	for i := range readers {
		readers[i] = steps.start(pipeDepth, func(emit emitter) error {
			for offset := int64(i) * chunkSize; offset < disk.Size(); offset += int64(len(readers)) * chunkSize {
				c := newChunk()[:min(chunkSize, disk.Size()-offset)]
				if err := readFullAt(disk, c, offset); err != nil {
					return damagedQCOW2("%v", err)
				}
				if err := emit(c); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for i := 0; ; i++ {
		c, err := readers[i%len(readers)].next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = emit(c)
		}
		if err != nil {
			return err
		}
	}
}

// setUpLibrary adds zstd, and replaces a deflate that is allocated for each cluster and inflates half of it twice.
var setUpLibrary = sync.OnceFunc(func() {
	qcow2log.SetWarnFunc(func(string) {})
	qcow2.SetDecompressor(qcow2.CompressionTypeZlib, pooled(func() (io.Reader, func(io.Reader) error) {
		decoder := flate.NewReader(nil)
		return decoder, func(in io.Reader) error { return decoder.(flate.Resetter).Reset(in, nil) }
	}))
	qcow2.SetDecompressor(qcow2.CompressionTypeZstd, pooled(func() (io.Reader, func(io.Reader) error) {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20)) // valid options
		return decoder, decoder.Reset
	}))
})

// A clusterReader decompresses one cluster. It fills each buffer or fails, since the library reads only once.
type clusterReader struct {
	in      *bufio.Reader
	decoder io.Reader
	reset   func(io.Reader) error
	pool    *sync.Pool
}

func pooled(newDecoder func() (decoder io.Reader, reset func(io.Reader) error)) qcow2.Decompressor {
	pool := new(sync.Pool)
	pool.New = func() any {
		r := &clusterReader{in: bufio.NewReaderSize(nil, 32<<10), pool: pool}
		r.decoder, r.reset = newDecoder()
		return r
	}
	return func(compressed io.Reader) (io.ReadCloser, error) {
		r := pool.Get().(*clusterReader)
		r.in.Reset(compressed)
		return r, r.reset(r.in)
	}
}

func (r *clusterReader) Read(p []byte) (int, error) { return io.ReadFull(r.decoder, p) }

func (r *clusterReader) Close() error {
	r.pool.Put(r)
	return nil
}
