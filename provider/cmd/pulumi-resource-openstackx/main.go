// Command pulumi-resource-openstackx is the plugin that the Pulumi engine starts.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/openstackx/pulumi-openstackx/provider"
)

func main() {
	plugin, err := provider.New()
	if err == nil {
		err = plugin.Run(context.Background(), provider.Name, provider.Version)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
