package images

import (
	"maps"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/images/presets"
	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/pgp"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// An entry is one Glance name with its versions, whether it came from the images input, a preset or a
// file. Its tags are the names of ImageSeries' inputs. Each value's Path is its place for messages.
type entry struct {
	Name         string                         `pulumi:"name"`
	Versions     []version                      `pulumi:"versions"`
	DiskFormat   input.Value[ImageDiskFormat]   `pulumi:"diskFormat,optional"`
	Visibility   input.Value[ImageVisibility]   `pulumi:"visibility,optional"`
	MinDisk      input.Value[int]               `pulumi:"minDisk,optional"`
	MinRAM       input.Value[int]               `pulumi:"minRam,optional"`
	Tags         input.Value[[]string]          `pulumi:"tags,optional"`
	Properties   input.Value[map[string]string] `pulumi:"properties,optional"`
	Projects     input.Value[[]string]          `pulumi:"projects,optional"`
	Protected    input.Value[bool]              `pulumi:"protected,optional"`
	Deactivated  bool                           `pulumi:"deactivated,optional"`
	KeepVersions input.Value[int]               `pulumi:"keepVersions,optional"`
	OnDelete     input.Value[catalog.OnDelete]  `pulumi:"onDelete,optional"`
	Frozen       bool                           `pulumi:"frozen,optional"`
	ManagedTag   input.Value[string]            `pulumi:"managedTag,optional"`
	Separator    string                         `pulumi:"separator,optional"`
	ConvertTo    input.Value[ImageConversion]   `pulumi:"convertTo,optional"`
	MaxAgeDays   input.Value[int]               `pulumi:"maxAgeDays,optional"`

	PinVersion     input.Value[string]      `pulumi:"pinVersion,optional"`
	RejectVersions input.Value[[]string]    `pulumi:"rejectVersions,optional"`
	EndOfLife      input.Value[string]      `pulumi:"endOfLife,optional"`
	Copy           input.Value[series.Copy] `pulumi:"copy,optional"`

	place       string
	fromFile    bool
	missingMeta []string
	// preset is nil unless the entry is built on one.
	preset *presets.Preset
	// declared says that an entry of the images input has made or amended it.
	declared bool
	// signingKeys are as given, and keys as read.
	signingKeys input.Value[[]string]
	keys        pgp.Keys
	// fileWarnings are about the entry's definition.
	fileWarnings []string
	// mismatchHint explains a checksum mismatch that the catalog's mirrors may have caused.
	mismatchHint string

	// The plan fills these in for the stock and orc back ends.
	format      input.Value[string]
	md5         string
	projectIDs  []string
	orcResource input.Value[orcspec.Resource]
	// orcProperties are those that ORC has no field for.
	orcProperties map[string]string
}

// A version is one build of an entry, whose texts may be unknown or secret.
type version series.VersionOf[input.Value[string]]

// plain returns the fields that identify the build, as the series will receive them. Those that are unknown are empty.
func (v version) plain() series.Version {
	return series.Version{
		Label: v.Label.V, URL: v.URL.V, File: v.File.V, Origin: v.Origin.V,
		Checksum: v.Checksum.V, ChecksumsURL: v.ChecksumsURL.V, Resolved: v.Resolved,
	}
}

// digest is what the source must hash to. It is zero if the version has no checksum, and unknown until it is resolved.
func (v version) digest() input.Value[transfer.Digest] {
	list := v.ChecksumsURL.Meta
	list.Unknown = list.Set && v.Resolved.Checksum == ""
	list.Secret = false // the URL may be secret, but Glance shows the image's hash anyway
	return input.Derive(v.plain().Digest(), v.Checksum, list)
}

// compression goes by the name and not by the bytes. The stock and orc back ends replace an image when it changes, so
// it must not depend on whether the source responds today.
func (v version) compression() transfer.Compression {
	return transfer.CompressionByName(v.location().V)
}

// location is where the bytes are read from.
func (v version) location() input.Value[string] {
	if v.File.Set {
		return v.File
	}
	return v.URL
}

// follows tells whether the version moves with its checksums file or its local file.
func (v version) follows() bool {
	return !v.plain().Labelled() && !v.Checksum.Set && (v.ChecksumsURL.Set || v.File.Set)
}

func (e entry) newest() version {
	return slices.MaxFunc(e.Versions, func(a, b version) int { return series.CompareLabels(a.Label.V, b.Label.V) })
}

// hasEnded tells whether the entry's last day is over, so that its source is no longer read. On that day it still is,
// or the inputs would differ from those of a plan that was saved the evening before.
func (e entry) hasEnded(now time.Time) bool {
	return series.HasEnded(e.EndOfLife.V, now.Add(-24*time.Hour))
}

// visibilityOf gives a version's visibility with all defaults applied.
func (e entry) visibilityOf(v version) input.Value[ImageVisibility] {
	switch {
	case v.Visibility != "":
		return at(v.Place, ImageVisibility(v.Visibility))
	case e.Visibility.Set:
		return e.Visibility
	}
	return input.Derive(ImageVisibility(series.DefaultVisibility(e.Projects.V)), e.Visibility, e.Projects)
}

// setAudience replaces who can use the image, as far as that is given. Projects alone make it a shared one.
func (e *entry) setAudience(visibility input.Value[ImageVisibility], projects input.Value[[]string]) {
	override(&e.Projects, projects)
	if visibility.Set || projects.Unknown || len(projects.V) > 0 {
		e.Visibility = visibility
		for i := range e.Versions {
			e.Versions[i].Visibility = ""
		}
	}
}

func override[T any](value *input.Value[T], given input.Value[T]) {
	if given.Set {
		*value = given
	}
}

// propertiesOf gives the properties that were declared for a version.
func (e entry) propertiesOf(v version) input.Value[map[string]string] {
	properties := map[string]string{}
	maps.Copy(properties, e.Properties.V)
	maps.Copy(properties, v.Properties)
	return input.Derive(properties, e.Properties)
}

// allTags gives the tags with the managed one, for back ends that do not add it themselves.
func (e entry) allTags() input.Value[[]string] {
	return input.Derive(series.AllTags(e.Tags.V, e.ManagedTag.V), e.Tags, e.ManagedTag)
}

// at gives a value from a file, which is absent if it is zero.
func at[T comparable](place string, v T) input.Value[T] {
	value := input.NonZero(v)
	value.Path = place
	return value
}

// nonEmpty treats "" as absent, which is how an unset setting often arrives.
func nonEmpty(v input.Value[string]) input.Value[string] {
	v.Set = v.Set && (v.Unknown || v.V != "")
	return v
}

// readable tells whether a value may be quoted in a message or a name.
func readable[T any](v input.Value[T]) bool { return v.Known() && !v.Secret }
