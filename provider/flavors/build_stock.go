package flavors

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/compute"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// A stockBuilder registers flavors as resources of the openstack provider.
type stockBuilder struct {
	c      *component.Context
	p      *plan
	claims claimsChild
	// children are what FlavorSpecs waits for.
	children []pulumi.Resource
	// shared returns the hooks of every flavor.
	shared func() (pulumi.ResourceOption, error)
	// creations has the name of each stock flavor that may be created, with a *swap if the creation needs completing.
	creations sync.Map
}

func buildStock(c *component.Context, p *plan, claims claimsChild, outputs *FlavorCatalog) error {
	b := stockBuilder{c: c, p: p, claims: claims, children: []pulumi.Resource{claims.resource}}
	b.shared = sync.OnceValues(b.sharedHooks)
	ids, details := pulumi.StringMap{}, map[string]any{}
	var hidden []string
	for _, e := range p.entries {
		register, adopted := b.registerFlavor, p.needsAdopted(e)
		if adopted {
			register = b.registerAdopted
		}
		if !adopted && p.cloud.partial && slices.Contains(claims.hidden, e.Name) {
			// The refresh has dropped its children, and a preview must not offer to create what may well exist.
			hidden, ids[e.Name] = append(hidden, e.Name), pulumi.String(claims.held[e.Name].ID)
			details[e.Name] = e.details(ids[e.Name], e.ID.Set, b.projectsOf(e))
			continue
		}
		id, created, err := register(e)
		if err != nil {
			return err
		}
		if err := b.registerAccess(e, created); err != nil {
			return err
		}
		ids[e.Name], details[e.Name] = id, e.details(id, adopted || e.ID.Set, b.projectsOf(e))
	}
	if len(hidden) > 0 {
		c.Warnf("these private flavors were not checked for drift, because Nova shows them only to administrators: %s", problem.Choice(hidden))
	}

	var specs pulumi.CustomResourceState
	err := component.Register(c, &FlavorSpecs{}, c.Child("specs"), func(a *specsState) component.Inputs {
		return component.Inputs{
			&a.Flavors: details, &a.Region: p.cloud.region, &a.Scope: claims.scope,
			&a.Retain: p.retain(), &a.AllowInUse: permitted(p.args.AllowInUse), &a.Carried: unlessEmpty(claims.carried),
		}
	}, &specs, pulumi.DependsOn(b.children))
	if err != nil {
		return err
	}
	outputs.OrcObjects = pulumi.StringMap{}.ToStringMapOutput()
	outputs.IDs = pulumi.All(ids, specs.ID()).ApplyT(func(both []any) map[string]string {
		return both[0].(map[string]string)
	}).(pulumi.StringMapOutput)
	return nil
}

// childName does not start with the component's name. A flavor's name is unique in its cloud, so that is its
// identity: an entry that moves to another catalog stays the same resource. Under two names, the engine would
// delete the flavor for the old catalog after the new one had adopted it.
func (b *stockBuilder) childName(e entry) string { return e.Name + "@" + b.claims.scope }

// kept returns the ID of the cloud's flavor of this name if the stock resource is to stand for it, and otherwise "".
// FlavorClaims may have replaced it under that ID.
func (b *stockBuilder) kept(e entry) string {
	id := b.p.cloud.found[e.Name].ID
	if id == b.claims.held[e.Name].ID && (e.shape().Known() || e.ID.V == id) {
		return id
	}
	return ""
}

// replaced returns the ID of the cloud's flavor of this name if FlavorClaims has agreed to replace it, and otherwise "".
func (b *stockBuilder) replaced(e entry) string {
	if live := claimOf(b.p.cloud.found[e.Name]); live == b.claims.leaving[e.Name] {
		return live.ID
	}
	return ""
}

func (b *stockBuilder) commonOptions() []pulumi.ResourceOption {
	options := []pulumi.ResourceOption{b.c.Parent(), pulumi.DeleteBeforeReplace(true)}
	// Only ever switched on, so that a retainOnDelete on the component still reaches the children.
	if b.p.retain() {
		options = append(options, pulumi.RetainOnDelete(true))
	}
	return options
}

// flavorOptions decide how the engine adopts, keeps or replaces a flavor.
func (b *stockBuilder) flavorOptions(e entry) []pulumi.ResourceOption {
	options := append(b.commonOptions(), pulumi.DependsOn([]pulumi.Resource{b.claims.resource}))
	_, exists := b.p.cloud.found[e.Name]
	kept := b.kept(e) != ""
	var ignored, secret []string
	switch {
	case kept:
		// This adopts the flavor, or recovers one whose creation the engine did not see end. For one that is in the
		// state already, it makes the engine refuse any replacement that has not passed the check for servers.
		options = append(options, pulumi.Import(pulumi.ID(b.kept(e))))
	case exists:
		// The creation deletes the old flavor, and the engine's own deletion of that ID then finds nothing.
		options = append(options, pulumi.DeleteBeforeReplace(false))
	}
	if kept || !exists {
		ignored = append(ignored, "rxTxFactor")
	}
	if agreed := e.shape().Unknown || e.shape().V == b.claims.held[e.Name].Shape; agreed && (kept || !exists && b.p.cloud.partial) {
		// After a replacement under the same ID, the stock resource has the old sizes until the next refresh.
		ignored = append(ignored, "vcpus", "ram", "disk", "swap", "ephemeral", "isPublic")
	}

	// An ignored input keeps what an import or a refresh has read, in plain text.
	if e.Description.Secret {
		secret = append(secret, "description")
	} else if kept || !exists {
		// FlavorSpecs manages the description from here on: the stock resource fails to remove one.
		ignored = append(ignored, "description")
	}
	if e.hasSecretSpec() {
		secret = append(secret, "extraSpecs")
	} else if kept {
		// A creation or an import saves the specs among the inputs, and a refresh would report our later changes as drift.
		ignored = append(ignored, "extraSpecs")
	}
	return append(options, pulumi.IgnoreChanges(ignored), pulumi.AdditionalSecretOutputs(secret))
}

// registerFlavor returns the flavor's ID twice: as a preview knows it if FlavorClaims has picked it, and as an output
// that waits for the flavor.
func (b *stockBuilder) registerFlavor(e entry) (picked, created pulumi.StringInput, err error) {
	id := e.ID
	if claim, held := b.claims.held[e.Name]; !id.Set && (held || e.shape().Unknown) {
		id = input.Of(claim.ID)
		id.Unknown = e.shape().Unknown
	}
	options := b.flavorOptions(e)
	if b.p.records[e.Name].hasAdopted {
		// The flavor was deleted by hand. Were this child dropped instead, it would delete the new one.
		released, err := b.adoptedChild(e, "")
		if err != nil {
			return nil, nil, err
		}
		options = append(options, pulumi.DependsOn([]pulumi.Resource{released}))
	}
	hooks, err := b.shared()
	if err == nil && b.kept(e) == "" {
		options = append(options, hooks)
		hooks, err = b.creationHooks(e, id.V)
	}
	if err != nil {
		return nil, nil, err
	}
	options = append(options, hooks)
	flavor, err := compute.NewFlavor(b.c.Context, b.childName(e), &compute.FlavorArgs{
		Region:      input.StringPtr(b.p.args.Region),
		Name:        pulumi.String(e.Name),
		FlavorId:    input.StringPtr(id),
		Vcpus:       input.Int(e.VCPUs),
		Ram:         input.Int(e.RAM),
		Disk:        input.Int(e.Disk),
		Swap:        input.IntPtr(e.Swap),
		Ephemeral:   input.IntPtr(e.Ephemeral),
		IsPublic:    input.BoolPtr(e.IsPublic),
		Description: input.StringPtr(e.Description),
		ExtraSpecs:  input.StringMap(b.firstSpecs(e)),
		// Left to its default, it would be saved as one and come back as an ignored input. For each flavor whose inputs
		// differ so, the engine serializes the whole state.
		RxTxFactor: pulumi.Float64(1),
	}, options...)
	if err != nil {
		return nil, nil, err
	}
	b.children = append(b.children, flavor)
	created = flavor.ID().ToStringOutput()
	if id.Known() {
		return input.String(id), created, nil
	}
	return created, created, nil
}

// firstSpecs are those that the stock resource sets itself, so that the next refresh finds nothing new on it. That is
// for a new flavor alone, and for no secret, which the stock provider might quote in an error.
func (b *stockBuilder) firstSpecs(e entry) (specs input.Value[map[string]string]) {
	all := e.allSpecs()
	if _, exists := b.p.cloud.found[e.Name]; exists || b.p.records[e.Name].stockID != "" || !all.Set || e.hasSecretSpec() {
		return specs
	}
	origins := []input.Origin{all}
	for _, value := range all.V {
		origins = append(origins, value)
	}
	return input.Derive(e.flavor().ExtraSpecs, origins...)
}

// registerAdopted takes the place of registerFlavor for an [AdoptedFlavor].
func (b *stockBuilder) registerAdopted(e entry) (picked, created pulumi.StringInput, err error) {
	id := input.Of(cmp.Or(b.claims.held[e.Name].ID, b.p.records[e.Name].adoptedID))
	child, err := b.adoptedChild(e, id.V)
	return input.String(id), input.String(input.Derive(id.V, input.Meta{Deps: []pulumi.Resource{child}})), err
}

func (b *stockBuilder) adoptedChild(e entry, id string) (pulumi.Resource, error) {
	child := &pulumi.CustomResourceState{}
	b.children = append(b.children, child)
	keep, err := b.shared()
	if err != nil {
		return nil, err
	}
	// The import makes the engine refuse `up --replace`, which would delete the flavor.
	options := append(b.commonOptions(), keep, pulumi.Import(pulumi.ID(adoptedID)), pulumi.DependsOn([]pulumi.Resource{b.claims.resource}))
	return child, component.Register(b.c, &AdoptedFlavor{}, b.childName(e), func(a *adoptedState) component.Inputs {
		return component.Inputs{&a.Name: e.Name, &a.FlavorID: id, &a.Region: b.p.cloud.region}
	}, child, options...)
}

// projectsOf returns the IDs of an entry's projects, each once. A preview may not know some.
func (b *stockBuilder) projectsOf(e entry) (ids []input.Value[string]) {
	for i, id := range b.p.projectsOf(e) {
		id.V = cmp.Or(id.V, b.claims.projectIDs[e.Projects[i].V])
		id.Unknown = id.V == ""
		if id.Unknown || !slices.ContainsFunc(ids, func(other input.Value[string]) bool { return other.V == id.V }) {
			ids = append(ids, id)
		}
	}
	return ids
}

// accessKeys returns an entry's projects by the end of their children's names. That is the project's ID, unless it
// comes from another resource: a saved plan needs the name before that resource exists. A child keeps its name.
func (b *stockBuilder) accessKeys(e entry) map[string]input.Value[string] {
	saved := b.p.records[e.Name].access
	byKey, taken := map[string]input.Value[string]{}, slices.Collect(maps.Values(saved))
	for _, id := range b.projectsOf(e) {
		key := saved[id.V]
		if key == "" && len(id.Deps) == 0 {
			key = id.V
		}
		for number := 1; key == ""; number++ {
			if free := fmt.Sprintf("project-%d", number); !slices.Contains(taken, free) {
				key, taken = free, append(taken, free)
			}
		}
		byKey[key] = id
	}
	return byKey
}

// registerAccess registers a child for each project.
func (b *stockBuilder) registerAccess(e entry, flavorID pulumi.StringInput) error {
	byKey, others := b.accessKeys(e), without(b.p.cloud.access[e.Name], b.p.records[e.Name].projects())
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		name, options, project := b.childName(e)+"/"+key, b.commonOptions(), byKey[key]
		if b.kept(e) != "" && slices.Contains(b.p.cloud.access[e.Name], project.V) {
			options = append(options, pulumi.Import(pulumi.ID(b.kept(e)+"/"+project.V)))
		} else if _, exists := b.p.cloud.found[e.Name]; exists {
			hook, err := b.regrantHook(name, b.claims.held[e.Name].ID, project.V)
			if err != nil {
				return err
			}
			options = append(options, hook)
		}
		access, err := compute.NewFlavorAccess(b.c.Context, name, &compute.FlavorAccessArgs{
			Region: input.StringPtr(b.p.args.Region), FlavorId: flavorID, TenantId: input.String(project),
		}, options...)
		if err != nil {
			return err
		}
		b.children, others = append(b.children, access), without(others, []string{project.V})
	}
	if len(others) > 0 && !b.p.mayReplace(e) {
		b.c.Warnf("%s: these projects may use the flavor too, and are left alone because this stack did not grant that: %s. "+
			"Add them to projects, or revoke it with `openstack flavor unset --project`", e.Name, problem.Choice(others))
	}
	return nil
}

// details returns the inputs of a [FlavorDetails].
func (e entry) details(id pulumi.StringInput, keepsID bool, projects []input.Value[string]) map[string]any {
	details := map[string]any{"id": id, "description": e.Description, "extraSpecs": e.allSpecs()}
	if keepsID {
		details["shape"] = e.shape()
	}
	if len(projects) > 0 {
		details["projects"] = slices.SortedFunc(slices.Values(projects), func(a, b input.Value[string]) int { return cmp.Compare(a.V, b.V) })
	}
	return details
}
