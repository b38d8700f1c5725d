package images

import (
	"maps"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// orcSpec describes a version to ORC, which supports few properties. It must support all that the program gives.
// Of a definition file's it must only support those that decide which hardware a server gets, because every such
// file also has SCS's descriptive ones and a watchdog action. Those are set through Glance.
func (e entry) orcSpec(v version, format string, digest transfer.Digest) orcspec.Image {
	asked, derived := e.Properties.V, map[string]string{}
	if e.fromFile {
		derived = e.propertiesOf(v).V
		asked = maps.Clone(derived)
		maps.DeleteFunc(asked, func(key, _ string) bool {
			return !strings.HasPrefix(key, "hw_") || key == "hw_watchdog_action"
		})
	}
	return orcspec.Image{
		Name: e.Name, URL: v.URL.V, DiskFormat: format, Compression: string(v.compression()),
		HashAlgorithm: string(digest.Algorithm), HashValue: digest.Hex,
		Visibility: string(e.visibilityOf(v).V), Protected: e.Protected.V, MinDisk: e.MinDisk.V, MinRAM: e.MinRAM.V,
		Tags: e.allTags().V, Properties: asked, Derived: derived,
	}
}

func (p *plan) planOrc(c *component.Context) {
	p.inspectFormats(c)
	for i := range p.entries {
		e := &p.entries[i]
		v := e.Versions[0]
		if v.Resolved.Problem != "" && !c.MayStillChange(v.ChecksumsURL.Meta) {
			c.Problems.Addf(v.ChecksumsURL.Path, "%s", v.Resolved.Problem)
		}
		e.orcResource = input.Derive(orcspec.Resource(nil),
			e.format, v.digest(), v.URL, e.visibilityOf(v), e.Protected, e.MinDisk, e.MinRAM, e.allTags(), e.Properties)
		if e.orcResource.Known() {
			e.orcResource.V, e.orcProperties = e.orcSpec(v, e.format.V, v.digest().V).Resource(e.place, c.Problems)
		}
	}
}
