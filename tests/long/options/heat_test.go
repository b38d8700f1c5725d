package options

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/heatrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func init() { components["HeatService"] = heatService }

// heatService rotates its passwords with each edition, which replaces its configuration and rolls its pods.
func heatService(t *testing.T) subject {
	const api, cfn = "127.0.0.1:26141", "127.0.0.1:26142"
	rig, admin := heatrig.Start(t, lab.Unique("options")), lab.Admin(t)
	heatrig.TakeTheLabsHeatOut(t, admin)
	properties, heat, proxy := rig.Properties(t, api, cfn), heatrig.API(lab.NewProject(t), api), faultproxy.New(t, admin)
	// A neighbour gets the time to fail while the first password is set.
	passwordChanges := faultproxy.Match{Service: "identity", Method: "PATCH", Path: "/users/"}
	proxy.Inject(faultproxy.Fault{Match: passwordChanges, Times: faultproxy.Always, Do: func(faultproxy.Request) { time.Sleep(2 * time.Second) }})
	stack := cli.YAML(t, proxy.For(admin), "")

	signsIn := func(t *testing.T, password string) bool {
		user := lab.Object{"name": "heat", "domain": lab.Object{"id": "default"}, "password": password}
		identity := lab.Object{"methods": []string{"password"}, "password": lab.Object{"user": user}}
		return heatrig.Call(t, "POST", admin.Identity.ServiceURL("auth/tokens"), lab.Object{"auth": lab.Object{"identity": identity}}) == 201
	}
	// usable returns the password that the pods have, once Kubernetes has rolled them.
	usable := func(t *testing.T) (password string) {
		for _, workload := range []string{"statefulset/heat-engine", "deployment/heat-cfn", "deployment/heat-api"} {
			rig.Kubectl(t, "rollout", "status", workload)
			conf := rig.SecretText(t, rig.Kubectl(t, "get", workload, "--output=jsonpath={..secretName}"), "heat.conf")
			password = regexp.MustCompile(`(?m)^password = "(.*)"`).FindStringSubmatch(conf)[1]
			require.True(t, signsIn(t, password), "%s is locked out", workload)
		}
		lab.List(t, heat, "stacks", "stacks")
		return password
	}
	passwords := map[int]string{}
	return subject{
		setting: setting{
			stack: stack, readOnly: proxy.For(admin.NewUser(t, "reader")).Env(),
			provider: `{type: "pulumi:providers:kubernetes", properties: {kubeconfig: "` + lab.Getenv(t, "KUBECONFIG") + `"}}`,
		},
		child: "core/v1:Secret",
		properties: func(edition int) string {
			return fmt.Sprintf("%s      passwordGeneration: %d", properties, edition)
		},
		expect: func(t *testing.T, edition int) {
			passwords[edition] = usable(t)
			rig.ConfigSecret(t)
			if earlier := passwords[edition-1]; earlier != "" {
				assert.False(t, signsIn(t, earlier))
			}
			assert.False(t, strings.Contains(stack.State(), passwords[edition]), "the password is plain in the state")
		},
		expectUsable: func(t *testing.T) { usable(t) },
		identities:   func(*testing.T) string { return fmt.Sprint(len(proxy.Requests(passwordChanges))) },
		refusals: map[string]string{
			"a read-only preview": "needs the admin role", "retainOnDelete": "would stay in force", "ignoreChanges": "ignoreChanges:",
		},
	}
}
