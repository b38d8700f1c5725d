package ci

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

func (s site) ci(t *testing.T, user *lab.Cloud, step, stack string) pipeline.Job {
	return pipeline.Step(t, s.stacks[stack], step).As(stack, user)
}

// testPipeline takes the deployed stacks through a day. All but deployments run with the reader role.
func (s site) testPipeline(t *testing.T) {
	dev, prod := s.clouds["dev"], s.clouds["prod"]
	reader := dev.NewUser(t, "reader")
	server := lab.List(t, dev.Compute, "servers", "servers")[0]
	state := s.stacks["dev"].With(t).State()

	rule := lab.Do(t, dev.Network, "POST", "security-group-rules", lab.Object{"security_group_rule": lab.Object{
		"security_group_id": groupOf(t, dev), "direction": "ingress", "protocol": "tcp", "port_range_min": 8080, "port_range_max": 8080,
	}}).Object("security_group_rule").String("id")
	output := s.ci(t, reader, "nightly", "dev").Exits(pipeline.Drift)
	assert.Contains(t, output, "dev: drift: ")
	assert.Contains(t, output, "8080")
	// The lab has none of the mandatory images. That this is said too shows that one failure does not hide the other.
	assert.Contains(t, output, "SCS-0104")
	assert.Contains(t, output, "dev: the cloud does not conform")

	newer := s.publish(t, "release", "newer")
	assert.Regexp(t, `~ +openstackx:index:ImageSeries`, s.ci(t, reader, "preview", "dev").Exits(pipeline.Passed))
	assert.Equal(t, state, s.stacks["dev"].With(t).State(), "only a deployment may write the state")

	s.ci(t, dev, "deploy", "dev").Exits(pipeline.Passed)
	assert.Empty(t, lab.List(t, dev.Network, "security-group-rules?id="+rule, "security_group_rules"))
	assert.Equal(t, newer, s.currentDigest(t, "dev"))
	assert.Equal(t, server.String("id"), lab.List(t, dev.Compute, "servers", "servers")[0].String("id"), "a new build rebuilds no bastion")
	t.Run("a quiet night", func(t *testing.T) {
		// The lab can keep only the standard on flavor names, and only while no other test plays with those.
		lab.Exclusive(t, "scs-flavors")
		program, err := os.ReadFile(lab.Path("examples/ci/conformance/Pulumi.yaml"))
		require.NoError(t, err)
		s.stacks["dev"].With(t).WriteFile("ci/conformance/Pulumi.yaml", strings.Replace(string(program), ", SCS-0102, SCS-0103, SCS-0104", "", 1))
		assert.Contains(t, s.ci(t, reader, "nightly", "dev").Exits(pipeline.Passed), "conformance-check1")
	})

	assert.Regexp(t, `~ +openstackx:index:ImageSeries`, s.ci(t, s.clouds["staging"].NewUser(t, "reader"), "drift", "staging").Exits(pipeline.Drift))
	s.testCronJob(t, prod.NewUser(t, "reader"))
}

// testCronJob runs the container's command as its pod would: in an empty home, with no plugin of ours on PATH.
func (s site) testCronJob(t *testing.T, reader *lab.Cloud) {
	var manifest lab.Object
	text, err := os.ReadFile(lab.Path("examples/ci/cronjob.yaml"))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, (*map[string]any)(&manifest)))
	container := manifest.Object("spec").Object("jobTemplate").Object("spec").Object("template").Object("spec").Objects("containers")[0]
	command := container["command"].([]any)
	require.Equal(t, []any{"bash", "-ec"}, command[:2])

	pipeline.Script(t, s.stacks["prod"], `git init -q && git add . && git -c user.name=Test -c user.email=test@example.org commit -qm Project --no-gpg-sign`).Exits(pipeline.Passed)
	folder, releases := sdks.Serve(t)
	sdks.Dist(t, folder, "", "", "plugin")
	archive := sdks.Only(t, filepath.Join(folder, "*.tar.gz"))
	content, err := os.ReadFile(archive)
	require.NoError(t, err)

	pod := func(digest string) pipeline.Job {
		pod := pipeline.Script(t, s.stacks["prod"], command[2].(string)).As("prod", reader)
		for _, variable := range container.Objects("env") {
			pod = pod.With(variable.String("name") + "=" + variable.String("value"))
		}
		repository := pod.Dir
		pod.Dir = t.TempDir()
		return pod.With("HOME="+pod.Dir, "PULUMI_HOME="+pod.Dir+"/.pulumi", "REPOSITORY=file://"+repository, "SCS_CONFORMANCE=false",
			"XDG_CACHE_HOME=", "XDG_CONFIG_HOME=", "HTTPS_PROXY="+sdks.DeadEnd(t), sdks.Placeholders(t),
			"PATH="+strings.ReplaceAll(lab.Getenv(t, "PATH"), lab.Path("bin")+":", ""),
			"OPENSTACKX_ARCHIVE="+releases+"/"+filepath.Base(archive), "OPENSTACKX_SHA256="+digest)
	}
	wrong := pod(imagesource.SHA256(nil))
	assert.Contains(t, wrong.Exits(pipeline.Broken), "does not match OPENSTACKX_SHA256")
	assert.NoDirExists(t, filepath.Join(wrong.Dir, ".pulumi/plugins"))

	output := pod(imagesource.SHA256(content)).Exits(pipeline.Passed)
	assert.Contains(t, output, "unchanged", "prod is pinned, so the new build is nothing to it")
	assert.NotContains(t, output, "pulumi-resource-openstackx from $PATH")
}
