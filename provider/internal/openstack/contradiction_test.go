package openstack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The fake's every token is for the project demo (p).
func TestALoginThatContradictsTheSettingsIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		edit        func(*Settings)
		variable    string
		wantMessage string
	}{
		"the same in other letters": {edit: func(s *Settings) { s.UserName, s.TenantName = "Alice", "DEMO" }, variable: "OS_CLOUD=here"},
		"an unversioned URL":        {edit: func(s *Settings) { s.AuthURL = strings.TrimSuffix(s.AuthURL, "v3") }, variable: "OS_CLOUD=here"},
		"an ID and an old name":     {edit: func(s *Settings) { s.TenantID, s.TenantName = "p", "old" }},
		"nothing is named":          {edit: func(s *Settings) { *s = Settings{} }, variable: "OS_CLOUD=renamed"},
		"another URL": {func(s *Settings) { s.AuthURL = "https://127.0.0.1:1/v3" }, "OS_CLOUD=here",
			`the auth URL "https://127.0.0.1:1/v3", but the login is with "http://127.0.0.1:\d+/v3", because OS_CLOUD in`},
		"another project": {func(s *Settings) { s.TenantName = "staging" }, "OS_PROJECT_ID=p",
			`the project "staging", but the login is with "demo", because OS_PROJECT_ID in`},
		"another project's ID": {func(s *Settings) { s.TenantID = "q" }, "OS_CLOUD=here", `the project ID "q".*OS_CLOUD in`},
		"another user":         {func(s *Settings) { s.UserName = "ann" }, "OS_AUTH_TOKEN=token-0", `the user "ann".*OS_AUTH_TOKEN in`},
		"an application credential": {func(s *Settings) { *s = Settings{ApplicationCredentialID: "ci"} }, "OS_CLOUD=here",
			`the application credential "ci", but the login is with "none", because OS_CLOUD in`},
		"two settings": {func(s *Settings) { s.Cloud, s.TenantName = "here", "staging" }, "", `because the cloud "here" comes first`},
		"a cloud's project": {func(s *Settings) { *s = Settings{Cloud: "renamed"} }, "OS_PROJECT_ID=p",
			`the cloud "renamed" names the project "staging", but the login is with "demo", because OS_PROJECT_ID in`},
	} {
		t.Run(name, func(t *testing.T) {
			cloud := newFakeCloud(t)
			entry := "{auth: {auth_url: " + cloud.URL + "/v3, username: alice, password: x, project_name: %s}}"
			inFolderWith(t, map[string]string{"clouds.yaml": fmt.Sprintf("clouds: {here: "+entry+", renamed: "+entry+"}", "demo", "staging")})
			t.Setenv("OS_DEFAULT_DOMAIN", "default")
			if variable, value, given := strings.Cut(c.variable, "="); given {
				t.Setenv(variable, value)
			}
			settings := cloud.settings()
			c.edit(&settings)
			if _, err := settings.Connect(t.Context(), ""); c.wantMessage == "" {
				assert.NoError(t, err)
			} else if assert.Error(t, err) {
				assert.Regexp(t, c.wantMessage, err.Error())
			}
		})
	}
}
