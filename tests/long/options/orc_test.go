package options

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

func init() { components["OrcBootstrap"] = orcBootstrap }

// orcBootstrap's editions each revoke an application credential, and replace the Secret of the proxy.
func orcBootstrap(t *testing.T) subject {
	lab.Exclusive(t, "orc")
	orcrig.Kubectl(t, "delete", "namespace", "orc-system", "--ignore-not-found")
	t.Cleanup(func() { orcrig.Kubectl(t, "delete", "namespace", "orc-system", "--ignore-not-found") })
	cloud := lab.NewProject(t)
	stack := cli.YAML(t, cloud, "")
	// usable returns the application credential that ORC has.
	usable := func(t *testing.T) lab.Object {
		_, entry := orcrig.SecretOf(t, lab.Object{"namespace": "orc-system", "secretName": "openstack-clouds", "cloudName": "openstack"})
		id := entry.Object("auth").String("application_credential_id")
		pod := orcrig.Get(t, "deployment/orc-controller-manager", "--namespace=orc-system").Object("spec").Object("template").Object("spec")
		proxy := pod.Objects("containers")[0].Objects("env")[0].Object("valueFrom").Object("secretKeyRef").String("name")
		orcrig.Get(t, "secret/"+proxy, "--namespace=orc-system")
		return lab.Do(t, cloud.Identity, "GET", "users/"+cloud.UserID+"/application_credentials/"+id, nil).Object("application_credential")
	}
	kubeconfig := stack.WriteFile("explicit.yaml", orcrig.Kubectl(t, "config", "view", "--flatten"))
	return subject{
		setting: setting{
			stack: stack, readOnly: append(cloud.NewUser(t, "reader").Env(), orcrig.Reader(t, stack)),
			provider: `{type: "pulumi:providers:kubernetes", properties: {kubeconfig: "` + kubeconfig + `"}}`,
		},
		child: ":OrcCredentials",
		properties: func(edition int) string {
			return fmt.Sprintf(`{manifest: %q, secretName: openstack-clouds, credentialGeneration: %d,
        proxy: {http: "http://orc:proxy-password-%[2]d@127.0.0.1:9"}}`, orcrig.Manifest(), edition)
		},
		expect: func(t *testing.T, edition int) {
			assert.True(t, strings.HasSuffix(usable(t).String("description"), fmt.Sprint("generation ", edition)))
			require.Len(t, orcrig.ApplicationCredentials(t, cloud), 1)
			assert.NotContains(t, stack.State(), "proxy-password")
		},
		expectUsable: func(t *testing.T) { usable(t) },
		identities: func(t *testing.T) string {
			return orcrig.Kubectl(t, "get", "secrets,deployments", "--namespace=orc-system", "--output=jsonpath={.items[*].metadata.uid}")
		},
		deleteRetained: func(t *testing.T) {
			state := stack.With(t).State()
			for secret := range strings.FieldsSeq(orcrig.Kubectl(t, "get", "secrets", "--namespace=orc-system", "--output=name")) {
				if name := strings.TrimPrefix(secret, "secret/"); strings.HasPrefix(name, "orc-proxy-") && !strings.Contains(state, "orc-system/"+name) {
					orcrig.Kubectl(t, "delete", secret, "--namespace=orc-system")
				}
			}
		},
		refusals: map[string]string{"ignoreChanges": "ignoreChanges:"},
	}
}
