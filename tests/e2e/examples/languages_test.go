// Package examples tests the programs in examples/, and that the manual shows them as they are.
package examples

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/programs"
)

// The subtests share one Go binary and one Python environment.
func TestTheExamplesInYAMLPythonAndGo(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	flavor := cloud.NewFlavor(t, 1, 2048, 20)
	sources := map[string]string{"team": teamOnTheLab(t, "main.go", flavor), "test": programs.Read(t, "testdata/nested.go")}
	for _, name := range programs.Examples(t) {
		sources[name] = programs.Read(t, lab.Path("examples", name, "main.go"))
	}
	python, interpreter := programs.Python(t)
	golang := programs.Go(t, sources)
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}

	run("a bastion is deployed", func(t *testing.T) { deployTheBastion(t, cloud, flavor, python, golang) })
	run("Go passes nested inputs", func(t *testing.T) { passNestedInputs(t, golang) })
	run("the unit test in Python", func(t *testing.T) {
		programs.CheckUnitTest(t, "__main__.py", `"name": "ben",`, `"name": "ben", "sudo": True,`, interpreter, "-m", "unittest")
	})
	for _, name := range programs.Examples(t) {
		run(name+" is one program", func(t *testing.T) {
			compareLanguages(t, name, map[string]programs.Runtime{"Python": python, "Go": golang})
		})
	}
}

// compareLanguages shows that the plugin cannot tell an example's other languages from its YAML, which the
// component's own tests deploy.
func compareLanguages(t *testing.T, name string, others map[string]programs.Runtime) {
	stack := cli.Copy(t, &lab.Cloud{}, filepath.Join("examples", name))
	recorder, settings := attachRecorder(t, stack), requiredSettings(t, stack)
	want := recorder.preview(t, stack, settings...)
	require.NotEmpty(t, want["components"])
	require.NotEmpty(t, want["outputs"])

	for language, runtime := range others {
		runtime.Use(stack, name)
		assert.Equal(t, want, recorder.preview(t, stack, settings...), "%s differs from YAML", language)
	}
}

// requiredSettings gives each setting that has no default a value of its own.
func requiredSettings(t *testing.T, stack *cli.Stack) (flags []string) {
	var project struct {
		Config map[string]struct{ Default any }
	}
	require.NoError(t, yaml.Unmarshal([]byte(programs.Read(t, stack.Dir, "Pulumi.yaml")), &project))
	for key, setting := range project.Config {
		if setting.Default == nil {
			flags = append(flags, "--config", key+"=value-of-"+key)
		}
	}
	return flags
}
