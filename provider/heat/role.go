package heat

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
)

// Every release recognises the roles and stack domains of other HeatServices by these descriptions.
const (
	roleDescription        = "Shared by the cloud's Heats (openstackx)"
	stackDomainDescription = "Projects and users of Heat's stacks"
)

// HeatRole is a Keystone role that all Heat services of a cloud share. The stock resource fails if the role exists,
// and deleting it would delete everyone's assignments.
type HeatRole struct{}

var (
	_ infer.CustomRead[RoleArgs, RoleArgs] = HeatRole{}
	_ infer.CustomDelete[RoleArgs]         = HeatRole{}
)

// RoleArgs are both the inputs and the state.
type RoleArgs struct {
	Name string `pulumi:"name"`
}

// findRole looks a role up by name, as Heat does. The role is nil if it is missing.
func findRole(ctx context.Context, name string) (client keystone.Client, role *keystone.Entry, err error) {
	session, err := openstack.Connect(ctx, "")
	if err != nil {
		return client, nil, err
	}
	client, err = keystone.New(session)
	if err != nil {
		return client, nil, err
	}
	found, err := client.List(ctx, keystone.Roles, url.Values{"name": {name}})
	if openstack.IsForbidden(err) {
		return client, nil, fmt.Errorf("a HeatService needs the admin role, even for a preview or a refresh: %w", err)
	}
	if len(found) == 0 {
		return client, nil, err
	}
	return client, &found[0], nil
}

// Create leaves an existing role unchanged.
func (HeatRole) Create(ctx context.Context, req infer.CreateRequest[RoleArgs]) (infer.CreateResponse[RoleArgs], error) {
	response := infer.CreateResponse[RoleArgs]{ID: req.Inputs.Name, Output: req.Inputs}
	if req.DryRun {
		return response, nil
	}
	client, role, err := findRole(ctx, req.Inputs.Name)
	if err != nil || role != nil {
		return response, err
	}
	return response, client.CreateRole(ctx, req.Inputs.Name, roleDescription)
}

// Read detects a deleted role.
func (HeatRole) Read(
	ctx context.Context, req infer.ReadRequest[RoleArgs, RoleArgs],
) (infer.ReadResponse[RoleArgs, RoleArgs], error) {
	_, role, err := findRole(ctx, req.ID)
	if role == nil {
		return infer.ReadResponse[RoleArgs, RoleArgs]{}, err
	}
	args := RoleArgs{Name: req.ID}
	return infer.ReadResponse[RoleArgs, RoleArgs]{ID: req.ID, Inputs: args, State: args}, nil
}

// Delete removes the role only if some HeatService created it and nothing needs it any more.
func (HeatRole) Delete(ctx context.Context, req infer.DeleteRequest[RoleArgs]) (response infer.DeleteResponse, err error) {
	client, role, err := findRole(ctx, req.State.Name)
	if role == nil || role.Description != roleDescription {
		return response, err
	}
	reason, err := reasonToKeep(ctx, client, role.ID)
	if err != nil {
		return response, fmt.Errorf("checking whether the role %s is in use: %w", role.Name, err)
	}
	if reason != "" {
		p.GetLogger(ctx).Infof("keeping the role %s, because %s", role.Name, reason)
		return response, nil
	}
	return response, client.Delete(ctx, keystone.Roles, role.ID)
}

func reasonToKeep(ctx context.Context, client keystone.Client, roleID string) (string, error) {
	// Another HeatService has its stack domain long before it is in the catalog. Our own domain is gone by now.
	domains, err := client.List(ctx, keystone.Domains, nil)
	if err != nil {
		return "", err
	}
	for _, domain := range domains {
		if strings.HasPrefix(domain.Description, stackDomainDescription+ownerPrefix) {
			return "the Heat with the stack domain " + domain.Name + " needs it", nil
		}
	}
	services, err := client.List(ctx, keystone.Services, url.Values{"type": {"orchestration"}})
	if err != nil {
		return "", err
	}
	for _, service := range services {
		if service.Enabled && !strings.Contains(service.Description, ownerPrefix) {
			return "the orchestration service " + service.ID + " may need it", nil
		}
	}
	assignments, err := client.List(ctx, keystone.Assignments, url.Values{"role.id": {roleID}})
	if err != nil || len(assignments) > 0 {
		return "it is still assigned; see `openstack role assignment list --role " + roleID + "`", err
	}
	prior, err := client.ImpliedBy(ctx, roleID)
	if prior == "" {
		return "", err
	}
	return "the role " + prior + " implies it", nil
}
