package catalog

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// StockOnDeleteProperty is the Glance property in which the stock back end records an image's onDelete.
const StockOnDeleteProperty = "openstackx_stock_on_delete"

const (
	seriesToken     = "openstackx:index:ImageSeries"
	stockImageToken = "openstack:images/image:Image"
)

// A State has the saved outputs of the stack's resources, with secrets in the clear.
type State map[urn.URN]savedOutputs

// savedOutputs names all that is read. The fields are untyped because unrelated resources have outputs of the same names.
type savedOutputs struct {
	Name        any `pulumi:"name"`
	OnDelete    any `pulumi:"onDelete"`
	Description any `pulumi:"description"`
	Versions    any `pulumi:"versions"`
	Owner       any `pulumi:"owner"`
	OwnerRegion any `pulumi:"ownerRegion"`
	Region      any `pulumi:"region"`
	Frozen      any `pulumi:"frozen"`
	Resolved    any `pulumi:"resolved"`
	Properties  any `pulumi:"properties"`
	Kind        any `pulumi:"kind"`
	Resource    any `pulumi:"resource"`
	FlavorID    any `pulumi:"flavorId"`
	Held        any `pulumi:"held"`
	Leaving     any `pulumi:"leaving"`
	Retain      any `pulumi:"retain"`
	Flavors     any `pulumi:"flavors"`
	TenantID    any `pulumi:"tenantId"`
}

// StackName returns the stack's fully qualified name.
func StackName(c *component.Context) string { return c.StackName() }

// ReadState is [component.SavedResources], and reports a failure as a problem.
func ReadState(c *component.Context) State {
	state, err := component.SavedResources[savedOutputs](c)
	c.Problems.Add("", err)
	return state
}

// OutputsOf decodes the outputs of the resources that have the given type.
func OutputsOf[T any](state State, token string) map[urn.URN]T {
	found := map[urn.URN]T{}
	for resource, saved := range state {
		if string(resource.Type()) != token {
			continue
		}
		var outputs T
		text, err := json.Marshal(saved)
		if err == nil && json.Unmarshal(text, &outputs) == nil {
			found[resource] = outputs
		}
	}
	return found
}

// managed is a flavor or image of one of the stack's catalogs, as it was last deployed.
type managed struct {
	name    string
	backend string
	// deletes tells whether it leaves the cloud together with its child.
	deletes bool
	// The type includes those of the catalog's parents, as in a URN.
	catalogName, catalogType string
}

func (m managed) belongsTo(catalog urn.URN) bool {
	return m.catalogName == catalog.Name() && m.catalogType == string(catalog.QualifiedType())
}

// managedBy describes an entry from a child whose name is the catalog's, a hyphen and suffix.
func managedBy(child urn.URN, suffix, name, backend string, deletes bool) managed {
	return managed{
		name: name, backend: backend, deletes: deletes,
		catalogName: strings.TrimSuffix(child.Name(), "-"+suffix),
		catalogType: strings.TrimSuffix(string(child.QualifiedType()), urn.TypeDelimiter+string(child.Type())),
	}
}

// managed returns the flavors or the images of all back ends.
func (s State) managed(kind string) []managed {
	var all []managed
	type orcObject struct {
		Kind     string
		Resource struct{ Name string }
		OnDelete OnDelete
	}
	for child, object := range OutputsOf[orcObject](s, "openstackx:index:OrcObject") {
		if object.Kind == kind {
			name := object.Resource.Name
			all = append(all, managedBy(child, name, name, OrcBackend, object.OnDelete == Delete))
		}
	}
	if kind == Flavor {
		return append(all, s.stockFlavors()...)
	}

	type image struct {
		Name       string
		OnDelete   OnDelete
		Frozen     bool
		Properties map[string]string
	}
	for child, series := range OutputsOf[image](s, seriesToken) {
		deletes := series.OnDelete != Retain && !series.Frozen
		all = append(all, managedBy(child, series.Name, series.Name, SeriesBackend, deletes))
	}
	for child, stock := range OutputsOf[image](s, stockImageToken) {
		deletes := stock.Properties[StockOnDeleteProperty] == string(Delete)
		all = append(all, managedBy(child, stock.Name, stock.Name, StockBackend, deletes))
	}
	return all
}

// stockFlavors finds each flavor's catalog and onDelete in the FlavorClaims that lists its ID. This run may already
// have moved it from held to leaving, and another catalog may hold it by now.
func (s State) stockFlavors() []managed {
	type flavorClaims struct {
		Held, Leaving map[string]struct{ ID string }
		Retain        bool
	}
	byID, held := map[string]managed{}, map[string]managed{}
	for child, claims := range OutputsOf[flavorClaims](s, "openstackx:index:FlavorClaims") {
		for name, claim := range claims.Leaving {
			byID[claim.ID] = managedBy(child, "claims", name, StockBackend, true)
		}
		for name, claim := range claims.Held {
			if !held[claim.ID].deletes {
				held[claim.ID] = managedBy(child, "claims", name, StockBackend, !claims.Retain)
			}
		}
	}
	maps.Copy(byID, held)

	var all []managed
	for _, token := range []string{"openstack:compute/flavor:Flavor", "openstackx:index:AdoptedFlavor"} {
		for _, flavor := range OutputsOf[struct{ Name, FlavorID string }](s, token) {
			entry := byID[flavor.FlavorID]
			entry.name, entry.backend = flavor.Name, StockBackend
			all = append(all, entry)
		}
	}
	return all
}
