// Package pipeline runs examples/ci as a CI system would, and plays the host of the pull request.
package pipeline

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// The exit codes of ci.sh.
const (
	Passed        = 0
	Broken        = 1
	Drift         = 2
	Nonconforming = 3
	Unmet         = 10
)

// NoPullRequest keeps a test that itself runs in CI away from the real pull request.
var NoPullRequest = []string{"GITHUB_EVENT_PATH=", "GITHUB_STEP_SUMMARY=", "GITHUB_TOKEN=", "CI_MERGE_REQUEST_IID=", "GITLAB_TOKEN="}

// Add copies examples/ci into a project.
func Add(t *testing.T, project string) {
	require.NoError(t, os.CopyFS(filepath.Join(project, "ci"), os.DirFS(lab.Path("examples/ci"))))
}

// CloudsYAML gathers users under the names that a program asks for.
func CloudsYAML(t *testing.T, users map[string]*lab.Cloud) string {
	entries := lab.Object{}
	for name, user := range users {
		entries[name] = lab.Object{"region_name": "RegionOne", "auth": lab.Object{
			"auth_url": user.AuthURL, "user_id": user.UserID, "password": user.Password, "project_id": user.ProjectID,
		}}
	}
	text, err := json.Marshal(lab.Object{"clouds": entries})
	require.NoError(t, err)
	return string(text)
}

// A Job is a command about to run with a pipeline's variables.
type Job struct {
	*exec.Cmd
	t *testing.T
}

// Script prepares a job in the stack's project.
func Script(t *testing.T, stack *cli.Stack, script string) Job {
	command := exec.Command("bash", "-ec", script)
	command.Dir = stack.Dir
	command.Env = slices.Concat(stack.Env, NoPullRequest, []string{"STACK=" + stack.Name, "PULUMI_DEBUG_COMMANDS=false"})
	return Job{command, t}
}

// Step prepares a step of ci.sh for the stack.
func Step(t *testing.T, stack *cli.Stack, step string) Job {
	return Script(t, stack, `ci/ci.sh `+step+` "$STACK"`)
}

// With adds variables.
func (j Job) With(variables ...string) Job {
	j.Env = append(j.Env, variables...)
	return j
}

// As gives the job one user's credentials in CLOUDS_YAML, and no others.
func (j Job) As(name string, user *lab.Cloud) Job {
	return j.With("OS_CLIENT_CONFIG_FILE=", "OS_CLOUD=", "CLOUDS_YAML="+CloudsYAML(j.t, map[string]*lab.Cloud{name: user}))
}

// Exits runs the job, which must end with the code, and returns what it printed.
func (j Job) Exits(code int) string {
	j.t.Helper()
	output, _ := j.CombinedOutput()
	require.Equal(j.t, code, j.ProcessState.ExitCode(), "%s\n%s", j, output)
	return string(output)
}
