package boottest

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// deadEnd is where a boot stops for good, so waiting out the timeout would add nothing.
	deadEnd = regexp.MustCompile(`Kernel panic - not syncing|(?:You are in|Entering) emergency mode|Give root password for maintenance|` +
		`Dropping to a shell|^\(initramfs\)|^dracut:/#|^grub(?: rescue)?>|No bootable (?:device|option)|^mountroot>`)
	loginPrompt       = regexp.MustCompile(`^(?:\S+ )?login:(?: |$)`)
	cloudInitStarted  = regexp.MustCompile(`Cloud-init v\. \S+ running`)
	cloudInitFinished = regexp.MustCompile(`Cloud-init v\. \S+ finished`)
	// With DataSourceNone, cloud-init has not found the cloud, and would give a user's server no key.
	cloudInitError = regexp.MustCompile(`Datasource DataSourceNone|\]: failed stage|\]: Running module \S+ .*failed`)
	// cloudInitUnitError is all that shows of a cloud-init which cannot even start. systemd shortens long names.
	cloudInitUnitError = regexp.MustCompile(`(?i)Failed to start .*(?:cloud-(?:init|conf|fina)|cloud user/final)`)
	// offlineError is from a module that a test server's lack of a way out explains.
	offlineError = regexp.MustCompile(`Running module (?:package.update.upgrade.install|apt.configure|ntp|snap|phone.home|scripts.vendor) `)

	// escapeSequence moves the cursor or sets a colour. Nova removes the escape character that starts it, and leaves the rest.
	escapeSequence = regexp.MustCompile(`\x1b?\[(?:[?=]?\d[\d;]*[A-DGHJKhlmnr]|[HJKm]\b|!p)`)
	addressLike    = regexp.MustCompile(`\d+(?:\.\d+){3}|[0-9a-fA-F]*(?::[0-9a-fA-F]*){2,7}`)
)

// A judge follows one console. It remembers what it has seen, since Nova serves only the last 100 KiB.
type judge struct {
	// expect is empty for the default.
	expect string
	// addresses are the port's. The guest must show one, if there are any.
	addresses []netip.Addr

	lines []string
	// These are the first lines of their kinds.
	deadEnd, cloudInitError, unitError, offlineError string

	hasExpected, hasAddress, hasPrompt, started, finished bool
}

// read takes in the console as it is now, and tells whether more of it could change nothing.
func (j *judge) read(log string) (enough bool) {
	lines := plainLines(log)
	if len(lines) > 0 {
		j.lines = lines
	}
	for _, line := range lines {
		j.readLine(line)
	}
	j.hasExpected = j.hasExpected || j.expect != "" && strings.Contains(strings.Join(lines, "\n"), strings.Join(plainLines(j.expect), "\n"))
	mayStillFail := j.expect == "" && j.started && !j.finished // a login prompt comes before the end of cloud-init
	return j.deadEnd != "" || j.hasBooted() && (j.cloudInitFailure() != "" || !j.lacksAddress() && !mayStillFail)
}

func (j *judge) readLine(line string) {
	first := func(pattern *regexp.Regexp, kept *string) {
		if *kept == "" && pattern.MatchString(line) {
			*kept = line
		}
	}
	first(deadEnd, &j.deadEnd)
	first(cloudInitUnitError, &j.unitError)
	first(offlineError, &j.offlineError)
	if !offlineError.MatchString(line) {
		first(cloudInitError, &j.cloudInitError)
	}
	j.started = j.started || cloudInitStarted.MatchString(line)
	j.finished = j.finished || cloudInitFinished.MatchString(line)
	j.hasPrompt = j.hasPrompt || loginPrompt.MatchString(line)
	for _, word := range addressLike.FindAllString(line, -1) {
		address, _ := netip.ParseAddr(word)
		j.hasAddress = j.hasAddress || slices.Contains(j.addresses, address)
	}
}

func (j *judge) hasBooted() bool {
	if j.expect != "" {
		return j.hasExpected
	}
	return j.finished || j.hasPrompt
}

func (j *judge) lacksAddress() bool { return len(j.addresses) > 0 && !j.hasAddress }

// cloudInitFailure is part of the default test only, so that expect is the way round an error that does not matter.
func (j *judge) cloudInitFailure() string {
	switch {
	case j.expect != "":
		return ""
	case j.cloudInitError == "" && j.offlineError == "":
		return j.unitError
	}
	return j.cloudInitError
}

// fault says what is wrong with the build, or is empty. ending says how the wait ended, as in "within 10m".
func (j *judge) fault(ending string) string {
	switch {
	case j.deadEnd != "":
		return fmt.Sprintf("its boot stopped at %q", shortened(j.deadEnd))
	case j.cloudInitFailure() != "":
		return fmt.Sprintf("cloud-init failed with %q", shortened(j.cloudInitFailure()))
	case !j.hasBooted() && j.expect != "":
		return fmt.Sprintf("its console did not show %q %s", j.expect, ending)
	case !j.hasBooted():
		return "its console showed neither the end of cloud-init nor a login prompt " + ending
	case j.lacksAddress():
		return fmt.Sprintf("it booted, but its console did not show its address %s %s", j.addresses[0], ending)
	}
	return ""
}

// tail quotes the end of the console.
func (j *judge) tail() string {
	const quoted = 25
	var text strings.Builder
	for _, line := range j.lines[max(0, len(j.lines)-quoted):] {
		text.WriteString("\n  | " + shortened(line))
	}
	return text.String()
}

// plainLines returns the lines that have text, without what would steer the reader's terminal.
func plainLines(log string) (lines []string) {
	printable := func(r rune) rune {
		switch {
		case r == '\r', r == '\n':
			return '\n'
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsPrint(r):
			return r
		}
		return -1
	}
	for line := range strings.Lines(strings.Map(printable, escapeSequence.ReplaceAllString(log, ""))) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func shortened(line string) string { return fmt.Sprintf("%.240s", line) }
