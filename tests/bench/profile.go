package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// profilerEnv puts the profiled plugin in place of the real one in the commands that are timed.
var profilerEnv []string

// profileInto makes the row end with a profile of all the plugin's processes in stem.pprof, and its top in stem.txt.
func profileInto(t testing.TB, stem string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(stem), 0o755))
	programs, profiles := t.TempDir(), t.TempDir()
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", filepath.Join(programs, plugin), "./tests/bench/plugin")
	build.Dir = lab.Path()
	lab.Run(t, build)
	profilerEnv = []string{"PATH=" + programs + ":" + lab.Getenv(t, "PATH"), "BENCH_PROFILES=" + profiles}
	t.Cleanup(func() {
		files, _ := filepath.Glob(filepath.Join(profiles, "*"))
		pprof := func(args ...string) string {
			return lab.Run(t, exec.Command("go", slices.Concat([]string{"tool", "pprof", "-symbolize=none"}, args)...))
		}
		merged := write(t, stem+".pprof", pprof(append([]string{"-proto"}, files...)...))
		write(t, stem+".txt", pprof("-top", "-nodecount=15", merged)+"\n"+pprof("-top", "-cum", "-nodecount=25", "-show=openstackx/provider", merged))
	})
}
