// Package images is the ImageCatalog component. It turns its inputs and OSISM's definition files
// into entries, checks them, and hands them to one of three back ends: series, stock or orc.
package images

import (
	"reflect"
	"time"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// ImageCatalog holds the component's outputs.
//
// They are maps of outputs rather than outputs of maps, so that an image that a preview cannot know
// yet leaves the others known. The engine passes such a half-known map on only to Python and
// Node.js, which is why Names, which is always known, stands beside Current.
type ImageCatalog struct {
	pulumi.ResourceState
	IDs        pulumi.StringMapInput `pulumi:"ids"`
	Names      pulumi.StringMapInput `pulumi:"names"`
	OrcObjects pulumi.StringMapInput `pulumi:"orcObjects"`
	Current    CurrentImageMapInput  `pulumi:"current"`
}

// Annotate describes the component and its outputs.
func (c *ImageCatalog) Annotate(n infer.Annotator) {
	n.Describe(c, "Glance images from URLs, files and OSISM definitions: verified, streamed, and rotated under a stable name.")
	n.Describe(&c.IDs, "Name → the ID of the image that carries it now. A rotation changes the ID.")
	n.Describe(&c.Current, "Name → the image that carries it now.")
	n.Describe(&c.Names, "Name → the same name. Passing it on makes a resource wait for the images. "+
		"Unlike `current`, it is known in every preview, so a rotation shows no change in what uses it.")
	n.Describe(&c.OrcObjects, "Name → the name of its ORC `Image` object, by which an ORC `Server` refers to it. Empty without `orc`.")
}

// A backend registers the children of a plan and gives the current image of each name.
type backend interface {
	build(*component.Context, *ImageCatalog) (currentImages, error)
}

func planCatalog(c *component.Context, args *Args) backend {
	p := newPlan(c.Context.Context(), args, c.Problems)
	if c.Problems.Len() == 0 {
		for _, warning := range p.warnings(time.Now()) {
			c.Warnf("%s", warning)
		}
	}
	p.checkHolders(c)
	switch p.backend {
	case stockBackend:
		return planStock(c, p)
	case orcBackend:
		return planOrc(c, p)
	}
	return planSeries(c, p)
}

func buildCatalog(c *component.Context, chosen backend, outputs *ImageCatalog) error {
	outputs.OrcObjects = pulumi.StringMap{}
	current, err := chosen.build(c, outputs)
	ids, names := pulumi.StringMap{}, pulumi.StringMap{}
	for name, image := range current {
		ids[name], names[name] = image.ID, image.Name
	}
	outputs.IDs, outputs.Names, outputs.Current = ids, names, current
	return err
}

// CurrentImage is a value of the current output.
type CurrentImage struct {
	Name     string `pulumi:"name"`
	ID       string `pulumi:"id"`
	Version  string `pulumi:"version"`
	Checksum string `pulumi:"checksum"`
}

// Annotate describes the fields.
func (i *CurrentImage) Annotate(n infer.Annotator) {
	n.Describe(i, "The image that carries a name of an ImageCatalog.")
	n.Describe(&i.Name, "The name. Passing it on makes a resource wait for the image, and a rotation does not change it.")
	n.Describe(&i.ID, "The ID in Glance.")
	n.Describe(&i.Version, "The version's label; for `latest`, the day of the build.")
	n.Describe(&i.Checksum, "The digest of the source as `algorithm:hex`, by which another stack can pin this build. Empty if it is not known.")
}

// The types below are what the SDK needs to send a map of CurrentImage whose fields are outputs.

type currentImage struct {
	Name     pulumi.StringInput `pulumi:"name"`
	ID       pulumi.StringInput `pulumi:"id"`
	Version  pulumi.StringInput `pulumi:"version"`
	Checksum pulumi.StringInput `pulumi:"checksum"`
}

func (currentImage) ElementType() reflect.Type { return reflect.TypeFor[CurrentImage]() }

type currentImages map[string]currentImage

func (currentImages) ElementType() reflect.Type { return reflect.TypeFor[map[string]CurrentImage]() }

func (m currentImages) ToCurrentImageMapOutput() CurrentImageMapOutput {
	return pulumi.ToOutput(m).(CurrentImageMapOutput)
}

// CurrentImageMapInput is the type of the current output.
type CurrentImageMapInput interface {
	pulumi.Input
	ToCurrentImageMapOutput() CurrentImageMapOutput
}

// CurrentImageMapOutput is the current output as a whole.
type CurrentImageMapOutput struct{ *pulumi.OutputState }

// ElementType gives the type of the resolved value.
func (CurrentImageMapOutput) ElementType() reflect.Type { return currentImages{}.ElementType() }

func init() { pulumi.RegisterOutputType(CurrentImageMapOutput{}) }
