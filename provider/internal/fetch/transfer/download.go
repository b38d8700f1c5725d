package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// A download is an origin on a web server. It starts as one plain GET, resumes that when it is interrupted,
// and reads ahead on further connections if the server turns out to be the slowest step.
type download struct {
	url     *url.URL
	request Request
	release func()

	file version
	// final is where the redirects ended. Ranges go there, so that they all come from one mirror.
	final         *url.URL
	offersRanges  bool
	readAheadLeft int

	reply    *reply // at position; nil after an interruption
	position int64
	attempts attempts
	// endedByClosing is set if the last reply had neither a length nor a last chunk, and so ended as a cut one does.
	endedByClosing bool
}

// A version identifies the content of a URL as far as the response headers can.
type version struct {
	size                         int64
	etag, lastModified, encoding string
}

func versionOf(header http.Header, size int64) version {
	return version{size, header.Get("ETag"), header.Get("Last-Modified"), strings.Join(header.Values("Content-Encoding"), ", ")}
}

// differsFrom also catches a server that serves ranges and ignores If-Range.
func (v version) differsFrom(other version) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return v.size >= 0 && other.size >= 0 && v.size != other.size ||
		differ(v.etag, other.etag) || differ(v.lastModified, other.lastModified) || v.encoding != other.encoding
}

// confirms is false for a reply that has lost what identified the first one: it may come from another server.
func (v version) confirms(first version) bool {
	if first.etag != "" && v.etag == "" {
		return false
	}
	return v.validator() == first.validator() && max(v.size, first.size) >= 0
}

func (v version) validator() string {
	if strings.HasPrefix(v.etag, "W/") { // a weak one does not promise the same bytes
		return v.lastModified
	}
	return cmp.Or(v.etag, v.lastModified)
}

// The values of Content-Encoding that leave the bytes as they are, most of them slips of upload tools, and those that
// are unpacked like a file of that kind.
var (
	plainEncodings    = []string{"", "identity", "none", "binary", "utf-8", "aws-chunked"}
	unpackedEncodings = []string{"gzip", "x-gzip", "zstd"}
)

// checkEncoding refuses bytes that are only a wrapping of the image. Deflate and brotli have no signature to show that.
func (d *download) checkEncoding() error {
	encoding := strings.ToLower(d.file.encoding)
	unpacked := slices.Contains(unpackedEncodings, encoding) && !d.request.Format.isBootFile()
	if unpacked || slices.Contains(plainEncodings, encoding) || !d.request.Checksum.IsZero() {
		return nil
	}
	return fmt.Errorf("the server sent the file with the Content-Encoding %q, although it was asked for the plain file; "+
		"use another mirror, or download the image and set file", shorten(encoding))
}

func (d *download) endConfirmed() bool { return !d.endedByClosing }

func (d *download) open(ctx context.Context) (size int64, modified time.Time, err error) {
	d.release, err = connections.acquire(ctx, d.host())
	for err == nil && d.reply == nil {
		d.reply, err = d.get(ctx, d.url, nil)
		if err != nil {
			err = d.attempts.backOff(ctx, err)
		}
	}
	if err != nil {
		return 0, time.Time{}, err
	}
	if d.reply.StatusCode != http.StatusOK {
		return 0, time.Time{}, errors.New("the server sent only part of the file; use another mirror")
	}
	d.file = versionOf(d.reply.Header, d.reply.ContentLength)
	d.final = d.reply.Request.URL
	d.offersRanges = strings.EqualFold(d.reply.Header.Get("Accept-Ranges"), "bytes")
	d.readAheadLeft = maxReadAheadStarts
	modified, _ = http.ParseTime(d.file.lastModified) // zero if the header is missing
	return d.file.size, modified, d.checkEncoding()
}

func (d *download) host() string { return strings.ToLower(d.url.Host) }

func (d *download) close() {
	d.dropReply()
	if d.release != nil {
		d.release()
	}
}

func (d *download) dropReply() {
	d.reply.close()
	d.reply = nil
}

// canJoinRanges is true if a validator, or else the checksum, would expose bytes of another version.
func (d *download) canJoinRanges() bool {
	return d.file.validator() != "" || d.file.size >= 0 && !d.request.Checksum.IsZero()
}

const (
	errChanged  restartError = "the file changed on the server during the download; try again later"
	errNoResume restartError = "the download was interrupted and the server cannot resume it; " +
		"use another mirror, or download the image and set file"
)

// getRange returns a reply that starts at the given byte of the same version. An end of -1 is the file's end.
func (d *download) getRange(ctx context.Context, address *url.URL, start, end int64) (*reply, error) {
	header := http.Header{"Range": {fmt.Sprintf("bytes=%d-", start)}}
	if end >= 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-%d", start, end-1))
	}
	if validator := d.file.validator(); validator != "" {
		header.Set("If-Range", validator)
	}
	reply, err := d.get(ctx, address, header)
	if status, _ := errors.AsType[retry.StatusError](err); status.Code == http.StatusRequestedRangeNotSatisfiable {
		return nil, errNoResume
	}
	if err != nil {
		return nil, err
	}

	first, size := int64(0), reply.ContentLength
	if reply.StatusCode == http.StatusPartialContent {
		first, size = parseContentRange(reply.Header.Get("Content-Range"))
	}
	switch got := versionOf(reply.Header, size); {
	case d.file.differsFrom(got):
		err = errChanged
	case first != start, start > 0 && d.request.Checksum.IsZero() && !got.confirms(d.file):
		err = errNoResume
	default:
		return reply, nil
	}
	reply.close()
	return nil, err
}

// parseContentRange reads "bytes 100-199/1000". A number that is missing is -1.
func parseContentRange(text string) (first, size int64) {
	var last int64
	switch n, _ := fmt.Sscanf(text, "bytes %d-%d/%d", &first, &last, &size); n {
	case 3:
		return first, size
	case 2:
		return first, -1
	}
	return -1, -1
}

func (d *download) send(ctx context.Context, emit emitter) error {
	var pace pace
	for {
		began := time.Now()
		c, err := newChunk().fill(resumingReader{ctx, d})
		if err != nil && err != io.EOF {
			return err
		}
		received := time.Now()
		if len(c) > 0 {
			if err := emit(c); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		}
		d.attempts = attempts{}
		if pace.serverIsSlowest(received.Sub(began), time.Since(received)) && d.mayReadAhead() {
			if err := d.readAhead(ctx, emit); err != nil {
				return err
			}
		}
	}
}

// resumingReader reads a download on one connection at a time, and resumes where a connection broke.
type resumingReader struct {
	ctx context.Context
	*download
}

func (r resumingReader) Read(p []byte) (int, error) {
	for {
		n, err := r.readOnce(p)
		if err == nil || err == io.EOF {
			return n, err
		}
		r.dropReply()
		if err := r.attempts.backOff(r.ctx, err); err != nil || n > 0 {
			return n, err
		}
	}
}

func (r resumingReader) readOnce(p []byte) (n int, err error) {
	if r.position == r.file.size {
		return 0, io.EOF
	}
	if r.reply == nil {
		if r.position > 0 && !r.canJoinRanges() {
			return 0, errNoResume
		}
		// From the first URL again: a redirect's target may have been signed for minutes only.
		r.reply, err = r.getRange(r.ctx, r.url, r.position, -1)
		if err != nil {
			return 0, err
		}
		r.final = r.reply.Request.URL
	}
	if r.file.size >= 0 {
		p = p[:min(int64(len(p)), r.file.size-r.position)]
	}
	n, err = r.reply.Read(p)
	r.position += int64(n)
	switch {
	case r.position == r.file.size:
		return n, io.EOF
	case err == nil, errors.Is(err, retry.ErrStalled), errors.Is(err, errInterrupted):
		return n, err
	case err == io.EOF && r.position > r.file.size && r.isWhole():
		r.endedByClosing = r.reply.StatusCode == http.StatusOK && r.reply.ContentLength < 0 && r.reply.TransferEncoding == nil
		return n, io.EOF
	case err == io.EOF:
		return n, errInterrupted
	}
	// Any other failure of a body, in TLS or in its framing, may not happen on a new connection.
	return n, fmt.Errorf("%w: %w", errInterrupted, err)
}

// isWhole is false for a range that ended before the file does, which only its own header can tell
// when the first reply had no length.
func (r resumingReader) isWhole() bool {
	_, size := parseContentRange(r.reply.Header.Get("Content-Range"))
	return r.position >= size
}
