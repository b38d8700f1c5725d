// Package series holds ImageSeries, the resource behind each entry of an ImageCatalog, and ImageMark, the token that
// tells one catalog's images from all others.
//
// A series is the current Glance image of a name together with its retired predecessors. All that it needs to continue
// after a crash is recorded on the images. Pure functions turn those images and the inputs into a plan, which a
// preview describes and an update carries out.
package series

import (
	"cmp"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// Token is the type of an ImageSeries in a stack's state.
const Token = "openstackx:index:ImageSeries"

// The values of Args.Transfer. Any other streams the bytes.
const (
	ImportTransfer      = "import"
	WebDownloadTransfer = "webDownload"
)

// WarnOfSourceErrors is the value of Args.OnSourceError that lets an update succeed without checking upstream.
const WarnOfSourceErrors = "warn"

// Args are the inputs of an ImageSeries. The catalog has validated them, and describes those that it shares.
type Args struct {
	Name   string `pulumi:"name"`
	Region string `pulumi:"region,optional"`
	// Mark is the token of the catalog's ImageMark. It is unknown in the preview of a new catalog.
	Mark string `pulumi:"mark"`
	// Stack is project/stack, by which a stack that has lost its state recognises its images.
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

	// KeepVersions is 0 if uuid_validity decides.
	KeepVersions int    `pulumi:"keepVersions,optional"`
	ShowRetired  bool   `pulumi:"showRetired,optional"`
	OnDelete     string `pulumi:"onDelete,optional"`
	// Frozen leaves the images as they are: nothing is uploaded, changed or deleted.
	Frozen bool `pulumi:"frozen,optional"`

	// PinVersion and each of RejectVersions are a label or a digest.
	PinVersion     string   `pulumi:"pinVersion,optional"`
	RejectVersions []string `pulumi:"rejectVersions,optional"`
	// EndOfLife is a day, as YYYY-MM-DD.
	EndOfLife string `pulumi:"endOfLife,optional"`
	// Copy, if set, is the source of the one item of Versions.
	Copy *Copy `pulumi:"copy,optional"`

	Adopt      bool     `pulumi:"adopt,optional"`
	AdoptFrom  []string `pulumi:"adoptFrom,optional"`
	ManagedTag string   `pulumi:"managedTag,optional"`
	// Separator is what the OSISM image manager put between name and version, if not a space.
	Separator string `pulumi:"separator,optional"`

	// ConvertTo is raw or empty. DiskFormat is the source's either way.
	ConvertTo   string   `pulumi:"convertTo,optional"`
	Transfer    string   `pulumi:"transfer,optional"`
	Stores      []string `pulumi:"stores,optional"`
	Parallelism int      `pulumi:"parallelism,optional"`
	Connections int      `pulumi:"connections,optional"`
	// AllowUnverified lets a new image come over plain HTTP with no checksum that can be trusted.
	AllowUnverified bool `pulumi:"allowUnverified,optional"`
	// BootTest is nil unless a build must boot before it is published.
	BootTest *boottest.Settings `pulumi:"bootTest,optional"`
	// DeferFailure reports a failure in the output of that name and not to the engine, which would start no further
	// resource. The catalog decides what may go on.
	DeferFailure bool `pulumi:"deferFailure,optional"`

	// OnSourceError is WarnOfSourceErrors, or else the update fails while a source cannot be checked for a new build.
	OnSourceError string `pulumi:"onSourceError,optional"`
	// MaxAgeDays, unless it is 0, makes an older current build such an error.
	MaxAgeDays int `pulumi:"maxAgeDays,optional"`
	// FromURL says that the definition is fetched on each run, so it may change between a preview and its update.
	FromURL bool `pulumi:"fromUrl,optional"`
	// ReservedNames are those of the catalog's other entries that a retired image could get.
	ReservedNames []string `pulumi:"reservedNames,optional"`

	// Resolved is empty, or has an item for each of Versions.
	Resolved []Resolved `pulumi:"resolved,optional"`
	// Hashed has the size and time at which Check last hashed each local file. They differ from one checkout to the
	// next, and a saved plan ignores an input whose name starts with an underscore.
	Hashed map[string]string `pulumi:"_hashed,optional"`
	// Unknown names the inputs that a preview does not know yet. It is added to each request and never stored,
	// or a saved plan would expect it of the update.
	Unknown []string `pulumi:"unknown,optional"`
}

// resolvedVersions returns a copy of the versions with Resolved filled in.
func (a Args) resolvedVersions() []Version {
	versions := slices.Clone(a.Versions)
	for i := range min(len(versions), len(a.Resolved)) {
		versions[i].Resolved = a.Resolved[i]
	}
	if a.Copy != nil && len(versions) > 0 {
		versions[0] = a.Copy.applyTo(versions[0])
	}
	return versions
}

func (a Args) retains() bool { return a.OnDelete != string(catalog.Delete) }

// DefaultVisibility is that of an image whose inputs name none.
func DefaultVisibility(projects []string) string {
	if len(projects) > 0 {
		return glance.Shared
	}
	return glance.Private
}

func (a Args) visibility() string { return cmp.Or(a.Visibility, DefaultVisibility(a.Projects)) }

// openToAll tells whether every project can see the series.
func (a Args) openToAll() bool {
	return a.Visibility == glance.Community || a.Visibility == glance.Public
}

// plannable tells whether a preview knows enough to say which images come and go.
func (a Args) plannable() bool {
	irrelevant := []string{
		"bootTest", "mark", "projects", "tags", "minDisk", "minRam", "properties", "transfer", "stores", "parallelism", "connections",
		"onSourceError", "allowUnverified", "maxAgeDays",
	}
	return !slices.ContainsFunc(a.Unknown, func(key string) bool { return !slices.Contains(irrelevant, key) })
}

// State is what Pulumi keeps of an ImageSeries. Its ID is its generation.
type State struct {
	Args
	// Current has empty fields while no image has the plain name.
	Current Current `pulumi:"current"`
	// Images has every published image, the current one first.
	Images []Image `pulumi:"images,optional"`
	// Owner is the ID of the project that owns the images.
	Owner       string   `pulumi:"owner,optional"`
	OwnerRegion string   `pulumi:"ownerRegion,optional"`
	ProjectIDs  []string `pulumi:"projectIds,optional"`
	// Drift is what the last refresh found to differ from the inputs. The next update repairs it.
	Drift []string `pulumi:"drift,optional"`
	// Failure says why the last update did not finish, or in a preview why this one will not. The next update tries again.
	Failure string `pulumi:"failure"`
}

// Current is the image that has the plain name.
type Current struct {
	Name    string `pulumi:"name"`
	ID      string `pulumi:"id"`
	Version string `pulumi:"version"`
	// Checksum is the digest of the source, as algorithm:hex.
	Checksum string `pulumi:"checksum"`
}

// Image is one Glance image of a series.
type Image struct {
	Current
	// Built is the day of the build.
	Built string `pulumi:"built,optional"`
	// Expires is the first day on which an update deletes the image, "now" if only its use or protection keeps it, or empty.
	Expires string `pulumi:"expires,optional"`
	// Published is a time. Signer and BootTest are as the image records them.
	Published string `pulumi:"published,optional"`
	Signer    string `pulumi:"signer,optional"`
	BootTest  string `pulumi:"bootTest,optional"`
	// State is Rejected, Withdrawn or Withheld. It is empty for an image that is simply current or retired.
	State string `pulumi:"state,optional"`
}

// The values of Image.State.
const (
	Rejected  = "rejected"
	Withdrawn = "withdrawn"
	// Withheld is a build that has not passed its boot test.
	Withheld = "withheld"
)
