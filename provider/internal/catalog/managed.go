package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// The kinds of entries, as ORC spells them.
const (
	Flavor = "Flavor"
	Image  = "Image"
)

// The back ends. Flavors have no series.
const (
	SeriesBackend = "series"
	StockBackend  = "stock"
	OrcBackend    = "orc"
)

// Entries are the flavors or images that a catalog is about to deploy.
type Entries struct {
	Kind    string
	Backend string
	Names   []string
	// Disabled are the names that are to stay as they are in the cloud.
	Disabled []string
}

// CheckManaged compares the entries with what the stack already manages, and refuses a run that would delete what
// the user means to keep. The engine deletes a child that has left the program last, even if another child has
// adopted its flavor or image by then, and with the onDelete that it was last deployed with.
func (a *Args) CheckManaged(c *component.Context, state State, entries Entries) {
	catalog := urnOf(c)
	if c.Problems.Len() > 0 {
		return
	}
	checkChildNames(catalog, entries, c.DryRun(), c.Problems)
	a.checkManaged(catalog, entries, state.managed(entries.Kind), c.Problems)
}

// urnOf is empty if the component's own registration failed, which ends the run anyway.
func urnOf(c *component.Context) urn.URN {
	self, err := internals.UnsafeAwaitOutput(c.Context.Context(), c.Self.URN())
	c.Problems.Add("", err)
	catalog, _ := self.Value.(pulumi.URN)
	return urn.URN(catalog)
}

// CheckImagesLocation refuses a session in another project or region than the catalog's images are in. Those that are
// unchanged would pass for deployed there, and new ones would split the catalog. Only the region input moves it.
func (a *Args) CheckImagesLocation(c *component.Context, state State, session *openstack.Session) {
	type location struct{ Name, Owner, OwnerRegion, Region string }
	images := OutputsOf[location](state, seriesToken)
	maps.Copy(images, OutputsOf[location](state, stockImageToken))
	catalog := urnOf(c)
	for child, image := range images {
		if session == nil || catalog == "" || !managedBy(child, image.Name, image.Name, "", false).belongsTo(catalog) {
			continue
		}
		c.Problems.Add("", session.CheckProject(image.Owner))
		region := cmp.Or(image.OwnerRegion, image.Region)
		if a.Region.V == "" && region != "" && session.Region != "" && region != session.Region {
			c.Problems.Addf("region", "the catalog's images are in %s, but the provider's region is now %s; "+
				"set region to %[1]s to keep them there, or to %[2]s to move them", region, session.Region)
		}
	}
}

// A childKey is all that decides the URN of an entry's child, in one preview or update.
type childKey struct {
	// siblings is the catalog's URN without its name.
	siblings, backend, name string
	preview                 bool
}

// catalogsOfChildren is shared by the catalogs of a run, which one process constructs.
var catalogsOfChildren sync.Map // childKey → the catalog's name

// checkChildNames explains what the engine would report as a duplicate URN: the entry b-x of the catalog a and the
// entry x of the catalog a-b both have a child named a-b-x.
func checkChildNames(catalog urn.URN, entries Entries, preview bool, problems *problem.List) {
	for _, name := range entries.Names {
		child := catalog.Name() + "-" + name
		key := childKey{strings.TrimSuffix(string(catalog), catalog.Name()), entries.Backend, child, preview}
		if other, _ := catalogsOfChildren.LoadOrStore(key, catalog.Name()); other != catalog.Name() {
			problems.Addf("", "the %s %q and the %[1]s %[3]q of the catalog %q would both be a resource named %q, "+
				"because that joins the catalog's name and the entry's with a hyphen. Rename the catalog that is new, or move the entry",
				strings.ToLower(entries.Kind), name, strings.TrimPrefix(child, other.(string)+"-"), other, child)
		}
	}
}

func (a *Args) checkManaged(catalog urn.URN, entries Entries, all []managed, problems *problem.List) {
	// Within one back end, the old child notices that it has a successor and deletes nothing.
	inThisBackend := map[string]bool{}
	for _, m := range all {
		if m.backend == entries.Backend {
			inThisBackend[m.name] = true
		}
	}
	var switched, disabled, adopted, removed []string
	var oldBackend string
	for _, m := range all {
		wanted := slices.Contains(entries.Names, m.name)
		ours := m.catalogName == catalog.Name()
		switch {
		case !m.deletes:
		case m.belongsTo(catalog) && m.backend != entries.Backend:
			switched, oldBackend = append(switched, m.name), m.backend
		case slices.Contains(entries.Disabled, m.name) && !inThisBackend[m.name]:
			disabled = append(disabled, m.name)
		case wanted && a.Adopt.V && !inThisBackend[m.name]:
			adopted = append(adopted, m.name)
		case ours && !wanted && a.Deletion().V == Retain:
			removed = append(removed, m.name)
		}
	}

	these := "these " + strings.ToLower(entries.Kind) + "s"
	if len(switched) > 0 {
		problems.Addf("", "changing the back end from %s to %s would delete %s: %s. "+
			"Deploy onDelete: retain with the %[1]s back end first, then change it and set adopt: true",
			oldBackend, entries.Backend, these, problem.Choice(switched))
	}
	if len(adopted) > 0 {
		problems.Addf("adopt", "%s are moving from a catalog with another back end, which would delete them after their adoption: %s. "+
			"Deploy that catalog with onDelete: retain first", these, problem.Choice(adopted))
	}
	if len(disabled) > 0 {
		problems.Addf("osismFiles", "%s are disabled here and are moving from a stock or orc catalog, which would delete them: %s. "+
			"Deploy that catalog with onDelete: retain first, or leave them out with exclude", these, problem.Choice(disabled))
	}
	if len(removed) > 0 {
		problems.Add("onDelete", RemovedTooEarly(entries.Kind, removed))
	}
}

// RemovedTooEarly is the error for entries that leave a catalog in the same run that sets onDelete to retain.
func RemovedTooEarly(kind string, names []string) error {
	return fmt.Errorf("these %ss would be deleted, because they were last deployed with onDelete: delete: %s. "+
		"Deploy onDelete: retain while they are still in the catalog, then remove them", strings.ToLower(kind), problem.Choice(names))
}
