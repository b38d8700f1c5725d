package flavors

import (
	"maps"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
)

// recorded is what the stack's state has of a flavor, under whichever catalog it was last deployed.
type recorded struct {
	// stockID and adoptedID are the IDs in the stock child and in the AdoptedFlavor.
	stockID, adoptedID string
	hasAdopted         bool
	// access has the end of the name of each project's child, by the project's ID.
	access map[string]string
	// declared is what FlavorSpecs last set on the flavor that the cloud has.
	declared FlavorDetails
}

func (r recorded) projects() []string { return slices.Sorted(maps.Keys(r.access)) }

// readRecords finds the children of each flavor that the state has.
func (p *plan) readRecords(state catalog.State) map[string]recorded {
	type outputs struct{ Name, FlavorID, TenantID string }
	byChild := map[string]recorded{}
	for child, flavor := range catalog.OutputsOf[outputs](state, flavorToken) {
		byChild[child.Name()] = recorded{stockID: flavor.FlavorID}
	}
	for child, flavor := range catalog.OutputsOf[outputs](state, adoptedToken) {
		byChild[child.Name()] = recorded{stockID: byChild[child.Name()].stockID, adoptedID: flavor.FlavorID, hasAdopted: true}
	}
	for child, access := range catalog.OutputsOf[outputs](state, accessToken) {
		if at := strings.LastIndex(child.Name(), "/"); at >= 0 {
			record := byChild[child.Name()[:at]]
			record.access = withEntries(record.access, map[string]string{access.TenantID: child.Name()[at+1:]})
			byChild[child.Name()[:at]] = record
		}
	}

	records := map[string]recorded{}
	region := p.cloud.scope[:strings.LastIndex(p.cloud.scope, "-")+1]
	for child, record := range byChild {
		name, scope := splitChildName(child)
		// Children keep their scope when the compute service is registered again. See claimsState.sameCloud.
		_, hasCurrent := byChild[name+"@"+p.cloud.scope]
		live, exists := p.cloud.found[name]
		sameFlavor := exists && strings.HasPrefix(scope, region) && (live.ID == record.stockID || live.ID == record.adoptedID)
		if scope == p.cloud.scope || sameFlavor && !hasCurrent {
			records[name] = record
		}
	}
	for _, specs := range catalog.OutputsOf[struct{ Flavors map[string]FlavorDetails }](state, "openstackx:index:FlavorSpecs") {
		for name, declared := range specs.Flavors {
			// After a failed run, FlavorSpecs may still have the ID of the flavor that was replaced.
			if record := records[name]; declared.ID == p.cloud.found[name].ID || record.declared.ID == "" {
				record.declared = declared
				records[name] = record
			}
		}
	}
	return records
}

// needsAdopted tells whether an [AdoptedFlavor] stands for the entry, and no stock resource.
func (p *plan) needsAdopted(e entry) bool {
	record := p.records[e.Name]
	live, exists := p.cloud.found[e.Name]
	if record.adoptedID != "" {
		return exists || p.cloud.partial
	}
	if !exists || record.stockID == live.ID {
		return false
	}
	for key := range live.ExtraSpecs {
		if specs := e.allSpecs(); specs.V[key].Secret || specs.Secret {
			return true
		}
	}
	return e.Description.Secret && live.Description != ""
}

// droppedProjects have a child in the state, and are no longer among the entry's projects.
func (p *plan) droppedProjects(e entry) []string {
	return without(p.records[e.Name].projects(), p.knownProjects(e))
}

func without(all, removed []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(removed, item) })
}
