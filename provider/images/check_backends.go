package images

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// supported lists inputs by their names in [Args], [entry] and [version]. The stock and orc back ends refuse any input
// that is not listed for them, so a new one is never ignored. The series back end supports all.
type supported struct{ settings, entry, version []string }

var supportedByBoth = supported{
	settings: []string{
		"images", "osismFiles", "only", "exclude", "osismOverrides", "mirrors", "managedTag", "onDelete", "scsWarnings",
		"backend", "orc", "allowInUse", "allowUnverified",
	},
	entry: []string{
		"name", "versions", "diskFormat", "visibility", "minDisk", "minRam", "tags", "properties", "protected", "onDelete",
		"managedTag", "separator",
	},
	version: []string{"version", "url", "origin", "buildDate", "visibility", "properties"},
}

var supportedBy = map[ImageBackend]supported{
	stockBackend: {
		settings: []string{"region", "transfer"},
		entry:    []string{"projects"},
		version:  []string{"file", "imageId", "hidden"},
	},
	orcBackend: {
		settings: []string{"adopt"},
		version:  []string{"checksum", "checksumsUrl"},
	},
}

// featureNames describe the inputs that a definition file or a mirror sets under another name.
var featureNames = map[string]string{
	"file": "a local file", "checksumsUrl": "a checksums file", "imageId": "a fixed ID",
	"hidden": "a hidden image", "deactivated": "a deactivated image",
}

// checkBackend reports what the chosen back end, or its way of transfer, cannot do.
func (p *plan) checkBackend(problems *problem.List) {
	own, limited := supportedBy[p.backend]
	if limited {
		p.refuseOtherThan(supportedByBoth.settings, own.settings, *p.args, "", problems)
	}
	if p.backend == stockBackend {
		p.checkStockSettings(problems)
	}
	for _, e := range p.entries {
		if e.Frozen && limited {
			problems.Addf(e.place, "%s is disabled, and only the series back end can leave an image as it is; "+
				"leave it out with only or exclude, which removes it if it is deployed", e.Name)
		}
		if e.Frozen {
			continue
		}
		if limited && e.preset != nil {
			if e.declared {
				p.refuse(e.place, "presets", problems)
			}
			continue // each of its parts would be refused as well
		}
		if p.backend == stockBackend && e.signingKeys.Set {
			p.refuse(e.signingKeys.Path, "signingKeys", problems)
		}
		if !limited && e.ConvertTo.V == toRaw && p.args.Transfer.V == webDownloadTransfer {
			problems.Addf(e.ConvertTo.Path, "the conversion happens on this machine, which webDownload bypasses; set transfer to stream or import")
		}
		if limited {
			p.refuseOtherThan(supportedByBoth.entry, own.entry, e, e.place, problems)
		}
		if limited && len(e.Versions) > 1 {
			p.refuse(e.place, "several versions under one name", problems)
		}
		for _, v := range e.Versions {
			if limited {
				p.refuseOtherThan(supportedByBoth.version, own.version, v, v.Place, problems)
			}
			switch {
			case p.backend == orcBackend:
				p.checkForOrc(e, v, problems)
			case p.backend == stockBackend:
				p.checkForStock(e, v, problems)
			case p.args.Transfer.V == webDownloadTransfer:
				v.checkForWebDownload(problems)
			}
		}
	}
}

func (p *plan) refuseOtherThan(common, own []string, inputs any, place string, problems *problem.List) {
	for _, name := range catalog.InputsOtherThan(inputs, slices.Concat(common, own)...) {
		p.refuse(cmp.Or(pathOf(inputs, name), place, name), cmp.Or(featureNames[name], name), problems)
	}
}

// pathOf returns the place of a struct's named input, if that is an [input.Value].
func pathOf(inputs any, name string) string {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(inputs)) {
		if strings.HasPrefix(field.Tag.Get("pulumi"), name+",") && field.Type.Implements(reflect.TypeFor[input.Origin]()) {
			return reflect.ValueOf(inputs).FieldByIndex(field.Index).FieldByName("Path").String()
		}
	}
	return ""
}

func (p *plan) refuse(place, feature string, problems *problem.List) {
	if p.backend == orcBackend {
		orcspec.Unsupported(place, feature, problems)
	} else {
		problems.Addf(place, "the stock back end does not support %s; remove it, or use the series back end", feature)
	}
}

func (v version) checkForWebDownload(problems *problem.List) {
	const fix = "; set transfer to stream or import"
	switch {
	case v.File.Set:
		problems.Addf(v.File.Path, "Glance cannot fetch a local file"+fix)
	case v.compression() != "":
		problems.Addf(v.URL.Path, "the image is compressed, and webDownload cannot unpack and verify it"+fix)
	case v.URL.Secret:
		problems.Addf(v.URL.Path, "the URL is secret or has a password or a query, which Glance would keep in its task records"+fix)
	}
}

func (p *plan) checkStockSettings(problems *problem.List) {
	if p.args.Transfer.V == importTransfer {
		p.refuse(p.args.Transfer.Path, "transfer: import", problems)
	}
	if deletion := p.args.Deletion(); deletion.Unknown {
		problems.Addf(deletion.Path, "is a resource option with the stock back end, so a preview must know it; give a plain value")
	}
}

func (p *plan) checkForStock(e entry, v version, problems *problem.List) {
	if e.Projects.Set && !readable(e.Projects) {
		problems.Addf(e.Projects.Path, "decides which resources the stock back end creates, so a preview must know it; "+
			"give plain values, or use the series back end")
	}
	switch {
	case v.compression() != "":
		p.refuse(v.location().Path, "a compressed source", problems)
	case fetch.HasToken(v.URL.V, v.URL.Secret):
		problems.Addf(v.URL.Path, "the URL is secret or has a query, and the stock resource would show it in error messages; "+
			"use another URL, or the series back end")
	case p.args.Transfer.V == webDownloadTransfer:
		v.checkForWebDownload(problems)
	}
}

func (p *plan) checkForOrc(e entry, v version, problems *problem.List) {
	if deletion := p.args.Deletion(); deletion.Known() && e.OnDelete.V != deletion.V {
		problems.Addf(e.place, `with orc, "keep: true" needs onDelete to be retain for the whole catalog; set that`)
	}
	if fetch.HasToken(v.URL.V, v.URL.Secret) {
		problems.Addf(v.URL.Path, "the URL is secret or has a query, and an ORC object would show it to all who can read it; "+
			"use another URL, or a catalog without orc")
	}
	// Placeholders for what is not known yet bring out the other mistakes before any source is read.
	spec := e.orcSpec(v, "raw", transfer.Digest{})
	if !v.URL.Known() {
		spec.URL = "https://unknown.invalid/"
	}
	spec.Resource(e.place, problems)
}
