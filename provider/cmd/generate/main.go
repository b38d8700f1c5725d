// Command generate writes schema.json, the SDKs and the reference pages. Run it in the repository's root.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/openstackx/pulumi-openstackx/provider"
)

// files maps paths to contents.
type files = map[string][]byte

// ownedFolders hold nothing but generated files.
var ownedFolders = []string{"sdk/go", "sdk/python", "sdk/nodejs", "docs/reference"}

func main() {
	check := flag.Bool("check", false, "change nothing, and fail if any file is stale")
	folder := flag.String("folder", ".", "the folder to write to, which must exist")
	flag.StringVar(&provider.Version, "version", provider.Version, "the package's version")
	flag.StringVar(&provider.DownloadURL, "download-url", "", "where the SDKs fetch the plugin from")
	flag.Parse()
	if err := run(*folder, *check); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(folder string, check bool) error {
	if err := os.Chdir(folder); err != nil {
		return err
	}
	wanted, err := generate()
	if err != nil {
		return err
	}
	stale, err := stalePaths(wanted)
	if err != nil {
		return err
	}
	if check && len(stale) > 0 {
		return fmt.Errorf("run `make generate`; these are stale:\n  %s", strings.Join(stale, "\n  "))
	}
	for _, path := range stale {
		if content, keep := wanted[path]; keep {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func generate() (files, error) {
	plugin, err := provider.New()
	if err != nil {
		return nil, err
	}
	spec, err := p.GetSchema(context.Background(), provider.Name, provider.Version, plugin)
	if err != nil {
		return nil, err
	}
	all, err := sdks(spec)
	if err != nil {
		return nil, err
	}
	maps.Copy(all, reference(spec))
	schemaJSON, err := json.MarshalIndent(spec, "", "  ")
	all["schema.json"] = append(schemaJSON, '\n')
	return all, err
}

// stalePaths lists what is missing, different or left over.
func stalePaths(wanted files) (stale []string, err error) {
	for path, content := range wanted {
		if present, err := os.ReadFile(path); err != nil || !bytes.Equal(present, content) {
			stale = append(stale, path)
		}
	}
	for _, folder := range ownedFolders {
		err := fs.WalkDir(os.DirFS("."), folder, func(path string, entry fs.DirEntry, err error) error {
			switch _, known := wanted[path]; {
			case err != nil:
				return err
			case entry.IsDir() && isBuildOutput(entry.Name()):
				return fs.SkipDir
			case !entry.IsDir() && !known:
				stale = append(stale, path)
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.Sort(stale)
	return stale, nil
}

func isBuildOutput(folder string) bool {
	return slices.Contains([]string{"__pycache__", "node_modules", "bin", "build"}, folder) || strings.HasSuffix(folder, ".egg-info")
}
