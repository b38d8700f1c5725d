package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

const (
	consolePrefix = "openstackx-access: "
	consoleLines  = 500
	// receiptTimeout covers Nova's cache of 15 s, and a reboot.
	receiptTimeout = 2 * time.Minute
)

// deliver publishes a list, and returns nil once the guest has confirmed it.
func deliver(ctx context.Context, list AccessState, items map[string]string) error {
	client, err := nova.Connect(ctx, list.Region)
	if err != nil {
		return err
	}
	timeout := time.Duration(list.Timeout) * time.Second
	if err := client.ReplaceMetadata(ctx, list.ServerID, isItem, items, min(timeout, receiptTimeout)); err != nil {
		return err
	}
	p.GetLogger(ctx).InfoStatus("waiting for the server to confirm its accounts")
	for started := time.Now(); ; {
		console, readErr := client.ConsoleLog(ctx, list.ServerID, consoleLines)
		if openstack.IsForbidden(readErr) || openstack.Status(readErr) == http.StatusNotImplemented {
			return fmt.Errorf("liveAccess needs the server's console log, and the cloud does not offer it (%w); remove liveAccess", readErr)
		}
		answer := list.answerIn(console)
		patience := timeout
		// A boot is reported only after its wait for the first list.
		hostKey, bootFailure := guest.LastReport(console)
		if booted := list.Serving || hostKey != "" || bootFailure != ""; booted && !answer.received {
			patience = min(timeout, receiptTimeout)
		}
		switch {
		case answer.applied:
			return nil
		case answer.failure != "":
			return fmt.Errorf("it could apply only a part of them (%s)", answer.failure)
		case time.Since(started) > patience:
			return fmt.Errorf("there was no confirmation within %s; %w", patience, cmp.Or(readErr, explainSilence(ctx, client, list, answer)))
		}
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// An answer is what the console says about a list.
type answer struct {
	received, applied bool
	failure           string
	// complaint is the agent's latest line, unless that is about a list that it took.
	complaint string
}

func (list AccessState) answerIn(console string) (a answer) {
	subject := fmt.Sprintf("list %d ", list.Number)
	proof := SigningKey(list.SigningKey).proof(list.ServerID, list.Number)
	for line := range strings.Lines(console) {
		_, text, found := strings.Cut(strings.TrimSpace(line), consolePrefix)
		if !found {
			continue
		}
		a.complaint = text
		if strings.HasPrefix(text, "list ") {
			a.complaint = ""
		}
		if reason, failed := strings.CutPrefix(text, subject+"failed: "); failed && strings.HasSuffix(line, "\n") {
			a.failure = reason
		}
		a.received = a.received || strings.HasPrefix(text, subject)
		a.applied = a.applied || strings.HasPrefix(text, subject+"applied "+proof)
	}
	return a
}

func explainSilence(ctx context.Context, client *nova.Client, list AccessState, a answer) error {
	if server, _ := client.Server(ctx, list.ServerID); server != nil && server.Status != "ACTIVE" {
		return fmt.Errorf("the server is %s", server.Status)
	}
	switch {
	case a.complaint != "":
		return fmt.Errorf("its console says %q", a.complaint)
	case a.received:
		return errors.New("it is still applying them, so a longer `readyTimeout` may help")
	}
	return fmt.Errorf("its service openstackx-access may not be running, see `openstack console log show %s`", list.ServerID)
}
