package orc

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/cacert"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/orc/cloudsyaml"
	"github.com/openstackx/pulumi-openstackx/provider/orc/installer"
)

// savedChild has the outputs that the plan reads, of any of the children.
type savedChild struct {
	Description any `pulumi:"description"`
	Namespace   any `pulumi:"namespace"`
	SecretName  any `pulumi:"secretName"`
	FixedName   any `pulumi:"fixedName"`
	Resources   any `pulumi:"resources"`
	Version     any `pulumi:"release"`
	Value       any `pulumi:"value"`
}

// own returns what the state has of a child that is one of this package's resources.
func (p *plan) own(c *component.Context, resource, name string) (savedChild, bool) {
	saved, exists := p.saved[component.ChildKey{Type: "openstackx:index:" + resource, Name: c.Child(name)}]
	return saved, exists
}

// A plan is a checked OrcBootstrap.
type plan struct {
	*Args
	// installer is nil without `install`.
	installer *installer.Installer
	// versionChange is the summary's sentence about another release of ORC.
	versionChange string
	// cloud lacks its credentials unless they came from cloudsYaml.
	cloud input.Value[cloudsyaml.Cloud]
	// description is that of the application credential, if there is to be one.
	description input.Value[string]
	// stockCredential names the child that release 0.1.0 created for it, which stays until it is rotated.
	stockCredential string
	// keystoneRegion is set if the stock provider's own region has no identity endpoint.
	keystoneRegion string

	settings kube.Settings
	saved    map[component.ChildKey]savedChild
	// instance is random, and in the stack's state before anything is created with it.
	instance input.Value[string]
	// foreignNamespaces are those of the installer that exist without this component.
	foreignNamespaces []string
}

func makePlan(c *component.Context, args *Args) *plan {
	args.check(c.Problems)
	p := &plan{Args: args}
	var settingsErr, stateErr error
	p.settings, settingsErr = kube.SettingsOf(c)
	p.saved, stateErr = component.SavedChildren[savedChild](c)
	c.Problems.Add("", cmp.Or(settingsErr, stateErr))
	if args.Install {
		p.planInstaller(c)
	}
	if args.CloudsYaml.Set {
		p.cloud = givenCloud(args, c.Problems)
	} else {
		p.useOwnCloud(c)
	}
	p.cloud = seenFromCluster(p.cloud, args, c.Problems)
	if settingsErr == nil && stateErr == nil {
		p.planCluster(c)
	}
	return p
}

func givenCloud(args *Args, problems *problem.List) input.Value[cloudsyaml.Cloud] {
	given := input.Derive(cloudsyaml.Cloud{}, args.CloudsYaml, args.CloudName, args.Region)
	if given.Known() {
		given.V = cloudsyaml.Read(args.CloudsYaml.V, cloudsyaml.Choice{
			CloudName: args.CloudName.V, Fallback: defaultCloudName, Region: args.Region.V,
			HasAuthURL: args.AuthURL.Set, HasCACert: args.CACert.Set,
		}, problems)
	}
	return given
}

// useOwnCloud takes the cloud as the stack itself reaches it.
func (p *plan) useOwnCloud(c *component.Context) {
	needsNew := p.planCredential(c)
	earlier := c.Problems.Len()
	session := c.Cloud(p.Region)
	if session == nil {
		if c.Problems.Len() > earlier {
			c.Problems.Addf("cloudsYaml", "is required, unless the stack itself can authenticate to OpenStack")
		}
		p.cloud = input.Unknown[cloudsyaml.Cloud]()
		return
	}
	// Whoever previews with read-only credentials will deploy with others.
	onlyPreviews := c.DryRun() && len(session.Token.Roles) == 1 && session.HasRole("reader")
	if needsNew && !onlyPreviews {
		checkIdentity(session, p.Roles, c.Problems)
	}

	login := session.Login
	own := cloudsyaml.Cloud{
		Auth: map[string]string{"auth_url": login.Auth.IdentityEndpoint}, Region: session.Region,
		EndpointType: strings.TrimSuffix(login.EndpointType, "URL"), Insecure: login.Insecure != nil && *login.Insecure,
	}
	var err error
	if p.EndpointType.Known() && !p.AuthURL.Set {
		own.Auth["auth_url"], err = session.IdentityEndpoint(string(p.EndpointType.V))
		c.Problems.Add("endpointType", err)
	}
	if login.CACertFile != "" && !p.CACert.Set {
		own.CACert, err = cacert.Read(login.CACertFile)
		c.Problems.Add("openstack:cacertFile", err)
	}
	if own.Insecure && !p.CACert.Set {
		c.Warnf("like the stack's provider, ORC will not verify the cloud's certificates; set `caCert` so that it does")
	}
	p.cloud, p.keystoneRegion = input.Derive(own, p.Region), session.IdentityRegion()
}

// planCredential tells whether this run has to create an application credential.
func (p *plan) planCredential(c *component.Context) bool {
	deployedAs := func(token, name string, description input.Value[string]) bool {
		saved, exists := p.saved[component.ChildKey{Type: token, Name: name}]
		return exists && (saved.Description == description.V || description.Unknown)
	}
	p.Roles = slices.Compact(slices.Sorted(slices.Values(p.Roles)))
	p.description = input.Convert(p.CredentialGeneration.Or(0), func(generation int) string {
		return fmt.Sprintf("For the OpenStack Resource Controller, generation %d", generation)
	})
	stock := c.Child("credential")
	if len(p.Roles) > 0 {
		digest := sha256.Sum256([]byte(strings.Join(p.Roles, "\n")))
		stock += fmt.Sprintf("-%x", digest[:4])
	}
	if deployedAs("openstack:identity/applicationCredential:ApplicationCredential", stock, p.description) {
		p.stockCredential = stock
		return false
	}
	if len(p.Roles) > 0 {
		p.description.V += fmt.Sprintf(", with the roles %q", p.Roles)
	}
	return !deployedAs("openstackx:index:OrcCredentials", c.Child("credentials"), p.description)
}

func checkIdentity(session *openstack.Session, roles []string, problems *problem.List) {
	token := session.Token
	switch {
	case token.ApplicationCredential != nil && token.ApplicationCredential.Restricted:
		problems.Addf("cloudsYaml", "the stack authenticates with a restricted application credential, "+
			"which cannot create one for ORC; pass `cloudsYaml`, or authenticate with a password or an unrestricted credential")
	case token.Project.ID == "":
		problems.Addf("cloudsYaml", "the stack's token is not scoped to a project, so it cannot create an application credential "+
			"for ORC; pass `cloudsYaml`")
	}
	var granted []string
	for _, role := range token.Roles {
		granted = append(granted, role.Name)
	}
	for _, role := range roles {
		if !slices.Contains(granted, role) {
			problems.Addf("roles", "%s does not have the role %q in the project %s; %s",
				token.User.Name, role, token.Project.Name, problem.Hint(role, granted))
		}
	}
}

// seenFromCluster applies the inputs that say how the cluster reaches the cloud.
func seenFromCluster(base input.Value[cloudsyaml.Cloud], args *Args, problems *problem.List) input.Value[cloudsyaml.Cloud] {
	seen := base.V
	seen.EndpointType = cmp.Or(string(args.EndpointType.V), seen.EndpointType)
	if args.AuthURL.Known() {
		problems.Add("authUrl", cloudsyaml.CheckAuthURL(args.AuthURL.V))
		if base.Known() {
			seen.Auth["auth_url"] = args.AuthURL.V
		}
	}
	if args.CACert.Known() {
		var err error
		seen.CACert, err = cacert.Read(args.CACert.V)
		seen.Insecure = false
		problems.Add("caCert", err)
	}
	return input.Derive(seen, base, args.EndpointType, args.AuthURL, args.CACert)
}
