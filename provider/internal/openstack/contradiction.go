package openstack

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// The stock provider's order of precedence lets a forgotten variable overrule what a stack names. This file refuses
// such a login, since we cannot change where the stock children would go.

// checkAgainst fails if the session is not at the URL, or of the user and project, that the given settings name.
func (s *Session) checkAgainst(given Settings) error {
	if found := s.contradiction(given.authInfo()); found != nil {
		cause := found.cause()
		switch {
		case given.Cloud != "":
			cause = fmt.Sprintf("the cloud %q comes first; remove one of the two settings", given.Cloud)
		case s.Login.Cloud != "":
			cause = claim{variables: []string{"CLOUD"}}.cause()
		}
		return fmt.Errorf("the provider's settings (openstack:*) name %s, because %s", found, cause)
	}
	if given.Cloud == "" {
		return nil
	}
	if found := s.contradiction(&s.Login.entry); found != nil {
		return fmt.Errorf("the cloud %q names %s, because %s", given.Cloud, found, found.cause())
	}
	return nil
}

// A claim is one part of a login: as it was named, and as it turned out. The variables, without OS_, can overrule it.
type claim struct {
	what, named, actual string
	variables           []string
}

func (c claim) String() string {
	return fmt.Sprintf("the %s %q, but the login is with %q", c.what, c.named, cmp.Or(c.actual, "none"))
}

func (c claim) cause() string {
	for _, name := range c.variables {
		if os.Getenv("OS_"+name) != "" {
			return "OS_" + name + " in the environment comes first; unset it, or correct the setting"
		}
	}
	return "a token or an application credential has its own user and project; correct the setting, or use other credentials"
}

func (s *Session) contradiction(named *clientconfig.AuthInfo) *claim {
	user, project := s.Token.User, s.Token.Project
	credential := cmp.Or(s.Token.ApplicationCredential, &applicationCredential{})
	ofUser := []string{"TOKEN", "AUTH_TOKEN", "APPLICATION_CREDENTIAL_ID", "USER_ID"}
	ofProject := []string{"TENANT_ID", "PROJECT_ID", "APPLICATION_CREDENTIAL_ID", "APPLICATION_CREDENTIAL_NAME", "TOKEN", "AUTH_TOKEN"}

	claims := []claim{{"application credential", named.ApplicationCredentialID, credential.ID, ofUser}}
	if !s.isAt(named.AuthURL) {
		claims = append(claims, claim{"auth URL", fetch.Redact(named.AuthURL), fetch.Redact(s.Login.Auth.IdentityEndpoint), nil})
	}
	// An ID overrules a name beside it, which may be out of date.
	if named.UserID != "" {
		claims = append(claims, claim{"user ID", named.UserID, user.ID, ofUser})
	} else {
		claims = append(claims, claim{"user", named.Username, user.Name, ofUser},
			claim{"user's domain", named.UserDomainName, user.Domain.Name, append(ofUser, "USER_DOMAIN_ID")})
	}
	switch {
	case named.SystemScope != "":
	case named.ProjectID != "":
		claims = append(claims, claim{"project ID", named.ProjectID, project.ID, ofProject})
	default:
		claims = append(claims, claim{"project", named.ProjectName, project.Name, ofProject},
			claim{"project's domain", named.ProjectDomainName, project.Domain.Name, append(ofProject, "PROJECT_DOMAIN_ID")})
	}
	for _, c := range claims {
		if c.named != "" && !strings.EqualFold(c.named, c.actual) {
			return &c
		}
	}
	return nil
}

// isAt tells whether an auth URL is empty or leads to the session's Keystone, by any of its endpoints.
func (s *Session) isAt(authURL string) bool {
	root := func(url string) string {
		return strings.ToLower(strings.TrimSuffix(strings.TrimRight(url, "/"), "/v3"))
	}
	return authURL == "" || root(authURL) == root(s.Login.Auth.IdentityEndpoint) ||
		slices.ContainsFunc(s.endpoints("identity"), func(e tokens.Endpoint) bool { return root(e.URL) == root(authURL) })
}
