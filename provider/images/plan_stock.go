package images

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// stockSourceProperty changes when the source does, which makes the stock resource upload again. The stock back end
// puts no resource of ours into the state, so what a later run must know is written on the image.
const stockSourceProperty = "openstackx_stock_source"

func (p *plan) planStock(c *component.Context) {
	p.inspectFormats(c)
	var rules glance.Rules
	if p.session != nil {
		if client, err := glance.New(p.session); err == nil { // the listing reports the error
			rules = client.Rules(c.Context.Context())
		}
	}
	for i, e := range p.entries {
		// The stock resource deletes an image before Glance can refuse its replacement.
		c.Problems.Add(e.place, rules.CheckFields(e.stockProperties().V))
		if e.format.Known() {
			c.Problems.Add(e.place, rules.CheckFields(map[string]string{"disk_format": e.format.V}))
		}
		if e.format.V == string(transfer.QCOW2) && rules.UsesCeph(nil) {
			c.Warnf("%s: %s is a qcow2 image and this cloud stores images in Ceph, so each boot copies the whole disk; "+
				"give a raw source, or use the series back end with convertTo: raw", e.place, e.Name)
		}
		if p.args.Transfer.V == webDownloadTransfer {
			c.Problems.Add("", rules.CheckTransfer(glance.WebDownload, nil))
		}
		p.entries[i].projectIDs = p.findProjects(c, e.Projects)
		e.checkExistingStock(p.projectImages(), c.Problems)
	}
}

// findProjects gives each project's ID once. A preview that cannot look one up yet uses the reference itself.
func (p *plan) findProjects(c *component.Context, projects input.Value[[]string]) (ids []string) {
	for _, project := range projects.V {
		if p.session != nil {
			id, err := p.session.FindProject(c.Context.Context(), project)
			if err == nil {
				project = id
			} else if !c.DryRun() || len(projects.Deps) == 0 {
				c.Problems.Add(projects.Path, err)
			}
		}
		if !slices.Contains(ids, project) {
			ids = append(ids, project)
		}
	}
	return ids
}

// stockProperties adds what an ImageSeries would derive, and what a later run must know.
func (e entry) stockProperties() input.Value[map[string]string] {
	v := e.Versions[0]
	declared := e.propertiesWithSource(v)
	properties := map[string]string{"image_build_date": v.BuildDate.V, "internal_version": v.Label.V}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	maps.Copy(properties, declared.V)
	location := v.location()
	location.Secret = false // only a digest of its public part is used
	properties[stockSourceProperty] = v.stockSource()
	properties[catalog.StockOnDeleteProperty] = string(e.OnDelete.V)
	return input.Derive(properties, declared, v.BuildDate, v.Label, location)
}

func (v version) stockSource() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(fetch.Redact(v.location().V))))
}

// checkExistingStock refuses a second image under the name, and the changes that the stock resource drops silently.
func (e entry) checkExistingStock(existing []glance.Image, problems *problem.List) {
	wanted := e.stockProperties()
	for _, image := range existing {
		onDelete := stockOnDelete(image)
		switch {
		case image.Name != e.Name:
		case onDelete == "":
			problems.Addf(e.place, "the project already has an image named %q (%s), and the stock back end cannot adopt it; "+
				"rename one of the two, or use the series back end", image.Name, image.ID)
		case wanted.Known() && image.Properties[stockSourceProperty] == wanted.V[stockSourceProperty]:
			if keys := differingOSProperties(wanted.V, image.Properties); len(keys) > 0 {
				problems.Addf(wanted.Path, "the stock resource cannot change %s on an existing image; "+
					"make the change with `openstack image set %s` as well, or use the series back end",
					strings.Join(keys, ", "), image.ID)
			}
		case wanted.Known() && onDelete == catalog.Retain:
			problems.Addf(e.place, "a new source would put a second image under the name %q, because the first (%s) is retained; "+
				"rename that one, first deploy onDelete: delete, or use the series back end", image.Name, image.ID)
		}
	}
}

// stockOnDelete is the onDelete that the stock back end last deployed an image with, or "" if it is not that back end's.
func stockOnDelete(image glance.Image) catalog.OnDelete {
	if series.HasRecords(image) {
		return ""
	}
	return catalog.OnDelete(image.Properties[catalog.StockOnDeleteProperty])
}

func differingOSProperties(wanted, actual map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(key string) bool {
		return !strings.HasPrefix(key, "os_") || wanted[key] == actual[key]
	})
}

// checkAdoptionFromStock keeps a series from adopting an image that a stock resource, perhaps of another stack, will
// delete when it is removed.
func (p *plan) checkAdoptionFromStock(problems *problem.List) {
	if !p.args.Adopt.V {
		return
	}
	willBeDeleted := map[string]bool{}
	for _, image := range p.projectImages() {
		if stockOnDelete(image) == catalog.Delete {
			willBeDeleted[image.Name] = true
		}
	}
	for _, e := range p.entries {
		if willBeDeleted[e.Name] && !e.Frozen {
			problems.Addf(e.place, "%q belongs to a catalog with the stock back end, which would delete it after its adoption. "+
				"Deploy that catalog with onDelete: retain first", e.Name)
		}
	}
}
