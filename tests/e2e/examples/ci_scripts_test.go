package examples

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
)

// withStandIn prepares a command in an empty folder, with only the variables and a shell script as pulumi.
func withStandIn(t *testing.T, script string, variables []string, program string, args ...string) *exec.Cmd {
	programs := t.TempDir()
	// A file that this process writes can be busy when a parallel test forks.
	lab.Run(t, exec.Command("sh", "-ec", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, filepath.Join(programs, "pulumi"), script))
	command := exec.Command(program, args...)
	command.Dir, command.Env = t.TempDir(), slices.Concat([]string{"PATH=" + programs + ":" + os.Getenv("PATH")}, variables)
	return command
}

func TestConformanceFindsEveryCloudOfTheStack(t *testing.T) {
	t.Parallel()
	provider := func(parent, pkg, name string) lab.Object {
		kind := "pulumi:providers:" + pkg
		return lab.Object{"urn": inStack + parent + kind + "::" + name, "type": kind, "inputs": lab.Object{"cloud": "other", "region": "Two", "version": "0.2.0"}}
	}
	explicit, implied := provider("", "openstackx", "two"), provider(bastionType+"$", "openstackx", "a-provider")
	const two, own = "cloud=other region=Two", "cloud=prod region=One"
	for name, test := range map[string]struct {
		osCloud   string
		config    []string
		providers []lab.Object
		want      []string
	}{
		"never deployed":         {"prod", nil, nil, []string{own}},
		"only explicit":          {"prod", nil, []lab.Object{explicit}, []string{two}},
		"implied":                {"prod", nil, []lab.Object{explicit, implied}, []string{two, own}},
		"default":                {"prod", nil, []lab.Object{explicit, provider("", "openstackx", "default_0_2_0")}, []string{two, own}},
		"stock default":          {"prod", nil, []lab.Object{explicit, provider("", "openstack", "default")}, []string{two, own}},
		"no cloud of its own":    {"", nil, []lab.Object{explicit, implied}, []string{two}},
		"openstackx wins":        {"prod", []string{"openstack:cloud=stock", "openstackx:cloud=ours"}, []lab.Object{explicit}, []string{two, "cloud=ours"}},
		"with any of its values": {"prod", []string{"openstack:cloud=stock", "openstackx:maxRetries=3"}, nil, []string{"cloud=prod maxRetries=3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := lab.Object{"openstack:region": lab.Object{"value": "One"}}
			for _, setting := range test.config {
				key, value, _ := strings.Cut(setting, "=")
				config[key] = lab.Object{"value": value}
			}
			configText, err := json.Marshal(config)
			require.NoError(t, err)
			state, err := json.Marshal(lab.Object{"deployment": lab.Object{"resources": test.providers}})
			require.NoError(t, err)
			command := withStandIn(t, `if [ "$1" = config ]; then echo "$CONFIG"; else echo "$STATE"; fi`,
				[]string{"OS_CLOUD=" + test.osCloud, "CONFIG=" + string(configText), "STATE=" + string(state)},
				"python3", "-B", lab.Path("examples/ci/clouds.py"), "dev", ".")
			lab.Run(t, command)

			files, err := filepath.Glob(filepath.Join(command.Dir, "Pulumi.*.yaml"))
			require.NoError(t, err)
			var checked []string
			for _, file := range files {
				text, err := os.ReadFile(file)
				require.NoError(t, err)
				var stack map[string]map[string]string
				require.NoError(t, json.Unmarshal(text, &stack))
				var settings []string
				for key, value := range stack["config"] {
					settings = append(settings, strings.TrimPrefix(key, "openstackx:")+"="+value)
				}
				slices.Sort(settings)
				checked = append(checked, strings.Join(settings, " "))
			}
			assert.ElementsMatch(t, test.want, checked)
		})
	}
}

func TestThePipelineInstallsEachPinnedVersion(t *testing.T) {
	t.Parallel()
	releases := imagesource.New(t)
	publish := func(version string) (url, digest string) {
		name := "pulumi-resource-openstackx-v" + version + "-linux-amd64.tar.gz"
		releases.Put(name, []byte(version))
		return releases.URL(name), imagesource.SHA256([]byte(version))
	}
	oldURL, oldDigest := publish("0.1.0")
	newURL, newDigest := publish("0.2.0")
	for _, test := range []struct {
		archives, digests string
		code              int
		want              string
	}{
		{newURL, newDigest + "  plugin.tar.gz", pipeline.Passed, "^0.2.0 from 0.2.0\n$"},
		{oldURL + " " + newURL, oldDigest + " " + newDigest, pipeline.Passed, "^0.1.0 from 0.1.0\n0.2.0 from 0.2.0\n$"},
		{oldURL + "\r\n" + newURL + "\r\n", oldDigest + "\r\n" + newDigest, pipeline.Passed, "^0.1.0 from 0.1.0\n0.2.0 from 0.2.0\n$"},
		{"", newDigest, pipeline.Broken, "^the job is broken: OPENSTACKX_SHA256 pins nothing by itself"},
		{newURL, "", pipeline.Broken, "^the job is broken: .*one digest for each archive"},
		{oldURL + " " + newURL, oldDigest, pipeline.Broken, "^the job is broken: .*one digest for each archive"},
		{oldURL + " " + newURL, oldDigest + " " + oldDigest, pipeline.Broken, "^0.1.0 from 0.1.0\n.*does not match OPENSTACKX_SHA256, for version 0.2.0"},
	} {
		command := withStandIn(t, `[ "$1" != plugin ] || echo "$5 from $(cat "$7")"`,
			[]string{"OPENSTACKX_ARCHIVE=" + test.archives, "OPENSTACKX_SHA256=" + test.digests}, "bash", lab.Path("examples/ci/ci.sh"), "install")
		output, _ := command.CombinedOutput()
		assert.Equal(t, test.code, command.ProcessState.ExitCode(), "%s", output)
		assert.Regexp(t, test.want, string(output))
	}
}

func TestATokenForReleasesGoesOnlyToItsOwnHost(t *testing.T) {
	t.Parallel()
	for variables, want := range map[string]string{
		"GH_RELEASES_TOKEN=reads GITHUB_TOKEN=posts":     "github=reads gitlab=",
		"GITLAB_RELEASES_TOKEN=reads GITLAB_TOKEN=posts": "github= gitlab=reads",
		"GITLAB_RELEASES_TOKEN=reads GITHUB_TOKEN=posts": "github=posts gitlab=reads",
	} {
		output, err := withStandIn(t, `echo "github=$GITHUB_TOKEN gitlab=$GITLAB_TOKEN"`,
			strings.Fields(variables), "bash", lab.Path("examples/ci/ci.sh"), "install").CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, want+"\n", string(output), variables)
	}
}
