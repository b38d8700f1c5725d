package bastion

import (
	"context"
	"errors"
	"fmt"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/console"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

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
	// NoConsole says that Nova offered no console log when the server was waited for.
	NoConsole bool `pulumi:"noConsole,optional"`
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
	started := time.Now()
	err = console.Watch(ctx, client, s.ServerID, timeout-time.Duration(s.Waited)*time.Second, s.read)
	s.Waited += int(time.Since(started).Seconds())
	var late console.TimeoutError
	switch {
	case errors.As(err, &late):
		s.Failure = "it has not reported on its console within readyTimeout"
		if late.Cause != nil {
			s.Failure += fmt.Sprintf(" (%v)", late.Cause)
		}
	case errors.As(err, &console.StoppedError{}):
		s.Failure = err.Error()
	case !errors.As(err, &console.UnavailableError{}):
		return err
	case s.Failure == "": // somebody who cannot read the console does not clear what another has read there
		s.NoConsole = true
		p.GetLogger(ctx).Warningf("the boot of the server %s is unconfirmed, because %v; log in to check it", s.ServerID, err)
	}
	return nil
}

// read sets Failure once the server has reported.
func (s *BootCheckState) read(log string) (reported bool) {
	switch key, failure := guest.LastReport(log); {
	case key != "" && key.Fingerprint() != s.Fingerprint:
		s.Failure = "sshd serves another host key"
	case key != "" || failure != "":
		s.Failure = failure
	default:
		return false
	}
	return true
}
