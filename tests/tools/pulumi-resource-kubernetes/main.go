// Command pulumi-resource-kubernetes is the official Kubernetes provider, for where its release cannot be
// downloaded. Upstream's own main embeds generated files that its module does not contain.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

// version is the one that the components ask for. The module is a commit from shortly before 4.25.0.
const version = "4.34.2"

func main() {
	schema, err := readSchema()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	provider.Serve("kubernetes", version, schema, nil)
}

// readSchema reads the copy of the module's schema that tool.sh puts beside the program.
func readSchema() ([]byte, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(program), "schema.json"))
}
