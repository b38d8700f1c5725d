package series

import (
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// State is what Pulumi keeps of an ImageSeries. Its ID is its generation.
type State struct {
	Args
	Current     Current  `pulumi:"current"`
	Images      []Image  `pulumi:"images,optional"`
	Owner       string   `pulumi:"owner,optional"`
	OwnerRegion string   `pulumi:"ownerRegion,optional"`
	ProjectIDs  []string `pulumi:"projectIds,optional"`
	Drift       []string `pulumi:"drift,optional"`
	Failure     string   `pulumi:"failure"`
}

// Annotate describes the outputs.
func (s *State) Annotate(an infer.Annotator) {
	an.Describe(&s.Current, "The image that carries the plain name. Its fields are empty while there is none.")
	an.Describe(&s.Images, "Every image of the series, the current one first.")
	an.Describe(&s.Owner, "The ID of the project that owns the images.")
	an.Describe(&s.OwnerRegion, "The region that holds the images.")
	an.Describe(&s.ProjectIDs, "The IDs of `projects`.")
	an.Describe(&s.Drift, "What the last refresh found to differ from the inputs. The next update repairs it.")
	an.Describe(&s.Failure, "Why the last update did not finish, or empty. The next update tries again.")
}

// Current names the image that carries the plain name.
type Current struct {
	Name     string `pulumi:"name"`
	ID       string `pulumi:"id"`
	Version  string `pulumi:"version"`
	Checksum string `pulumi:"checksum"`
}

// Annotate describes the current image.
func (c *Current) Annotate(an infer.Annotator) {
	an.SetToken("index", "ImageSeriesCurrent")
	an.Describe(c, "The image that carries the plain name of an ImageSeries.")
	an.Describe(&c.Name, "The image's name.")
	an.Describe(&c.ID, "The image's ID.")
	an.Describe(&c.Version, "The version's label; for `latest`, the day of the build.")
	an.Describe(&c.Checksum, "The digest of the source, as `algorithm:hex`.")
}

// Image is one Glance image of a series.
type Image struct {
	Name     string `pulumi:"name"`
	ID       string `pulumi:"id"`
	Version  string `pulumi:"version"`
	Checksum string `pulumi:"checksum"`
	Expires  string `pulumi:"expires,optional"`
}

// Annotate describes an image.
func (i *Image) Annotate(an infer.Annotator) {
	an.SetToken("index", "ImageSeriesImage")
	an.Describe(i, "One Glance image of an ImageSeries.")
	an.Describe(&i.Name, "The image's name.")
	an.Describe(&i.ID, "The image's ID.")
	an.Describe(&i.Version, "The version's label.")
	an.Describe(&i.Checksum, "The digest of the source, as `algorithm:hex`.")
	an.Describe(&i.Expires, "The first day on which an update deletes the image, as `YYYY-MM-DD`; `now` if only its use or protection keeps it; else empty.")
}

// Resource is an ImageSeries as a component sees it.
type Resource struct {
	pulumi.CustomResourceState
	// Current has the keys name, id, version and checksum.
	Current pulumi.StringMapOutput `pulumi:"current"`
	Failure pulumi.StringOutput    `pulumi:"failure"`
}

// MarkArgs are the inputs of an ImageMark.
type MarkArgs struct {
	Region string            `pulumi:"region,optional"`
	Series map[string]string `pulumi:"series,optional"`
}

// Annotate describes the inputs.
func (a *MarkArgs) Annotate(an infer.Annotator) {
	an.Describe(&a.Region, "The region of the series that carry the mark. Default: the provider's.")
	an.Describe(&a.Series, "The name of each series with its `onDelete`. A preview that drops a name then lists the images that go with it.")
}

// MarkState is what Pulumi keeps of an ImageMark.
type MarkState struct {
	MarkArgs
	Token string `pulumi:"token"`
}

// Annotate describes the outputs.
func (s *MarkState) Annotate(an infer.Annotator) {
	an.Describe(&s.Token, "A random token that never changes. It is no secret: every marked image shows it.")
}

// MarkResource is an ImageMark as a component sees it.
type MarkResource struct {
	pulumi.CustomResourceState
	Token pulumi.StringOutput `pulumi:"token"`
}
