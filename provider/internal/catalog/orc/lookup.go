package orc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
)

const checkSuffix = "-check"

func (o object) isCheck() bool { return strings.HasSuffix(o.Name, checkSuffix) }

// A match is what OpenStack has under a name.
type match struct {
	exists bool
	// id is empty if there are several, or if only the name is known to be taken.
	id       string
	resource map[string]any
	// otherVisibility is set for images that ORC would pass over, and so create one more of the name.
	otherVisibility bool
}

// withCheck calls use with a short-lived object beside o, and deletes that afterwards.
func (c *Controller) withCheck(ctx context.Context, o object, use func(check object) error) error {
	o.Name += checkSuffix
	// A run that was killed may have left one, with an old answer.
	if err := c.delete(ctx, o); err != nil {
		return err
	}
	err := use(o)
	return cmp.Or(err, cleaningUp(ctx, func(ctx context.Context) error { return c.delete(ctx, o) }))
}

// ask gives a short-lived object a spec, and waits until ORC has an answer for it.
func (c *Controller) ask(ctx context.Context, check object, spec fields, answered func(*liveObject) bool) (*liveObject, error) {
	if err := c.apply(ctx, check, spec, roleCheck); err != nil {
		return nil, err
	}
	return c.await(ctx, check, func(live *liveObject) bool { return live != nil && answered(live) })
}

// check asks one question through a short-lived object beside o.
func (c *Controller) check(ctx context.Context, o object, spec fields, answered func(*liveObject) bool) (live *liveObject, err error) {
	err = c.withCheck(ctx, o, func(check object) (err error) {
		live, err = c.ask(ctx, check, spec, answered)
		return err
	})
	return live, err
}

// lookUp asks through an unmanaged object, which never writes to OpenStack.
func (c *Controller) lookUp(ctx context.Context, o object, filter fields) (match, error) {
	const several, none = "more than one", "Waiting for OpenStack resource to be created"
	spec := fields{"managementPolicy": "unmanaged", "import": fields{"filter": filter}}
	live, err := c.check(ctx, o, spec, func(live *liveObject) bool {
		return live.Status.Resource != nil || live.reports(several) || live.reports(none)
	})
	if err != nil {
		return match{}, err
	}
	return match{exists: !live.reports(none), id: live.Status.ID, resource: live.Status.Resource}, nil
}

// exists asks whether OpenStack has something of o's kind with that ID. ORC answers only for a UUID.
func (c *Controller) exists(ctx context.Context, o object, id string) (bool, error) {
	const gone = "does not exist in OpenStack"
	spec := fields{"managementPolicy": "unmanaged", "import": fields{"id": id}}
	live, err := c.check(ctx, o, spec, func(live *liveObject) bool { return live.Status.Resource != nil || live.reports(gone) })
	return err == nil && !live.reports(gone), err
}

// privateFlavorExists covers what lookUp cannot see. ORC lists private flavors only to take one over, so this has
// it create a flavor of that name which matches no other, and delete it again: Nova refuses a name that is taken.
func (c *Controller) privateFlavorExists(ctx context.Context, o object) (bool, error) {
	trial := object{Resource: fields{
		"name": o.cloudName(), "vcpus": 1, "ram": 1, "disk": 0, "isPublic": false,
		"description": "Created for a moment by openstackx, to check that the name is free",
	}}
	const taken = "got 409 instead"
	live, err := c.check(ctx, o, trial.managedSpec(), func(live *liveObject) bool { return live.settled() || live.reports(taken) })
	return err == nil && live.reports(taken), err
}

// lookUpName finds what has o's name. For an image that may be taken over, it prefers what ORC would take.
func (c *Controller) lookUpName(ctx context.Context, o object, mayTake bool) (found match, err error) {
	name, visibility := o.cloudName(), o.Resource["visibility"]
	filters := []fields{{"name": name}}
	switch {
	case o.Kind == catalog.Image && mayTake:
		filters = slices.Insert(filters, 0, fields{"name": name, "visibility": visibility})
	case visibility == "community":
		// Glance lists other projects' only on request.
		filters = append(filters, fields{"name": name, "visibility": visibility})
	}
	for _, filter := range filters {
		if found, err = c.lookUp(ctx, o, filter); err != nil || found.exists {
			found.otherVisibility = mayTake && visibility != nil && filter["visibility"] == nil
			return found, err
		}
	}
	if !mayTake && o.Resource["isPublic"] == false {
		found.exists, err = c.privateFlavorExists(ctx, o)
	}
	return found, err
}

// checkName returns what ORC will take over for o, if anything, and fails if it must not.
// ownID is the ID that this entry had before.
func (c *Controller) checkName(ctx context.Context, o object, adopt bool, ownID string) (match, error) {
	found, err := c.lookUpName(ctx, o, adopt || ownID != "")
	switch {
	case err != nil || !found.exists:
		return match{}, err
	case found.id != "" && found.id == ownID:
		return found, nil
	case found.otherVisibility && ownID != "":
		// Another project has published an image under the name since.
		return match{}, nil
	case !adopt:
		return match{}, fmt.Errorf("the cloud already has the %s, which ORC could take over and later delete; "+
			"set `adopt: true` to allow that, or choose another name", o)
	case found.id == "":
		return match{}, fmt.Errorf("cannot adopt the %s: there are several of that name; rename all but one", o)
	}
	if differences := o.differencesFrom(found); len(differences) > 0 {
		return match{}, fmt.Errorf("cannot adopt the %s (%s): %s; change the definition to match it, or choose another name",
			o, found.id, strings.Join(differences, ", "))
	}
	return found, c.verifyAdopted(ctx, o, found)
}

// differencesFrom compares o with the status of what exists, as far as ORC reports it and cannot change it.
func (o object) differencesFrom(found match) (differences []string) {
	existing := found.resource
	compare := func(what string, has, wanted any) {
		if fmt.Sprint(has) != fmt.Sprint(wanted) {
			differences = append(differences, fmt.Sprintf("its %s is %v, not %v", what, has, wanted))
		}
	}
	if o.Kind == catalog.Flavor {
		for _, key := range []string{"vcpus", "ram", "disk", "swap", "ephemeral"} {
			has, _ := existing[key].(float64) // ORC leaves out a 0
			wanted, _ := o.Resource[key].(float64)
			compare(key, int(has), int(wanted))
		}
		compare("isPublic", existing["isPublic"] == true, o.Resource["isPublic"] == true)
		if id, given := o.Resource["id"]; given {
			compare("id", found.id, id)
		}
		if description, given := o.Resource["description"]; given {
			compare("description", cmp.Or[any](existing["description"], "empty"), description)
		}
		return differences
	}
	compare("visibility", existing["visibility"], o.Resource["visibility"])
	if has := digestIn(dig(existing, "hash")); o.isComparableWith(has) {
		compare("checksum", has.Hex, dig(o.Resource, "content", "download", "hash")["value"])
	}
	return differences
}

func dig(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}
