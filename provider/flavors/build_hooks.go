package flavors

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A hook runs inside the step of its resource, where no other resource's failure can stop the engine.

func (b *stockBuilder) hook(name string, run func(context.Context) error) ([]*pulumi.ResourceHook, error) {
	hook, err := b.c.RegisterResourceHook(b.c.Child(name), func(*pulumi.ResourceHookArgs) error {
		ctx, cancel := uncancelled(b.c.Context.Context())
		defer cancel()
		return run(ctx)
	}, nil)
	return []*pulumi.ResourceHook{hook}, err
}

// onFailedCreation adds to the stock provider's error with a warning, since a hook's error would hide that one.
func (b *stockBuilder) onFailedCreation(name string, run func(ctx context.Context, first bool) (retry bool, _ error)) ([]*pulumi.ErrorHook, error) {
	hook, err := b.c.RegisterErrorHook(b.c.Child(name), func(args *pulumi.ErrorHookArgs) (bool, error) {
		if args.FailedOperation != "create" {
			return false, nil
		}
		ctx, cancel := uncancelled(b.c.Context.Context())
		defer cancel()
		retry, err := run(ctx, len(args.Errors) == 1)
		if err != nil {
			b.c.Warnf("%v", err)
		}
		return retry, nil
	})
	return []*pulumi.ErrorHook{hook}, err
}

// creationHooks make the step that creates a flavor also set its extra specs. For a replacement, that step also
// deletes the old flavor, and grants the access that would otherwise be missing after it.
func (b *stockBuilder) creationHooks(e entry, id string) (pulumi.ResourceOption, error) {
	s := &swap{client: b.p.cloud.client, oldID: b.replaced(e), next: wholeFlavor{Flavor: e.flavor()}}
	s.next.ID = id
	name := b.childName(e)
	var hooks pulumi.ResourceHookBinding
	var removeErr, failureErr error
	b.creations.Store(name, nil)
	if s.oldID != "" || len(s.next.ExtraSpecs) > 0 && !b.firstSpecs(e).Set {
		b.creations.Store(name, s)
	}
	_, exists := b.p.cloud.found[e.Name]
	switch {
	case s.oldID != "":
		s.next.projects = b.p.knownProjects(e)
		s.next = s.next.with(b.claims.carried[e.Name])
		hooks.BeforeCreate, removeErr = b.hook("replace:"+name, s.removeOld)
		hooks.OnError, failureErr = b.onFailedCreation("restore:"+name, func(ctx context.Context, _ bool) (bool, error) {
			return false, s.salvage(ctx, errors.New(e.Name+": replacing the flavor failed; fix the cause and run `pulumi up` again"))
		})
	case !exists && id != "" && id == b.p.records[e.Name].stockID:
		// The engine cannot import a flavor under the ID that it was replacing, so a lost reply must leave none.
		hooks.OnError, failureErr = b.onFailedCreation("repeat:"+name, func(ctx context.Context, first bool) (bool, error) {
			if !s.next.exists(ctx, s.client) {
				return false, nil
			}
			return first, s.client.DeleteFlavor(ctx, id)
		})
	}
	return pulumi.ResourceHooks(&hooks), errors.Join(removeErr, failureErr)
}

// regrantHook is for access that a replacement has already granted, which the openstack plugin 4.1.3 fails to create.
func (b *stockBuilder) regrantHook(child, flavorID, project string) (pulumi.ResourceOption, error) {
	revoke, err := b.hook("regrant:"+child, func(ctx context.Context) error {
		return b.p.cloud.client.RevokeFlavor(ctx, flavorID, project)
	})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: revoke}), err
}

// sharedHooks are those of every flavor, new or not: a preview is slow for each child whose hooks differ from the saved ones.
func (b *stockBuilder) sharedHooks() (pulumi.ResourceOption, error) {
	// The engine refuses to replace a flavor that stays, but in a preview it only warns.
	refuse, refuseErr := b.c.RegisterResourceHook(b.c.Child("keep"), func(args *pulumi.ResourceHookArgs) error {
		if _, isNew := b.creations.Load(args.Name); isNew && args.Type.Package() == "openstack" {
			return nil
		}
		return fmt.Errorf("%s may not be replaced this way, which would skip the check for servers; "+
			"run without --replace and --target. A change of its size, isPublic or id replaces it", args.Name)
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	complete, completeErr := b.c.RegisterResourceHook(b.c.Child("complete"), func(args *pulumi.ResourceHookArgs) error {
		creation, _ := b.creations.Load(args.Name)
		if s, _ := creation.(*swap); s != nil && args.Type.Package() == "openstack" {
			ctx, cancel := uncancelled(b.c.Context.Context())
			defer cancel()
			_ = s.next.complete(ctx, s.client) // FlavorAccess and FlavorSpecs try again, and report a failure
		}
		return nil
	}, nil)
	hooks := &pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{refuse}, AfterCreate: []*pulumi.ResourceHook{complete}}
	return pulumi.ResourceHooks(hooks), errors.Join(refuseErr, completeErr)
}
