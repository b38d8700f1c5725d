package flavors

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// A listing is the flavors that a user sees, by ID.
type listing struct {
	client *nova.Client
	byID   map[string]nova.Flavor
	scope  string
	// partial is set for a user from whom Nova may hide private flavors.
	partial bool
}

func listFlavors(ctx context.Context, region string) (listing, error) {
	session, err := openstack.Connect(ctx, region)
	if err != nil {
		return listing{}, err
	}
	l := listing{byID: map[string]nova.Flavor{}, scope: nova.Scope(session), partial: !session.HasRole("admin")}
	l.client, err = nova.For(session)
	if err != nil {
		return l, err
	}
	all, err := l.client.Flavors(ctx)
	for _, flavor := range all {
		l.byID[flavor.ID] = flavor
	}
	return l, err
}

// identifiesCloud tells whether only one cloud can have a flavor ID. Staging and production may share a fixed one.
func identifiesCloud(id string, fixed bool) bool { return !fixed && uuid.Validate(id) == nil }

// checkCloud fails unless the listing is of the cloud that has the catalog. Its compute service may have been
// registered again, so one of the flavors, whose IDs are given with whether they are fixed, is proof too.
func (l listing) checkCloud(scope string, ids map[string]bool) error {
	if l.scope == scope || len(ids) == 0 {
		return nil
	}
	for id, fixed := range ids {
		if _, exists := l.byID[id]; exists && identifiesCloud(id, fixed) {
			return nil
		}
	}
	return anotherCloud(scope, l.scope)
}

func anotherCloud(held, current string) error {
	return fmt.Errorf("the catalog was deployed to the region and cloud %s, but the credentials now lead to %s; check openstack:cloud "+
		"and the OS_* variables. To move it to another region, set region. For another cloud use another stack, "+
		"or remove the catalog with `pulumi state delete --target-dependents` if its cloud is gone", held, current)
}
