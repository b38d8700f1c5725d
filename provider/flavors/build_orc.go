package flavors

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

func buildOrc(p *plan, outputs *FlavorCatalog) (err error) {
	backend := p.backend
	backend.AllowInUse = p.args.AllowInUse
	ids := pulumi.StringMap{}
	for _, e := range p.entries {
		resource := e.orcResource()
		resource.Deps = p.dependencies
		ids[e.Name], err = backend.Flavor(e.Name, resource, e.flavor().ExtraSpecs)
		if err != nil {
			return err
		}
	}
	outputs.IDs, outputs.OrcObjects = ids.ToStringMapOutput(), backend.ObjectNames()
	return nil
}

// orcResource leaves out optional fields that are empty: ORC refuses an empty description.
func (e entry) orcResource() input.Value[orcspec.Resource] {
	resource := orcspec.Resource{"name": e.Name, "isPublic": e.IsPublic.V}
	for _, size := range e.sizes() {
		if size.value.V != 0 || size.name == "disk" {
			resource[size.name] = size.value.V
		}
	}
	if e.ID.V != "" {
		resource["id"] = e.ID.V
	}
	if e.Description.V != "" {
		resource["description"] = e.Description.V
	}
	return input.Derive(resource, e.shape(), e.Description)
}
