package images

import (
	"reflect"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// ImageCatalog holds the component's outputs.
//
// They are maps of outputs rather than outputs of maps, so that an image that a preview cannot know
// yet leaves the others known. The engine passes such a half-known map on only to Python and
// Node.js, which is why Names, which is always known, exists beside Current.
type ImageCatalog struct {
	pulumi.ResourceState
	IDs        pulumi.StringMapInput `pulumi:"ids"`
	Names      pulumi.StringMapInput `pulumi:"names"`
	OrcObjects pulumi.StringMapInput `pulumi:"orcObjects"`
	Current    CurrentImageMapInput  `pulumi:"current"`
	History    ImageBuildsMapInput   `pulumi:"history"`
	Report     pulumi.StringInput    `pulumi:"report"`
}

// Annotate describes the component and its outputs.
func (c *ImageCatalog) Annotate(n infer.Annotator) {
	n.Describe(c, "Glance images from URLs, files and OSISM definitions. Each is verified, streamed to Glance, "+
		"and rotated under a stable name.")
	n.Describe(&c.IDs, "The ID of the current image, by name. A rotation changes the ID.")
	n.Describe(&c.Current, "The current image, by name.")
	n.Describe(&c.Names, "Each name, mapped to itself. Passing it on makes a resource wait for the images. "+
		"Unlike `current`, it is known in every preview, so a rotation shows no change in what uses it.")
	n.Describe(&c.History, "Each name's builds that Glance holds, the current one first.")
	n.Describe(&c.Report, "The history as a Markdown page for the cloud's users.")
	n.Describe(&c.OrcObjects, "The name of each image's ORC `Image` object, by which an ORC `Server` refers to it. "+
		"Empty without `orc`.")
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
	n.Describe(i, "The image that currently has one of the names of an ImageCatalog.")
	n.Describe(&i.Name, "The name. Passing it on makes a resource wait for the image, and a rotation does not change it.")
	n.Describe(&i.ID, "The ID in Glance.")
	n.Describe(&i.Version, "The version's label; for `latest`, the day of the build.")
	n.Describe(&i.Checksum, "The digest of the source as `algorithm:hex`, by which another stack can pin this build. "+
		"Empty if it is not known.")
}

// ImageBuild is an item of the history output.
type ImageBuild struct {
	ID        string `pulumi:"id"`
	Name      string `pulumi:"name"`
	Version   string `pulumi:"version"`
	Checksum  string `pulumi:"checksum"`
	BuildDate string `pulumi:"buildDate"`
	Published string `pulumi:"published"`
	Signer    string `pulumi:"signer"`
	BootTest  string `pulumi:"bootTest"`
	State     string `pulumi:"state"`
}

// Annotate describes the fields.
func (b *ImageBuild) Annotate(n infer.Annotator) {
	n.Describe(b, "One build in the history of an ImageCatalog. A field that is not known is empty.")
	n.Describe(&b.ID, "The ID in Glance.")
	n.Describe(&b.Name, "The name in Glance.")
	n.Describe(&b.Version, "The label, which `pinVersion` and `rejectVersions` take.")
	n.Describe(&b.Checksum, "The digest of the publisher's file, as `algorithm:hex`. `pinVersion` and `rejectVersions` take it too.")
	n.Describe(&b.BuildDate, "The day of the build, as `YYYY-MM-DD`.")
	n.Describe(&b.Published, "When the build was published here, as in `2026-01-08T02:00:00Z`.")
	n.Describe(&b.Signer, "The fingerprint of the key that signed its checksums file.")
	n.Describe(&b.BootTest, "The result of its boot test, such as `passed` or `failed`.")
	n.Describe(&b.State, "`current`, `retired`, `rejected`, `withdrawn` at its end of life, or `withheld` by the boot test.")
}

// ImageBuildsMapInput is the type of the history output.
type ImageBuildsMapInput interface {
	pulumi.Input
	ToImageBuildsMapOutput() ImageBuildsMapOutput
}

// ImageBuildsMapOutput is the history output.
type ImageBuildsMapOutput struct{ *pulumi.OutputState }

// ElementType gives the type of the resolved value.
func (ImageBuildsMapOutput) ElementType() reflect.Type {
	return reflect.TypeFor[map[string][]ImageBuild]()
}

// ToImageBuildsMapOutput makes the output an input.
func (o ImageBuildsMapOutput) ToImageBuildsMapOutput() ImageBuildsMapOutput { return o }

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

func init() {
	pulumi.RegisterOutputType(CurrentImageMapOutput{})
	pulumi.RegisterOutputType(ImageBuildsMapOutput{})
}
