package images

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
)

// ImageBackend is the kind of resource behind each image.
type ImageBackend string

const (
	seriesBackend ImageBackend = catalog.SeriesBackend
	stockBackend  ImageBackend = catalog.StockBackend
	// orcBackend is not in the enum: the orc input selects it.
	orcBackend ImageBackend = catalog.OrcBackend
)

// Values lists the members.
func (ImageBackend) Values() []infer.EnumValue[ImageBackend] {
	return []infer.EnumValue[ImageBackend]{
		{Name: "Series", Value: seriesBackend, Description: "Verifies, streams and rotates each image."},
		{Name: "Stock", Value: stockBackend,
			Description: "Plain `openstack:images:Image` and `ImageAccess`: no checksums and no rotation."},
	}
}

// Annotate describes the type.
func (b *ImageBackend) Annotate(n infer.Annotator) {
	n.Describe(b, "The kind of resource behind each image of an ImageCatalog.")
}

// ImageStandard names a set of SCS-0104 images.
type ImageStandard string

const (
	noStandard  ImageStandard = "none"
	mandatory   ImageStandard = "mandatory"
	recommended ImageStandard = "recommended"
)

// Values lists the members.
func (ImageStandard) Values() []infer.EnumValue[ImageStandard] {
	return []infer.EnumValue[ImageStandard]{
		{Name: "None", Value: noStandard, Description: "No standard images."},
		{Name: "Mandatory", Value: mandatory, Description: "The images that SCS-0104 requires."},
		{Name: "Recommended", Value: recommended, Description: "The mandatory images, and those that SCS-0104 recommends."},
	}
}

// Annotate describes the type.
func (s *ImageStandard) Annotate(n infer.Annotator) {
	n.Describe(s, "A set of SCS-0104 standard images.")
}

// ImageConversion is the disk format in which Glance gets an image.
type ImageConversion string

const (
	noConversion ImageConversion = "none"
	toRaw        ImageConversion = "raw"
)

// Values lists the members.
func (ImageConversion) Values() []infer.EnumValue[ImageConversion] {
	return []infer.EnumValue[ImageConversion]{
		{Name: "None", Value: noConversion, Description: "The source's own format."},
		{Name: "Raw", Value: toRaw, Description: "A qcow2 image becomes a raw disk. ISO images, kernels and RAM disks stay as they are."},
	}
}

// Annotate describes the type.
func (c *ImageConversion) Annotate(n infer.Annotator) {
	n.Describe(c, "The disk format in which Glance gets an image.")
}

// ImageTransfer is the way in which an image's bytes reach Glance.
type ImageTransfer string

const (
	streamTransfer      ImageTransfer = "stream"
	importTransfer      ImageTransfer = series.ImportTransfer
	webDownloadTransfer ImageTransfer = series.WebDownloadTransfer
)

// Values lists the members.
func (ImageTransfer) Values() []infer.EnumValue[ImageTransfer] {
	return []infer.EnumValue[ImageTransfer]{
		{Name: "Stream", Value: streamTransfer, Description: "Through this machine, with no copy on disk."},
		{Name: "Import", Value: importTransfer,
			Description: "Through this machine and Glance's import plugins, which Ceph clouds use to convert to raw."},
		{Name: "WebDownload", Value: webDownloadTransfer, Description: "Glance fetches the URL. Not for compressed sources."},
	}
}

// Annotate describes the type.
func (t *ImageTransfer) Annotate(n infer.Annotator) {
	n.Describe(t, "The way in which an image's bytes reach Glance.")
}

// OnSourceError says what happens when upstream cannot be checked for a new build.
type OnSourceError string

// Values lists the members.
func (OnSourceError) Values() []infer.EnumValue[OnSourceError] {
	return []infer.EnumValue[OnSourceError]{
		{Name: "Fail", Value: "fail", Description: "Everything else is deployed, and then the update fails. So does the drift check."},
		{Name: "Warn", Value: series.WarnOfSourceErrors, Description: "The update succeeds with a warning."},
	}
}

// Annotate describes the type.
func (o *OnSourceError) Annotate(n infer.Annotator) {
	n.Describe(o, "What happens when upstream cannot be checked for a new build.")
}

// ImageVisibility says who can use an image.
type ImageVisibility string

const (
	private   ImageVisibility = "private"
	shared    ImageVisibility = "shared"
	community ImageVisibility = "community"
	public    ImageVisibility = "public"
)

// Values lists the members.
func (ImageVisibility) Values() []infer.EnumValue[ImageVisibility] {
	return []infer.EnumValue[ImageVisibility]{
		{Name: "Private", Value: private, Description: "Only the owning project."},
		{Name: "Shared", Value: shared, Description: "Also the projects in `projects`."},
		{Name: "Community", Value: community, Description: "Every project, though it is not in their default list."},
		{Name: "Public", Value: public, Description: "Every project. It needs an administrator."},
	}
}

// Annotate describes the type.
func (v *ImageVisibility) Annotate(n infer.Annotator) { n.Describe(v, "Who can use an image.") }

// ImageDiskFormat is Glance's disk_format.
type ImageDiskFormat string

// Values lists the members.
func (ImageDiskFormat) Values() []infer.EnumValue[ImageDiskFormat] {
	return []infer.EnumValue[ImageDiskFormat]{
		{Name: "Qcow2", Value: "qcow2", Description: "QEMU's format, which most cloud images have, whatever their file name."},
		{Name: "Raw", Value: "raw", Description: "A disk, byte for byte."},
		{Name: "Iso", Value: "iso", Description: "An optical disc."},
		{Name: "Vmdk", Value: "vmdk", Description: "VMware's format."},
		{Name: "Vhd", Value: "vhd", Description: "Hyper-V's older format."},
		{Name: "Vhdx", Value: "vhdx", Description: "Hyper-V's format."},
		{Name: "Vdi", Value: "vdi", Description: "VirtualBox's format."},
		{Name: "Aki", Value: "aki", Description: "A kernel. It is never detected."},
		{Name: "Ari", Value: "ari", Description: "A RAM disk. It is never detected."},
		{Name: "Ami", Value: "ami", Description: "A root file system for a separate kernel. It is never detected."},
	}
}

// Annotate describes the type.
func (f *ImageDiskFormat) Annotate(n infer.Annotator) {
	n.Describe(f, "The format of an image's bytes.")
}
