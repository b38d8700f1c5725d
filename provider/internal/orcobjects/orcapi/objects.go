package orcapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

// A Result is where [Controller.Ensure] got to, also when it failed.
type Result struct {
	// ID is OpenStack's, once there is one.
	ID string
	// Exists is true if the object may be in the cluster.
	Exists bool
}

// Ensure makes the cluster have o, and waits until ORC has made OpenStack match. It finishes whatever an earlier
// call left. It takes over something of the same name only if adopt is set, or if that has ownID.
func (c *Controller) Ensure(ctx context.Context, o Object, adopt bool, ownID string) (Result, error) {
	live, err := c.Get(ctx, o)
	if err != nil {
		return Result{ID: ownID}, err
	}
	if live != nil && !live.terminating() && (live.available() || !live.givenUp()) {
		return c.converge(ctx, o, ownID)
	}
	if live != nil {
		// ORC would never look at it again.
		if live.Status.ID != "" {
			ownID = live.Status.ID
		}
		if err := c.Remove(ctx, o, live.Retains()); err != nil {
			return Result{ownID, true}, err
		}
	}
	return c.create(ctx, o, adopt, ownID)
}

func (c *Controller) create(ctx context.Context, o Object, adopt bool, ownID string) (Result, error) {
	existingID, err := c.claim(ctx, o, adopt, ownID)
	if err != nil {
		return Result{ID: ownID}, err
	}
	// A private flavor may exist unseen.
	takingOver := existingID != "" || o.Kind == Flavor && (adopt || ownID != "")
	first := o
	if takingOver {
		// Nothing may be lost if this step fails, and ORC passes over an image that lacks one of the tags.
		first.Retain, first.Resource = true, maps.Clone(o.Resource)
		delete(first.Resource, "tags")
	}
	result, err := c.converge(ctx, first, existingID)
	switch {
	case isFailure(err):
		// Leave nothing half made. If even that fails, the caller keeps the object in its state.
		if c.Remove(ctx, o, takingOver) == nil {
			result = Result{ID: existingID}
		}
		return result, err
	case err == nil && takingOver:
		return c.converge(ctx, o, result.ID)
	}
	return result, err
}

func (c *Controller) converge(ctx context.Context, o Object, id string) (Result, error) {
	err := c.apply(ctx, o, o.managedSpec(), "")
	if err == nil {
		var live *Live
		if live, err = c.await(ctx, o, func(live *Live) bool { return live != nil && live.settled() }); live != nil && live.Status.ID != "" {
			id = live.Status.ID
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", o, err)
	}
	return Result{id, true}, err
}

func (c *Controller) apply(ctx context.Context, o Object, spec fields, role string) error {
	err := c.API.Apply(ctx, o.ref(), o.manifest(spec, role))
	if kubeapi.IsNotFound(err) {
		return fmt.Errorf("%w; ORC and its credentials must be installed first, by an OrcBootstrap that this depends on", err)
	}
	return err
}

// Remove deletes the object and, unless retain is set, its flavor or image. That stays in any case if another
// ORC object manages it too, as after an entry moved between catalogs.
func (c *Controller) Remove(ctx context.Context, o Object, retain bool) error {
	live, err := c.Get(ctx, o)
	if live == nil {
		return err
	}
	if err := c.checkNoServerUses(ctx, o); err != nil {
		return err
	}
	if !retain && live.Status.ID != "" {
		others, err := c.listEverywhere(ctx, o)
		if err != nil {
			return err
		}
		retain = slices.ContainsFunc(others, func(other Live) bool {
			return other.Status.ID == live.Status.ID && other.Metadata.UID != live.Metadata.UID &&
				other.Spec.ManagementPolicy == "managed" && !other.terminating()
		})
	}
	// For an object that never got an ID, ORC would delete whatever it finds under the name.
	retain = retain || live.Status.ID == "" && live.givenUp()

	spec := fields{"managedOptions": managedOptions(retain)}
	unprotect := !retain && live.Spec.Resource["protected"] == true && !live.terminating()
	if unprotect {
		spec["resource"] = fields{"protected": false}
	}
	// The annotation wakes ORC, whose retries of a failed deletion come minutes apart.
	stamp := fields{"annotations": fields{"openstackx/deletion-asked": time.Now().UTC().Format(time.RFC3339Nano)}}
	if err := c.API.Patch(ctx, o.ref(), fields{"metadata": stamp, "spec": spec}); err != nil {
		return err
	}
	if unprotect {
		_, err = c.await(ctx, o, func(live *Live) bool {
			return live == nil || live.givenUp() || live.condition("Progressing").Type != "" && live.Status.Resource["protected"] != true
		})
	}
	if err == nil {
		err = c.delete(ctx, o)
	}
	if err != nil {
		return fmt.Errorf("deleting the %s: %w", o, err)
	}
	return nil
}

// checkNoServerUses comes first because a deletion cannot be taken back, and ORC would hold it until the servers go.
func (c *Controller) checkNoServerUses(ctx context.Context, o Object) error {
	if o.Kind != Image {
		return nil
	}
	servers, err := kubeapi.List[Live](ctx, c.API, kubeapi.Ref{APIVersion: APIVersion, Resource: "servers", Namespace: o.Credentials.Namespace}, "")
	if kubeapi.IsForbidden(err) {
		return nil
	}
	for _, server := range servers {
		if server.Spec.Resource["imageRef"] == o.Name && !server.terminating() {
			return fmt.Errorf("the %s is in use by the ORC object %s; delete that first", o, &server)
		}
	}
	return err
}

func (c *Controller) delete(ctx context.Context, o Object) error {
	if err := c.API.Delete(ctx, o.ref()); err != nil {
		return err
	}
	_, err := c.await(ctx, o, func(live *Live) bool { return live == nil })
	return err
}
