// Package nova has the calls to the compute API.
package nova

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

const (
	listsSpecs     = "2.61" // Rocky
	validatesSpecs = "2.86" // Ussuri
)

// Flavor has the description and the extra specs filled in.
type Flavor = flavors.Flavor

// A Client is safe for concurrent use.
type Client struct{ compute gophercloud.ServiceClient }

// New wraps a compute client and leaves its microversion alone.
func New(compute *gophercloud.ServiceClient) *Client { return &Client{*compute} }

// For returns a client for the session's region.
func For(session *openstack.Session) (*Client, error) {
	compute, err := session.Compute()
	if err != nil {
		return nil, err
	}
	return New(compute), nil
}

// Connect authenticates with the provider's settings. An empty region is the provider's.
func Connect(ctx context.Context, region string) (*Client, error) {
	session, err := openstack.Connect(ctx, region)
	if err != nil {
		return nil, err
	}
	return For(session)
}

// Scope names the Nova within which flavor names are unique. It stays the same under another project, user,
// endpoint type or URL. It is a stored format.
func Scope(session *openstack.Session) string {
	region, service := session.Region, ""
	for _, entry := range session.Token.Catalog {
		for _, endpoint := range entry.Endpoints {
			inRegion := region == "" || region == endpoint.Region || region == endpoint.RegionID
			if entry.Type == "compute" && service == "" && inRegion {
				region, service = cmp.Or(endpoint.RegionID, endpoint.Region), entry.ID
			}
		}
	}
	digest := sha256.Sum256([]byte(cmp.Or(service, session.Login.Auth.IdentityEndpoint)))
	return fmt.Sprintf("%s-%x", region, digest[:3])
}

func (c *Client) at(microversion string) *gophercloud.ServiceClient {
	compute := c.compute
	compute.Microversion = microversion
	return &compute
}

// Flavors lists every flavor that the user can see, which for an administrator includes all private ones.
func (c *Client) Flavors(ctx context.Context) ([]Flavor, error) {
	all, err := openstack.ListAll[Flavor](ctx, c.at(listsSpecs), "flavors/detail", "flavors", url.Values{"is_public": {"None"}})
	if openstack.Status(err) == http.StatusNotAcceptable {
		return nil, openstack.Wrapf(err, "listing flavors needs compute API %s (Rocky) or later", listsSpecs)
	}
	return all, openstack.Wrapf(err, "listing flavors")
}

// Flavor returns the flavor with this ID, or nil if the user sees no such flavor.
func (c *Client) Flavor(ctx context.Context, id string) (*Flavor, error) {
	flavor, err := flavors.Get(ctx, c.at(listsSpecs), url.PathEscape(id)).Extract()
	if err != nil {
		return nil, openstack.Explain(openstack.IgnoreNotFound(err))
	}
	return flavor, nil
}

// FlavorName returns the name of the flavor with this ID, or "" if the user sees no such flavor.
func (c *Client) FlavorName(ctx context.Context, id string) (string, error) {
	flavor, err := flavors.Get(ctx, c.at(""), url.PathEscape(id)).Extract()
	if err != nil {
		return "", openstack.Explain(openstack.IgnoreNotFound(err))
	}
	return flavor.Name, nil
}

// CreateFlavor creates a flavor under its ID, without extra specs. After a lost reply it fails with a conflict.
func (c *Client) CreateFlavor(ctx context.Context, f Flavor) error {
	return openstack.Explain(flavors.Create(retry.Repeatable(ctx), c.at(listsSpecs), flavors.CreateOpts{
		ID: f.ID, Name: f.Name, Description: f.Description, IsPublic: &f.IsPublic, RxTxFactor: f.RxTxFactor,
		VCPUs: f.VCPUs, RAM: f.RAM, Disk: &f.Disk, Swap: &f.Swap, Ephemeral: &f.Ephemeral,
	}).Err)
}

// SetExtraSpecs adds or overwrites extra specs, whether they are valid or not. See [Client.ExtraSpecRefusal].
func (c *Client) SetExtraSpecs(ctx context.Context, id string, specs map[string]string) error {
	if len(specs) == 0 {
		return nil
	}
	err := flavors.CreateExtraSpecs(retry.Repeatable(ctx), c.at(listsSpecs), url.PathEscape(id), flavors.ExtraSpecsOpts(specs)).Err
	return openstack.Wrapf(err, "setting extra specs")
}

// validatedSpec matches the keys that Nova has rules for.
var validatedSpec = regexp.MustCompile(`^((accel|aggregate_instance_extra_specs|capabilities|hw|hw_rng|hw_video|os|` +
	`pci_passthrough|powervm|quota|vmware|resources[^:]*|trait[^:]*):|(hide_hypervisor_id|group_policy)$)`)

// commonSpecs are valid in every release, which spares most previews the question.
var commonSpecs = []string{"hw_rng:allowed=True", "hw_rng:allowed=true", "hw:cpu_policy=shared", "hw:cpu_policy=dedicated"}

// ExtraSpecRefusal returns the reason for which Nova finds an extra spec invalid, or "" if it does not or cannot tell.
// It changes nothing: Nova validates before it looks for the flavor, so a request for one that cannot exist tells.
func (c *Client) ExtraSpecRefusal(ctx context.Context, key, value string) (string, error) {
	if !validatedSpec.MatchString(key) || slices.Contains(commonSpecs, key+"="+value) {
		return "", nil
	}
	err := flavors.CreateExtraSpecs(retry.Repeatable(ctx), c.at(validatesSpecs), noSuchFlavor(), flavors.ExtraSpecsOpts{key: value}).Err
	switch status := openstack.Status(err); {
	case status == http.StatusBadRequest:
		return reasonOf(err), nil
	case status > http.StatusUnauthorized && status <= http.StatusNotAcceptable:
		return "", nil
	}
	return "", openstack.Explain(err)
}

func noSuchFlavor() string { return "openstackx-probe-" + uuid.NewString() }

// reasonOf returns Nova's own message in an error.
func reasonOf(err error) string {
	if response, ok := errors.AsType[*openstack.Error](openstack.Explain(err)); ok {
		return cmp.Or(response.Reason, http.StatusText(response.Status))
	}
	return ""
}

// RemoveExtraSpec removes one extra spec, if it is there.
func (c *Client) RemoveExtraSpec(ctx context.Context, id, key string) error {
	err := flavors.DeleteExtraSpec(ctx, c.at(listsSpecs), url.PathEscape(id), url.PathEscape(key)).Err
	return openstack.Explain(openstack.IgnoreNotFound(err))
}

// SetFlavorDescription sets a description, or removes it if text is empty.
func (c *Client) SetFlavorDescription(ctx context.Context, id, text string) error {
	var description any
	if text != "" {
		description = text
	}
	compute := c.at(listsSpecs)
	body := map[string]any{"flavor": map[string]any{"description": description}}
	_, err := compute.Put(ctx, compute.ServiceURL("flavors", url.PathEscape(id)), body, nil,
		&gophercloud.RequestOpts{OkCodes: []int{http.StatusOK}})
	return openstack.Explain(err)
}

// FlavorProjects returns the IDs of the projects that may use a private flavor.
func (c *Client) FlavorProjects(ctx context.Context, id string) ([]string, error) {
	path := "flavors/" + url.PathEscape(id) + "/os-flavor-access"
	accesses, err := openstack.ListAll[flavors.FlavorAccess](ctx, c.at(listsSpecs), path, "flavor_access", nil)
	var projects []string
	for _, access := range accesses {
		projects = append(projects, access.TenantID)
	}
	return projects, err
}

// GrantFlavor gives a project access to a private flavor, unless it has that.
func (c *Client) GrantFlavor(ctx context.Context, id, project string) error {
	err := flavors.AddAccess(retry.Repeatable(ctx), c.at(listsSpecs), url.PathEscape(id), flavors.AddAccessOpts{Tenant: project}).Err
	if openstack.IsConflict(err) || projectIsGone(err) {
		return nil
	}
	return openstack.Wrapf(err, "granting access to the project %s", project)
}

// RevokeFlavor removes a project's access to a private flavor, if it has any.
func (c *Client) RevokeFlavor(ctx context.Context, id, project string) error {
	err := flavors.RemoveAccess(retry.Repeatable(ctx), c.at(listsSpecs), url.PathEscape(id), flavors.RemoveAccessOpts{Tenant: project}).Err
	if openstack.IsNotFound(err) || projectIsGone(err) {
		return nil
	}
	return openstack.Wrapf(err, "revoking the access of the project %s", project)
}

func projectIsGone(err error) bool { return strings.Contains(reasonOf(err), "is not a valid project") }

// DeleteFlavor deletes a flavor, if it exists. Nova does so even if servers use it.
func (c *Client) DeleteFlavor(ctx context.Context, id string) error {
	err := flavors.Delete(ctx, c.at(listsSpecs), url.PathEscape(id)).Err
	return openstack.Explain(openstack.IgnoreNotFound(err))
}

// MayManageFlavors asks the cloud's policy, whatever its roles are called, whether the user may manage flavors.
// Nova checks the policy before it looks for the flavor, so deleting one that cannot exist tells.
func (c *Client) MayManageFlavors(ctx context.Context) (bool, error) {
	err := c.DeleteFlavor(ctx, noSuchFlavor())
	if openstack.IsForbidden(err) {
		return false, nil
	}
	return err == nil, err
}

// ServersWithFlavor names the first few servers, of any project, that use a flavor. It returns "" if there are none.
func (c *Client) ServersWithFlavor(ctx context.Context, id string) (string, error) {
	const shown = 3
	compute := c.at(listsSpecs)
	query := url.Values{"all_tenants": {"1"}, "flavor": {id}, "limit": {fmt.Sprint(shown + 1)}}
	var page struct{ Servers []struct{ ID, Name string } }
	if _, err := compute.Get(ctx, compute.ServiceURL("servers")+"?"+query.Encode(), &page, nil); err != nil {
		return "", openstack.Explain(err)
	}
	if page.Servers == nil {
		return "", errors.New("the response has no list of servers")
	}
	var names []string
	for _, server := range page.Servers {
		names = append(names, fmt.Sprintf("server %q (%s)", server.Name, server.ID))
	}
	if len(names) > shown {
		names = append(names[:shown], "and more")
	}
	return strings.Join(names, ", "), nil
}
