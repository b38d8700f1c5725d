// Command pulumi-resource-openstackx is the plugin that the Pulumi engine starts. People run its subcommand mirror.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/openstackx/pulumi-openstackx/provider"
	"github.com/openstackx/pulumi-openstackx/provider/images/mirror"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || args[0] != "mirror" {
		return provider.Serve(context.Background())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return mirror.Run(ctx, args[1:], os.Stdout, os.Stderr)
}
