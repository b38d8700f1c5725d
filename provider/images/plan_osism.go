package images

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/osism"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// fileEntries reads osismFiles and turns the selected definitions into entries.
func fileEntries(ctx context.Context, args *Args, mirrors mirrors, problems *problem.List) ([]entry, []problem.Problem) {
	before := problems.Len()
	mirrored := catalog.Args{}
	for _, file := range args.OsismFiles {
		location := mirrors.rewrite(file, problems)
		if fetch.IsPlainHTTP(location.V) && !args.allowsUnverified() {
			problems.Addf(file.Path, "comes over plain HTTP, so anyone on the network could replace its images and their checksums; "+
				"use https, save the file in your project, or set allowUnverified")
			continue
		}
		mirrored.OsismFiles = append(mirrored.OsismFiles, location)
	}
	definitions, warnings := osism.Images(osism.ReadFiles(ctx, osism.ImageFiles, mirrored.Locations(problems), problems), problems)
	ofPatterns := problems
	if problems.Len() > before {
		ofPatterns = &problem.List{} // a pattern may be meant for a file that could not be read
	}
	nameOf := func(definition osism.Image) string { return definition.Name }
	definitions = osism.Select(definitions, nameOf, args.Only, args.Exclude, ofPatterns)
	var overrides OsismImageOverrides
	if args.OsismOverrides != nil {
		overrides = *args.OsismOverrides
		if len(args.OsismFiles) == 0 {
			problems.Addf("osismOverrides", "applies only to the images of osismFiles, and there are none; "+
				"set these inputs on each entry of images")
		}
	}

	for i := range definitions {
		definition := &definitions[i]
		if overrides.Enable != nil {
			definition.Enabled = *overrides.Enable
		}
		if overrides.FollowLatest && definition.Enabled {
			var err error
			*definition, err = definition.FollowingLatest()
			if err != nil {
				warnings = append(warnings, problem.Problem{Place: definition.Place, Message: fmt.Sprintf(
					"followLatest cannot follow %s, because %s; it keeps the versions that the file lists", definition.Name, err)})
			}
		}
		// A disabled definition is only needed for its names.
		if definition.Enabled || !definition.Identified {
			problems.Add("", definition.Mistakes)
			warnings = append(warnings, definition.Warnings...)
		}
	}
	if problems.Len() > before {
		return nil, nil // anything further would only echo those mistakes
	}

	secretHosts := secretHostsOf(slices.Concat(args.OsismFiles, mirrored.OsismFiles))
	var entries []entry
	for _, definition := range definitions {
		groups := [][]osism.ImageVersion{definition.Versions}
		if !definition.Multi {
			groups = slices.Collect(slices.Chunk(definition.Versions, 1))
		}
		for _, versions := range groups {
			e := fileEntry(definition, versions, args)
			for _, listed := range versions {
				listed.MirrorURL = e.chooseDownload(listed, mirrors, args.Orc.Set)
				e.Versions = append(e.Versions, fileVersion(definition, listed, e.Properties.V, mirrors, secretHosts, problems))
			}
			overrides.apply(&e)
			entries = append(entries, e)
		}
	}
	if len(entries) > osism.MaxEntries {
		problems.Addf("osismFiles", "%d images are more than the %d that a catalog takes; select fewer with only or exclude",
			len(entries), osism.MaxEntries)
		return nil, nil
	}
	return entries, warnings
}

func fileEntry(definition osism.Image, versions []osism.ImageVersion, args *Args) entry {
	place := definition.Place
	here := input.Meta{Path: place, Set: true}
	e := entry{
		place: place, fromFile: true, missingMeta: definition.MissingMeta(),
		Name: definition.GlanceName(versions[0]), Frozen: !definition.Enabled, Deactivated: definition.Deactivated,
		DiskFormat: at(place, ImageDiskFormat(definition.Format)), Visibility: at(place, ImageVisibility(definition.Visibility)),
		MinDisk: at(place, definition.MinDisk), MinRAM: at(place, definition.MinRAM),
		Tags:       input.Value[[]string]{V: definition.GlanceTags(), Meta: here},
		Properties: input.Value[map[string]string]{V: sharedProperties(definition, versions), Meta: here},
		OnDelete:   args.Deletion(), ManagedTag: nonEmpty(args.ManagedTag.Or(osism.ManagedTag)),
	}
	if definition.Separator != " " {
		e.Separator = definition.Separator
	}
	if definition.Keep {
		e.OnDelete = at(place, catalog.Retain)
	}
	return e
}

// sharedProperties are those on which all versions agree.
func sharedProperties(definition osism.Image, versions []osism.ImageVersion) map[string]string {
	common := definition.Properties(versions[0])
	for _, listed := range versions[1:] {
		own := definition.Properties(listed)
		maps.DeleteFunc(common, func(key, value string) bool { return own[key] != value })
	}
	return common
}

func fileVersion(
	definition osism.Image, listed osism.ImageVersion, common map[string]string,
	mirrors mirrors, hosts secretHosts, problems *problem.List,
) version {
	place := listed.Place
	v := version{
		Place: place, Label: at(place, listed.Version), BuildDate: at(place, listed.BuildDate),
		ID: listed.ID, Visibility: listed.Visibility, Hidden: listed.Hidden,
	}
	own := definition.Properties(listed)
	maps.DeleteFunc(own, func(key, _ string) bool { return common[key] != "" })
	if len(own) > 0 {
		v.Properties = own
	}

	// As with the manager, "latest" goes by the checksums file, and any other version by its checksum.
	if listed.Version == series.Latest || listed.Checksum == "" {
		v.ChecksumsURL = mirrors.rewrite(hosts.address(place, listed.ChecksumsURL, problems), problems)
	} else {
		v.Checksum = at(place, listed.Checksum)
	}

	v.setSource(hosts.address(place, listed.MirrorURL, problems), hosts.address(place, listed.URL, problems), mirrors, problems)
	return v
}

// chooseDownload returns a version's mirror_url or its url. A site that mirrors the url but not OSISM's mirror probably
// cannot reach the latter. But the checksum describes the file at mirror_url, which OSISM has often unpacked,
// and ORC can only verify a download as it is.
func (e *entry) chooseDownload(listed osism.ImageVersion, mirrors mirrors, orc bool) string {
	const fix = "add a prefix of mirror_url to mirrors"
	switch {
	case listed.MirrorURL == "":
		return listed.URL
	case mirrors.covers(listed.MirrorURL) || !mirrors.covers(listed.URL):
		return listed.MirrorURL
	case listed.Checksum == "" || listed.Version == series.Latest:
		return listed.URL
	case orc && transfer.CompressionByName(listed.URL) != transfer.CompressionByName(listed.MirrorURL):
		e.fileWarnings = append(e.fileWarnings, listed.Place+": the checksum describes mirror_url, and url is packed differently, "+
			"so the download does not use your mirror of url; "+fix)
		return listed.MirrorURL
	}
	e.mismatchHint = ". The definition's checksum describes its mirror_url, and your mirror of its url may have another build; " + fix
	return listed.URL
}

func (o OsismImageOverrides) apply(e *entry) {
	override(&e.KeepVersions, o.KeepVersions)
	e.setAudience(o.Visibility, o.Projects)
}
