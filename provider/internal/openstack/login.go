package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// A Login is what settings, environment and clouds.yaml come to together.
type Login struct {
	Settings
	Auth gophercloud.AuthOptions

	// origin tells the user where the credentials came from.
	origin   string
	authType clientconfig.AuthType
	// entry is the cloud's `auth`, before the environment has filled its gaps.
	entry clientconfig.AuthInfo
	// regions is the cloud's `regions:` list, and selectedRegion the one whose values were applied.
	regions        []clientconfig.Region
	selectedRegion string
	// clientInterface is the kind of endpoint that the openstack command would use. The stock provider ignores it.
	clientInterface string
}

// Resolve follows the stock provider's order of precedence, its quirks included, so that both reach one project.
func (s Settings) Resolve() (*Login, error) {
	l := &Login{
		Settings: s.withEnvironment(),
		origin:   "the provider's settings (openstack:*) and the OS_* variables that fill their gaps",
		authType: clientconfig.AuthType(os.Getenv("OS_AUTH_TYPE")),

		clientInterface: os.Getenv("OS_INTERFACE"),
	}
	if !slices.Contains([]string{"", "public", "internal", "admin"}, strings.TrimSuffix(l.EndpointType, "URL")) {
		return nil, fmt.Errorf("endpointType: %q is not valid; use public, internal or admin", l.EndpointType)
	}
	options := &clientconfig.ClientOpts{Cloud: l.Cloud, RegionName: l.Region}
	switch {
	case l.Cloud != "":
		if err := l.readCloudFiles(options); err != nil {
			return nil, fmt.Errorf("cannot use the cloud %q: %v", l.Cloud, err)
		}
	case l.AuthURL != "":
		options.AuthInfo = l.authInfo()
	default:
		return nil, errors.New("no OpenStack cloud is configured; run `pulumi config set openstack:cloud NAME` " +
			"with a name from clouds.yaml, or source an openrc file")
	}
	auth, err := clientconfig.AuthOptions(options)
	if err == nil {
		l.Auth = *auth
		err = checkComplete(l.Auth)
	}
	if err != nil {
		return nil, fmt.Errorf("the OpenStack credentials are incomplete: %s; check %s%s",
			whatIsMissing(err), l.origin, l.authTypeAdvice())
	}
	if !fetch.IsURL(auth.IdentityEndpoint) {
		return nil, fmt.Errorf("the auth URL in %s must start with https:// or http://", l.origin)
	}
	// A token cannot be renewed with itself.
	l.Auth.AllowReauth = (l.AllowReauth == nil || *l.AllowReauth) && auth.TokenID == ""
	return l, nil
}

// ResolveRegion returns the region that the settings come to. It needs no credentials, and is empty if they name none.
func (s Settings) ResolveRegion() string {
	l := &Login{Settings: s.withEnvironment()}
	if l.Region == "" && l.Cloud != "" {
		// A provider whose cloud cannot be read reports that itself.
		_ = l.readCloudFiles(&clientconfig.ClientOpts{Cloud: l.Cloud})
	}
	return l.Region
}

// checkComplete builds the request to Keystone without sending it.
func checkComplete(auth gophercloud.AuthOptions) error {
	scope, err := auth.ToTokenV3ScopeMap()
	if err == nil {
		_, err = auth.ToTokenV3CreateMap(scope)
	}
	return err
}

func whatIsMissing(err error) string {
	switch {
	case errors.As(err, &gophercloud.ErrMissingInput{}):
		return "there is no auth URL"
	case errors.As(err, &gophercloud.ErrMissingPassword{}):
		return "there is no password, token or application credential (OS_PASSWORD can supply the password)"
	case errors.As(err, &gophercloud.ErrUsernameOrUserID{}):
		return "exactly one of the user's name and ID is needed"
	case errors.As(err, &gophercloud.ErrDomainIDOrDomainName{}):
		return "exactly one of the name and ID of the user's domain is needed"
	case errors.As(err, &gophercloud.ErrScopeDomainIDOrDomainName{}):
		return "exactly one of the name and ID of the project's domain is needed"
	}
	return err.Error()
}

// authTypeAdvice explains why single sign-on, which works in the openstack command, does not here.
func (l *Login) authTypeAdvice() string {
	supported := []string{"", "password", "token", "applicationcredential"}
	if slices.Contains(supported, strings.TrimPrefix(string(l.authType), "v3")) {
		return ""
	}
	return fmt.Sprintf(". The auth type %s is not supported; "+
		"use an application credential, or a token from `openstack token issue`", l.authType)
}

func (s Settings) authInfo() *clientconfig.AuthInfo {
	info := &clientconfig.AuthInfo{
		AuthURL: s.AuthURL, Token: s.Token, Username: s.UserName, UserID: s.UserID, Password: s.Password,
		ApplicationCredentialID: s.ApplicationCredentialID, ApplicationCredentialName: s.ApplicationCredentialName,
		ApplicationCredentialSecret: s.ApplicationCredentialSecret,
		ProjectID:                   s.TenantID, ProjectName: s.TenantName,
		DomainID: s.DomainID, DomainName: s.DomainName, DefaultDomain: cmp.Or(s.DefaultDomain, "default"),
		UserDomainID: s.UserDomainID, UserDomainName: s.UserDomainName,
		ProjectDomainID: s.ProjectDomainID, ProjectDomainName: s.ProjectDomainName,
	}
	if s.SystemScope != nil && *s.SystemScope {
		info.SystemScope = "true"
	}
	return info
}
