package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

var summaryLine = regexp.MustCompile(`(?m)^ *(\[(?:delete|replace|interrupt|update|import|create)\] .*)$`)

// Summary returns the components' sentences about what a preview plans.
func (r Result) Summary() (lines []string) {
	for _, match := range summaryLine.FindAllStringSubmatch(r.Output, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

// ExpectSettled is [Stack.ExpectNoChanges] for a cloud that nobody has touched since the last update. It also requires
// what `pulumi refresh --expect-no-changes` does, in the same run.
func (s *Stack) ExpectSettled() Result {
	s.t.Helper()
	events := filepath.Join(s.backend, lab.Unique("events"))
	output, err := s.Command("preview", "--refresh", "--expect-no-changes", "--diff", "--event-log", events).CombinedOutput()
	result := Result{Output: pluginOnPath.ReplaceAllString(string(output), "")}
	require.NoError(s.t, err, result.Output)
	assert.Empty(s.t, result.Summary())
	log, err := os.ReadFile(events)
	require.NoError(s.t, err)
	var changed []string
	for line := range bytes.Lines(log) {
		var event lab.Object
		require.NoError(s.t, json.Unmarshal(line, &event))
		step := event.Object("resOutputsEvent").Object("metadata")
		if step["diffs"] != nil || len(step.Object("detailedDiff")) > 0 || !slices.Contains([]string{"", "same", "refresh", "read"}, step.String("op")) {
			changed = append(changed, strings.SplitN(step.String("urn"), "::", 3)[2])
		}
	}
	assert.Empty(s.t, changed, "the refresh finds changes:\n%s", result.Output)
	return result
}
