package examples

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

// A job is a command about to run with a pipeline's variables.
type job struct {
	t *testing.T
	*exec.Cmd
}

// job has the credentials of user in CLOUDS_YAML, and no others.
func (s site) job(t *testing.T, user *lab.Cloud, stack, script string) job {
	command := exec.Command("bash", "-ec", script)
	command.Dir = s.stacks[stack].Dir
	command.Env = append(slices.Clone(s.stacks[stack].Env), "STACK="+stack,
		"OS_CLIENT_CONFIG_FILE=", "CLOUDS_YAML="+cloudsYAML(t, map[string]*lab.Cloud{stack: user}))
	return job{t, command}
}

func (s site) ci(t *testing.T, user *lab.Cloud, step, stack string) job {
	return s.job(t, user, stack, `ci/ci.sh `+step+` "$STACK"`)
}

func (j job) with(variables ...string) job {
	j.Env = append(j.Env, variables...)
	return j
}

func (j job) succeeds() string {
	j.t.Helper()
	output, err := j.CombinedOutput()
	require.NoError(j.t, err, "%s\n%s", j, output)
	return string(output)
}

func (j job) fails() string {
	j.t.Helper()
	output, err := j.CombinedOutput()
	require.Error(j.t, err, "%s\n%s", j, output)
	return string(output)
}

// testPipeline takes the deployed stacks through a day. All but deployments run with the reader role.
func (s site) testPipeline(t *testing.T) {
	dev, prod := s.clouds["dev"], s.clouds["prod"]
	reader := dev.NewUser(t, "reader")
	server := lab.List(t, dev.Compute, "servers", "servers")[0]
	state := s.stacks["dev"].With(t).State()

	rule := lab.Do(t, dev.Network, "POST", "security-group-rules", lab.Object{"security_group_rule": lab.Object{
		"security_group_id": groupOf(t, dev, server), "direction": "ingress", "protocol": "tcp", "port_range_min": 8080, "port_range_max": 8080,
	}}).Object("security_group_rule").String("id")
	output := s.ci(t, reader, "nightly", "dev").fails()
	assert.Contains(t, output, "dev: the preview above failed or has changes")
	assert.Contains(t, output, "8080")
	// The lab has none of the mandatory images. That this is said too shows that one failure does not hide the other.
	assert.Contains(t, output, "SCS-0104")
	assert.Contains(t, output, "dev: the cloud does not conform")

	newer := s.publish(t, "release", "newer")
	assert.Regexp(t, `~ +openstackx:index:ImageSeries`, s.ci(t, reader, "preview", "dev").succeeds())
	assert.Equal(t, state, s.stacks["dev"].With(t).State(), "only a deployment may write the state")

	s.ci(t, dev, "deploy", "dev").succeeds()
	assert.Empty(t, lab.List(t, dev.Network, "security-group-rules?id="+rule, "security_group_rules"))
	assert.Equal(t, newer, s.currentDigest(t, "dev"))
	assert.Equal(t, server.String("id"), lab.List(t, dev.Compute, "servers", "servers")[0].String("id"), "a new build rebuilds no bastion")
	t.Run("a quiet night", func(t *testing.T) {
		// The lab can keep only the standard on flavor names, and only while no other test plays with those.
		lab.Exclusive(t, "scs-flavors")
		program, err := os.ReadFile(lab.Path("examples/ci/conformance/Pulumi.yaml"))
		require.NoError(t, err)
		s.stacks["dev"].With(t).WriteFile("ci/conformance/Pulumi.yaml", strings.Replace(string(program), ", SCS-0102, SCS-0103, SCS-0104", "", 1))
		assert.Contains(t, s.ci(t, reader, "nightly", "dev").succeeds(), "conformance-check")
	})

	assert.Regexp(t, `~ +openstackx:index:ImageSeries`, s.ci(t, s.clouds["staging"].NewUser(t, "reader"), "drift", "staging").fails())
	s.testCronJob(t, prod.NewUser(t, "reader"))
}

// testCronJob runs the container's command as its pod would: in an empty home, with no plugin of ours on PATH.
func (s site) testCronJob(t *testing.T, reader *lab.Cloud) {
	var manifest lab.Object
	readYAML(t, "cronjob.yaml", (*map[string]any)(&manifest))
	container := manifest.Object("spec").Object("jobTemplate").Object("spec").Object("template").Object("spec").Objects("containers")[0]
	command := container["command"].([]any)
	require.Equal(t, []any{"bash", "-ec"}, command[:2])

	s.job(t, reader, "prod", `git init -q && git add . && git -c user.name=Test -c user.email=test@example.org commit -qm Project --no-gpg-sign`).succeeds()
	archive := sdks.Build(t, "plugin", "")
	content, err := os.ReadFile(archive)
	require.NoError(t, err)
	releases := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(archive))))
	defer releases.Close()

	pod := func(digest string) job {
		pod := s.job(t, reader, "prod", command[2].(string))
		for _, variable := range container.Objects("env") {
			pod = pod.with(variable.String("name") + "=" + variable.String("value"))
		}
		repository := pod.Dir
		pod.Dir = t.TempDir()
		return pod.with("HOME="+pod.Dir, "PULUMI_HOME="+pod.Dir+"/.pulumi", "REPOSITORY=file://"+repository, "SCS_CONFORMANCE=false",
			"PATH="+strings.ReplaceAll(lab.Getenv(t, "PATH"), lab.Path("bin")+":", ""),
			"OPENSTACKX_ARCHIVE="+releases.URL+"/"+filepath.Base(archive), "OPENSTACKX_SHA256="+digest)
	}
	wrong := pod(imagesource.SHA256(nil))
	assert.Contains(t, wrong.fails(), "does not match OPENSTACKX_SHA256")
	assert.NoDirExists(t, filepath.Join(wrong.Dir, ".pulumi/plugins"))

	output := pod(imagesource.SHA256(content)).succeeds()
	assert.Contains(t, output, "unchanged", "prod is pinned, so the new build is nothing to it")
	assert.NotContains(t, output, "pulumi-resource-openstackx from $PATH")
}

func readYAML(t *testing.T, name string, into any) string {
	text, err := os.ReadFile(lab.Path("examples/ci", name))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, into))
	return string(text)
}

func TestPipelinesRunOnlyTheTestedSteps(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"github.yml", "gitlab.yml"} {
		steps := regexp.MustCompile(`(?m)ci/ci\.sh .*$`).FindAllString(readYAML(t, name, new(any)), -1)
		assert.ElementsMatch(t, []string{`ci/ci.sh install`, `ci/ci.sh preview "$STACK"`, `ci/ci.sh deploy "$STACK"`, `ci/ci.sh nightly "$STACK"`}, steps, name)
	}
}

func TestAPullRequestReachesOnlyDevWithoutApproval(t *testing.T) {
	t.Parallel()
	var github, gitlab map[string]any
	readYAML(t, "github.yml", &github)
	job := lab.Object(github).Object("jobs").Object("pulumi")
	assert.Contains(t, job.Object("strategy").Object("matrix").String("stack"), `github.event_name == 'pull_request' && '["dev"]'`)
	assert.Contains(t, job.String("if"), "github.event.review.state == 'approved'")
	assert.NotContains(t, lab.Object(github).Object("env"), "PULUMI_CONFIG_PASSPHRASE")

	readYAML(t, "gitlab.yml", &gitlab)
	var unapproved []any
	for name := range gitlab {
		job := lab.Object(gitlab).Object(name)
		for _, rule := range job.Objects("rules") {
			if strings.Contains(rule.String("if"), "merge_request_event") && rule.String("when") != "manual" {
				unapproved = append(unapproved, job.Object("parallel").Objects("matrix")[0]["STACK"].([]any)...)
			}
		}
	}
	assert.Equal(t, []any{"dev"}, unapproved)
}

func TestTheGitHubWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	lab.Need(t, "actionlint", "shellcheck")
	lab.Run(t, lab.Command(t, "actionlint", lab.Path("examples/ci/github.yml")))
}

func TestKubernetesAcceptsTheCronJob(t *testing.T) {
	t.Parallel()
	namespace := lab.Unique("nightly")
	kubectl := func(args ...string) { lab.Run(t, lab.Command(t, "kubectl", args...)) }
	kubectl("create", "namespace", namespace)
	t.Cleanup(func() { kubectl("delete", "namespace", namespace, "--wait=false") })
	kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
	kubectl("apply", "--namespace", namespace, "--dry-run=server", "--warnings-as-errors", "--filename", lab.Path("examples/ci/cronjob.yaml"))
}
