package bastion

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// checkBoot waits for a new server's report, and sets h.failure.
func (b *builder) checkBoot(h *host) error {
	wait := server.Detach(b.WaitForReady)
	if h.id != "" && !guest.Reports(h.userData) {
		if wait.V && h.id != b.saved.id(h.slot.name("server")) {
			b.c.Warnf("the boot of the server %s is unconfirmed, because its user data is from a release that does not report; "+
				"change `generation` for one that does", h.id)
		}
		wait = input.Of(false)
	}
	var check struct {
		pulumi.CustomResourceState
		Failure   pulumi.StringOutput  `pulumi:"failure"`
		NoConsole pulumi.BoolPtrOutput `pulumi:"noConsole"`
	}
	err := component.Register(b.c, BootCheck{}, b.c.Child(h.slot.name("boot-check")), func(a *BootCheckArgs) component.Inputs {
		return component.Inputs{
			&a.ServerID: h.instance.ID(), &a.Fingerprint: h.instance.Metadata.MapIndex(pulumi.String(fingerprintKey)),
			&a.Wait: wait, &a.Timeout: server.Detach(server.Part(b.readyTimeout.String(), b.ReadyTimeout)), &a.Region: b.Region,
		}
	}, &check, replaceable)
	if err != nil {
		return err
	}
	h.ready = append(h.ready, &check)
	h.failure, _ = await(b.cloud.Ctx, check.Failure)
	noConsole, _ := internals.UnsafeAwaitOutput(b.cloud.Ctx, check.NoConsole.Elem())
	h.noConsole = wait.V && noConsole.Value == true
	if _, checked := await(b.cloud.Ctx, check.ID().ToStringOutput()); !checked && !b.c.DryRun() {
		h.failure = errNotCreated
	}
	return nil
}

// errNotCreated is a failure that the engine has reported already.
const errNotCreated = "not created"

// reportFailure fails the run for a server that is not ready. consequence is a whole sentence, or empty.
func (b *builder) reportFailure(h *host, consequence string) {
	if h.failure == "" || h.failure == errNotCreated {
		return
	}
	b.c.Unmetf("the server %s is not ready: %s. %sFix the cause in `userData` or `image`, or change `generation` for another try. "+
		"For a slow server raise `readyTimeout`, and for one that you know to work set `waitForReady` to false. %s",
		h.id, h.failure, consequence, b.quoteConsole(h.id))
}

func (b *builder) quoteConsole(serverID string) string {
	command := fmt.Sprintf("`openstack console log show %s`", serverID)
	_, people := b.accounts.onGuest("")
	// A script may print any part of a secret, in any form, so none can be picked out.
	if input.Derive(0, people, b.UserData, b.User, b.userCAs, b.SSHPort, b.Cidr, b.prefix).Secret {
		return "The console is not quoted, because it may show secret inputs: read " + command + "."
	}
	if !b.c.DryRun() {
		console, err := b.nova.ConsoleLog(b.cloud.Ctx, serverID, 0)
		if err == nil && strings.TrimSpace(console) != "" {
			return "The end of " + command + ":\n" + endOfConsole(console)
		}
	}
	return "Read " + command + "."
}

var (
	terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`)
	// mayBeSecret matches private keys and tokens, and the random passwords that cloud-init prints.
	mayBeSecret = regexp.MustCompile(`(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(PRIVATE KEY-----|\z))|[\w+/=]{43,}|(?m:^[\w.-]+:\S{8,}$)`)
)

func endOfConsole(console string) string {
	const mostLines, mostColumns = 40, 200
	printable := strings.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, terminalCode.ReplaceAllString(console, ""))
	lines := strings.FieldsFunc(mayBeSecret.ReplaceAllString(printable, "[...]"), func(r rune) bool { return r == '\n' })
	lines = lines[max(0, len(lines)-mostLines):]
	for i, line := range lines {
		lines[i] = fmt.Sprintf("  | %.*s", mostColumns, line)
	}
	return strings.Join(lines, "\n")
}

// checkRunning finds what was done by hand to a server that stays, and that no child reads back.
func (b *builder) checkRunning(h *host) error {
	if b.running == nil || h.id != b.running.ID {
		return nil
	}
	if server.NotRunning(*b.running) != "" {
		// After a refresh, this run has started it.
		now, err := b.nova.Server(b.cloud.Ctx, h.id)
		if err != nil {
			return err
		}
		if now != nil && server.NotRunning(*now) != "" {
			b.c.Unmetf("nobody can log in to the bastion, because %s", server.NotRunning(*now))
		}
	}
	ownPort, known := await(b.cloud.Ctx, h.port.ID().ToStringOutput())
	ownGroup, _ := await(b.cloud.Ctx, b.out.SecurityGroupID)
	declared := b.network.SecurityGroupIDs
	if !known || declared.Unknown {
		return nil
	}
	ports, err := neutron.ProjectPorts(b.cloud.Ctx, b.cloud.Session)
	for _, port := range ports {
		fault := server.OpenPort(port, append([]string{ownGroup}, declared.V...))
		if port.DeviceID == h.id && port.ID != ownPort && fault != "" {
			b.c.Unmetf("allowedCidrs does not guard the whole bastion: %s", fault)
		}
	}
	return err
}
