package images

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// Args are the inputs of an ImageCatalog.
type Args struct {
	catalog.Args
	Standard        ImageStandard                  `pulumi:"standard,optional"`
	Images          []CatalogImage                 `pulumi:"images,optional"`
	OsismOverrides  *OsismImageOverrides           `pulumi:"osismOverrides,optional"`
	BootTest        *boottest.Args                 `pulumi:"bootTest,optional"`
	Mirrors         map[string]input.Value[string] `pulumi:"mirrors,optional"`
	Transfer        input.Value[ImageTransfer]     `pulumi:"transfer,optional"`
	ConvertTo       input.Value[ImageConversion]   `pulumi:"convertTo,optional"`
	Stores          input.Value[[]string]          `pulumi:"stores,optional"`
	Parallelism     input.Value[int]               `pulumi:"parallelism,optional"`
	Connections     input.Value[int]               `pulumi:"connections,optional"`
	ManagedTag      input.Value[string]            `pulumi:"managedTag,optional"`
	AdoptFrom       input.Value[[]string]          `pulumi:"adoptFrom,optional"`
	ShowRetired     input.Value[bool]              `pulumi:"showRetired,optional"`
	ScsWarnings     input.Value[bool]              `pulumi:"scsWarnings,optional"`
	OnSourceError   input.Value[OnSourceError]     `pulumi:"onSourceError,optional"`
	MaxAgeDays      input.Value[int]               `pulumi:"maxAgeDays,optional"`
	AllowUnverified input.Value[bool]              `pulumi:"allowUnverified,optional"`
	Backend         ImageBackend                   `pulumi:"backend,optional"`
	CopyFrom        *ImageCopyFrom                 `pulumi:"copyFrom,optional"`
	AllowInUse      input.Value[bool]              `pulumi:"allowInUse,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Standard, "Which of the SCS-0104 standard images to publish. They are public presets. Default: `none`.")
	n.Describe(&a.Images, "Images declared here, and amendments to those from `standard` and `osismFiles`.")
	n.Describe(&a.ConvertTo, "`raw` converts qcow2 images on their way, as a cloud on Ceph needs. "+
		"Listed versions that Glance holds as qcow2 are uploaded again. Default: `none`.")
	n.Describe(&a.MaxAgeDays, "The age in days above which the current build of an image that follows its source counts as "+
		"a source error; see `onSourceError`. Default: no limit.")
	n.Describe(&a.OsismOverrides, "Settings for every image in `osismFiles`, in place of the files' own.")
	n.Describe(&a.Mirrors, "Replacements for URL prefixes, for sites without direct access. "+
		"A prefix matches whole path segments, and the longest one wins. The replacement is a URL or a local folder. "+
		"It applies to images, checksums files, signatures and `osismFiles`; `image_source` keeps the origin.")
	n.Describe(&a.BootTest, "Keep each new build hidden and private until a server has booted from it. Default: builds are not tested.")
	n.Describe(&a.Transfer, "How the bytes reach Glance. Default: `stream`.")
	n.Describe(&a.Stores, "The Glance stores for new uploads. More than one needs the transfer `import` or `webDownload`. "+
		"Default: Glance's default store.")
	n.Describe(&a.Parallelism, "How many images transfer at once. Default: 12.")
	n.Describe(&a.Connections, "How many connections one download may use if the source supports range requests. "+
		"1 turns reading ahead off.")
	n.Describe(&a.ManagedTag, "A tag for every image, by which `adopt` also recognises those of the OSISM image manager "+
		"(its `--tag`). Default: `managed_by_osism` for images from `osismFiles`, and none for the others.")
	n.Describe(&a.AdoptFrom, "Other stacks, as `project/stack`, whose images `adopt` may take over.")
	n.Describe(&a.ShowRetired, "Leave retired images in the default image list. They are otherwise hidden, and reachable by ID.")
	n.Describe(&a.ScsWarnings, "Warn about public and community images that would fail SCS-0102 or SCS-0104.")
	n.SetDefault(&a.ScsWarnings, true)
	n.Describe(&a.OnSourceError, "What happens when a followed checksums file or a local file cannot be read, "+
		"the image is no longer listed, its signature is not accepted, or its build is older than `maxAgeDays`. The current build stays either way. Default: `fail`.")
	n.Describe(&a.AllowUnverified, "Accept what anyone on the network could replace: over plain HTTP, an image with no checksum "+
		"or with one that comes the same way, and a definition file.")
	n.Describe(&a.CopyFrom, "Take each image's build from the catalog that has the same name in another region or project, "+
		"and not from its publisher. An entry then needs only its name, and a source that it has is not read.")
	n.Describe(&a.Backend, "The kind of resource behind each image. Default: `series`. It cannot be combined with `orc`.")
	n.Describe(&a.AllowInUse, "Only with `orc`: replace and delete images without asking OpenStack what uses them.")
}

func (a *Args) allowsUnverified() bool { return a.AllowUnverified.V || a.AllowUnverified.Unknown }

// CatalogImage is an entry of the images input.
type CatalogImage struct {
	Name         string                         `pulumi:"name"`
	Preset       string                         `pulumi:"preset,optional"`
	URL          input.Value[string]            `pulumi:"url,optional"`
	File         input.Value[string]            `pulumi:"file,optional"`
	Checksum     input.Value[string]            `pulumi:"checksum,optional"`
	ChecksumsURL input.Value[string]            `pulumi:"checksumsUrl,optional"`
	SignatureURL input.Value[string]            `pulumi:"signatureUrl,optional"`
	SigningKeys  input.Value[[]string]          `pulumi:"signingKeys,optional"`
	Versions     []CatalogImageVersion          `pulumi:"versions,optional"`
	DiskFormat   input.Value[ImageDiskFormat]   `pulumi:"diskFormat,optional"`
	Visibility   input.Value[ImageVisibility]   `pulumi:"visibility,optional"`
	MinDisk      input.Value[int]               `pulumi:"minDisk,optional"`
	MinRAM       input.Value[int]               `pulumi:"minRam,optional"`
	BootTest     *bool                          `pulumi:"bootTest,optional"`
	LoginUser    input.Value[string]            `pulumi:"loginUser,optional"`
	Tags         input.Value[[]string]          `pulumi:"tags,optional"`
	Properties   input.Value[map[string]string] `pulumi:"properties,optional"`
	Projects     input.Value[[]string]          `pulumi:"projects,optional"`
	Protected    input.Value[bool]              `pulumi:"protected,optional"`
	KeepVersions input.Value[int]               `pulumi:"keepVersions,optional"`
	ConvertTo    input.Value[ImageConversion]   `pulumi:"convertTo,optional"`
	MaxAgeDays   input.Value[int]               `pulumi:"maxAgeDays,optional"`

	PinVersion     input.Value[string]   `pulumi:"pinVersion,optional"`
	RejectVersions input.Value[[]string] `pulumi:"rejectVersions,optional"`
	EndOfLife      input.Value[string]   `pulumi:"endOfLife,optional"`
}

const (
	urlHelp       = "The HTTP(S) URL of the image, which may be compressed with gzip, xz, bzip2, zstd or zip, or be the one disk in a tar archive."
	fileHelp      = "The path of a local image file, in place of `url`."
	checksumHelp  = "`sha256:<hex>`, `sha512:<hex>` or bare hex, of the download or of the unpacked image."
	signatureHelp = "The URL or path of a detached OpenPGP signature of the checksums file. A clear-signed file needs none."
	keepHelp      = "How many versions to keep, the current one included. " +
		"Default: what a `last-N` or a date in the property `uuid_validity` says, otherwise all."
	projectsHelp = "Names or IDs of the projects to share with."
)

// Annotate describes the fields.
func (image *CatalogImage) Annotate(n infer.Annotator) {
	n.Describe(image, "An image of an ImageCatalog. Its source is `preset`, `url`, `file` or `versions`. "+
		"Without one, it amends the image of that name from `standard` or `osismFiles`.")
	n.Describe(&image.Name, "The name in Glance, which the newest version gets.")
	n.Describe(&image.Preset, "A built-in source and metadata, such as `ubuntu-24.04` or `debian-13`. The other fields amend it.")
	n.Describe(&image.SignatureURL, signatureHelp)
	n.Describe(&image.SigningKeys, "The OpenPGP public keys, as paths or armored text, one of which must have signed the checksums file. "+
		"They replace a preset's.")
	n.Describe(&image.ConvertTo, "In place of the catalog's `convertTo`.")
	n.Describe(&image.MaxAgeDays, "In place of the catalog's `maxAgeDays`, also for a pinned build. 0 is no limit.")
	n.Describe(&image.PinVersion, "The label or digest of the build that keeps the name, whatever its source offers.")
	n.Describe(&image.RejectVersions, "Labels or digests of builds that must not have the name. Their images are hidden, "+
		"the name goes back to the last good build, and the next new one is published as usual.")
	n.Describe(&image.EndOfLife, "The day, as `YYYY-MM-DD` in UTC, from which the image is hidden and gets no new build. "+
		"It is announced as `provided_until`. From the next day on, each build is deleted once nothing uses it.")
	n.Describe(&image.URL, urlHelp)
	n.Describe(&image.File, fileHelp)
	n.Describe(&image.Checksum, checksumHelp+" A new one rotates the image.")
	n.Describe(&image.ChecksumsURL, "The URL or path of a checksums file, in place of `checksum`. "+
		"The image follows it: a new digest there is a new version.")
	n.Describe(&image.Versions, "Labelled versions, in any order. The newest by natural sort gets the plain name.")
	n.Describe(&image.DiskFormat, "The disk format of the source; bytes of another format are refused. Default: detected from the bytes.")
	n.Describe(&image.Visibility, "Who can use the image. Default: `shared` with `projects`, otherwise `private`.")
	n.Describe(&image.MinDisk, "The minimum root disk, in GiB. It is raised to what the image needs.")
	n.Describe(&image.MinRAM, "The minimum memory, in MiB.")
	n.Describe(&image.LoginUser, "The default account, stored as the property `image_original_user`. "+
		"A BastionStack takes its user from there.")
	n.Describe(&image.BootTest, "`false` publishes this image's builds without the catalog's `bootTest`.")
	n.Describe(&image.Tags, "Glance tags.")
	n.Describe(&image.Properties, "Glance properties, such as `os_distro` or `hw_disk_bus`. "+
		"Everyone who can see the image can read them, so only a private image may have secrets here.")
	n.Describe(&image.Projects, projectsHelp)
	n.Describe(&image.Protected, "Protect the image from deletion, including expiry and `pulumi destroy`.")
	n.Describe(&image.KeepVersions, keepHelp)
}

// CatalogImageVersion is an entry of an image's versions.
type CatalogImageVersion struct {
	Version      input.Value[string] `pulumi:"version"`
	URL          input.Value[string] `pulumi:"url,optional"`
	File         input.Value[string] `pulumi:"file,optional"`
	Checksum     input.Value[string] `pulumi:"checksum,optional"`
	ChecksumsURL input.Value[string] `pulumi:"checksumsUrl,optional"`
	SignatureURL input.Value[string] `pulumi:"signatureUrl,optional"`
	BuildDate    input.Value[string] `pulumi:"buildDate,optional"`
}

// Annotate describes the fields.
func (v *CatalogImageVersion) Annotate(n infer.Annotator) {
	n.Describe(v, "One build of an image. It has either `url` or `file`.")
	n.Describe(&v.Version, "A label such as `20260108`, or `latest` to follow `checksumsUrl`.")
	n.Describe(&v.URL, urlHelp)
	n.Describe(&v.File, fileHelp)
	n.Describe(&v.Checksum, checksumHelp)
	n.Describe(&v.ChecksumsURL, "The URL or path of a checksums file, in place of `checksum`.")
	n.Describe(&v.SignatureURL, signatureHelp)
	n.Describe(&v.BuildDate, "The day of the build, as `YYYY-MM-DD`. "+
		"Default: a date in the label or in a mirrored file's name, otherwise the source's `Last-Modified` day or the day of the upload.")
}

// OsismImageOverrides changes the images of osismFiles without editing the files.
type OsismImageOverrides struct {
	Enable       *bool                        `pulumi:"enable,optional"`
	Visibility   input.Value[ImageVisibility] `pulumi:"visibility,optional"`
	Projects     input.Value[[]string]        `pulumi:"projects,optional"`
	KeepVersions input.Value[int]             `pulumi:"keepVersions,optional"`
	FollowLatest bool                         `pulumi:"followLatest,optional"`
}

// Annotate describes the fields.
func (o *OsismImageOverrides) Annotate(n infer.Annotator) {
	n.Describe(o, "Settings for every image that an ImageCatalog takes from OSISM files.")
	n.Describe(&o.Enable, "`true` also uploads the disabled definitions, like the image manager's `--force`. "+
		"`false` leaves all images as they are.")
	n.Describe(&o.Visibility, "Who can use the images. OSISM's files say `public`, which needs an administrator. "+
		"Default: `shared` with `projects`, otherwise the files' own.")
	n.Describe(&o.Projects, projectsHelp)
	n.Describe(&o.KeepVersions, keepHelp)
	n.Describe(&o.FollowLatest, "Follow each definition's `latest_url` and `latest_checksum_url`, in place of the versions that it lists.")
}

// ImageCopyFrom is the copyFrom input.
type ImageCopyFrom struct {
	Region     input.Value[string] `pulumi:"region,optional"`
	Project    input.Value[string] `pulumi:"project,optional"`
	MinAgeDays input.Value[int]    `pulumi:"minAgeDays,optional"`
	KeepIDs    input.Value[bool]   `pulumi:"keepIds,optional"`
}

// Annotate describes the fields.
func (from *ImageCopyFrom) Annotate(n infer.Annotator) {
	n.Describe(from, "Where an ImageCatalog copies its builds from, with its own credentials. "+
		"Whoever can write images there thereby publishes here.")
	n.Describe(&from.Region, "The source's region. Default: the catalog's.")
	n.Describe(&from.Project, "The name or ID of the project that owns the source's images. Default: the catalog's.")
	n.Describe(&from.MinAgeDays, "Take the newest build that was published there at least this many days ago and is not rejected. "+
		"Default: 0, which is the current one.")
	n.Describe(&from.KeepIDs, "Give each copy the ID of its source, which must be in another Glance. "+
		"Glance never frees an ID, so a build whose copy was deleted cannot be copied again.")
}
