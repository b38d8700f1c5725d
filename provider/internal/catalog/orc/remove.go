package orc

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// mutableFields are the fields of spec.resource that ORC can change. Only images have them.
var mutableFields = []string{"protected", "visibility", "tags"}

// remove deletes the object and, unless retain is set, its flavor or image. That stays in any case if another ORC
// object manages it too, as after an entry moved between catalogs. mayDelete, if given, is asked before it is deleted.
func (c *Controller) remove(ctx context.Context, o object, retain bool, mayDelete func(id string) error) error {
	live, err := c.get(ctx, o)
	if live == nil {
		return err
	}
	if live.Status.ID == "" {
		// ORC would delete whatever it finds under the name, which is not ours if it failed to create it.
		refused := live.failed() || permanentError.MatchString(live.condition("Progressing").Message)
		return c.patchAndDelete(ctx, o, live, fields{"managedOptions": managedOptions(retain || refused)})
	}
	others, err := c.listEverywhere(ctx, o)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Status.ID == live.Status.ID && other.Metadata.UID != live.Metadata.UID &&
			other.Spec.ManagementPolicy == "managed" && !other.terminating() && other.Metadata.Labels[roleLabel] != roleCheck {
			return c.handOver(ctx, o, other.Spec.Resource)
		}
	}
	if mayDelete != nil && !retain && !live.terminating() {
		if err := mayDelete(live.Status.ID); err != nil {
			return err
		}
	}
	spec := fields{"managedOptions": managedOptions(retain)}
	if !retain && live.Spec.Resource["protected"] == true {
		spec["resource"] = fields{"protected": false}
	}
	return c.patchAndDelete(ctx, o, live, spec)
}

// handOver deletes the object alone, whose flavor or image a successor with that spec.resource now manages.
func (c *Controller) handOver(ctx context.Context, o object, successor map[string]any) error {
	live, err := c.get(ctx, o)
	if live == nil {
		return err
	}
	// Any change makes ORC apply this object once more, which must not undo what the successor set.
	resource := fields{}
	for _, key := range mutableFields {
		resource[key] = successor[key]
	}
	return c.patchAndDelete(ctx, o, live, fields{"managedOptions": managedOptions(true), "resource": resource})
}

// patchAndDelete makes a last change to the spec, and deletes the object.
func (c *Controller) patchAndDelete(ctx context.Context, o object, live *liveObject, spec fields) error {
	if err := c.checkNoServerUses(ctx, o); err != nil {
		return err
	}
	// The annotation wakes ORC, whose retries of a failed deletion come minutes apart.
	stamp := fields{"annotations": fields{"openstackx/deletion-asked": time.Now().UTC().Format(time.RFC3339Nano)}}
	err := c.client.Patch(ctx, o.ref(), fields{"metadata": stamp, "spec": spec})
	unprotects := dig(spec, "managedOptions")["onDelete"] == "delete" && dig(spec, "resource")["protected"] == false
	if err == nil && unprotects && !live.terminating() {
		_, err = c.await(ctx, o, func(live *liveObject) bool {
			if live == nil || live.failed() {
				return true
			}
			return live.condition("Progressing").Type != "" && live.Status.Resource["protected"] != true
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

// checkNoServerUses comes first because a deletion cannot be taken back, and ORC would block it until the servers go.
func (c *Controller) checkNoServerUses(ctx context.Context, o object) error {
	if o.Kind != catalog.Image {
		return nil
	}
	collection := kube.Ref{APIVersion: apiVersion, Resource: "servers", Namespace: o.Credentials.Namespace}
	servers, err := kube.List[liveObject](ctx, c.client, collection, "")
	if apierrors.IsForbidden(err) {
		return nil
	}
	for _, server := range servers {
		if server.Spec.Resource["imageRef"] == o.Name && !server.terminating() {
			return fmt.Errorf("the %s is in use by the ORC object %s; delete that first", o, &server)
		}
	}
	return err
}

func (c *Controller) delete(ctx context.Context, o object) error {
	if err := c.client.Delete(ctx, o.ref()); err != nil {
		return err
	}
	_, err := c.await(ctx, o, func(live *liveObject) bool { return live == nil })
	return err
}
