// Package programs runs the examples that are written in YAML, Python and Go.
package programs

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

// Examples returns the folders of examples/ that have a Go program beside their YAML one.
func Examples(t testing.TB) (names []string) {
	t.Helper()
	files, err := filepath.Glob(lab.Path("examples/*/main.go"))
	require.NoError(t, err)
	for _, file := range files {
		if strings.Contains(Read(t, filepath.Dir(file), "Pulumi.yaml"), "runtime: yaml\n") {
			names = append(names, filepath.Base(filepath.Dir(file)))
		}
	}
	require.NotEmpty(t, names)
	return names
}

// Read returns the text of a file.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

// A Runtime runs a project's program in one language.
type Runtime struct {
	// setting is the value of runtime in Pulumi.yaml.
	setting string
	env     []string
}

// Use turns the stack's project into one of this runtime. With the same name, the stack and its state stay.
func (r Runtime) Use(stack *cli.Stack, project string) {
	stack.WriteFile("Pulumi.yaml", fmt.Sprintf("name: %s\nruntime: %s\n", project, r.setting))
	stack.Env = append(stack.Env, r.env...)
}

// Python runs a project's __main__.py, with the SDK of this checkout.
func Python(t testing.TB) (runtime Runtime, interpreter string) {
	t.Helper()
	// pip builds inside the folder that it installs.
	sdk, home := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(sdk, os.DirFS(lab.Path("sdk/python"))))
	interpreter = sdks.InstallPython(t, home, sdk)
	return Runtime{setting: fmt.Sprintf("{name: python, options: {virtualenv: %q}}", filepath.Join(home, "venv"))}, interpreter
}

// Go runs the one of sources, by project name, that belongs to the project. They are linked into one binary,
// because a link takes longer than a deployment and Pulumi would repeat it for every command.
func Go(t testing.TB, sources map[string]string) Runtime {
	t.Helper()
	lab.Need(t, "pulumi-language-go")
	module := newModule(t)
	var imports, mains string
	for project, source := range sources {
		name := strings.ReplaceAll(project, "-", "")
		write(t, module, name+"/main.go", strings.Replace(source, "package main", "package "+name, 1)+"var Main = main\n")
		imports += fmt.Sprintf("import %q\n", "examples/"+name)
		mains += fmt.Sprintf("%q: %s.Main,", project, name)
	}
	write(t, module, "main.go", fmt.Sprintf("package main\nimport \"os\"\n%sfunc main() { map[string]func(){%s}[os.Getenv(\"PULUMI_PROJECT\")]() }\n", imports, mains))

	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", "programs")
	build.Dir = module
	lab.Run(t, build)

	// The lab's Go host is older than its CLI, and takes the option only as a flag.
	binary := filepath.Join(module, "programs")
	host := fmt.Sprintf("#!/bin/sh\nexec %q -binary %q \"$@\"\n", lab.Path(".lab/bin/pulumi-language-go"), binary)
	require.NoError(t, os.WriteFile(filepath.Join(module, "pulumi-language-go"), []byte(host), 0o755))
	return Runtime{fmt.Sprintf("{name: go, options: {binary: %q}}", binary), []string{"PATH=" + module + ":" + lab.Getenv(t, "PATH")}}
}

// newModule makes a folder with the examples' Go module and none of its programs.
func newModule(t testing.TB) string {
	module := t.TempDir()
	write(t, module, "go.mod", strings.Replace(Read(t, lab.Path("examples/go.mod")), "../sdk", lab.Path("sdk"), 1))
	write(t, module, "go.sum", Read(t, lab.Path("examples/go.sum")))
	return module
}

func write(t testing.TB, dir, name, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

// CheckUnitTest runs a command in a copy of examples/bastion. It must pass, and fail naming ben once the text right
// in the program's file has become wrong.
func CheckUnitTest(t testing.TB, file, right, wrong string, command ...string) {
	t.Helper()
	dir := newModule(t)
	require.NoError(t, os.CopyFS(dir, os.DirFS(lab.Path("examples/bastion"))))
	unitTest := func() *exec.Cmd {
		run := exec.Command(command[0], command[1:]...)
		run.Dir = dir
		return run
	}
	lab.Run(t, unitTest())

	write(t, dir, file, strings.Replace(Read(t, dir, file), right, wrong, 1))
	output, err := unitTest().CombinedOutput()
	require.Error(t, err, "%s", output)
	assert.Regexp(t, `ann\W+ben`, string(output))
}

// Image gives a project an image for one test. No guest boots from it.
func Image(t testing.TB, cloud *lab.Cloud, name string) {
	t.Helper()
	id := lab.Do(t, cloud.Image, "POST", "images", lab.Object{"name": name, "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Image, "DELETE", "images/"+id, nil) })
	lab.Do(t, cloud.Image, "PUT", "images/"+id+"/file", bytes.NewReader(imagesource.Raw(name, 4096)))
}
