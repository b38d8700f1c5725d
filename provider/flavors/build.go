package flavors

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

func build(c *component.Context, p *plan, outputs *FlavorCatalog) error {
	claims, err := registerClaims(c, p)
	if err == nil {
		err = summarise(c, p, claims)
	}
	if err != nil {
		return err
	}
	if p.args.Orc.Set {
		return buildOrc(p, outputs)
	}
	return buildStock(c, p, claims, outputs)
}

// claimsChild is what a catalog's FlavorClaims has decided. It may be out of date, or empty, where the engine did
// not run that resource: under --target, and in a preview that cannot know the provider's settings.
type claimsChild struct {
	resource      pulumi.Resource
	scope         string
	held, leaving map[string]Claim
	projectIDs    map[string]string
	carried       map[string]FlavorDetails
	hidden        []string
}

// registerClaims waits for the decision, since it settles the other children's names and options.
func registerClaims(c *component.Context, p *plan) (claimsChild, error) {
	var child struct {
		pulumi.CustomResourceState
		Scope      pulumi.StringOutput       `pulumi:"heldScope"`
		Held       pulumi.StringMapMapOutput `pulumi:"held"`
		Leaving    pulumi.StringMapMapOutput `pulumi:"leaving"`
		ProjectIDs pulumi.StringMapOutput    `pulumi:"projectIds"`
		Carried    pulumi.MapOutput          `pulumi:"carried"`
		Hidden     pulumi.StringArrayOutput  `pulumi:"hidden"`
	}
	err := component.Register(c, &FlavorClaims{}, c.Child("claims"), func(a *claimsArgs) component.Inputs {
		inputs := component.Inputs{
			&a.Stack: catalog.StackName(c), &a.Orc: p.args.Orc.Set, &a.Retain: p.retain(), &a.Protected: c.Protected(),
			&a.Adopt: permitted(p.args.Adopt), &a.AllowInUse: permitted(p.args.AllowInUse),
		}
		// ORC objects need no decision.
		inputs[&a.Region], inputs[&a.Scope] = "", ""
		if !p.args.Orc.Set {
			maps.Copy(inputs, p.claims(a))
		}
		return inputs
	}, &child, pulumi.DependsOn(p.dependencies))
	if err != nil {
		return claimsChild{}, err
	}

	decided, err := internals.UnsafeAwaitOutput(c.Context.Context(), pulumi.All(child.Scope, child.Held, child.Leaving, child.ProjectIDs))
	claims := claimsChild{resource: &child}
	if all, known := decided.Value.([]any); known {
		claims.scope, _ = all[0].(string)
		claims.held, claims.leaving = asClaims(all[1]), asClaims(all[2])
		claims.projectIDs, _ = all[3].(map[string]string)
	}
	// Each is usually absent, which a preview takes for unknown. They fail only with the others.
	carried, _ := internals.UnsafeAwaitOutput(c.Context.Context(), child.Carried)
	hidden, _ := internals.UnsafeAwaitOutput(c.Context.Context(), child.Hidden)
	encoded, _ := json.Marshal(carried.Value)
	_ = json.Unmarshal(encoded, &claims.carried)
	claims.hidden, _ = hidden.Value.([]string)
	claims.scope = cmp.Or(claims.scope, p.cloud.scope, "unknown")
	return claims, err
}

func asClaims(output any) map[string]Claim {
	fields, _ := output.(map[string]map[string]string)
	claims := map[string]Claim{}
	for name, claim := range fields {
		claims[name] = Claim{ID: claim["id"], Shape: claim["shape"]}
	}
	return claims
}

// claims returns the inputs from which FlavorClaims decides.
func (p *plan) claims(a *claimsArgs) component.Inputs {
	wanted, found := map[string]input.Value[Claim]{}, map[string]input.Value[Claim]{}
	projects, dropped, access := map[string]any{}, map[string][]string{}, map[string][]input.Value[string]{}
	details, adopted, undeclared := map[string]any{}, map[string]bool{}, map[string]FlavorDetails{}
	namesAreKnown := true
	for _, e := range p.entries {
		shape := e.shape()
		wanted[e.Name] = input.Derive(Claim{ID: e.ID.V, Shape: shape.V}, shape)
		live, exists := p.cloud.found[e.Name]
		if exists {
			found[e.Name] = input.Value[Claim]{V: claimOf(live), Meta: input.Meta{Set: true, Secret: shape.Secret}}
		}
		if carried, found := p.undeclared(e); found {
			undeclared[e.Name] = carried
		}
		if p.needsAdopted(e) {
			adopted[e.Name] = true
		}
		if adopted[e.Name] || e.ID.Set {
			details[e.Name] = e.details(nil, true, nil)
		}
		for i, id := range p.projectsOf(e) {
			// A project keeps its dependencies to its own FlavorAccess.
			id.Deps = nil
			access[e.Name] = append(access[e.Name], id)
			if project := e.Projects[i]; !project.Secret {
				projects[project.V], namesAreKnown = id, namesAreKnown && project.Known()
			}
		}
		if ids := p.droppedProjects(e); len(ids) > 0 {
			dropped[e.Name] = ids
		}
	}
	inputs := component.Inputs{
		&a.Region: p.cloud.region, &a.Scope: p.cloud.scope, &a.NamesRegion: input.NonZero(p.args.Region.Set),
		&a.Partial: input.NonZero(p.cloud.partial), &a.Undeclared: unlessEmpty(undeclared),
		&a.Flavors: unlessEmpty(wanted), &a.Found: unlessEmpty(found), &a.Projects: unlessEmpty(projects),
		&a.Access: unlessEmpty(access), &a.Dropped: unlessEmpty(dropped),
		&a.Details: unlessEmpty(details), &a.Adopted: unlessEmpty(adopted),
	}
	if !namesAreKnown {
		inputs[&a.Projects] = input.Unknown[map[string]string]()
	}
	return inputs
}

// unlessEmpty is needed because infer copies an empty map from the inputs into the state, which it then cannot read.
func unlessEmpty[T any](entries map[string]T) any {
	if len(entries) == 0 {
		return nil
	}
	return entries
}
