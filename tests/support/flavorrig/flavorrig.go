// Package flavorrig writes programs with a FlavorCatalog, and looks at their flavors in Nova.
package flavorrig

import (
	"strings"
	"testing"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A Site is one test's share of the lab's flavors: those whose name starts with its prefix.
type Site struct {
	t      *testing.T
	Admin  *lab.Cloud
	Prefix string
}

// NewSite returns a site whose flavors are deleted with the test.
func NewSite(t *testing.T) Site {
	s := Site{t, lab.Admin(t), lab.Unique("f")}
	t.Cleanup(func() {
		for _, flavor := range s.Flavors() {
			s.Do("DELETE", "flavors/"+flavor.String("id"), nil)
		}
	})
	return s
}

// Do calls Nova as an administrator.
func (s Site) Do(method, path string, body any) lab.Object {
	s.t.Helper()
	return lab.Do(s.t, s.Admin.Compute, method, path, body)
}

// Flavors returns what Nova says about the site's flavors, by their names without the prefix.
func (s Site) Flavors() map[string]lab.Object {
	s.t.Helper()
	found := map[string]lab.Object{}
	for _, flavor := range lab.List(s.t, s.Admin.Compute, "flavors/detail?is_public=None", "flavors") {
		if name, ours := strings.CutPrefix(flavor.String("name"), s.Prefix+"-"); ours {
			delete(flavor, "links")
			found[name] = flavor
		}
	}
	return found
}

// ID returns a flavor's ID.
func (s Site) ID(name string) string { return s.Flavors()[name].String("id") }

// ProjectsOf returns the IDs of the projects that may use a flavor.
func (s Site) ProjectsOf(name string) (ids []string) {
	for _, access := range s.Do("GET", "flavors/"+s.ID(name)+"/os-flavor-access", nil).Objects("flavor_access") {
		ids = append(ids, access.String("tenant_id"))
	}
	return ids
}

// Create makes a flavor by hand, and returns its ID.
func (s Site) Create(name string, ram int, more lab.Object) string {
	flavor := lab.Object{"name": s.Prefix + "-" + name, "vcpus": 1, "ram": ram, "disk": 1}
	for key, value := range more {
		flavor[key] = value
	}
	return s.Do("POST", "flavors", lab.Object{"flavor": flavor}).Object("flavor").String("id")
}

// SetSpecs sets extra specs by hand.
func (s Site) SetSpecs(name string, specs lab.Object) {
	s.Do("POST", "flavors/"+s.ID(name)+"/os-extra_specs", lab.Object{"extra_specs": specs})
}

// Expand fills in PREFIX.
func (s Site) Expand(text string) string { return strings.ReplaceAll(text, "PREFIX", s.Prefix) }

// Catalog returns a resource of a YAML program, with properties in flow style.
func (s Site) Catalog(name, properties string) string {
	return s.Expand("  " + name + ":\n    type: openstackx:FlavorCatalog\n    properties: {" + strings.Join(strings.Fields(properties), " ") + "}\n")
}

// Program has one catalog, and exports its IDs.
func (s Site) Program(properties string) string {
	return "resources:\n" + s.Catalog("catalog", properties) + "outputs:\n  ids: ${catalog.ids}\n"
}

// Small is a flavor that the lab can boot, without its closing brace.
func Small(name string) string { return "{name: PREFIX-" + name + ", vcpus: 1, ram: 128, disk: 1" }

// OneLine undoes the CLI's indentation.
func OneLine(output string) string { return strings.Join(strings.Fields(output), " ") }

// PreviewFails returns what the preview, which must fail, has printed.
func PreviewFails(stack *cli.Stack) string { return OneLine(stack.Fail("preview")) }
