package main

import (
	"bytes"
	"fmt"
	"path"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const tool, npmManifest = "make generate", "sdk/nodejs/package.json"

// sdks calls the generators directly, because the CLI would need a host for each language.
func sdks(spec schema.PackageSpec) (files, error) {
	loader := schema.NewNullLoader()
	generators := map[string]func(*schema.Package) (files, error){
		"go":     func(pkg *schema.Package) (files, error) { return gogen.GeneratePackage(tool, pkg, nil) },
		"python": func(pkg *schema.Package) (files, error) { return python.GeneratePackage(tool, pkg, nil, nil) },
		"nodejs": func(pkg *schema.Package) (files, error) {
			return nodejs.GeneratePackage(tool, pkg, nil, nil, false, nil)
		},
	}
	// pyproject.toml names a README that the generator does not write.
	all := files{"sdk/python/README.md": []byte(spec.Description + "\n")}
	for language, generator := range generators {
		pkg, diagnostics, err := schema.BindSpec(spec, loader, schema.ValidationOptions{})
		if err != nil {
			return nil, err
		}
		if diagnostics.HasErrors() {
			return nil, fmt.Errorf("the schema is invalid: %v", diagnostics.Errs())
		}
		generated, err := generator(pkg)
		if err != nil {
			return nil, fmt.Errorf("%s SDK: %w", language, err)
		}
		for name, content := range generated {
			all[path.Join("sdk", language, name)] = content
		}
	}
	// The npm scope is Pulumi's, and only the name that `pulumi package add` gives: nothing may be published under it.
	all[npmManifest] = bytes.Replace(all[npmManifest], []byte("{\n"), []byte("{\n    \"private\": true,\n"), 1)
	return all, nil
}
