package transfer

import (
	"context"
	"io"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// An Opener returns a source's bytes from the first one, and their number or -1.
type Opener func(ctx context.Context) (data io.ReadCloser, size int64, err error)

// opened is an origin that the caller reads. It cannot be resumed.
type opened struct {
	opener Opener
	data   io.ReadCloser
}

func (o *opened) open(ctx context.Context) (size int64, modified time.Time, err error) {
	o.data, size, err = o.opener(ctx)
	return size, time.Time{}, err
}

func (o *opened) send(ctx context.Context, emit emitter) error {
	err := pump(o.data, emit)
	if ctx.Err() == nil && retry.Transient(err) {
		return restartError("the download was interrupted: " + err.Error())
	}
	return err
}

func (o *opened) endConfirmed() bool { return false }

func (o *opened) close() {
	if o.data != nil {
		o.data.Close()
	}
}
