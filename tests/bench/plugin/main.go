// Command plugin is the provider under Go's processor profiler. Each process leaves a file in the folder BENCH_PROFILES.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"runtime/pprof"

	"github.com/openstackx/pulumi-openstackx/provider"
)

func main() {
	file, err := os.CreateTemp(os.Getenv("BENCH_PROFILES"), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err == nil {
		err = provider.Serve(context.Background())
		pprof.StopCPUProfile()
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}
