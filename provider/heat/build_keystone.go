package heat

import (
	"context"
	"net/url"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/identity"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

func (p *plan) domainAdmin() input.Value[string] {
	return input.Derive(p.ServiceUser.V+"_domain_admin", p.ServiceUser)
}

// accounts are what must exist in Keystone before Heat starts.
type accounts struct {
	children         []pulumi.Resource
	domainID, userID pulumi.IDOutput
}

// addAccounts makes the domain and the users wait for `ready`: a new name or password locks the running pods out, so it
// must not be set while something can still keep their successors from starting.
func (b *builder) addAccounts(ready pulumi.ResourceOption) accounts {
	ready = pulumi.Composite(ready, b.accountHooks())
	var needed []pulumi.Resource
	for _, role := range []string{"heat_stack_owner", "heat_stack_user"} {
		inputs := func(a *RoleArgs) component.Inputs { return component.Inputs{&a.Name: role} }
		needed = append(needed, kube.AddOwn(b.Builder, &HeatRole{}, role, inputs))
	}
	region, project := input.StringPtr(b.cloud.identityRegion), b.cloud.project
	// pulumi-openstack has no domain resource, but Keystone exposes each domain as a project.
	// The domain must be deleted before the roles, which are kept while any stack domain exists.
	domain := kube.Add(b.Builder, identity.NewProject, "domain", &identity.ProjectArgs{
		Name: input.StringPtr(b.StackDomain), IsDomain: pulumi.Bool(true),
		Description: b.description(stackDomainDescription), Region: region,
	}, pulumi.DependsOn(needed), ready)
	if b.Err != nil {
		return accounts{}
	}
	projectDomain := input.StringPtr(input.Derive(project.V.DomainID, project))
	user := b.addUser("user", "Heat's service user", b.ServiceUser, b.secrets.serviceUser, projectDomain, ready)
	admin := b.addUser("domain-admin", "Heat's stack domain admin", b.domainAdmin(), b.secrets.domainAdmin, domain.ID(), ready)
	if b.Err != nil {
		return accounts{}
	}
	needed = append(needed, user, admin)

	roleIDs := b.cloud.roleIDs
	assign := func(child, role string, args identity.RoleAssignmentArgs) {
		args.RoleId, args.Region = input.String(input.Derive(roleIDs.V[role], roleIDs)), region
		needed = append(needed, kube.Add(b.Builder, identity.NewRoleAssignment, child+"-"+role, &args))
	}
	inProject := identity.RoleAssignmentArgs{UserId: user.ID(), ProjectId: input.StringPtr(input.Derive(project.V.ID, project))}
	assign("user", "admin", inProject)
	// Keystone creates the service role only since 2023.2.
	if roleIDs.Unknown || roleIDs.V["service"] != "" {
		assign("user", "service", inProject)
	}
	assign("domain-admin", "admin", identity.RoleAssignmentArgs{UserId: admin.ID(), DomainId: domain.ID()})
	return accounts{needed, domain.ID(), user.ID()}
}

func (b *builder) addUser(
	child, description string, name, password input.Value[string], domain pulumi.StringPtrInput, ready pulumi.ResourceOption,
) *identity.User {
	return kube.Add(b.Builder, identity.NewUser, child, &identity.UserArgs{
		Name: input.StringPtr(name), Password: input.StringPtr(password), DomainId: domain,
		Description: b.description(description), Region: input.StringPtr(b.cloud.identityRegion),
		// Password policies meant for people would lock the service out.
		IgnoreChangePasswordUponFirstUse: pulumi.Bool(true),
		IgnorePasswordExpiry:             pulumi.Bool(true),
		IgnoreLockoutFailureAttempts:     pulumi.Bool(true),
	}, ready)
}

// addCatalogEntry returns the endpoints' URLs.
func (b *builder) addCatalogEntry(a api, check pulumi.Resource) (public, internal pulumi.StringOutput) {
	region := input.StringPtr(b.cloud.identityRegion)
	service := kube.Add(b.Builder, identity.NewServiceV3, a.serviceType, &identity.ServiceV3Args{
		Name: pulumi.String(a.serviceName), Type: pulumi.String(a.serviceType),
		Description: b.description("Heat's " + a.serviceType + " API"), Region: region,
	})
	if b.Err != nil {
		return public, internal
	}
	leftovers := func(ctx context.Context, child *pulumi.ResourceHookArgs) error {
		return b.deleteLeftoverEndpoints(ctx, a, child)
	}
	cleanUp := pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: b.hook(a.serviceType+"-leftovers", leftovers, false)})
	addEndpoint := func(endpointType string, address input.Value[url.URL]) *identity.EndpointV3 {
		return kube.Add(b.Builder, identity.NewEndpointV3, a.serviceType+"-"+endpointType, &identity.EndpointV3Args{
			Name: pulumi.String(a.serviceName), ServiceId: service.ID(), Interface: pulumi.String(endpointType),
			Url: input.String(urlText(address, a.path)), EndpointRegion: input.String(b.cloud.region), Region: region,
		}, b.after(check), cleanUp)
	}
	publicEndpoint, internalEndpoint := addEndpoint("public", a.public), addEndpoint("internal", a.internal)
	if b.Err != nil {
		return public, internal
	}
	return publicEndpoint.Url, internalEndpoint.Url
}

// addGuard must come last.
func (b *builder) addGuard(guarded accounts) {
	if b.Err != nil {
		return
	}
	kube.AddOwn(b.Builder, &HeatGuard{}, "guard", func(a *GuardArgs) component.Inputs {
		return component.Inputs{
			&a.Connection: b.connection, &a.Name: b.Namespace, &a.KeystoneID: b.cloud.keystoneID,
			&a.DomainID: guarded.domainID, &a.UserID: guarded.userID, &a.AllowInUse: b.AllowInUse,
		}
	}, b.Context.AfterAll())
}
