package heat

import (
	"context"
	"fmt"
	"net/url"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
)

// A run that is killed while a stock child is created leaves an entry in Keystone that the state lacks. Hooks delete it
// just before the engine creates that child again. An import would not do: it cannot name the region that has Keystone.

// deleteLeftoverAccount refuses a domain or user that anything has been built on, which a kill does not leave.
func (b *builder) deleteLeftoverAccount(ctx context.Context, child *pulumi.ResourceHookArgs) error {
	kind, collection, filter := "domain", keystone.Domains, url.Values{}
	dependents, reference := keystone.Users, "domain_id"
	if child.Type.Name() == "User" {
		kind, collection, filter = "user", keystone.Users, url.Values{"domain_id": {inputText(child.NewInputs, "domainId")}}
		dependents, reference = keystone.Assignments, "user.id"
	}
	description := inputText(child.NewInputs, "description")
	if description == "" || kind == "user" && filter.Get("domain_id") == "" {
		return nil // a preview does not know them yet
	}
	entries, err := b.cloud.keystone.List(ctx, collection, filter)
	for _, entry := range entries {
		if entry.Description != description {
			continue
		}
		built, err := b.cloud.keystone.List(ctx, dependents, url.Values{reference: {entry.ID}})
		switch {
		case err != nil:
			return err
		case len(built) > 0:
			return fmt.Errorf("the %s %s cannot be made anew, because Heat's stacks would lose their users or trusts; "+
				"do not replace it. If the state has lost it, restore an earlier state with `pulumi stack import`", kind, entry.ID)
		}
		return b.deleteLeftover(ctx, child, collection, entry.ID)
	}
	return err
}

// deleteLeftoverEndpoints deletes this endpoint's twin, and any service of ours but the endpoint's own.
func (b *builder) deleteLeftoverEndpoints(ctx context.Context, a api, child *pulumi.ResourceHookArgs) error {
	serviceID := inputText(child.NewInputs, "serviceId")
	services, err := b.cloud.keystone.List(ctx, keystone.Services, url.Values{"type": {a.serviceType}})
	for _, service := range services {
		if err == nil && service.ID != serviceID && !b.hasOtherOwner(service) {
			err = b.deleteLeftover(ctx, child, keystone.Services, service.ID)
		}
	}
	if err != nil {
		return err
	}
	endpoints, err := b.cloud.keystone.List(ctx, keystone.Endpoints, url.Values{
		"service_id": {serviceID}, "interface": {inputText(child.NewInputs, "interface")}, "region_id": {b.cloud.region.V},
	})
	for _, endpoint := range endpoints {
		if err == nil {
			err = b.deleteLeftover(ctx, child, keystone.Endpoints, endpoint.ID)
		}
	}
	return err
}

func (b *builder) deleteLeftover(ctx context.Context, child *pulumi.ResourceHookArgs, collection keystone.Collection, id string) error {
	if b.Context.DryRun() {
		return nil
	}
	b.Context.Warnf("%s: deleting %s/%s, which an earlier run had created", child.Name, collection, id)
	return b.cloud.keystone.Delete(ctx, collection, id)
}
