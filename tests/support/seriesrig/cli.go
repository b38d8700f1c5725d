package seriesrig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Program returns a YAML program with these resources, by name.
func Program(t testing.TB, resources lab.Object) string {
	t.Helper()
	text, err := json.Marshal(resources)
	require.NoError(t, err)
	return fmt.Sprintf("resources: %s\n", text)
}

// Catalog returns an ImageCatalog resource for [Program].
func Catalog(images ...lab.Object) lab.Object {
	return lab.Object{"type": "openstackx:ImageCatalog", "properties": lab.Object{"images": images}}
}

// A Victim runs the CLI so that another goroutine can signal it.
type Victim struct {
	Stack   *cli.Stack
	lock    sync.Mutex
	running *exec.Cmd
}

// Run runs a command. Its error holds the output.
func (v *Victim) Run(args ...string) error {
	var output strings.Builder
	v.lock.Lock()
	v.running = v.Stack.Command(args...)
	v.running.Stdout, v.running.Stderr = &output, &output
	err := v.running.Start()
	v.lock.Unlock()
	if err == nil {
		err = v.running.Wait()
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, &output)
	}
	return nil
}

// Signal signals the CLI alone. Its plugins are in process groups of their own, so a terminal does the same.
func (v *Victim) Signal(signal os.Signal) {
	v.lock.Lock()
	defer v.lock.Unlock()
	_ = v.running.Process.Signal(signal)
}

// Recover takes the steps that the docs give for after a kill.
func (v *Victim) Recover() {
	v.Stack.Must("cancel", "--yes")
	v.Stack.Must("refresh", "--clear-pending-creates")
}

// Entry returns an image with versions for [Catalog].
func Entry(name string, versions ...lab.Object) lab.Object {
	return lab.Object{"name": name, "versions": versions}
}
