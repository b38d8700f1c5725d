package flavors

import (
	"context"
	"errors"
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// FlavorClaims runs before a catalog's flavors. Nova records no owner, so this resource remembers which flavors are
// the catalog's. It picks the ID of each before it is created, which makes that knowledge exact even after a kill,
// and it refuses to take over someone else's flavor or to replace one that servers use.
//
// It also does what must not wait for other steps: it revokes access, and it replaces a flavor that keeps its ID.
// The engine cannot do that in one step, since it would delete the ID either before the creation or after it.
type FlavorClaims struct{}

// A Claim is what cannot change about a flavor.
type Claim struct {
	// ID is empty in a wanted flavor that may have any.
	ID string `pulumi:"id,optional"`
	// Shape is empty while a preview cannot know it.
	Shape string `pulumi:"shape,optional"`
}

func claimOf(flavor nova.Flavor) Claim { return Claim{ID: flavor.ID, Shape: shapeOf(flavor)} }

// ClaimsPolicy is what the inputs and the state of FlavorClaims have in common.
type ClaimsPolicy struct {
	Region string `pulumi:"region,optional"`
	Orc    bool   `pulumi:"orc,optional"`
	Retain bool   `pulumi:"retain,optional"`
}

type claimsArgs struct {
	ClaimsPolicy
	// Flavors are the wanted ones, and Found those that had their names when the run began.
	Flavors map[string]Claim `pulumi:"flavors,optional"`
	Found   map[string]Claim `pulumi:"found,optional"`
	// Projects are IDs by name. An ID is empty if a preview cannot see the project.
	Projects map[string]string `pulumi:"projects,optional"`
	// Access has the IDs of each flavor's projects. Dropped has other projects that the stack's state lists for it,
	// perhaps under another catalog.
	Access  map[string][]string `pulumi:"access,optional"`
	Dropped map[string][]string `pulumi:"dropped,optional"`
	// Details are given for the flavors that keep their ID when they are replaced.
	Details map[string]FlavorDetails `pulumi:"details,optional"`
	// Undeclared is what others gave to the flavors that may be replaced.
	Undeclared map[string]FlavorDetails `pulumi:"undeclared,optional"`
	// Adopted are the flavors that have no stock resource.
	Adopted map[string]bool `pulumi:"adopted,optional"`
	// Scope identifies the cloud and region. It is empty while a preview cannot know them.
	Scope string `pulumi:"scope,optional"`
	// Stack keeps the IDs of new flavors apart from those that other stacks pick.
	Stack      string `pulumi:"stack,optional"`
	Adopt      bool   `pulumi:"adopt,optional"`
	AllowInUse bool   `pulumi:"allowInUse,optional"`
	Protected  bool   `pulumi:"protected,optional"`
	// NamesRegion is set if the program gives the region. Only then does another region mean a move.
	NamesRegion bool `pulumi:"namesRegion,optional"`
	// Partial is set in a preview by a user from whom Nova may hide private flavors.
	Partial bool `pulumi:"partial,optional"`
}

type claimsState struct {
	ClaimsPolicy
	// HeldScope is the scope in the names of the catalog's children.
	HeldScope string `pulumi:"heldScope,optional"`
	// Held are the catalog's flavors, whether they exist yet or not.
	Held map[string]Claim `pulumi:"held,optional"`
	// Leaving are those that the last change was to replace or delete. They are still the catalog's if that failed.
	Leaving map[string]Claim `pulumi:"leaving,optional"`
	// Gone are leaving flavors that a refresh found replaced.
	Gone map[string]Claim `pulumi:"gone,optional"`
	// FormerIDs were given up in replacements since the last refresh. The engine may still be due to delete them.
	FormerIDs []string `pulumi:"formerIds,optional"`
	// Granted are the projects that may have access to each flavor, and Revoked those that lost it in the last change.
	Granted map[string][]string `pulumi:"granted,optional"`
	Revoked map[string][]string `pulumi:"revoked,optional"`
	// ProjectIDs are kept for previews with credentials that cannot look them up.
	ProjectIDs map[string]string `pulumi:"projectIds,optional"`
	// Carried is what each flavor inherits from the one that it replaced.
	Carried map[string]FlavorDetails `pulumi:"carried,optional"`
	// Hidden are private flavors that a refresh could not see, so that it dropped their stock resources.
	Hidden []string `pulumi:"hidden,optional"`
}

// WireDependencies lets the component read the decision in a preview.
func (*FlavorClaims) WireDependencies(f infer.FieldSelector, args *claimsArgs, state *claimsState) {
	f.OutputField(state).AlwaysKnown()
	for _, claims := range []*map[string]Claim{&state.Held, &state.Leaving} {
		f.OutputField(claims).DependsOn(f.InputField(&args.Flavors).Secret())
	}
}

// Create decides for a catalog that has no flavors yet.
func (*FlavorClaims) Create(ctx context.Context, request infer.CreateRequest[claimsArgs]) (infer.CreateResponse[claimsState], error) {
	decision := decide(claimsState{}, request.Inputs)
	err := decision.problems.Err()
	if err == nil && !request.DryRun {
		err = decision.carryOut(ctx, request.Inputs)
	}
	return infer.CreateResponse[claimsState]{ID: "claims", Output: decision.state}, err
}

// Diff reports a change when there is something to decide. Found differs after every deployment, which is no change.
func (*FlavorClaims) Diff(_ context.Context, request infer.DiffRequest[claimsArgs, claimsState]) (infer.DiffResponse, error) {
	old, decision := request.State, decide(request.State, request.Inputs)
	changes := map[string]p.PropertyDiff{}
	note := func(changed bool, kind p.DiffKind, path ...any) {
		if changed {
			changes[resource.PropertyPath(path).String()] = p.PropertyDiff{Kind: kind, InputDiff: true}
		}
	}
	for name := range old.Held {
		_, wanted := request.Inputs.Flavors[name]
		note(!wanted, p.Delete, "flavors", name)
	}
	for name, want := range request.Inputs.Flavors {
		before, held := old.Held[name]
		note(!held, p.Add, "flavors", name)
		note(held && (before != decision.state.Held[name] || want.Shape == ""), p.Update, "flavors", name)
		// A refresh compares with the inputs of the last deployment, which still list what that revoked.
		revokes := len(without(decision.state.Revoked[name], old.Revoked[name])) > 0
		// A state without Granted is no reason for an update: Dropped serves until the next one.
		grants := len(old.Granted) > 0 && !slices.Equal(old.Granted[name], decision.state.Granted[name])
		note(revokes || grants || decision.awaitsProject(name, request.Inputs), p.Update, "access", name)
	}
	note(len(old.Hidden) > 0 && !request.Inputs.Partial, p.Update, "partial")
	note(!maps.Equal(old.ProjectIDs, decision.state.ProjectIDs), p.Update, "projects")
	note(old.Region != decision.state.Region, p.Update, "region")
	note(old.HeldScope != decision.state.HeldScope, p.Update, "scope")
	note(old.Orc != request.Inputs.Orc, p.Update, "orc")
	note(old.Retain != request.Inputs.Retain, p.Update, "retain")
	note(len(changes) == 0 && (len(decision.replaced) > 0 || decision.problems.Len() > 0), p.Update, "found")
	return infer.DiffResponse{HasChanges: len(changes) > 0, DetailedDiff: changes}, nil
}

// Update decides, and carries out its part.
func (*FlavorClaims) Update(
	ctx context.Context, request infer.UpdateRequest[claimsArgs, claimsState],
) (infer.UpdateResponse[claimsState], error) {
	args, decision := request.Inputs, decide(request.State, request.Inputs)
	if old := request.State; old.HeldScope != decision.state.HeldScope && !old.Orc && decision.problems.Len() == 0 {
		// The flavors of the earlier region are about to be deleted, with these credentials.
		_, err := old.list(ctx, args)
		decision.problems.Add("", err)
	}
	if !args.AllowInUse {
		replacement.checkUnused(ctx, args.Region, decision.replaced, request.DryRun, &decision.problems)
	}
	if err := decision.problems.Err(); err != nil {
		return infer.UpdateResponse[claimsState]{}, err
	}
	if request.DryRun {
		decision.announce(p.GetLogger(ctx))
	} else if err := decision.carryOut(ctx, args); err != nil {
		// The next run finds out from the cloud how far this one got, except for who was granted access and what is carried over.
		state := request.State
		state.Carried = decision.state.Carried
		state.Granted = maps.Clone(decision.state.Granted)
		for name, projects := range request.State.Granted {
			state.Granted[name] = union(projects, state.Granted[name])
		}
		return infer.UpdateResponse[claimsState]{Output: state}, component.Unfinished(err)
	}
	return infer.UpdateResponse[claimsState]{Output: decision.state}, nil
}

// announce lists what is carried over, which the engine's own preview does not show.
func (d decision) announce(log p.Logger) {
	for _, name := range slices.Sorted(maps.Keys(d.replaced)) {
		if carried, exists := d.state.Carried[name]; exists {
			log.Warningf("%s: the new flavor keeps what the old one has and the catalog does not declare: %s", name, carried.summary())
		}
	}
}

// carryOut revokes access, and replaces the flavors that the engine cannot.
func (d decision) carryOut(ctx context.Context, args claimsArgs) error {
	if len(d.remade)+len(d.state.Revoked) == 0 {
		return nil
	}
	client, err := nova.Connect(ctx, args.Region)
	if err != nil {
		return err
	}
	revoke := func(name string) (_ any, err error) {
		for _, project := range d.state.Revoked[name] {
			err = errors.Join(err, client.RevokeFlavor(ctx, args.Found[name].ID, project))
		}
		return nil, err
	}
	remake := func(name string) (any, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		ctx, cancel := uncancelled(ctx)
		defer cancel()
		next := wholeFlavor{Flavor: parseShape(d.remade[name].Shape), projects: args.Access[name]}
		next.Name, next.ID = name, d.remade[name].ID
		next.Description, next.ExtraSpecs = args.Details[name].Description, args.Details[name].ExtraSpecs
		next = next.with(d.state.Carried[name])
		if d.replaced[name] == "" {
			return nil, next.complete(ctx, client)
		}
		return nil, (&swap{client: client, oldID: d.replaced[name], next: next}).run(ctx)
	}
	var problems problem.List
	for _, done := range slices.Concat(inParallel(d.state.Revoked, revoke), inParallel(d.remade, remake)) {
		problems.Add(done.key, done.err)
	}
	return problems.Err()
}

// Read learns of flavors that were recreated by hand under the same ID, and of replacements that went through.
func (*FlavorClaims) Read(
	ctx context.Context, request infer.ReadRequest[claimsArgs, claimsState],
) (infer.ReadResponse[claimsArgs, claimsState], error) {
	response := infer.ReadResponse[claimsArgs, claimsState](request)
	if request.State.Orc {
		return response, nil
	}
	existing, err := request.State.list(ctx, request.Inputs)
	if err != nil {
		return response, err
	}
	found := map[string]Claim{}
	for _, flavor := range existing.byID {
		found[flavor.Name] = claimOf(flavor)
	}
	response.State = request.State.refreshed(found)
	if existing.partial {
		response.State.Hidden = request.State.hiddenFrom(found)
	}
	return response, nil
}

// list returns the flavors of the catalog's cloud, and fails if the credentials lead to another.
func (s claimsState) list(ctx context.Context, args claimsArgs) (listing, error) {
	existing, err := listFlavors(ctx, s.Region)
	if err != nil {
		return existing, err
	}
	ids := map[string]bool{}
	for name, claim := range withEntries(s.Leaving, s.Held) {
		ids[claim.ID] = args.Flavors[name].ID != ""
	}
	return existing, existing.checkCloud(s.HeldScope, ids)
}
