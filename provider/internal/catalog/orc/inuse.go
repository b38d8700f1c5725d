package orc

import (
	"context"
	"errors"
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/usage"
)

var (
	errUndetermined = errors.New("it may be in use")
	errNotVisible   = errors.New("the stack's OpenStack credentials do not see it; they must be for ORC's cloud and region")
)

// checkDeletable refuses what is protected or in use. A flavor or image that no longer exists is not in use.
func (c *Controller) checkDeletable(ctx context.Context, o object, id string, allowInUse bool) error {
	if err := checkUnprotected(o); err != nil || allowInUse {
		return err
	}
	err := checkUnused(ctx, o, id)
	if errors.Is(err, errNotVisible) {
		if exists, askErr := c.exists(ctx, o, id); askErr == nil && !exists {
			return nil
		}
	}
	return err
}

func checkUnprotected(o object) error {
	if o.Resource["protected"] == true {
		return fmt.Errorf("cannot delete the %s, because it is protected. Deploy `protected: false` on its own first", o)
	}
	return nil
}

// checkUnused fails unless nothing uses the object's flavor or image. ORC knows only the servers that it manages, so
// this asks with the stack's own credentials.
func checkUnused(ctx context.Context, o object, id string) error {
	const alternatives = "or deploy `onDelete: retain` or `allowInUse: true` on its own first"
	use, err := findUse(ctx, o, id)
	switch {
	case err != nil:
		return fmt.Errorf("cannot delete the %s, because %w: the check failed (%w). Fix that, %s", o, errUndetermined, err, alternatives)
	case use != "":
		return fmt.Errorf("cannot delete the %s, because %s. Delete what uses it, %s", o, use, alternatives)
	}
	return nil
}

func findUse(ctx context.Context, o object, id string) (string, error) {
	v, err := o.lookInCloud(ctx, id)
	switch {
	case err != nil:
		return "", err
	case !v.visible && o.Resource["id"] != nil && o.Seen.happened() && o.wouldSee(v.session):
		// It is gone. ORC can confirm that only for a UUID.
		return "", nil
	case !v.visible:
		return "", errNotVisible
	case o.Kind == catalog.Image:
		return usage.For(v.session).OfImage(ctx, v.image)
	}
	client, err := nova.For(v.session)
	if err != nil {
		return "", err
	}
	servers, err := client.ServersWithFlavor(ctx, id)
	if servers == "" {
		return "", err
	}
	return "it is in use by " + servers, nil
}
