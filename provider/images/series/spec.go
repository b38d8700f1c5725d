package series

import (
	"cmp"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/rotation"
)

// The values of onDelete.
const (
	deleteImages = "delete"
	retainImages = "retain"
)

// spec translates the inputs. Its Projects are still names or IDs.
func (a Args) spec() rotation.Spec {
	spec := rotation.Spec{
		Name: a.Name, DiskFormat: a.DiskFormat, Visibility: a.Visibility, MinDisk: a.MinDisk, MinRAM: a.MinRAM,
		Tags: a.Tags, Properties: a.Properties, Projects: a.Projects, Protected: a.Protected, Deactivated: a.Deactivated,
		ShowRetired: a.ShowRetired, Retain: a.retains(), Frozen: a.Frozen,
		Adopt: a.Adopt, AdoptFrom: a.AdoptFrom, ManagedTag: a.ManagedTag, Separator: a.Separator,
		Transfer: cmp.Or(a.Transfer, rotation.Stream), Stores: a.Stores, Parallelism: a.Parallelism, Connections: a.Connections,
	}
	if a.KeepVersions != nil {
		spec.KeepVersions = *a.KeepVersions
	}
	for i, v := range a.Versions {
		version := rotation.Version{
			Label: v.Version, URL: v.URL, File: v.File, Origin: v.Origin, Checksum: v.Checksum, ChecksumsURL: v.ChecksumsURL,
			BuildDate: v.BuildDate, ID: v.ID, Visibility: v.Visibility, Hidden: v.Hidden, Properties: v.Properties,
		}
		if i < len(a.Resolved) {
			version.Resolution = rotation.Resolution(a.Resolved[i])
		}
		spec.Versions = append(spec.Versions, version)
	}
	return spec
}

func (a Args) retains() bool { return a.OnDelete == retainImages || a.OnDelete == "" && a.Adopt }

// plannable tells whether a preview knows enough to say which images come and go.
func (a Args) plannable() bool {
	return !slices.ContainsFunc(a.Unknown, func(key string) bool {
		return !slices.Contains([]string{
			"mark", "projects", "tags", "minDisk", "minRam", "properties", "transfer", "stores", "parallelism", "connections",
		}, key)
	})
}
