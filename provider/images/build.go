package images

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

func build(c *component.Context, p *plan, outputs *ImageCatalog) error {
	current, builds := currentImages{}, history{}
	outputs.OrcObjects = pulumi.StringMap{}
	c.Summarise(func(s *component.Summary) { summarise(c, s) })
	var err error
	switch p.backend {
	case stockBackend:
		err = p.buildStock(c, current)
	case orcBackend:
		outputs.OrcObjects, err = p.buildOrc(c, current)
	default:
		err = p.buildSeries(c, current, builds)
	}
	if err != nil {
		return err
	}
	for _, e := range p.entries {
		if p.backend != seriesBackend {
			builds.addSole(c, e, current[e.Name].ID)
		}
	}
	outputs.History, outputs.Report = builds.outputs(p.entries)
	ids, names := pulumi.StringMap{}, pulumi.StringMap{}
	for name, image := range current {
		ids[name], names[name] = image.ID, image.Name
	}
	outputs.IDs, outputs.Names, outputs.Current = ids, names, current
	return nil
}

func (p *plan) buildOrc(c *component.Context, current currentImages) (objectNames pulumi.StringMapInput, err error) {
	objects, err := orc.NewBackend(c, &p.args.Args)
	if err != nil {
		return nil, err
	}
	objects.AllowInUse, objects.AllowUnverified = p.args.AllowInUse, p.args.AllowUnverified
	for _, e := range p.entries {
		id, err := objects.Image(e.Name, e.orcResource, e.orcProperties)
		if err != nil {
			return nil, err
		}
		current[e.Name] = e.asCurrent(id)
	}
	return objects.ObjectNames(), nil
}

// asCurrent describes the image of an entry that has one version.
func (e entry) asCurrent(id pulumi.StringInput) currentImage {
	v := e.Versions[0]
	digest := v.digest()
	return currentImage{
		Name: pulumi.String(e.Name), ID: id,
		Version: input.String(v.Label.Or("")), Checksum: input.String(input.Derive(digest.V.String(), digest)),
	}
}
