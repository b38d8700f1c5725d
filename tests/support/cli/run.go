package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A Result is one run of the CLI.
type Result struct {
	// Output is Stdout and standard error.
	Output, Stdout string
	Err            error
	// Changes are the steps of an up, preview, refresh or destroy that did not leave a resource the same.
	Changes []Change
}

// A Change is one step of the engine. Op is create, update, delete, replace, import or the like.
type Change struct{ Op, Type, Name string }

// Ops returns the ops on resources whose type ends in typeSuffix, such as ":Instance".
func (r Result) Ops(typeSuffix string) (ops []string) {
	for _, change := range r.Changes {
		if strings.HasSuffix(change.Type, typeSuffix) {
			ops = append(ops, change.Op)
		}
	}
	return ops
}

var unattended = map[string][]string{
	"preview": {},
	"up":      {"--yes", "--skip-preview"}, "refresh": {"--yes", "--skip-preview"}, "destroy": {"--yes", "--skip-preview"},
}

// Command prepares a run of the CLI that asks no questions. up, refresh and destroy skip their preview.
func (s *Stack) Command(args ...string) *exec.Cmd {
	command := lab.Command(s.t, "pulumi", slices.Concat([]string{"--non-interactive", "--color=never"}, args, unattended[args[0]])...)
	command.Dir, command.Env = s.Dir, append(slices.Clone(s.Env), "PULUMI_STACK="+s.Name)
	return command
}

// The lab's plugins are on PATH, which the CLI warns about at each start of one.
var pluginOnPath = regexp.MustCompile(`(?m)^.*warning: using \S+ from \$PATH.*\n`)

// Try runs the CLI. It may fail, but never with a panic.
func (s *Stack) Try(args ...string) Result {
	s.t.Helper()
	events := filepath.Join(s.backend, lab.Unique("events"))
	if _, deploys := unattended[args[0]]; deploys {
		args = append(slices.Clone(args), "--event-log", events)
	}
	var stdout, stderr strings.Builder
	command := s.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	result := Result{Stdout: stdout.String(), Err: err, Changes: changesIn(events)}
	result.Output = pluginOnPath.ReplaceAllString(result.Stdout+stderr.String(), "")
	require.NotRegexp(s.t, `panic:|goroutine \d+ \[`, result.Output)
	return result
}

func changesIn(eventLog string) (changes []Change) {
	log, _ := os.ReadFile(eventLog)
	for line := range bytes.Lines(log) {
		var event lab.Object
		_ = json.Unmarshal(line, &event)
		step := event.Object("resourcePreEvent").Object("metadata")
		if op := step.String("op"); op != "" && op != "same" && op != "refresh" {
			changes = append(changes, Change{op, step.String("type"), strings.SplitN(step.String("urn"), "::", 4)[3]})
		}
	}
	return changes
}

// Must runs the CLI, which must succeed.
func (s *Stack) Must(args ...string) Result {
	s.t.Helper()
	result := s.Try(args...)
	require.NoError(s.t, result.Err, "pulumi %s\n%s", strings.Join(args, " "), result.Output)
	return result
}

// Fail runs the CLI, which must fail, and returns what it printed.
func (s *Stack) Fail(args ...string) string {
	s.t.Helper()
	result := s.Try(args...)
	require.Error(s.t, result.Err, "pulumi %s should have failed\n%s", strings.Join(args, " "), result.Output)
	return result.Output
}

// Up deploys.
func (s *Stack) Up(flags ...string) Result {
	s.t.Helper()
	return s.Must(append([]string{"up"}, flags...)...)
}

// UpUnmet deploys a program that cannot be made true: the run must take all of its steps, and then fail.
func (s *Stack) UpUnmet(flags ...string) Result {
	s.t.Helper()
	result := s.Try(append([]string{"up"}, flags...)...)
	require.EqualError(s.t, result.Err, "exit status 10", result.Output)
	return result
}

// ExpectDrift requires that the drift check finds changes, and returns what it printed.
func (s *Stack) ExpectDrift() string {
	s.t.Helper()
	output := s.Fail("preview", "--refresh", "--expect-no-changes", "--diff")
	require.Contains(s.t, output, "no changes were expected")
	return output
}

// Preview previews.
func (s *Stack) Preview(flags ...string) Result {
	s.t.Helper()
	return s.Must(append([]string{"preview"}, flags...)...)
}

// ExpectNoChanges requires that the cloud, the state and the program agree.
func (s *Stack) ExpectNoChanges() Result {
	s.t.Helper()
	result := s.Preview("--refresh", "--expect-no-changes", "--diff")
	require.Empty(s.t, result.Summary())
	return result
}

// Destroy removes what the stack holds.
func (s *Stack) Destroy() Result {
	s.t.Helper()
	return s.Must("destroy")
}
