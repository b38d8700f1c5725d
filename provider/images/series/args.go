// Package series holds ImageSeries, the resource behind each entry of an
// ImageCatalog, and ImageMark, the token that tells one catalog's images from
// all others. It adapts package rotation to Pulumi's resource life cycle.
package series

import "github.com/pulumi/pulumi-go-provider/infer"

// The type tokens under which a component registers the two resources.
const (
	Token     = "openstackx:index:ImageSeries"
	MarkToken = "openstackx:index:ImageMark"
)

// Args are the inputs of an ImageSeries.
type Args struct {
	Name     string    `pulumi:"name"`
	Region   string    `pulumi:"region,optional"`
	Mark     string    `pulumi:"mark"`
	Stack    string    `pulumi:"stack"`
	Versions []Version `pulumi:"versions"`

	DiskFormat  string            `pulumi:"diskFormat,optional"`
	Visibility  string            `pulumi:"visibility,optional"`
	MinDisk     *int              `pulumi:"minDisk,optional"`
	MinRAM      *int              `pulumi:"minRam,optional"`
	Tags        []string          `pulumi:"tags,optional"`
	Properties  map[string]string `pulumi:"properties,optional"`
	Projects    []string          `pulumi:"projects,optional"`
	Protected   bool              `pulumi:"protected,optional"`
	Deactivated bool              `pulumi:"deactivated,optional"`

	KeepVersions *int   `pulumi:"keepVersions,optional"`
	ShowRetired  bool   `pulumi:"showRetired,optional"`
	OnDelete     string `pulumi:"onDelete,optional"`
	Frozen       bool   `pulumi:"frozen,optional"`

	Adopt      bool     `pulumi:"adopt,optional"`
	AdoptFrom  []string `pulumi:"adoptFrom,optional"`
	ManagedTag string   `pulumi:"managedTag,optional"`
	Separator  string   `pulumi:"separator,optional"`

	Transfer     string   `pulumi:"transfer,optional"`
	Stores       []string `pulumi:"stores,optional"`
	Parallelism  int      `pulumi:"parallelism,optional"`
	Connections  int      `pulumi:"connections,optional"`
	DeferFailure bool     `pulumi:"deferFailure,optional"`

	Resolved []Resolved `pulumi:"resolved,optional"`
	Unknown  []string   `pulumi:"unknown,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(an infer.Annotator) {
	an.Describe(&a.Name, "The Glance name of the newest version. Changing it replaces the series.")
	an.Describe(&a.Region, "The region of the image service. Default: the provider's at the time of creation. Naming another replaces the series.")
	an.Describe(&a.Mark, "The `token` of an ImageMark. Only images that carry it belong to the series.")
	an.Describe(&a.Stack, "The owning stack as `project/stack`. It is written on the images, so that `adopt` can tell this stack's images from another's.")
	an.Describe(&a.Versions, "The versions to offer, in any order. The newest by natural sort carries the plain name; `latest` is newer than all others.")
	an.Describe(&a.DiskFormat, "The disk format. Default: detected from the bytes. Bytes of another format are refused.")
	an.Describe(&a.Visibility, "`private`, `shared`, `community` or `public`. Default: `shared` with `projects`, else `private`.")
	an.Describe(&a.MinDisk, "The smallest root disk in GiB, raised to the size of the disk in the image.")
	an.Describe(&a.MinRAM, "The least memory in MiB.")
	an.Describe(&a.Tags, "Glance tags. Tags that others add stay.")
	an.Describe(&a.Properties, "Glance properties. Properties that others add stay.")
	an.Describe(&a.Projects, "Names or IDs of the projects to share with.")
	an.Describe(&a.Protected, "Protect the images from deletion, by expiry and destroy too.")
	an.Describe(&a.Deactivated, "Keep the listed versions deactivated, so that nothing boots from them.")
	an.Describe(&a.KeepVersions, "How many versions to keep, the current one included. Default: what the `uuid_validity` property says, else all.")
	an.Describe(&a.ShowRetired, "Leave retired images in the default image list, where they are otherwise hidden.")
	an.Describe(&a.OnDelete, "What expiry and deletion of the series do in the cloud: `delete` or `retain`. Default: `retain` with `adopt`, else `delete`.")
	an.Describe(&a.Frozen, "Leave the images as they are: upload, change and delete nothing.")
	an.Describe(&a.Adopt, "Take over this project's images of the same name: those of the OSISM image manager with their history, those that this stack made before it lost its state, and any other whose content matches.")
	an.Describe(&a.AdoptFrom, "Further stacks, as `project/stack`, whose images `adopt` may take over.")
	an.Describe(&a.ManagedTag, "A tag for every image, by which `adopt` also recognises the OSISM image manager's. Without it, `adopt` looks for `managed_by_osism`.")
	an.Describe(&a.Separator, "What the OSISM image manager put between name and version, for `adopt`. Default: a space.")
	an.Describe(&a.Transfer, "`stream` (default): through this machine. `import`: the same, through Glance's import plugins. `webDownload`: Glance fetches the URL.")
	an.Describe(&a.Stores, "The Glance stores for new uploads. More than one needs `import` or `webDownload`.")
	an.Describe(&a.Parallelism, "How many series with the same mark transfer at once. Default: 12.")
	an.Describe(&a.Connections, "How many connections one download may use where the source serves ranges. 1 turns reading ahead off.")
	an.Describe(&a.DeferFailure, "Report a failure in the `failure` output and not to the engine, which would start no further resource. The caller must then fail the deployment; ImageCatalog does.")
	an.Describe(&a.Resolved, "Set by the provider: what each version's source held when the inputs were checked.")
	an.Describe(&a.Unknown, "Set by the provider: the inputs that a preview does not know yet.")
}

// Version is one build that a series offers.
type Version struct {
	Version      string            `pulumi:"version,optional"`
	URL          string            `pulumi:"url,optional"`
	File         string            `pulumi:"file,optional"`
	Origin       string            `pulumi:"origin,optional"`
	Checksum     string            `pulumi:"checksum,optional"`
	ChecksumsURL string            `pulumi:"checksumsUrl,optional"`
	BuildDate    string            `pulumi:"buildDate,optional"`
	ID           string            `pulumi:"imageId,optional"`
	Visibility   string            `pulumi:"visibility,optional"`
	Hidden       bool              `pulumi:"hidden,optional"`
	Properties   map[string]string `pulumi:"properties,optional"`
}

// Annotate describes a version.
func (v *Version) Annotate(an infer.Annotator) {
	an.SetToken("index", "ImageSeriesVersion")
	an.Describe(v, "One build that an ImageSeries offers.")
	an.Describe(&v.Version, "The version's label, or `latest` to follow `checksumsUrl`. A sole version needs none: it then changes with its checksum.")
	an.Describe(&v.URL, "The HTTP(S) URL to download. If it is a secret, the `image_source` property is `private`.")
	an.Describe(&v.File, "The local file to upload, in place of `url`.")
	an.Describe(&v.Origin, "Where the image comes from, if `url` is a mirror. It becomes the `image_source` property.")
	an.Describe(&v.Checksum, "`sha256:<hex>`, `sha512:<hex>` or bare hex, of the bytes as downloaded.")
	an.Describe(&v.ChecksumsURL, "The URL or path of a checksums file that lists the source, or holds a single digest.")
	an.Describe(&v.BuildDate, "The day of the build, as `YYYY-MM-DD`. Default: a date at the start of the label, else the source's Last-Modified date, which `latest` always prefers.")
	an.Describe(&v.ID, "A fixed Glance ID. Glance never frees the ID of a deleted image, so the source is verified in a pass of its own first.")
	an.Describe(&v.Visibility, "This version's visibility, in place of the series'.")
	an.Describe(&v.Hidden, "Keep this version out of the default image list.")
	an.Describe(&v.Properties, "Properties of this version. They win over the series'.")
}

// Resolved is what Check learned about the version at the same index.
type Resolved struct {
	Checksum    string `pulumi:"checksum,optional"`
	Fingerprint string `pulumi:"fingerprint,optional"`
	Problem     string `pulumi:"problem,optional"`
	Mistake     bool   `pulumi:"mistake,optional"`
}

// Annotate describes a resolved source.
func (r *Resolved) Annotate(an infer.Annotator) {
	an.SetToken("index", "ImageSeriesResolved")
	an.Describe(r, "What the provider found at the source of one of an ImageSeries' versions.")
	an.Describe(&r.Checksum, "The digest that the source must have.")
	an.Describe(&r.Fingerprint, "What the digest was read from, so that an unchanged source is not read again.")
	an.Describe(&r.Problem, "Why the source could not be asked this time.")
	an.Describe(&r.Mistake, "Whether the problem is of a kind that does not pass by itself.")
}
