package main

import (
	"fmt"
	"path"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const tool = "make generate"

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
	return all, nil
}
