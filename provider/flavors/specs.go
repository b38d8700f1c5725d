package flavors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// FlavorSpecs runs after a catalog's flavors, and is deleted before them. It does what the stock resource cannot:
// that one removes all extra specs, other people's too, to change one, fails to remove a description, and deletes a
// flavor that servers use. The engine deletes only after every update, so an error here keeps the flavors.
type FlavorSpecs struct{}

// FlavorDetails is what a catalog declares about a flavor and can change in place.
type FlavorDetails struct {
	ID string `pulumi:"id,optional"`
	// Shape is given for a flavor with a fixed ID, whose replacement would otherwise not show here.
	Shape       string            `pulumi:"shape,optional"`
	Description string            `pulumi:"description,optional"`
	ExtraSpecs  map[string]string `pulumi:"extraSpecs,optional"`
	Projects    []string          `pulumi:"projects,optional"`
}

// specsState is both the inputs and the state of FlavorSpecs.
type specsState struct {
	Flavors    map[string]FlavorDetails `pulumi:"flavors,optional"`
	Region     string                   `pulumi:"region,optional"`
	Scope      string                   `pulumi:"scope,optional" provider:"replaceOnChanges"`
	Retain     bool                     `pulumi:"retain,optional"`
	AllowInUse bool                     `pulumi:"allowInUse,optional"`
	// Carried is set once on each flavor, and is not the catalog's afterwards.
	Carried map[string]FlavorDetails `pulumi:"carried,optional"`
}

// list returns the flavors of the catalog's cloud, and fails if the credentials lead to another.
func (s specsState) list(ctx context.Context) (listing, error) {
	existing, err := listFlavors(ctx, s.Region)
	if err != nil {
		return existing, err
	}
	ids := map[string]bool{}
	for _, flavor := range s.Flavors {
		ids[flavor.ID] = flavor.Shape != ""
	}
	return existing, existing.checkCloud(s.Scope, ids)
}

// Create gives new and adopted flavors their details.
func (*FlavorSpecs) Create(ctx context.Context, request infer.CreateRequest[specsState]) (infer.CreateResponse[specsState], error) {
	response := infer.CreateResponse[specsState]{ID: "specs", Output: request.Inputs}
	var err error
	if !request.DryRun {
		response.Output, err = apply(ctx, specsState{}, request.Inputs)
	}
	return response, err
}

// Update checks the flavors that are about to be deleted, and changes the others.
func (*FlavorSpecs) Update(
	ctx context.Context, request infer.UpdateRequest[specsState, specsState],
) (infer.UpdateResponse[specsState], error) {
	response := infer.UpdateResponse[specsState]{Output: request.Inputs}
	err := checkRemovals(ctx, request.State, request.Inputs, request.DryRun)
	if err == nil && !request.DryRun {
		response.Output, err = apply(ctx, request.State, request.Inputs)
	}
	return response, err
}

// Delete changes nothing. It fails in another cloud, and while servers use a flavor that would be deleted next.
func (*FlavorSpecs) Delete(ctx context.Context, request infer.DeleteRequest[specsState]) (infer.DeleteResponse, error) {
	old := request.State
	if !old.Retain {
		if _, err := old.list(ctx); err != nil {
			return infer.DeleteResponse{}, err
		}
	}
	err := checkRemovals(ctx, old, specsState{Retain: old.Retain, AllowInUse: old.AllowInUse}, false)
	if err != nil {
		err = fmt.Errorf("%w\nIf the catalog was only renamed, deploy it under its old name again, then rename it with an alias", err)
	}
	return infer.DeleteResponse{}, err
}

// Read reports the cloud's values for what is declared, and nothing else.
func (*FlavorSpecs) Read(
	ctx context.Context, request infer.ReadRequest[specsState, specsState],
) (infer.ReadResponse[specsState, specsState], error) {
	existing, err := request.State.list(ctx)
	if err != nil {
		return infer.ReadResponse[specsState, specsState]{}, err
	}
	state := request.State
	state.Flavors = maps.Clone(state.Flavors)
	for name, declared := range state.Flavors {
		if live, visible := existing.byID[declared.ID]; visible || !existing.partial {
			state.Flavors[name] = declared.withValuesOf(live)
		}
	}
	return infer.ReadResponse[specsState, specsState]{ID: request.ID, Inputs: state, State: state}, nil
}

func (d FlavorDetails) withValuesOf(live nova.Flavor) FlavorDetails {
	if d.Description != "" {
		d.Description = live.Description
	}
	d.ExtraSpecs = maps.Clone(d.ExtraSpecs)
	for key := range d.ExtraSpecs {
		if value, set := live.ExtraSpecs[key]; set {
			d.ExtraSpecs[key] = value
		} else {
			delete(d.ExtraSpecs, key)
		}
	}
	return d
}

// checkRemovals goes by the old onDelete, as the engine does: a child that is no longer registered learns no new one.
func checkRemovals(ctx context.Context, old, next specsState, preview bool) error {
	removed := map[string]string{}
	for name, flavor := range old.Flavors {
		if _, stays := next.Flavors[name]; !stays {
			removed[name] = flavor.ID
		}
	}
	names := slices.Collect(maps.Keys(removed))
	var problems problem.List
	switch {
	case len(removed) == 0 || old.Retain:
	case next.Retain:
		// The catalog's plan misses this if the catalog is renamed in the same run.
		problems.Add("onDelete", catalog.RemovedTooEarly(catalog.Flavor, names))
	case !next.AllowInUse:
		// A run that failed elsewhere may have replaced a flavor without getting as far as this resource.
		existing, err := listFlavors(ctx, old.Region)
		if err != nil {
			return err
		}
		for _, live := range existing.byID {
			if _, leaves := removed[live.Name]; leaves {
				removed[live.Name] = live.ID
			}
		}
		deletion.checkUnused(ctx, old.Region, removed, preview, &problems)
	}
	return problems.Err()
}

// apply changes every flavor that it can. After a failure, the state still lists what remains to be removed.
func apply(ctx context.Context, old, next specsState) (specsState, error) {
	existing, listErr := listFlavors(ctx, next.Region)
	results := inParallel(next.Flavors, func(name string) (any, error) {
		before, want := old.Flavors[name], next.Flavors[name]
		live, exists := existing.byID[want.ID]
		switch {
		case listErr != nil:
			return nil, listErr
		case exists:
			if carried := next.Carried[name]; !reflect.DeepEqual(carried, old.Carried[name]) {
				inheritance := wholeFlavor{Flavor: nova.Flavor{ID: want.ID, Description: want.Description}}.with(carried)
				if err := inheritance.complete(ctx, existing.client); err != nil {
					return nil, fmt.Errorf("carrying over what the replaced flavor had: %w", err)
				}
			}
			return nil, editsFor(before, want, live).apply(ctx, existing.client, want.ID)
		case reflect.DeepEqual(before, want):
			return nil, nil // for a refresh to find
		}
		return nil, errors.New("the flavor was deleted outside Pulumi; run `pulumi up --refresh` to create it again")
	})

	state := next
	state.Flavors, state.Carried = maps.Clone(next.Flavors), maps.Clone(next.Carried)
	var problems problem.List
	problems.Add("", listErr)
	for _, edited := range results {
		if edited.err != nil {
			state.Flavors[edited.key] = unfinished(old.Flavors[edited.key], next.Flavors[edited.key])
			delete(state.Carried, edited.key)
		}
		if listErr == nil {
			problems.Add(edited.key, edited.err)
		}
	}
	return state, component.Unfinished(problems.Err())
}
