// Package sdks builds the release files and puts the SDKs among them into test projects, without the network.
package sdks

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Build runs scripts/dist for one part and returns its file. An empty version is the source's own.
func Build(t testing.TB, part, version string) string {
	t.Helper()
	folder := t.TempDir()
	Dist(t, folder, version, "", part)
	return Only(t, filepath.Join(folder, "pulumi*"))
}

// Dist runs scripts/dist for this machine.
func Dist(t testing.TB, folder, version, url string, parts ...string) {
	t.Helper()
	command := lab.Command(t, lab.Path("scripts/dist"), parts...)
	command.Env = append(command.Env, "DIST="+folder, "VERSION="+version, "DOWNLOAD_URL="+url, "PLATFORMS=host")
	lab.Run(t, command)
}

// Only returns the one file that matches a pattern.
func Only(t testing.TB, pattern string) string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.Len(t, files, 1, pattern)
	return files[0]
}

const sitePackages = "lib/python3*/site-packages"

// SharedPython returns the folder with the tool python-pulumi's packages.
func SharedPython(t testing.TB) string {
	lab.Need(t, "pulumi-language-python", "python-pulumi")
	return Only(t, lab.Path(".lab/tools/python-pulumi", sitePackages))
}

// InstallPython gives a project a virtual environment, venv, with a package and the tool python-pulumi's packages.
// It returns the environment's interpreter.
func InstallPython(t testing.TB, project, pkg string) string {
	t.Helper()
	shared, venv := SharedPython(t), filepath.Join(project, "venv")
	lab.Run(t, lab.Command(t, "python-pulumi", "-m", "venv", "--without-pip", venv))
	require.NoError(t, os.WriteFile(filepath.Join(Only(t, filepath.Join(venv, sitePackages)), "shared.pth"), []byte(shared), 0o644))

	python := filepath.Join(venv, "bin/python")
	lab.Run(t, exec.Command(python, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation", pkg))
	return python
}

// InstallNode gives a project a node_modules with our tarball and links to the tool typescript's packages.
func InstallNode(t testing.TB, project, tarball string) {
	t.Helper()
	lab.Need(t, "pulumi-language-nodejs", "nodejs", "typescript")
	ours := filepath.Join(project, "node_modules/@pulumi/openstackx")
	require.NoError(t, os.MkdirAll(ours, 0o755))
	lab.Run(t, exec.Command("tar", "-xzf", tarball, "--strip-components=1", "-C", ours))
	for name := range strings.FieldsSeq("@pulumi/pulumi @types typescript") {
		require.NoError(t, os.Symlink(lab.Path(".lab/tools/typescript/node_modules", name), filepath.Join(project, "node_modules", name)))
	}
}
