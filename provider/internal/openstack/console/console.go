// Package console waits for a server to say something on its console, which is the only way to hear from a guest
// without a route to it.
package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

const interval = 3 * time.Second

// A TimeoutError says that the server still runs. Cause is why the last look failed, if it did.
type TimeoutError struct{ Cause error }

func (e TimeoutError) Error() string { return "the time is up" }

// A StoppedError says that the server will write no more. Status is Nova's, or empty if the server is gone.
type StoppedError struct{ Status string }

func (e StoppedError) Error() string {
	if e.Status == "" {
		return "it has been deleted"
	}
	return "it is in the status " + e.Status
}

// An UnavailableError says that Nova offers no console log for the server. Status is that of its response.
type UnavailableError struct{ Status int }

func (e UnavailableError) Error() string {
	return fmt.Sprintf("Nova offers no console log for it (%d)", e.Status)
}

// unavailable has Nova's answers for a driver without a console log, a server without one, and a policy that forbids it.
var unavailable = []int{http.StatusNotImplemented, http.StatusNotFound, http.StatusForbidden}

// Watch shows the console log to enough until that returns true. It looks at least once, whatever the timeout. Nova
// serves only the end of a long log, so enough must remember what it needs of earlier looks.
// The error is one of this package's, or that of ctx.
func Watch(ctx context.Context, client *nova.Client, serverID string, timeout time.Duration, enough func(log string) bool) error {
	for deadline := time.Now().Add(timeout); ; {
		log, err := client.ConsoleLog(ctx, serverID, 0)
		if err == nil && enough(log) {
			return nil
		}
		switch err := explainSilence(ctx, client, serverID, err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, &StoppedError{}), errors.As(err, &UnavailableError{}):
			return err
		case !time.Now().Before(deadline):
			return TimeoutError{err}
		}
		if err := retry.Sleep(ctx, min(interval, time.Until(deadline))); err != nil {
			return err
		}
	}
}

func explainSilence(ctx context.Context, client *nova.Client, serverID string, readErr error) error {
	server, err := client.Server(ctx, serverID)
	switch status := openstack.Status(readErr); {
	case err != nil:
		return err
	case server == nil:
		return StoppedError{}
	case server.Status == "ERROR" || server.Status == "SHUTOFF":
		return StoppedError{server.Status}
	case server.TaskState == "" && slices.Contains(unavailable, status): // one that is being deleted or moved has none either
		return UnavailableError{status}
	}
	return readErr
}
