package heat

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/projects"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/cacert"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
)

// cloud is what Heat needs to know about the cloud.
type cloud struct {
	// keystone is nil in a preview that cannot sign in yet.
	keystone   *keystone.Client
	keystoneID input.Value[string]
	// hasStacks tells whether Keystone knows of stacks of this Heat.
	hasStacks              input.Value[bool]
	region, endpointType   input.Value[string]
	authURL, publicAuthURL input.Value[string]
	caCert                 input.Value[string]
	// keystoneRegion is where Heat finds Keystone in the catalog.
	keystoneRegion string
	// identityRegion is the `region` of the Keystone children. It is absent if the provider's own region has Keystone.
	identityRegion input.Value[string]
	project        input.Value[projects.Project]
	// roleIDs holds the IDs of all roles, by name.
	roleIDs input.Value[map[string]string]
}

func (p *plan) planCloud(c *component.Context) {
	unknown := input.Unknown[string]()
	endpointType := p.EndpointType.Or("internal")
	p.cloud = cloud{
		region: unknown, authURL: unknown, publicAuthURL: unknown, caCert: p.CACert,
		endpointType: input.Derive(string(endpointType.V), endpointType),
		roleIDs:      input.Unknown[map[string]string](), keystoneID: unknown, hasStacks: input.Unknown[bool](),
	}
	session := c.Cloud(p.Region)
	if session != nil && !session.HasRole("admin") {
		c.Problems.Addf("", "registering Heat in Keystone needs the admin role, which the user %q does not have in the project %q",
			session.Token.User.Name, session.Token.Project.Name)
		session = nil
	}
	p.cloud.project = component.LookUp(c, session, c.Problems, p.ServiceProject, keystone.FindProject)
	if project := p.cloud.project; project.Known() && !project.V.Enabled {
		c.Problems.Addf(project.Path, "is disabled, so Heat could not sign in to it; enable it, or choose another")
	}
	p.ownerID = remember.Once(c, keep("mark", input.NonZero(p.deployed.ownerID)))
	if session != nil {
		p.isNew = p.ownerID.Unknown
		p.cloud.readCatalog(session, p.Region, c.Problems)
		c.Problems.Add("", p.readKeystone(c.Context.Context(), session, c.Problems))
	}
	if p.AuthURL.Set {
		p.cloud.authURL = p.AuthURL
	}
	if caCert := &p.cloud.caCert; caCert.Known() {
		var err error
		caCert.V, err = cacert.Read(caCert.V)
		c.Problems.Add(caCert.Path, err)
	}
}

func (c *cloud) readCatalog(session *openstack.Session, region input.Value[string], problems *problem.List) {
	c.region = input.Derive(session.Region, region)
	if session.Region == "" {
		problems.Addf("region", "is required for Heat's endpoints, because the provider has no region")
	}
	c.identityRegion = input.NonZero(session.IdentityRegion())
	public, err := session.IdentityEndpoint("public")
	problems.Add("region", err)
	c.publicAuthURL = input.Of(public)
	if c.endpointType.Known() {
		// Heat's middleware looks this endpoint up even if authUrl is set.
		address, err := session.IdentityEndpoint(c.endpointType.V)
		problems.Add("endpointType", err)
		c.authURL = input.Derive(address, c.endpointType)
		c.keystoneRegion = session.KeystoneRegion(c.endpointType.V)
	}
	if file := session.Login.CACertFile; file != "" && !c.caCert.Set {
		c.caCert = input.Of(file)
		c.caCert.Path = "openstack:cacertFile"
	}
}

// readKeystone reads the roles, and reports conflicts with another Heat.
func (p *plan) readKeystone(ctx context.Context, session *openstack.Session, problems *problem.List) error {
	client, err := keystone.New(session)
	if err != nil {
		return err
	}
	if err := checkCloud(ctx, session, client, p.deployed.keystoneID, p.deployed.domainID); err != nil {
		return err
	}
	stacks, err := countStacks(ctx, client, p.deployed.domainID, "")
	if err != nil {
		return err
	}
	p.cloud.keystone, p.cloud.keystoneID, p.cloud.hasStacks = &client, input.Of(keystone.ServiceID(session)), input.Of(stacks > 0)
	roles, err := client.List(ctx, keystone.Roles, nil)
	if err != nil {
		return err
	}
	p.cloud.roleIDs = input.Of(map[string]string{})
	for _, role := range roles {
		p.cloud.roleIDs.V[strings.ToLower(role.Name)] = role.ID
	}

	checkIsFree := func(kind string, collection keystone.Collection, name input.Value[string], filter url.Values) {
		filter.Set("name", name.V)
		found, err := client.List(ctx, collection, filter)
		problems.Add("", err)
		if slices.ContainsFunc(found, p.hasOtherOwner) {
			problems.Addf(name.Path, "the %s %q already exists and does not belong to this component; choose another name",
				kind, name)
		}
	}
	if p.StackDomain.Known() {
		checkIsFree("domain", keystone.Domains, p.StackDomain, url.Values{})
	}
	if project := p.cloud.project; p.ServiceUser.Known() && project.Known() {
		checkIsFree("user", keystone.Users, p.ServiceUser, url.Values{"domain_id": {project.V.DomainID}})
		problems.Add(p.ServiceProject.Path, p.checkUserStays(ctx, client))
	}
	return p.checkRegionIsFree(ctx, client, problems)
}

// checkUserStays refuses what Keystone would. A new user instead would lose the trusts of all existing stacks.
func (p *plan) checkUserStays(ctx context.Context, client keystone.Client) error {
	users, err := client.List(ctx, keystone.Users, url.Values{"name": {p.ServiceUser.V}})
	for _, user := range users {
		if !p.hasOtherOwner(user) && user.DomainID != p.cloud.project.V.DomainID {
			return fmt.Errorf("is in another domain than Heat's service user, which Keystone cannot move; "+
				"choose a project in the domain %s", user.DomainID)
		}
	}
	return err
}

// checkRegionIsFree matters because Keystone accepts a second endpoint, and clients then pick either one.
func (p *plan) checkRegionIsFree(ctx context.Context, client keystone.Client, problems *problem.List) error {
	services, err := client.List(ctx, keystone.Services, nil)
	if err != nil {
		return err
	}
	inRegion := func(endpoint keystone.Entry) bool { return endpoint.Enabled && endpoint.Region == p.cloud.region.V }
	for _, service := range services {
		isHeat := service.Type == p.api.serviceType || service.Type == p.cfn.serviceType
		if !isHeat || !service.Enabled || !p.hasOtherOwner(service) {
			continue
		}
		endpoints, err := client.List(ctx, keystone.Endpoints, url.Values{"service_id": {service.ID}})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(endpoints, inRegion) {
			problems.Addf("region", "%s already has another %s service; to replace it, run `openstack service set --disable %s`",
				p.cloud.region, service.Type, service.ID)
		}
	}
	return nil
}

// ownerPrefix precedes the owner ID in the description of everything that a HeatService creates in Keystone.
const ownerPrefix = " (openstackx "

func (p *plan) description(text string) pulumi.StringPtrInput {
	return input.StringPtr(input.Derive(text+ownerPrefix+p.ownerID.V+")", p.ownerID))
}

func (p *plan) hasOtherOwner(entry keystone.Entry) bool {
	return p.isNew || !strings.Contains(entry.Description, p.ownerID.V)
}
