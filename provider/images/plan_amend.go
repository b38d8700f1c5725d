package images

import (
	"fmt"
	"maps"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/images/presets"
	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// addDeclared adds the images input to the entries from standard and osismFiles, or amends those. complete says that
// all files were read, so that a name which is not among the entries is a mistake.
func (p *plan) addDeclared(mirrors mirrors, complete bool, problems *problem.List) {
	var amendable []string
	for _, e := range p.entries {
		amendable = append(amendable, e.Name)
	}
	for n, image := range p.args.Images {
		e := inlineEntry(fmt.Sprintf("images[%d]", n), image, p.args, mirrors, problems)
		i := slices.Index(amendable, e.Name)
		// A file's definition is whole, so a second source for its name is a duplicate.
		if i >= 0 && p.entries[i].fromFile && (image.hasSource() || image.Preset != "") {
			i = -1
		}
		switch {
		case i >= 0 && p.entries[i].declared:
			problems.Addf(e.place, "the image %q is already amended at %s; merge the two", e.Name, p.entries[i].place)
			continue
		case image.Preset != "":
			preset, err := presets.Find(image.Preset)
			if err != nil {
				problems.Add(e.place+".preset", err)
				continue
			}
			base := presetEntry(e.place+".preset", preset, p.args, mirrors, problems)
			if i >= 0 {
				base.Visibility = p.entries[i].Visibility
			}
			e = base.amended(e, image, mirrors, problems)
		case i >= 0 && p.entries[i].Frozen:
			p.notes = append(p.notes, problem.Problem{Place: e.place, Message: fmt.Sprintf(
				"has no effect while the definition of %s is disabled, at %s", e.Name, p.entries[i].place)})
			continue
		case i >= 0:
			e = p.entries[i].amended(e, image, mirrors, problems)
		case p.args.CopyFrom != nil && len(e.Versions) == 0:
			e.dropSource()
		case !image.hasSource() && complete && len(amendable) > 0:
			problems.Addf(e.place, "has no source, and neither standard nor osismFiles gives an image %q to amend; %s",
				e.Name, problem.Hint(e.Name, amendable))
		case !image.hasSource() && complete:
			problems.Addf(e.place, "has no source; give preset, url or file")
		}
		e.declared = true
		if i >= 0 {
			p.entries[i] = e
		} else if len(e.Versions) > 0 {
			p.entries = append(p.entries, e)
		}
	}
}

// amended returns the entry with what an entry of images gives. Tags and properties are added, and all else replaces.
func (e entry) amended(given entry, image CatalogImage, mirrors mirrors, problems *problem.List) entry {
	e.Name, e.place = given.Name, given.place
	if len(given.Versions) > 0 {
		// Neither the format nor the publisher's key need hold for another source.
		e.Versions, e.DiskFormat, e.signingKeys = given.Versions, given.DiskFormat, given.signingKeys
	} else {
		e.amendVerification(verification(image.soleVersion(), mirrors, problems), problems)
	}
	override(&e.signingKeys, given.signingKeys)
	override(&e.DiskFormat, given.DiskFormat)
	override(&e.MinDisk, given.MinDisk)
	override(&e.MinRAM, given.MinRAM)
	override(&e.Protected, given.Protected)
	override(&e.KeepVersions, given.KeepVersions)
	override(&e.ConvertTo, given.ConvertTo)
	override(&e.MaxAgeDays, given.MaxAgeDays)
	e.PinVersion, e.RejectVersions, e.EndOfLife = given.PinVersion, given.RejectVersions, given.EndOfLife
	e.setAudience(given.Visibility, given.Projects)
	if given.Tags.Set {
		e.Tags = input.Derive(slices.Concat(e.Tags.V, given.Tags.V), given.Tags, e.Tags)
	}
	if given.Properties.Set {
		properties := maps.Clone(e.Properties.V)
		maps.Copy(properties, given.Properties.V)
		maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
		e.Properties = input.Derive(properties, given.Properties, e.Properties)
	}
	for key, value := range given.Properties.V {
		e.missingMeta = slices.DeleteFunc(slices.Clone(e.missingMeta), func(missing string) bool { return missing == key })
		if key == series.KeyImageSource && value == "" {
			continue // a version's own keeps a secret URL out of Glance
		}
		for _, v := range e.Versions {
			delete(v.Properties, key)
		}
	}
	return e
}

// amendVerification pins the entry's build with a checksum, or gives it another checksums file or signature.
func (e *entry) amendVerification(given version, problems *problem.List) {
	for _, field := range []input.Value[string]{given.Checksum, given.ChecksumsURL, given.SignatureURL} {
		if field.Set && len(e.Versions) > 1 {
			problems.Addf(field.Path, "describes one build, but the definition of %s lists several; change it in the file", e.Name)
			return
		}
	}
	v := &e.Versions[0]
	if given.Checksum.Set || given.ChecksumsURL.Set {
		v.Place, v.Checksum, v.ChecksumsURL = e.place, given.Checksum, given.ChecksumsURL
	}
	if given.Checksum.Set {
		v.SignatureURL, e.signingKeys = input.Value[string]{}, input.Value[[]string]{}
		if v.Label.V == series.Latest {
			v.Label = input.Value[string]{}
		}
	}
	override(&v.SignatureURL, given.SignatureURL)
}
