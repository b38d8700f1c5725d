package images

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

const loginUserProperty = "image_original_user"

func (image CatalogImage) hasSource() bool {
	return trimmed(image.URL).Set || nonEmpty(image.File).Set || len(image.Versions) > 0
}

// inlineEntry turns an entry of the images input into an entry, which has no versions if it has no source.
func inlineEntry(place string, image CatalogImage, args *Args, mirrors mirrors, problems *problem.List) entry {
	e := entry{
		place: place, Name: image.Name,
		DiskFormat: image.DiskFormat, Visibility: image.Visibility, MinDisk: image.MinDisk, MinRAM: image.MinRAM,
		Tags: image.Tags, Properties: inlineProperties(image, problems), Projects: image.Projects,
		Protected: image.Protected, KeepVersions: image.KeepVersions, ConvertTo: image.ConvertTo, MaxAgeDays: image.MaxAgeDays,
		OnDelete: args.Deletion(), ManagedTag: nonEmpty(args.ManagedTag), signingKeys: image.SigningKeys,
		PinVersion: trimmed(image.PinVersion), RejectVersions: trimmedItems(image.RejectVersions),
		EndOfLife: readDate(trimmed(image.EndOfLife), problems),
	}
	if until := image.Properties.V[series.KeyProvidedUntil]; until != "" && e.EndOfLife.Known() && until != e.EndOfLife.V {
		problems.Addf(e.EndOfLife.Path, "differs from the property %s, which it sets; give only one of them", series.KeyProvidedUntil)
	}
	if ram := image.MinRAM; ram.V > 0 && ram.V < 32 {
		problems.Addf(ram.Path, "%d MiB is too small to boot; minRam is in MiB, did you mean %d?",
			ram, input.Derive(ram.V*1024, ram))
	}
	if len(image.Versions) == 0 && image.hasSource() {
		e.Versions = []version{inlineVersion(place, image.soleVersion(), mirrors, problems)}
	}
	for j, given := range image.Versions {
		e.Versions = append(e.Versions, inlineVersion(fmt.Sprintf("%s.versions[%d]", place, j), given, mirrors, problems))
	}
	for _, v := range e.Versions {
		maps.DeleteFunc(v.Properties, func(key, _ string) bool { return e.Properties.V[key] != "" })
	}
	for _, field := range []input.Value[string]{image.URL, image.File, image.Checksum, image.ChecksumsURL, image.SignatureURL} {
		if len(image.Versions) > 0 && nonEmpty(field).Set {
			problems.Addf(field.Path, "cannot be combined with versions; move it into the version that it describes")
		}
	}
	return e
}

func (image CatalogImage) soleVersion() CatalogImageVersion {
	return CatalogImageVersion{
		URL: image.URL, File: image.File, Checksum: image.Checksum, ChecksumsURL: image.ChecksumsURL, SignatureURL: image.SignatureURL,
	}
}

func inlineProperties(image CatalogImage, problems *problem.List) input.Value[map[string]string] {
	user := nonEmpty(image.LoginUser)
	if !user.Set {
		return image.Properties
	}
	other, given := image.Properties.V[loginUserProperty]
	if given && user.Known() && other != user.V {
		problems.Addf(user.Path, "differs from the property %s, which it sets; give only one of them", loginUserProperty)
	}
	properties := map[string]string{loginUserProperty: user.V}
	maps.Copy(properties, image.Properties.V)
	if user.Secret {
		return input.Derive(properties, user, image.Properties) // messages name the first
	}
	return input.Derive(properties, image.Properties, user)
}

func inlineVersion(place string, given CatalogImageVersion, mirrors mirrors, problems *problem.List) version {
	url, file := trimmed(given.URL), nonEmpty(given.File)
	v := verification(given, mirrors, problems)
	v.Place, v.Label, v.BuildDate = place, trimmed(given.Version), readDate(trimmed(given.BuildDate), problems)
	if strings.EqualFold(v.Label.V, series.Latest) {
		v.Label.V = series.Latest
	}
	switch {
	case url.Set && file.Set:
		problems.Addf(place, "has both url and file; keep one")
	case file.Set && fetch.IsURL(file.V):
		problems.Addf(file.Path, "is a URL; give it as url")
	case file.Set:
		v.File = file
		v.File.V = fetch.LocalPath(file.V)
	case url.Known() && !hasScheme(url.V):
		problems.Addf(url.Path, "is not a URL; start it with https://, or give a local path as file")
	case url.Set:
		v.setSource(url, url, mirrors, problems)
	default:
		problems.Addf(place, "has no source; give url or file")
	}
	return v
}

// verification returns a version with only the inputs that verify a download.
func verification(given CatalogImageVersion, mirrors mirrors, problems *problem.List) version {
	v := version{
		Checksum:     trimmed(given.Checksum),
		ChecksumsURL: mirrors.rewrite(trimmed(given.ChecksumsURL), problems),
		SignatureURL: mirrors.rewrite(trimmed(given.SignatureURL), problems),
	}
	// An empty checksum is more likely a setting that was not found than a wish to verify nothing.
	if given.Checksum.Set && !v.Checksum.Set && !v.ChecksumsURL.Set {
		problems.Addf(given.Checksum.Path, "is empty; give the digest, or remove the input to upload unverified")
	}
	return v
}

func trimmed(v input.Value[string]) input.Value[string] {
	v.V = strings.TrimSpace(v.V)
	return nonEmpty(v)
}

func trimmedItems(list input.Value[[]string]) input.Value[[]string] {
	list.V = slices.Clone(list.V)
	for i, item := range list.V {
		list.V[i] = strings.TrimSpace(item)
	}
	return list
}

// readDate also takes a timestamp, which is what some YAML readers make of an unquoted date.
func readDate(date input.Value[string], problems *problem.List) input.Value[string] {
	if !date.Known() {
		return date
	}
	day, _, _ := strings.Cut(strings.Replace(date.V, "T", " ", 1), " ")
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if parsed, err := time.Parse(layout, day); err == nil {
			return input.Derive(parsed.Format(time.DateOnly), date)
		}
	}
	problems.Addf(date.Path, "%q is not a valid date; write YYYY-MM-DD", date)
	return date
}
