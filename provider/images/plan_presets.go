package images

import (
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/images/presets"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// addStandard adds the images of the standard input. A file's definition of the same name takes the place of one.
func (p *plan) addStandard(mirrors mirrors, problems *problem.List) {
	const place = "standard"
	if p.args.Standard == "" {
		return
	}
	selected, notes := presets.Standard(p.args.Standard == recommended)
	for _, preset := range selected {
		if i := slices.IndexFunc(p.entries, func(e entry) bool { return e.Name == preset.Name && !e.Frozen }); i >= 0 {
			notes = append(notes, fmt.Sprintf("%s comes from %s and not from the preset %s; to use the preset, exclude that definition",
				preset.Name, p.entries[i].place, preset.ID))
			continue
		}
		e := presetEntry(place, preset, p.args, mirrors, problems)
		e.Visibility = at(place, public)
		p.entries = append(p.entries, e)
	}
	for _, note := range notes {
		p.notes = append(p.notes, problem.Problem{Place: place, Message: note})
	}
}

func presetEntry(place string, preset presets.Preset, args *Args, mirrors mirrors, problems *problem.List) entry {
	here := input.Meta{Path: place, Set: true}
	image := CatalogImage{
		Name: preset.Name, URL: at(place, preset.URL), ChecksumsURL: at(place, preset.ChecksumsURL), SignatureURL: at(place, preset.SignatureURL),
		DiskFormat: at(place, ImageDiskFormat(preset.DiskFormat)), LoginUser: at(place, preset.LoginUser),
		MinDisk: at(place, preset.MinDisk), MinRAM: at(place, preset.MinRAM),
		Tags:       input.Value[[]string]{V: preset.Tags, Meta: here},
		Properties: input.Value[map[string]string]{V: preset.Properties, Meta: here},
	}
	if preset.SigningKey != "" {
		image.SigningKeys = input.Value[[]string]{V: []string{preset.SigningKey}, Meta: here}
	}
	e := inlineEntry(place, image, args, mirrors, problems)
	e.preset = &preset
	return e
}
