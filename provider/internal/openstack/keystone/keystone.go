// Package keystone calls OpenStack's identity service, which may be registered in another region than the session's.
package keystone

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/projects"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/roles"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A Client calls Keystone.
type Client struct{ service *gophercloud.ServiceClient }

// New returns a client that uses the session's token.
func New(session *openstack.Session) (Client, error) {
	service, err := session.Identity()
	return Client{service}, err
}

// A Collection is a kind of [Entry].
type Collection string

// The collections that [Client.List] reads.
const (
	Domains   Collection = "domains"
	Users     Collection = "users"
	Roles     Collection = "roles"
	Services  Collection = "services"
	Endpoints Collection = "endpoints"
	Projects  Collection = "projects"
	Trusts    Collection = "OS-TRUST/trusts"
	// Assignments are filtered by user.id or role.id.
	Assignments Collection = "role_assignments"
)

// An Entry is an item of any collection. Only a service has a type, and only an endpoint a region.
type Entry struct {
	ID, Name, Description string
	Type, Region          string
	DomainID              string `json:"domain_id"`
	Enabled               bool
}

// List returns the entries that match a filter, which may be nil.
func (c Client) List(ctx context.Context, collection Collection, filter url.Values) ([]Entry, error) {
	entries, err := openstack.ListAll[Entry](ctx, c.service, string(collection), collection.key(), filter)
	return entries, openstack.Wrapf(err, "listing %s", collection.key())
}

func (c Collection) key() string      { return path.Base(string(c)) }
func (c Collection) singular() string { return strings.TrimSuffix(c.key(), "s") }

// Has tells whether an entry exists.
func (c Client) Has(ctx context.Context, collection Collection, id string) (bool, error) {
	_, err := c.service.Get(ctx, c.service.ServiceURL(string(collection), id), nil, nil)
	return err == nil, openstack.Wrapf(openstack.IgnoreNotFound(err), "reading %s %s", collection.singular(), id)
}

// Update sets fields of an entry, if it exists.
func (c Client) Update(ctx context.Context, collection Collection, id string, fields map[string]any) error {
	body, options := map[string]any{collection.singular(): fields}, &gophercloud.RequestOpts{OkCodes: []int{http.StatusOK}}
	_, err := c.service.Patch(retry.Repeatable(ctx), c.service.ServiceURL(string(collection), id), body, nil, options)
	return openstack.Wrapf(openstack.IgnoreNotFound(err), "updating %s %s", collection.singular(), id)
}

// Delete deletes an entry, if it exists, with all that belongs to it: a role's assignments, a service's endpoints.
func (c Client) Delete(ctx context.Context, collection Collection, id string) error {
	if collection == Domains {
		if err := c.Update(ctx, Domains, id, map[string]any{"enabled": false}); err != nil {
			return err
		}
	}
	_, err := c.service.Delete(ctx, c.service.ServiceURL(string(collection), id), nil)
	return openstack.Wrapf(openstack.IgnoreNotFound(err), "deleting %s %s", collection.singular(), id)
}

// ServiceID returns Keystone's own ID in the catalog, which tells one cloud from another. It may be empty.
func ServiceID(session *openstack.Session) string {
	for _, service := range session.Token.Catalog {
		if service.Type == "identity" {
			return service.ID
		}
	}
	return ""
}

// FindProject looks a project up by name or ID.
func FindProject(session *openstack.Session, ctx context.Context, reference string) (*projects.Project, error) {
	client, err := New(session)
	if err != nil {
		return nil, err
	}
	id, err := session.FindProject(ctx, reference)
	if err != nil {
		return nil, err
	}
	project, err := projects.Get(ctx, client.service, id).Extract()
	return project, openstack.Wrapf(err, "reading project %s", id)
}

// CreateRole succeeds if the role exists: someone else may have been quicker, or the request may have arrived twice.
func (c Client) CreateRole(ctx context.Context, name, description string) error {
	err := roles.Create(retry.Repeatable(ctx), c.service, roles.CreateOpts{Name: name, Description: description}).Err
	if openstack.IsConflict(err) {
		return nil
	}
	return openstack.Wrapf(err, "creating role %s", name)
}

// ImpliedBy returns the name of a role that implies this one, or "".
func (c Client) ImpliedBy(ctx context.Context, roleID string) (string, error) {
	rules, err := roles.ListRoleInferenceRules(ctx, c.service).Extract()
	if err != nil {
		return "", openstack.Wrapf(err, "listing implied roles")
	}
	for _, rule := range rules.RoleInferenceRuleList {
		for _, implied := range rule.ImpliedRoles {
			if implied.ID == roleID {
				return rule.PriorRole.Name, nil
			}
		}
	}
	return "", nil
}
