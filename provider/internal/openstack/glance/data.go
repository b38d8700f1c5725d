package glance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// ErrTokenExpired says that Glance refused an upload's token. The client has a new one, but the upload must start again.
var ErrTokenExpired = errors.New("the token expired")

// Upload sends an image's data to a store; "" is the default one.
func (c *Client) Upload(ctx context.Context, id, store string, data io.Reader) error {
	headers := map[string]string{}
	if store != "" {
		headers["X-Image-Meta-Store"] = store
	}
	complete, err := c.put(ctx, c.imageURL(id, "file"), headers, data)
	if err != nil && complete && ctx.Err() == nil {
		// Only the response may have been lost.
		if image, _, _ := c.Get(ctx, id); image.Status == Active {
			return nil
		}
	}
	return openstack.Wrapf(err, "uploading image %s", id)
}

// Stage sends an image's data to the staging area, for an import.
func (c *Client) Stage(ctx context.Context, id string, data io.Reader) error {
	_, err := c.put(ctx, c.imageURL(id, "stage"), map[string]string{}, data)
	if openstack.IsNotFound(err) || openstack.Status(err) == http.StatusMethodNotAllowed {
		err = fmt.Errorf("%w. This cloud may not offer the glance-direct import method; use `transfer: stream`", err)
	}
	return openstack.Wrapf(err, "staging image %s", id)
}

// put reports whether all the data was read.
func (c *Client) put(ctx context.Context, address string, headers map[string]string, data io.Reader) (bool, error) {
	ctx, cancel := context.WithCancelCause(retry.Streaming(ctx))
	defer cancel(nil)
	body := &uploadBody{data: data, timeout: c.Policy.Timeout}
	body.watchdog = time.AfterFunc(body.timeout, func() { cancel(retry.ErrStalled) })
	defer body.watchdog.Stop()
	defer body.over.Store(true)

	headers["Content-Type"] = "application/octet-stream"
	options := &gophercloud.RequestOpts{RawBody: body, MoreHeaders: headers, OkCodes: succeeded}
	_, err := c.Service.Request(ctx, http.MethodPut, address, options)
	switch {
	case err != nil && errors.Is(context.Cause(ctx), retry.ErrStalled):
		err = retry.ErrStalled
	case err == nil && !body.complete.Load():
		err = fmt.Errorf("Glance responded before all the data was sent: %w", io.ErrUnexpectedEOF)
	}
	return body.complete.Load(), openstack.Explain(err)
}

// An uploadBody times how long Glance takes to ask for more. Time spent waiting for the source does not count.
type uploadBody struct {
	data           io.Reader
	sent           int64
	timeout        time.Duration
	watchdog       *time.Timer
	complete, over atomic.Bool
}

// slowestStore, in bytes a second, bounds the wait after the last byte: a proxy may pass the data on only then.
const slowestStore = 5 << 20

func (b *uploadBody) Read(buffer []byte) (int, error) {
	if b.over.Load() {
		return 0, io.ErrClosedPipe // net/http may read on after the response
	}
	b.watchdog.Stop()
	n, err := b.data.Read(buffer)
	b.sent += int64(n)
	wait := b.timeout
	if err == io.EOF {
		b.complete.Store(true)
		wait += time.Duration(b.sent/slowestStore) * time.Second
	}
	b.watchdog.Reset(wait)
	return n, err
}

// WriteTo sets the size of the request's chunks. With net/http's 32 KiB, Glance spends a fifth more processor time.
func (b *uploadBody) WriteTo(w io.Writer) (int64, error) {
	return io.CopyBuffer(w, struct{ io.Reader }{b}, make([]byte, 256<<10))
}

// Seek fails: after authenticating again, gophercloud would otherwise upload the rest of the data as the whole image.
func (b *uploadBody) Seek(int64, int) (int64, error) { return 0, ErrTokenExpired }

// Download passes an image's data to read, again if the connection fails.
func (c *Client) Download(ctx context.Context, id string, read func(io.Reader) error) error {
	return openstack.Wrapf(c.Policy.Do(ctx, func() error {
		data, err := c.open(ctx, id)
		if err != nil {
			return err
		}
		defer data.Close()
		return read(data)
	}), "reading image %s back", id)
}

// Open starts to read an image's data. Reading fails if Glance stalls; the time between two reads does not count.
func (c *Client) Open(ctx context.Context, id string) (data io.ReadCloser, err error) {
	err = c.Policy.Do(ctx, func() error {
		data, err = c.open(ctx, id)
		return err
	})
	return data, err
}

func (c *Client) open(ctx context.Context, id string) (io.ReadCloser, error) {
	body := &downloadBody{timeout: c.Policy.Timeout}
	body.ctx, body.cancel = context.WithCancelCause(retry.Streaming(ctx))
	body.watchdog = time.AfterFunc(body.timeout, func() { body.cancel(retry.ErrStalled) })
	defer body.watchdog.Stop()
	reply, err := c.Service.Get(body.ctx, c.imageURL(id, "file"), nil, &gophercloud.RequestOpts{KeepResponseBody: true})
	if err != nil {
		defer body.cancel(nil)
		return nil, body.explain(openstack.Explain(err))
	}
	body.data = reply.Body
	return body, nil
}

type downloadBody struct {
	data     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timeout  time.Duration
	watchdog *time.Timer
}

func (b *downloadBody) Read(buffer []byte) (int, error) {
	b.watchdog.Reset(b.timeout)
	defer b.watchdog.Stop()
	n, err := b.data.Read(buffer)
	return n, b.explain(err)
}

func (b *downloadBody) explain(err error) error {
	if err != nil && errors.Is(context.Cause(b.ctx), retry.ErrStalled) {
		return retry.ErrStalled
	}
	return err
}

func (b *downloadBody) Close() error {
	defer b.cancel(nil)
	return b.data.Close()
}
