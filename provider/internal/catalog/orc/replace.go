package orc

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
)

// changedFields returns the fields in which two versions of spec.resource differ, and those of them that ORC cannot change.
func changedFields(before, after fields) (all, immutable []string) {
	union := fields{}
	maps.Copy(union, before)
	maps.Copy(union, after)
	for _, key := range slices.Sorted(maps.Keys(union)) {
		if !reflect.DeepEqual(before[key], after[key]) {
			all = append(all, key)
		}
	}
	return all, slices.DeleteFunc(slices.Clone(all), func(key string) bool { return slices.Contains(mutableFields, key) })
}

// wanted returns the spec.resource that the inputs ask for. Naming the ID that a flavor has, or no longer naming it,
// is no change: ORC could not apply it to the object.
func (s objectState) wanted(resource fields) fields {
	_, immutable := changedFields(s.Resource, resource)
	if slices.Equal(immutable, []string{"id"}) && !s.Missing && (resource["id"] == nil || resource["id"] == s.OpenstackID) {
		return s.Resource
	}
	return resource
}

// A replacement exchanges a flavor or image for another of the same name. ORC first makes the new one under a trial
// name, so the old one goes only when ORC, the service and the image's source have all accepted its successor.
type replacement struct {
	// from and to differ if the entry also moves to another cluster.
	from, to   *Controller
	old, next  object
	oldID      string
	allowInUse bool

	// touched is set once the old object may have changed, and deleted once it is gone.
	touched, deleted bool
}

func (r *replacement) mayDelete(ctx context.Context, id string) error {
	return r.from.checkDeletable(ctx, r.old, id, r.allowInUse)
}

func (r *replacement) deleteOld(ctx context.Context) error {
	r.touched = true
	err := r.from.remove(ctx, r.old, r.old.Retain, func(id string) error { return r.mayDelete(ctx, id) })
	r.deleted = err == nil
	return err
}

// run returns the ID of the new flavor or image or, if deleted is false afterwards, of the old one.
func (r *replacement) run(ctx context.Context) (id string, err error) {
	if r.oldID != "" {
		if err := r.mayDelete(ctx, r.oldID); err != nil {
			return r.oldID, err
		}
	}
	trial := r.next
	trial.Retain, trial.Resource = false, maps.Clone(trial.Resource)
	trial.Resource["name"] = trial.Name + checkSuffix
	if trial.Kind == catalog.Flavor {
		id, err = r.replaceFlavor(ctx, trial)
	} else {
		id, err = r.replaceImage(ctx, trial)
	}
	if err != nil && !r.touched {
		return r.oldID, fmt.Errorf("the %s stays as it is, because its replacement failed a trial: %w", r.old, err)
	}
	return id, err
}

// replaceFlavor makes the flavor twice, since Nova renames none. If it fails the second time, the old one is put back.
func (r *replacement) replaceFlavor(ctx context.Context, trial object) (string, error) {
	trial.Resource["isPublic"] = false
	delete(trial.Resource, "id") // the old flavor may have it
	if _, err := r.to.check(ctx, trial, trial.managedSpec(), (*liveObject).settled); err != nil {
		return r.oldID, err
	}
	if err := r.deleteOld(ctx); err != nil {
		return r.oldID, err
	}
	result, err := r.to.create(ctx, r.next, false, r.oldID)
	if err == nil || result.Exists {
		return result.ID, err
	}
	restored, restoreErr := r.from.create(ctx, r.old, false, r.oldID)
	r.deleted = !restored.Exists
	if restoreErr != nil {
		return restored.ID, fmt.Errorf("%w. The flavor is missing until an `up` succeeds: putting the old one back failed too", err)
	}
	return restored.ID, fmt.Errorf("%w. The old flavor was put back, with the ID %s", err, restored.ID)
}

// replaceImage renames the trial's image, so the source is downloaded once and the name is missing only for a moment.
func (r *replacement) replaceImage(ctx context.Context, trial object) (id string, err error) {
	if _, err := r.to.checkName(ctx, r.next, false, r.oldID); err != nil {
		return r.oldID, err
	}
	if err := r.to.verifySource(ctx, r.next); err != nil {
		return r.oldID, err
	}
	trial.Resource["protected"] = false
	id = r.oldID
	err = r.to.withCheck(ctx, trial, func(trial object) error {
		settled := func() (*liveObject, error) { return r.to.ask(ctx, trial, trial.managedSpec(), (*liveObject).settled) }
		staged, err := settled()
		if err == nil {
			err = r.deleteOld(ctx)
		}
		if err != nil {
			return err
		}
		id, trial.Resource["name"] = "", r.next.cloudName()
		if _, err := settled(); err != nil {
			return fmt.Errorf("the %s is missing until an `up` succeeds: %w", r.next, err)
		}
		// From here on the image outlives the trial, and the entry's own object takes it over by its name.
		// Both objects manage it for a moment, and ORC would never settle if they differed.
		id, trial.Retain, trial.Resource["protected"] = staged.Status.ID, true, r.next.Resource["protected"] == true
		if _, err := settled(); err != nil {
			return err
		}
		_, err = r.to.converge(ctx, r.next, id)
		return err
	})
	return id, err
}
