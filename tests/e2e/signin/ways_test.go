package signin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// One stack goes through all the ways. Each must write to an image of ours and to a stock one, and replace neither.
func TestEveryOrdinarySignIn(t *testing.T) {
	t.Parallel()
	project := lab.NewProject(t)
	user := project.NewUser(t)
	front, regions, decoy := faultproxy.NewTLS(t, user), faultproxy.New(t, user), imagesource.New(t)
	stack := newStack(t, project, "")
	configFile := "Pulumi." + stack.Name + ".yaml"
	noConfig, err := os.ReadFile(filepath.Join(stack.Dir, configFile))
	require.NoError(t, err)

	secrets := []string{user.Password}
	var ids map[string]string
	way := func(name string, prepare func(t *testing.T) *cli.Stack) {
		t.Run(name, func(t *testing.T) {
			stack.Program(oursAndStock(name))
			defer stack.WriteFile(configFile, string(noConfig))
			result := prepare(t).Up("--diff")
			assert.Equal(t, map[string]string{"ours": name, "stock": name}, imagesOf(t, project, "note"))
			if ids == nil {
				ids = imagesOf(t, project, "id")
			} else {
				assert.Equal(t, ids, imagesOf(t, project, "id"))
				assert.Equal(t, []string{"update"}, result.Ops(":ImageSeries"))
				assert.Equal(t, []string{"update"}, result.Ops(":Image"))
			}
			for _, secret := range secrets {
				assert.NotContains(t, result.Output+stack.State(), secret)
			}
		})
	}
	configured := func(t *testing.T, settings ...string) *cli.Stack {
		stack.With(t).Must(append([]string{"config", "set-all"}, settings...)...)
		return withOnly(t, stack)
	}

	way("openstack:cloud", func(t *testing.T) *cli.Stack {
		configured(t, "--plaintext=openstack:cloud="+user.Name)
		return withOnly(t, stack, "OS_CLIENT_CONFIG_FILE="+user.File, "OS_CLOUD=overruled")
	})
	way("OS_CLOUD, and clouds.yaml from Windows with secure.yaml", func(t *testing.T) *cli.Stack {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(fmt.Sprintf(`# Ours
common: &common
  region_name: RegionOne
  identity_api_version: 3
  verify: yes
clouds:
  saved:
    <<: *common
    auth: {auth_url: %s, username: %s, user_domain_name: Default, project_id: "%s"} # no password
`, user.AuthURL, user.UserName, user.ProjectID), "\n", " \r\n"))
		require.NoError(t, err)
		for _, path := range []string{
			stack.WriteFile("clouds.yaml", text),
			stack.WriteFile("secure.yaml", "\ufeffclouds: {saved: {auth: {password: "+user.Password+"}}}"),
		} {
			t.Cleanup(func() { require.NoError(t, os.Remove(path)) })
		}
		return withOnly(t, stack, "OS_CLOUD=saved")
	})
	way("openrc", func(t *testing.T) *cli.Stack { return withOnly(t, stack, openrc(user)...) })
	way("token", func(t *testing.T) *cli.Stack {
		secrets = append(secrets, user.Identity.Token())
		return withOnly(t, stack, "OS_AUTH_URL="+user.AuthURL, "OS_TOKEN="+user.Identity.Token(), "OS_PROJECT_ID="+user.ProjectID, "OS_ALLOW_REAUTH=false")
	})
	way("application credential", func(t *testing.T) *cli.Stack {
		const kind = "application_credential"
		credential := lab.Do(t, user.Identity, "POST", "users/"+user.UserID+"/"+kind+"s", lab.Object{kind: lab.Object{"name": "ci"}}).Object(kind)
		secrets = append(secrets, credential.String("secret"))
		return configured(t, "--plaintext=openstack:authUrl="+user.AuthURL, "--plaintext=openstack:applicationCredentialId="+credential.String("id"),
			"--secret=openstack:applicationCredentialSecret="+credential.String("secret"))
	})
	way("region and endpoint type", func(t *testing.T) *cli.Stack {
		regions.Inject(faultproxy.Fault{Match: faultproxy.SignIn, Times: faultproxy.Always, Edit: onlyInternalInRegionOne(t, decoy.URL(""))})
		configured(t, "--plaintext=openstack:region=RegionOne", "--plaintext=openstack:endpointType=internal")
		t.Cleanup(func() { assert.Empty(t, decoy.Requests("")) })
		return withOnly(t, stack, append(regions.Cloud.Env(), "OS_REGION_NAME=North")...)
	})
	way("private CA", func(t *testing.T) *cli.Stack {
		assert.Contains(t, withOnly(t, stack, front.Cloud.Env()...).Fail("preview"), "for a private CA, set cacertFile")
		require.Empty(t, front.Requests(faultproxy.Match{}))
		t.Cleanup(func() { assert.NotEmpty(t, front.Requests(faultproxy.Match{Ours: true, Writes: true})) })
		return withOnly(t, stack, append(front.Cloud.Env(), "OS_CACERT="+front.CAFile)...)
	})

	inConfig := func(t *testing.T, password string) *cli.Stack {
		return configured(t, "--plaintext=openstack:authUrl="+strings.TrimSuffix(user.AuthURL, "/v3"), "--plaintext=openstack:userName="+user.UserName,
			"--plaintext=openstack:tenantName="+user.ProjectName, "--secret=openstack:password="+password)
	}
	way("stack config, with an unversioned URL", func(t *testing.T) *cli.Stack { return inConfig(t, user.Password) })
	way("changed password", func(t *testing.T) *cli.Stack {
		password := lab.Unique("changed")
		secrets = append(secrets, password)
		lab.Do(t, lab.Admin(t).Identity, "PATCH", "users/"+user.UserID, lab.Object{"user": lab.Object{"password": password}})
		return inConfig(t, password)
	})

	// With the settings that the state holds.
	withOnly(t, stack).Destroy()
	assert.Empty(t, imagesOf(t, project, "id"))
}

// onlyInternalInRegionOne edits a catalog so that every choice but one leads to the decoy.
func onlyInternalInRegionOne(t *testing.T, decoy string) func([]byte) []byte {
	return func(reply []byte) []byte {
		var body lab.Object
		assert.NoError(t, json.Unmarshal(reply, &body))
		for _, service := range body.Object("token").Objects("catalog") {
			url := service.Objects("endpoints")[0].String("url")
			endpoint := func(region, kind, url string) lab.Object {
				return lab.Object{"region": region, "region_id": region, "interface": kind, "url": url}
			}
			service["endpoints"] = []lab.Object{
				endpoint("South", "internal", decoy), endpoint("North", "public", decoy), endpoint("North", "internal", decoy),
				endpoint("RegionOne", "public", decoy), endpoint("RegionOne", "internal", url),
			}
		}
		return toJSON(t, body)
	}
}

// In Python, because a YAML program needs the stock plugin's schema, which its stand-in lacks.
func TestExplicitProvidersForTwoClouds(t *testing.T) {
	t.Parallel()
	lab.Need(t, "pulumi-language-python", "python-pulumi")
	home := lab.NewProject(t)
	clouds := map[string]*lab.Cloud{"east": lab.NewProject(t), "west": lab.NewProject(t)}
	// West is at other addresses, with a CA of its own.
	front := faultproxy.NewTLS(t, clouds["west"])
	settings := func(cloud *lab.Cloud, caFile string) lab.Object {
		return lab.Object{"url": cloud.AuthURL, "user": cloud.UserName, "password": cloud.Password, "project": cloud.ProjectID, "ca": caFile}
	}
	stack := cli.Copy(t, home, "tests/e2e/signin/testdata/two-clouds")
	stack.Env = append(stack.Env, "PULUMI_PYTHON_CMD=python-pulumi")
	stack.WriteFile("disk.raw", string(disk))
	stack.WriteFile("clouds.json", string(toJSON(t, lab.Object{"east": settings(clouds["east"], ""), "west": settings(front.Cloud, front.CAFile)})))

	withOnly(t, stack).Up()
	for name, cloud := range clouds {
		assert.Equal(t, map[string]string{name + "-series": name, name + "-stock": name}, imagesOf(t, cloud, "note"))
		assert.NotContains(t, stack.State(), cloud.Password)
	}
	assert.NotEmpty(t, front.Requests(faultproxy.Match{Ours: true, Writes: true}))

	// With the stock provider alone, ours would write to the environment's project.
	output := withOnly(t, stack, append(openrc(home), "ASTRAY=1")...).Fail("up")
	for _, part := range []string{clouds["east"].ProjectName, home.ProjectName, "create an openstackx.Provider with the same settings"} {
		assert.Contains(t, output, part)
	}
	assert.Empty(t, imagesOf(t, home, "id"))
	withOnly(t, stack).Destroy()
}
