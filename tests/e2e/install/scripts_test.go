package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

// Six cross builds would take most of an hour, so a stand-in for go notes what it is asked for.
func TestDistBuildsEveryPlatformByDefault(t *testing.T) {
	t.Parallel()
	programs, folder := t.TempDir(), t.TempDir()
	const standIn = `#!/bin/sh
while [ "$1" != -o ]; do shift; done
mkdir -p "$2" && echo "$GOOS-$GOARCH cgo=$CGO_ENABLED" >"$2/program"
`
	require.NoError(t, os.WriteFile(filepath.Join(programs, "go"), []byte(standIn), 0o755))
	command := lab.Command(t, lab.Path("scripts/dist"), "plugin")
	command.Env = append(command.Env, "PATH="+programs+":"+lab.Getenv(t, "PATH"), "DIST="+folder, "VERSION="+sdks.Version, "PLATFORMS=")
	sums := lab.Run(t, command)

	for _, platform := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64", "windows-amd64", "windows-arm64"} {
		archive := "pulumi-resource-openstackx-v" + sdks.Version + "-" + platform + ".tar.gz"
		assert.Contains(t, sums, archive)
		assert.Equal(t, platform+" cgo=0\n", lab.Run(t, exec.Command("tar", "-xzOf", filepath.Join(folder, archive), "program")))
	}
}

func TestDistRefusesWhatItCannotName(t *testing.T) {
	t.Parallel()
	for setting, message := range map[string]string{
		"VERSION=1.2":           "VERSION must look like 1.2.3",
		"VERSION=1.2.3-nightly": "VERSION must look like 1.2.3",
		"PLATFORMS=linux/amd64": "but has 'linux/amd64'",

		"DOWNLOAD_URL=http://files.example.org":             "DOWNLOAD_URL must look like https://",
		"DOWNLOAD_URL=http://localhost.example.org":         "DOWNLOAD_URL must look like https://",
		"DOWNLOAD_URL=https://me:secret@files.example.org":  "with no password or query",
		"DOWNLOAD_URL=https://files.example.org/?token=x":   "with no password or query",
		"DOWNLOAD_URL=https://files.example.org/${version}": "DOWNLOAD_URL must look like https://",
		"DOWNLOAD_URL=https://files.example.org/a.tar.gz":   "must name the folder",
	} {
		folder := t.TempDir()
		command := lab.Command(t, lab.Path("scripts/dist"))
		command.Env = append(command.Env, "DIST="+folder, setting)
		output, err := command.CombinedOutput()
		assert.Error(t, err, setting)
		assert.Contains(t, string(output), message)
		files, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, files)
	}
}

func TestMakePassesTheAddressAsItIsTyped(t *testing.T) {
	t.Parallel()
	programs, folder := t.TempDir(), t.TempDir()
	const standIn = "#!/bin/sh\necho \"$*\" >&2\nexit 1\n"
	require.NoError(t, os.WriteFile(filepath.Join(programs, "go"), []byte(standIn), 0o755))
	for _, url := range []string{
		"https://files.example.org:8443/pulumi/v${VERSION}/${OS}", "github://api.github.com/acme/pulumi-openstackx", "gitlab://git.example.org/12",
	} {
		command := lab.Command(t, "make", "-C", lab.Path(), "dist", "DIST="+folder, "DOWNLOAD_URL="+url+"/")
		command.Env = append(command.Env, "PATH="+programs+":"+lab.Getenv(t, "PATH"))
		output, _ := command.CombinedOutput()
		assert.Contains(t, string(output), "provider.DownloadURL="+url+" ")
	}
}

// tests/long/ci makes a whole release.
func TestReleaseRefusesWhatTheTagDoesNotName(t *testing.T) {
	t.Parallel()
	const repository = `
git init -q && mkdir scripts provider && cp "$0" scripts && echo 'var Version = "1.2.3"' >provider/provider.go
git add . && git -c user.name=Test -c user.email=test@example.org commit -qm Release --no-gpg-sign
`
	for mistake, message := range map[string]string{
		"git tag --no-sign v1.2.4":                                  "has the version 1.2.3, so the release must be of this commit's tag v1.2.3",
		"git tag --no-sign v1.2.3 && export GITHUB_REF_NAME=v1.2.4": "must be of this commit's tag v1.2.3",
		"git tag --no-sign v1.2.3 && touch provider/new.go":         "the checkout has changes that v1.2.3 does not have",
		"git tag --no-sign v1.2.3":                                  "set DOWNLOAD_URL",
	} {
		command := exec.Command("bash", "-ec", repository+mistake+"\nscripts/release tag", lab.Path("scripts/release"))
		command.Dir, command.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
		output, err := command.CombinedOutput()
		assert.Error(t, err, mistake)
		assert.Contains(t, string(output), message)
	}
}

func TestTheReleaseWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	lab.Need(t, "actionlint", "shellcheck")
	lab.Run(t, lab.Command(t, "actionlint", lab.Path(".github/workflows/release.yml")))
}
