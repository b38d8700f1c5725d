package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/images/presets"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/osism"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/pgp"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// An image is one file to copy. Its addresses are the publisher's.
type image struct {
	name, address string
	// origin is another address under which the checksums file may list it.
	origin string
	format transfer.Format
	digest transfer.Digest
}

// A group is a checksums file with the images that it describes, which change together; or one image without such a file.
type group struct {
	checksums, signature string
	keys                 pgp.Keys
	images               []image
}

// A textFile is a checksums file, a signature or a definition file.
type textFile struct {
	address string
	data    []byte
}

type plan struct {
	options
	groups      []*group
	definitions []textFile
	// addresses has each address under its place in the folder.
	addresses map[string]string
	log       io.Writer
	problems  *problem.List
}

func makePlan(ctx context.Context, o options, log io.Writer, problems *problem.List) *plan {
	p := &plan{options: o, addresses: map[string]string{}, log: log, problems: problems}
	p.addPresets(ctx)
	p.addDefinitions(ctx)
	if len(p.groups) == 0 && problems.Len() == 0 {
		problems.Addf("--osism-file", "no selected definition is enabled and has a URL, so there is nothing to copy")
	}
	return p
}

func (p *plan) addPresets(ctx context.Context) {
	var selected []presets.Preset
	switch p.standard {
	case "":
	case "mandatory", "recommended":
		var notes []string
		selected, notes = presets.Standard(p.standard == "recommended")
		for _, note := range notes {
			fmt.Fprintln(p.log, "warning:", note)
		}
	default:
		p.problems.Addf("--standard", "%q is neither mandatory nor recommended", p.standard)
	}
	for _, id := range p.presets {
		if id == "all" {
			selected = append(selected, presets.All()...)
		} else if preset, err := presets.Find(id); err != nil {
			p.problems.Add("--preset", err)
		} else {
			selected = append(selected, preset)
		}
	}
	replacement := p.readKeys(ctx, p.keys...)
	for _, preset := range selected {
		if warning := preset.EndOfLifeWarning(time.Now()); warning != "" {
			fmt.Fprintln(p.log, "warning:", warning)
		}
		g := p.add(image{name: preset.Name, address: preset.URL, format: transfer.Format(preset.DiskFormat)}, preset.ChecksumsURL)
		switch {
		case preset.SigningKey == "":
		case len(p.keys) > 0:
			g.signature, g.keys = preset.SignatureURL, replacement
		default:
			g.signature, g.keys = preset.SignatureURL, p.readKeys(ctx, preset.SigningKey)
		}
	}
	if len(p.keys) > 0 && !slices.ContainsFunc(selected, func(preset presets.Preset) bool { return preset.SigningKey != "" }) {
		p.problems.Addf("--signing-key", "none of the selected presets is signed, so the key would verify nothing")
	}
}

func (p *plan) readKeys(ctx context.Context, pathsOrTexts ...string) (all pgp.Keys) {
	for _, given := range pathsOrTexts {
		keys, err := pgp.ReadKeys(ctx, given)
		p.problems.Add("--signing-key", err)
		all = append(all, keys...)
	}
	return all
}

func (p *plan) addDefinitions(ctx context.Context) {
	var locations []string
	for _, address := range p.files {
		if !fetch.IsURL(address) {
			locations = append(locations, address)
			continue
		}
		p.claim("--osism-file", address)
		p.problems.Add("--osism-file", p.checkProtected(address))
		locations = append(locations, p.source(address))
	}
	if p.problems.Len() > 0 {
		return
	}
	for _, address := range p.files {
		if fetch.IsURL(address) && !p.check {
			data, err := fetch.ReadBytes(ctx, p.source(address))
			p.problems.Add("--osism-file", err)
			p.definitions = append(p.definitions, textFile{address, data})
		}
	}
	if p.problems.Len() > 0 || len(locations) == 0 {
		return
	}
	definitions, _ := osism.Images(osism.ReadFiles(ctx, osism.ImageFiles, locations, p.problems), p.problems)
	for _, definition := range osism.Select(definitions, func(d osism.Image) string { return d.Name }, p.only, p.exclude, p.problems) {
		if definition.Enabled || !definition.Identified {
			p.problems.Add("", definition.Mistakes)
			p.addVersions(definition)
		}
	}
}

// addVersions takes what a catalog would download.
func (p *plan) addVersions(definition osism.Image) {
	if p.followLatest {
		var err error
		definition, err = definition.FollowingLatest()
		if err != nil {
			fmt.Fprintf(p.log, "warning: cannot follow %s, because %s; its listed versions are copied\n", definition.Name, err)
		}
	}
	for _, version := range definition.Versions {
		file := image{
			name: definition.Name + " " + version.Version, format: transfer.Format(definition.Format),
			address: cmp.Or(version.MirrorURL, version.URL), origin: version.URL,
		}
		checksums := version.ChecksumsURL
		if version.Version != "latest" && version.Checksum != "" {
			var err error
			file.digest, err = transfer.ParseDigest(version.Checksum)
			p.problems.Add(version.Place, err)
			checksums = ""
		}
		if file.address != "" && !strings.HasPrefix(file.address, "file:") { // a local file needs no mirror
			p.add(file, checksums)
		}
	}
}

func (p *plan) add(file image, checksums string) *group {
	p.claim(file.name, file.address)
	i := slices.IndexFunc(p.groups, func(g *group) bool { return checksums != "" && g.checksums == checksums })
	if i < 0 {
		i, p.groups = len(p.groups), append(p.groups, &group{checksums: checksums})
	}
	g := p.groups[i]
	if fetch.IsURL(checksums) {
		p.claim(file.name, checksums)
	}
	if !slices.ContainsFunc(g.images, func(other image) bool { return other.address == file.address }) {
		g.images = append(g.images, file)
	}
	return g
}

// claim checks that an address has a place of its own inside the folder.
func (p *plan) claim(place, address string) {
	name := localName(address)
	other, taken := p.addresses[name]
	switch {
	case !fetch.IsURL(address):
		p.problems.Addf(place, "%s cannot be downloaded; only http and https can", fetch.Redact(address))
	case !strings.Contains(name, string(filepath.Separator)):
		p.problems.Addf(place, `%s names no file, or has a ".." that could lead out of the folder`, fetch.Redact(address))
	case taken && other != address:
		p.problems.Addf(place, "%s and another address differ only in their scheme, credentials or query, "+
			"so they would be one file in the mirror", fetch.Redact(address))
	}
	p.addresses[name] = address
}

// sites are the prefixes for the mirrors input.
func (p *plan) sites() (sites []string) {
	for _, address := range p.addresses {
		parsed, _ := url.Parse(address) // claim has checked it
		sites = append(sites, parsed.Scheme+"://"+parsed.Host)
	}
	return slices.Compact(slices.Sorted(slices.Values(sites)))
}

// localName is an address's place in the folder, or "" if it has none.
func localName(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || slices.Contains(strings.Split(strings.ReplaceAll(parsed.Path, `\`, "/"), "/"), "..") {
		return ""
	}
	name := filepath.Join(strings.ReplaceAll(parsed.Host, ":", "_"), parsed.Path)
	if !filepath.IsLocal(name) || parsed.Host == "." {
		return ""
	}
	return name
}

// source is where an address is read from.
func (o options) source(address string) string {
	switch {
	case o.from == "" || !fetch.IsURL(address):
		return address
	case fetch.IsURL(o.from):
		return strings.TrimRight(o.from, "/") + (&url.URL{Path: "/" + filepath.ToSlash(localName(address))}).EscapedPath()
	}
	return filepath.Join(fetch.Path(o.from), localName(address))
}

// checkProtected keeps the folder from hiding what a catalog would refuse: checksums that anyone could have changed.
func (o options) checkProtected(address string) error {
	if o.allowUnverified || !fetch.IsPlainHTTP(o.source(address)) {
		return nil
	}
	return errors.New(fetch.Redact(o.source(address)) + " comes over plain HTTP and is not signed, so its checksums prove nothing; " +
		"use https, or give --allow-unverified")
}
