package bastion

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// consoleInterval is between two requests for the console log.
const consoleInterval = 3 * time.Second

// BootCheck marks each server as recorded, and waits once for its report. It succeeds either way, and keeps a failure as its output until a
// later report shows that the server is ready. Deleting it changes nothing.
type BootCheck struct{}

var (
	_ infer.CustomDiff[BootCheckArgs, BootCheckState]   = BootCheck{}
	_ infer.CustomUpdate[BootCheckArgs, BootCheckState] = BootCheck{}
)

// Annotate sets the token.
func (*BootCheck) Annotate(n infer.Annotator) { n.SetToken("index", "BastionBootCheck") }

// BootCheckArgs are the inputs.
type BootCheckArgs struct {
	Region   string `pulumi:"region,optional"`
	ServerID string `pulumi:"serverId"`
	// Fingerprint is that of the host key which sshd must serve.
	Fingerprint string `pulumi:"fingerprint"`
	Wait        bool   `pulumi:"waitForReady"`
	Timeout     string `pulumi:"readyTimeout"`
}

// BootCheckState is what the stack records.
type BootCheckState struct {
	BootCheckArgs
	// Failure is empty if the server is ready, was not waited for, or has no console.
	Failure string `pulumi:"failure"`
	// Waited is in seconds. It counts against the timeout, so that later runs look once and do not wait all over again.
	Waited int `pulumi:"waited,optional"`
}

// Diff asks for another look after a failure.
func (BootCheck) Diff(_ context.Context, request infer.DiffRequest[BootCheckArgs, BootCheckState]) (infer.DiffResponse, error) {
	return infer.DiffResponse{HasChanges: request.State.Failure != "" || request.Inputs != request.State.BootCheckArgs}, nil
}

// Create waits.
func (BootCheck) Create(ctx context.Context, request infer.CreateRequest[BootCheckArgs]) (infer.CreateResponse[BootCheckState], error) {
	state := BootCheckState{BootCheckArgs: request.Inputs}
	err := state.check(ctx, request.DryRun)
	return infer.CreateResponse[BootCheckState]{ID: "check", Output: state}, err
}

// Update waits for another server, or for one that has failed so far.
func (BootCheck) Update(
	ctx context.Context, request infer.UpdateRequest[BootCheckArgs, BootCheckState],
) (response infer.UpdateResponse[BootCheckState], err error) {
	state, isNew := request.State, request.State.ServerID != request.Inputs.ServerID
	if isNew {
		state = BootCheckState{}
	}
	state.BootCheckArgs = request.Inputs
	if isNew || state.Failure != "" {
		err = state.check(ctx, request.DryRun)
	}
	return infer.UpdateResponse[BootCheckState]{Output: state}, err
}

func (s *BootCheckState) check(ctx context.Context, dryRun bool) error {
	if !s.Wait {
		s.Failure = ""
	}
	if dryRun {
		return nil
	}
	timeout, err := time.ParseDuration(s.Timeout)
	if err != nil {
		return err
	}
	client, err := nova.Connect(ctx, s.Region)
	if err != nil {
		return err
	}
	if err := markRecorded(ctx, client, s.ServerID); err != nil || !s.Wait {
		return err
	}
	p.GetLogger(ctx).InfoStatus("waiting for the server to report on its console")
	for since := time.Now().Add(-time.Duration(s.Waited) * time.Second); ; {
		settled, err := s.look(ctx, client)
		s.Waited = int(time.Since(since).Seconds())
		switch {
		case settled:
			return nil
		case time.Since(since) >= timeout:
			s.Failure = "it has not reported on its console within readyTimeout"
			if err != nil {
				s.Failure += fmt.Sprintf(" (%v)", err)
			}
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(consoleInterval):
		}
	}
}

// noConsole has Nova's answers for a driver without a console log, a server without one, and a policy that forbids it.
var noConsole = []int{http.StatusNotImplemented, http.StatusNotFound, http.StatusForbidden}

// look sets Failure if the outcome is settled.
func (s *BootCheckState) look(ctx context.Context, client *nova.Client) (settled bool, _ error) {
	console, consoleErr := client.ConsoleLog(ctx, s.ServerID, 0)
	switch key, failure := guest.LastReport(console); {
	case key != "" && key.Fingerprint() != s.Fingerprint:
		s.Failure = "sshd serves another host key"
		return true, nil
	case key != "" || failure != "":
		s.Failure = failure
		return true, nil
	}
	server, err := client.Server(ctx, s.ServerID)
	switch {
	case err != nil:
		return false, err
	case server == nil:
		s.Failure = "it has been deleted"
	case server.Status == "ERROR" || server.Status == "SHUTOFF":
		s.Failure = "it is in the status " + server.Status
	case server.TaskState != "" || !slices.Contains(noConsole, openstack.Status(consoleErr)):
		// A server that is being deleted or moved has no console either.
		return false, consoleErr
	case s.Failure == "": // somebody who cannot read the console does not clear what another has read there
		p.GetLogger(ctx).Warningf("the boot of the server %s is unconfirmed, because Nova offers no console log for it (%d); "+
			"log in to check it", s.ServerID, openstack.Status(consoleErr))
	}
	return true, nil
}
