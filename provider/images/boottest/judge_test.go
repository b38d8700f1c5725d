package boottest

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/console"
)

const (
	started  = "[    5.1] cloud-init[401]: Cloud-init v. 24.1 running 'init' at Mon\r\n"
	finished = "[   19.0] cloud-init[612]: Cloud-init v. 24.1 finished at Mon. Datasource DataSourceConfigDrive [net,ver=2]\r\n"
	prompt   = "\r\nDebian GNU/Linux 12 host ttyS0\r\n\r\n[?7hhost login: "
	table    = "ci-info: |  ens3  | True |  10.0.0.15  | 255.255.255.0 | global |\r\nci-info: | ens3 | True | 2001:db8:0::5/64 |\r\n"
	unit     = "[[0;1;31mFAILED[0m] Failed to start [0;1;39mcloud-final…vice[0m - Execute cloud user/final scripts.\r\n"
)

func moduleError(name string) string {
	return "cloud-init[612]: 2026-01-01 - util.py[WARNING]: Running module " + name + " (<module>) failed\r\n"
}

func TestConsolesAreJudged(t *testing.T) {
	for name, c := range map[string]struct {
		expect, address string
		// looks are the console at each look, all but the last of which must leave the outcome open.
		looks []string
		// waits says that only the timeout ends the test.
		waits bool
		fault string
	}{
		"cloud-init":                {looks: []string{started, started + finished}},
		"a prompt alone":            {looks: []string{"Starting systemd-logind.service\n", prompt}},
		"a prompt among messages":   {looks: []string{"host login: [   9.0] random: crng init done\n"}},
		"a prompt, then cloud-init": {looks: []string{started + prompt, finished}},
		"cloud-init hangs":          {looks: []string{started + prompt}, waits: true},
		"no prompt":                 {looks: []string{"pam: error in /etc/login: denied\n"}, waits: true, fault: "showed neither"},
		"panic":                     {looks: []string{"[ 1.0] Kernel panic - not syncing: No working init\n"}, fault: "No working init"},
		"panic after the prompt":    {looks: []string{prompt + "\nKernel panic - not syncing: Fatal exception\n"}, fault: "Fatal exception"},
		"emergency mode":            {looks: []string{"You are in emergency mode. After logging in, type\n"}, fault: "emergency mode"},
		"boot loader":               {looks: []string{"\x1b[?25h   Minimal BASH-like line editing\r\n\r\ngrub> "}, fault: "grub>"},
		"initramfs":                 {looks: []string{"(initramfs) \x1b[6n"}, fault: "(initramfs)"},
		"no data source":            {looks: []string{"Cloud-init v. 24.1 finished at Mon. Datasource DataSourceNone.\n"}, fault: "DataSourceNone"},
		"a module fails":            {looks: []string{started + moduleError("users_groups") + prompt}, fault: "users_groups"},
		"cloud-init cannot start":   {looks: []string{unit + prompt}, fault: "Failed to start cloud-final"},
		"a module needs a network":  {looks: []string{moduleError("package_update_upgrade_install") + finished + unit}},
		"and another fails":         {looks: []string{moduleError("ntp") + moduleError("ssh") + finished}, fault: "module ssh"},
		"expect is text":            {expect: "[ OK ] up", looks: []string{"O up\n" + finished, "[[0;32m OK [0m] up\r\n"}},
		"expect has two lines":      {expect: "a\nb", looks: []string{"a\r\n", "a\r\nb\r\n"}},
		"expect is missed":          {expect: "ready", looks: []string{finished}, waits: true, fault: `did not show "ready" in time`},
		"expect excuses cloud-init": {expect: "login:", looks: []string{moduleError("ssh") + prompt}},
		"the address scrolls away":  {address: "10.0.0.15", looks: []string{table, finished}},
		"IPv6":                      {address: "2001:db8::5", looks: []string{table + finished}},
		"the address comes late":    {address: "10.0.0.15", looks: []string{prompt, "Lease of 10.0.0.15 obtained\n"}},
		"another address":           {address: "10.0.0.1", looks: []string{table + finished}, waits: true, fault: "its address 10.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			j := &judge{expect: c.expect}
			if c.address != "" {
				j.addresses = []netip.Addr{netip.MustParseAddr(c.address)}
			}
			for i, look := range c.looks {
				assert.Equal(t, i == len(c.looks)-1 && !c.waits, j.read(look), "look %d", i)
			}
			if c.fault == "" {
				assert.Empty(t, j.fault("in time"))
			} else {
				assert.Contains(t, j.fault("in time"), c.fault)
			}
		})
	}
}

func TestOnlyWhatTheGuestSaysCountsAgainstABuild(t *testing.T) {
	for _, c := range []struct {
		log      string
		ended    error
		isBroken bool
		says     string
	}{
		{"hangs", console.TimeoutError{}, true, "within 20s"},
		{"reboot: Power down", console.StoppedError{Status: "SHUTOFF"}, true, "before the server shut down"},
		{"", console.TimeoutError{}, false, "nothing appeared"},
		{"boots", console.TimeoutError{Cause: errors.New("504")}, false, "could not be read: 504"},
		{"boots", console.StoppedError{}, false, "has been deleted"},
		{"", console.UnavailableError{Status: 403}, false, "no console log"},
	} {
		j := &judge{}
		j.read(c.log)
		err := Test{Settings: Settings{Timeout: "20s"}}.verdict(j, c.ended)
		assert.ErrorContains(t, err, c.says)
		assert.Equal(t, c.isBroken, errors.As(err, &buildError{}), c.says)
	}
}

func TestTheQuoteIsShortAndCannotSteerATerminal(t *testing.T) {
	j := &judge{}
	j.read(strings.Repeat("early\n", 100) + strings.Repeat("x", 5000) + "\n\x1b\x07[H[J[1;1H\x00\x08last\r\n")
	assert.Less(t, len(j.tail()), 600)
	assert.True(t, strings.HasSuffix(j.tail(), "\n  | last"), j.tail())
}
