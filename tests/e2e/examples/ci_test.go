package examples

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
)

// tests/long/ci has the projects in Python and Go, the other steps, and read-only credentials.
func TestThePipelineTellsDriftFromABrokenJob(t *testing.T) {
	t.Parallel()
	upstream := imagesource.New(t)
	publish := func(build string) {
		image := imagesource.Raw(build, 4096)
		upstream.Put("linux.raw", image)
		upstream.Put("SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{"linux.raw": image}))
	}
	stack := cli.YAML(t, lab.NewProject(t), `
resources:
  images:
    type: openstackx:ImageCatalog
    properties:
      images: [{name: linux, diskFormat: raw, url: "`+upstream.URL("linux.raw")+`", checksumsUrl: "`+upstream.URL("SHA256SUMS")+`"}]
`)
	pipeline.Add(t, stack.Dir)
	publish("first")
	github := pipeline.GitHub(t)
	pipeline.Step(t, stack, "preview").With(github.Env...).Exits(pipeline.Passed)
	shown, folded := github.Summary(t)
	assert.Regexp(t, `\*\*Create\*\* . images: .*linux`, shown)
	assert.Contains(t, folded, "openstackx:index:ImageSeries: (create)")
	stack.Up()

	publish("second")
	assert.Contains(t, pipeline.Step(t, stack, "drift").Exits(pipeline.Drift), stack.Name+": drift: ")
	upstream.Remove("SHA256SUMS")
	assert.Regexp(t, `no drift, but something cannot be made true:\n  .*SHA256SUMS`, pipeline.Step(t, stack, "drift").Exits(pipeline.Unmet))
	assert.Contains(t, pipeline.Step(t, stack, "drift").With("STACK=none").Exits(pipeline.Broken), "none: the job is broken")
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
		assert.ElementsMatch(t, []string{`ci/ci.sh install`, `ci/ci.sh preview "$STACK"`, `ci/ci.sh deploy "$STACK"`, `ci/ci.sh nightly "$STACK"`},
			slices.Compact(slices.Sorted(slices.Values(steps))), name)
	}
}

func TestAPullRequestReachesOnlyDevWithoutApproval(t *testing.T) {
	t.Parallel()
	var github, gitlab map[string]any
	readYAML(t, "github.yml", &github)
	job := lab.Object(github).Object("jobs").Object("pulumi")
	assert.Contains(t, job.Object("strategy").Object("matrix").String("stack"), `github.event_name == 'pull_request' && '["dev"]'`)
	assert.Equal(t, "${{ matrix.stack }}-review", lab.Object(github).Object("jobs").Object("review").String("environment"))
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

func TestTheBackendsURLCanBeASecretOnGitHub(t *testing.T) {
	t.Parallel()
	var github map[string]any
	readYAML(t, "github.yml", &github)
	for _, job := range []string{"pulumi", "review"} {
		assert.Equal(t, "${{ secrets.PULUMI_BACKEND_URL || vars.PULUMI_BACKEND_URL }}",
			lab.Object(github).Object("jobs").Object(job).Object("env").String("PULUMI_BACKEND_URL"), job)
	}
}

func TestAFailedPreviewFailsGitLabsPipeline(t *testing.T) {
	t.Parallel()
	var gitlab map[string]any
	readYAML(t, "gitlab.yml", &gitlab)
	assert.Equal(t, false, lab.Object(gitlab).Object("review").Objects("rules")[0]["allow_failure"])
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
