package orc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
)

// An outcome is how far [Controller.ensure] got, also when it failed.
type outcome struct {
	// ID is OpenStack's, once there is one.
	ID string
	// Exists is true if the object may be in the cluster.
	Exists bool
}

// finishedAnnotation tells an object that a stack manages from one that a killed run left.
const finishedAnnotation = "openstackx/finished"

// add is [Controller.ensure] for an entry that is new to its stack. Unless adopt is set, it leaves alone a finished
// object of the same name, which a renamed stack may manage.
func (c *Controller) add(ctx context.Context, o object, adopt bool) (outcome, error) {
	live, err := c.get(ctx, o)
	if err != nil {
		return outcome{}, err
	}
	if live != nil && !adopt && !live.terminating() && live.Metadata.Annotations[finishedAnnotation] != "" {
		return outcome{}, fmt.Errorf("the cluster already has %s for the %s, from an earlier stack of this name; "+
			"set `adopt: true` to take it over", o.ref(), o)
	}
	result, err := c.ensure(ctx, o, adopt, "")
	if err == nil {
		err = c.markFinished(ctx, o)
	}
	return result, err
}

func (c *Controller) markFinished(ctx context.Context, o object) error {
	return c.client.Patch(ctx, o.ref(), fields{"metadata": fields{"annotations": fields{finishedAnnotation: "true"}}})
}

// ensure makes the cluster have o, and waits until ORC has made OpenStack match. It finishes whatever an earlier
// call left. It takes over something of the same name only if adopt is set, or if that has ownID.
func (c *Controller) ensure(ctx context.Context, o object, adopt bool, ownID string) (outcome, error) {
	live, err := c.get(ctx, o)
	if err != nil {
		return outcome{ID: ownID}, err
	}
	if live != nil && !live.terminating() && (live.available() || !live.failed()) {
		return c.converge(ctx, o, ownID)
	}
	if live != nil {
		// ORC would never look at it again.
		ownID = cmp.Or(live.Status.ID, ownID)
		if err := c.remove(ctx, o, live.retains(), nil); err != nil {
			return outcome{ownID, true}, err
		}
	}
	return c.create(ctx, o, adopt, ownID)
}

// forget deletes the object of a flavor or image that has left the cloud, since ORC would never create that again.
// Should it exist after all, it stays, and the next object takes it over.
func (c *Controller) forget(ctx context.Context, o object, id string) error {
	if exists, _ := c.exists(ctx, o, id); exists { // an error leaves the safe way
		return nil
	}
	return c.remove(ctx, o, true, nil)
}

func (c *Controller) create(ctx context.Context, o object, adopt bool, ownID string) (outcome, error) {
	existing, err := c.checkName(ctx, o, adopt, ownID)
	existingID := existing.id
	if err == nil && existingID == "" {
		err = c.verifySource(ctx, o)
	}
	if err != nil {
		return outcome{ID: ownID}, err
	}
	// A private flavor may exist unseen.
	takingOver := existingID != "" || o.Kind == catalog.Flavor && (adopt || ownID != "")
	first := o
	if takingOver {
		// Nothing may be lost if this step fails, and ORC ignores an image that lacks one of the tags.
		first.Retain, first.Resource = true, maps.Clone(o.Resource)
		delete(first.Resource, "tags")
	}
	if existing.otherVisibility {
		first.Resource["visibility"] = existing.resource["visibility"]
	}
	result, err := c.converge(ctx, first, existingID)
	if id, given := o.Resource["id"]; given && err == nil && id != result.ID {
		err = orcError{fmt.Sprintf("the %s has the ID %s, not %s; give that as its id, or choose another name", o, result.ID, id)}
	}
	switch {
	case errors.As(err, &orcError{}):
		// Leave nothing half created. If even that fails, the caller keeps the object in its state.
		if c.remove(ctx, o, takingOver, nil) == nil {
			result = outcome{ID: existingID}
		}
		return result, err
	case err == nil && takingOver:
		return c.converge(ctx, o, result.ID)
	}
	return result, err
}

func (c *Controller) converge(ctx context.Context, o object, id string) (outcome, error) {
	if err := c.apply(ctx, o, o.managedSpec(), ""); err != nil {
		return outcome{id, true}, fmt.Errorf("%s: %w", o, err)
	}
	live, err := c.await(ctx, o, func(live *liveObject) bool { return live != nil && live.settled() })
	if live != nil {
		id = cmp.Or(live.Status.ID, id)
	}
	if err != nil {
		return outcome{id, true}, fmt.Errorf("%s: %w", o, err)
	}
	return outcome{id, true}, nil
}

func (c *Controller) apply(ctx context.Context, o object, spec fields, role string) error {
	err := c.client.Apply(ctx, o.ref(), o.manifest(spec, role))
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; install ORC and its credentials first, with an OrcBootstrap that the catalog depends on", err)
	}
	return err
}
