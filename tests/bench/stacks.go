package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A program makes a stack that is ready for its first `up`.
type program func(testing.TB, *lab.Cloud) *cli.Stack

// inYAML is one component of ours, as an operator who replaces a manager would write it.
func inYAML(component string, inputs lab.Object) program {
	return func(t testing.TB, cloud *lab.Cloud) *cli.Stack {
		return cli.YAML(t, cloud, yamlProgram(t, component, inputs))
	}
}

func yamlProgram(t testing.TB, component string, inputs lab.Object) string {
	return "resources: " + toJSON(t, lab.Object{"bench": lab.Object{"type": "openstackx:index:" + component, "properties": inputs}})
}

// inPython is one component of ours in the hand-written programs' language, so that both pay for the same host.
func inPython(component string, inputs lab.Object) program {
	return python("component.py", componentData(component, inputs))
}

func componentData(component string, inputs lab.Object) lab.Object {
	return lab.Object{"component": component, "inputs": inputs}
}

// python runs a file of programs/, which finds its data in data.json.
func python(file string, data any) program {
	return func(t testing.TB, cloud *lab.Cloud) *cli.Stack {
		lab.Need(t, "pulumi-language-python", "python-pulumi")
		code, err := os.ReadFile(lab.Path("tests/bench/programs", file))
		require.NoError(t, err)
		folder := t.TempDir()
		for name, text := range map[string]string{
			"Pulumi.yaml": "name: bench\nruntime: python\n", "__main__.py": string(code), "data.json": toJSON(t, data),
		} {
			write(t, filepath.Join(folder, name), text)
		}
		stack := cli.In(t, cloud, folder, lab.Unique("s"))
		stack.Env = append(stack.Env, "PULUMI_PYTHON_CMD=python-pulumi")
		return stack
	}
}

func pulumi(t testing.TB, stack *cli.Stack, args ...string) sample {
	command := stack.Command(append(args, "--parallel", "32")...)
	command.Env = append(command.Env, profilerEnv...)
	return measure(t, command)
}

// forget leaves the clean-up to the caller, who is much quicker at it than a destroy of very many resources.
func forget(stack *cli.Stack) {
	stack.Must("stack", "rm", "--force", "--yes")
	stack.Must("stack", "init", stack.Name)
}

func toJSON(t testing.TB, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func write(t testing.TB, path, text string) string {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
