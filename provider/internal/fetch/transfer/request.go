package transfer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

var client = sync.OnceValue(func() *http.Client { return overHTTP1(fetch.Client()) })

// overHTTP1 turns HTTP/2 off. It would put all downloads from a host on one connection, where they share
// one rate limit and one stall, and buffer megabytes for each.
func overHTTP1(shared *http.Client) *http.Client {
	transport := shared.Transport.(*http.Transport).Clone()
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.TLSNextProto = map[string]func(string, *tls.Conn) http.RoundTripper{}
	if transport.TLSClientConfig != nil {
		transport.TLSClientConfig.NextProtos = nil
	}
	own := *shared
	own.Transport = transport
	return &own
}

// A reply is a response whose body fails when the server stalls. Only time spent waiting for the server counts,
// so a slow consumer is never mistaken for a stall.
type reply struct {
	*http.Response
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timeout  time.Duration
	watchdog *time.Timer
}

// get sends one request. Any status but 200 and 206 is an error.
func (d *download) get(ctx context.Context, address *url.URL, header http.Header) (*reply, error) {
	if d.refuses(address) {
		return nil, PlainHTTPError{}
	}
	guarded := *client()
	guarded.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if d.refuses(next.URL) {
			return PlainHTTPError{RedirectedTo: fetch.Redact(next.URL.String())}
		}
		return client().CheckRedirect(next, earlier)
	}
	r := &reply{timeout: d.request.StallTimeout}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.watchdog = time.AfterFunc(r.timeout, func() { r.cancel(retry.ErrStalled) })
	defer r.watchdog.Stop()

	request, err := http.NewRequestWithContext(r.ctx, http.MethodGet, address.String(), nil)
	if err == nil {
		request.Header.Set("User-Agent", fetch.UserAgent)
		request.Header.Set("Accept-Encoding", "identity")
		maps.Copy(request.Header, header)
		r.Response, err = guarded.Do(request)
	}
	if err != nil {
		defer r.cancel(nil)
		return nil, r.explain(err)
	}
	if r.StatusCode != http.StatusOK && r.StatusCode != http.StatusPartialContent {
		r.close()
		return nil, statusError(r.Response)
	}
	return r, nil
}

func (d *download) refuses(address *url.URL) bool {
	return d.request.Checksum.IsZero() && !d.request.AllowUnverified && fetch.IsPlainHTTP(address.String())
}

func (r *reply) Read(p []byte) (int, error) {
	r.watchdog.Reset(r.timeout)
	n, err := r.Body.Read(p)
	r.watchdog.Stop()
	if err != nil && err != io.EOF {
		err = r.explain(err)
	}
	return n, err
}

func (r *reply) explain(err error) error {
	switch {
	case errors.Is(context.Cause(r.ctx), retry.ErrStalled):
		return fmt.Errorf("%w: the download stalled for %s", retry.ErrStalled, r.timeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errInterrupted
	}
	return fetch.Cause(err)
}

func (r *reply) close() {
	if r != nil {
		r.Body.Close()
		r.cancel(nil)
	}
}

// errInterrupted wraps neither io.EOF nor io.ErrUnexpectedEOF, which a decoder would report as its own.
var errInterrupted = errors.New("the server closed the connection early")

// statusError returns a [retry.StatusError] with the usual fix.
func statusError(response *http.Response) error {
	err := retry.StatusError{Code: response.StatusCode, RetryAfter: retry.RetryAfter(response)}
	switch {
	case err.Code == http.StatusUnauthorized, err.Code == http.StatusForbidden:
		return fmt.Errorf("%w; check the URL's credentials, and that its signature has not expired", err)
	case err.Code == http.StatusNotFound, err.Code == http.StatusGone:
		return fmt.Errorf("%w; check the URL, since publishers remove old builds", err)
	case err.RetryAfter > retry.LongestRetryAfter:
		return fmt.Errorf("%w and asks to wait for %s; try again then", err, err.RetryAfter.Round(time.Second))
	}
	return err
}

// maxStalls is below the number of retries, because each stall has already taken long.
const maxStalls = 3

var policy = retry.Default

// attempts counts the failures since a download last advanced. [retry.Policy.Do] could not start its count again.
type attempts struct{ failures, stalls int }

// backOff waits before the next attempt, or returns the error to give up with.
func (a *attempts) backOff(ctx context.Context, err error) error {
	if ctx.Err() != nil || !errors.Is(err, errInterrupted) && !retry.Transient(err) {
		return err
	}
	a.failures++
	if errors.Is(err, retry.ErrStalled) {
		a.stalls++
	}
	wait, again := policy.Wait(a.failures, err)
	switch {
	case again && a.stalls < maxStalls:
		return retry.Sleep(ctx, wait)
	case a.failures == 1:
		return err
	}
	return fmt.Errorf("%w (tried %d times)", err, a.failures)
}
