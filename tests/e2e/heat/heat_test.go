// Package heat runs the real Heat from HeatService's objects, on a real MariaDB and RabbitMQ.
package heat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/heatrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const (
	namespace  = "openstack"
	apiAddress = "127.0.0.1:26101"
	cfnAddress = "127.0.0.1:26102"
)

// onTheLab puts loopback in the place of the example's names, and runs one process of each kind.
const onTheLab = `
api: {publicUrl: "http://` + apiAddress + `", internalUrl: "http://` + apiAddress + `", replicas: 1, workers: 1}
cfn: {publicUrl: "http://` + cfnAddress + `", internalUrl: "http://` + cfnAddress + `", replicas: 1, workers: 1}
engine: {replicas: 1, workers: 1}
ingress: null
mariadb: {host: "127.0.0.1:` + heatrig.DatabasePort + `"}
rabbitmq: {host: "127.0.0.1:` + heatrig.BrokerPort + `"}
authUrl: http://` + heatrig.KeystoneAddress + `/v3
config: {keystone_authtoken: {www_authenticate_uri: "http://` + heatrig.KeystoneAddress + `/v3"}}
`

func edit(t *testing.T, stack *cli.Stack, properties string) {
	heatrig.Edit(t, stack, "heat", properties)
}

func TestTheExampleRunsHeat(t *testing.T) {
	r := heatrig.Start(t, namespace)
	r.Expose(t, apiAddress, "heat-api")
	r.Expose(t, cfnAddress, "heat-cfn")
	grant := make(chan string, 1)
	r.Grant = func(statement string) { grant <- statement }
	admin, member := lab.Admin(t), lab.NewProject(t)
	before := heatrig.InKeystone(t, admin)

	example := cli.Copy(t, admin, "examples/heat")
	example.Env = append(example.Env, "PULUMI_EXPERIMENTAL=true") // for saved plans
	heatrig.UnguardAtTheEnd(t, example)
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		if !t.Run(name, func(t *testing.T) { run(t, example.With(t)) }) {
			t.FailNow()
		}
	}
	step("another Heat's region and domain are refused", func(t *testing.T, stack *cli.Stack) {
		assert.Contains(t, stack.Fail("preview"), "dnsDomain", "no placeholder is a default")
		stack.Must("config", "set", "dnsDomain", "localhost")
		output := stack.Fail("preview")
		assert.Contains(t, output, "RegionOne already has another orchestration service")
		assert.Contains(t, output, `stackDomain: the domain "heat" already exists`)
	})
	heatrig.TakeTheLabsHeatOut(t, admin)
	edit(t, example, onTheLab+"stackDomain: heat-example")
	step("a first preview takes values that are not known yet", func(t *testing.T, stack *cli.Stack) {
		assert.Len(t, stack.Preview("--save-plan", "plan.json").Ops(":EndpointV3"), 4)
		later := strings.ReplaceAll(`resources:
  later: {type: "kubernetes:core/v1:ConfigMap"}
  heat:
    type: openstackx:HeatService
    properties:
      {namespace: LATER, imageTag: LATER, stackDomain: LATER, serviceProject: LATER, databaseUrl: LATER, rabbitmq: {name: LATER},
       api: {publicUrl: LATER}, cfn: {publicUrl: LATER}, ingress: {issuer: LATER}, encryptionKey: LATER, config: {cache: {backend: LATER}}}
`, "LATER", `"${later.id}"`)
		assert.Len(t, cli.YAML(t, admin, later).Preview().Ops(":Deployment"), 2)
	})
	r.AwaitServers()

	step("a failed db-sync shows its log and starts nothing", func(t *testing.T, stack *cli.Stack) {
		output := stack.Fail("up", "--plan", "plan.json")
		require.Contains(t, output, "the Job openstack/heat-db-sync failed")
		require.Contains(t, output, "to database 'openstack_heat'")
		assert.Empty(t, r.Kubectl(t, "get", "deployments,statefulsets", "--output=name"))
		assert.NotContains(t, heatrig.InKeystone(t, admin), "endpoints heat public")
		assert.NotContains(t, stack.State(), "identity/user:User", "passwords are set only after the migration")
		// The next step shows that the migration is still due after this.
		stack.Must("refresh")
	})

	var key string
	step("the next up ends when Heat answers", func(t *testing.T, stack *cli.Stack) {
		heatrig.SQL(t, <-grant)
		assert.Contains(t, stack.Preview("--save-plan", "plan.json").Summary(), "[create] heat: Starts Heat in the cluster.")
		output := stack.Up("--diff", "--plan", "plan.json").Output
		outputs := stack.Outputs()
		key = outputs.String("encryptionKey")
		require.Len(t, key, 32)
		assert.Equal(t, lab.Object{
			"publicUrl": "http://" + apiAddress + "/v1/%(tenant_id)s", "internalUrl": "http://" + apiAddress + "/v1/%(tenant_id)s",
			"cfnPublicUrl": "http://" + cfnAddress + "/v1", "cfnInternalUrl": "http://" + cfnAddress + "/v1", "encryptionKey": key,
		}, outputs)
		for _, secret := range []string{key, r.SecretText(t, "heat-database", "password"), r.ConfigSecret(t).Object("data").String("heat.conf")} {
			assert.NotContains(t, output+stack.State(), secret)
		}
		assert.Subset(t, heatrig.InKeystone(t, admin), []string{
			"services heat-cfn", "endpoints heat public", "endpoints heat internal", "endpoints heat-cfn public", "endpoints heat-cfn internal",
			"domains heat-example", "users heat", "users heat_domain_admin", "roles heat_stack_owner",
		})
		// The API server names every pod that the level would refuse.
		label := lab.Command(t, "kubectl", "label", "--dry-run=server", "--warnings-as-errors", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
		lab.Run(t, label)
	})

	heat := heatrig.API(member, apiAddress)
	step("a member creates stacks, and a signed signal arrives", func(t *testing.T, _ *cli.Stack) {
		for _, name := range []string{"plain", "stack-user"} {
			command := lab.Command(t, "openstack", "stack", "create", "--template", "testdata/"+name+".yaml", name)
			command.Env = append(command.Env, member.Env()...)
			lab.Run(t, command)
		}
		heatrig.AwaitStacks(t, heat, "CREATE_COMPLETE", "CREATE_COMPLETE")
		signal := lab.Do(t, heat, "GET", "stacks/stack-user", nil).Object("stack").Objects("outputs")[0].String("output_value")
		require.True(t, strings.HasPrefix(signal, "http://"+cfnAddress+"/v1/waitcondition/"), signal)
		body := lab.Object{"Status": "SUCCESS", "Reason": "test", "UniqueId": "1", "Data": "done"}
		assert.Equal(t, 200, heatrig.Call(t, "PUT", signal, body))
		domain := lab.List(t, admin.Identity, "domains?name=heat-example", "domains")[0].String("id")
		assert.Len(t, lab.List(t, admin.Identity, "users?domain_id="+domain, "users"), 2, "the admin and the stack's user")
	})

	step("a second preview is clean", func(t *testing.T, stack *cli.Stack) {
		stack.ExpectSettled()
		stack.ExpectUpgradeFrom("testdata/released-state.json")
	})

	step("changes that would lose or take over something are refused", func(t *testing.T, stack *cli.Stack) {
		domain := lab.List(t, admin.Identity, "domains?name=heat-example", "domains")[0].String("id")
		fields := lab.Object{"project": lab.Object{"name": "elsewhere", "domain_id": domain}}
		project := lab.Do(t, admin.Identity, "POST", "projects", fields).Object("project").String("id")
		defer lab.Do(t, admin.Identity, "DELETE", "projects/"+project, nil)
		edit(t, stack, `{serviceProject: "`+project+`", mariadb: {name: galera}, encryptionKey: `+strings.Repeat("k", 32)+"}")
		defer edit(t, stack, "{serviceProject: null, mariadb: {name: mariadb}, encryptionKey: null}")
		output := stack.Fail("up")
		assert.Contains(t, output, "encryptionKey: differs from the key in use")
		assert.Contains(t, output, "serviceProject: is in another domain than Heat's service user")
		assert.Contains(t, output, "to another database than the one in use")
	})

	step("someone else's objects are refused", func(t *testing.T, stack *cli.Stack) {
		r.Kubectl(t, "create", "deployment", "other-api", "--image=debian", "--replicas=0")
		r.Kubectl(t, "create", "job", "other-db-sync", "--image=debian", "--", "true")
		defer r.Kubectl(t, "delete", "deployment/other-api", "job/other-db-sync", "--cascade=foreground")
		edit(t, stack, "{name: other, allowEmptyDatabase: true}")
		defer edit(t, stack, "{name: null, allowEmptyDatabase: null}")
		output := stack.Fail("preview")
		assert.Contains(t, output, "deployments openstack/other-api already exists and does not belong to this component")
		assert.Contains(t, output, "jobs openstack/other-db-sync already exists and does not belong to this component")
	})

	step("a new configuration migrates nothing, and a new image does", func(t *testing.T, stack *cli.Stack) {
		migration := cli.Change{Op: "update", Type: "openstackx:index:HeatJob", Name: "heat-db-sync"}
		edit(t, stack, "config: {revision: {heat_revision: other}}")
		preview := stack.Preview("--diff")
		assert.Contains(t, preview.Output, "secretName")
		assert.NotContains(t, preview.Output, "uwsgi", "the rest of the pods is known to stay")
		assert.NotContains(t, preview.Changes, migration)
		assert.Equal(t, []string{"update", "update"}, preview.Ops(":Deployment"))
		assert.Equal(t, []string{"update"}, preview.Ops(":StatefulSet"))
		assert.Equal(t, []string{
			"[replace] heat: Replaces the Secret config.",
			"[interrupt] heat: Restarts the pods of 3 workloads (api, cfn and engine).",
			"[update] heat: Checks that both APIs answer.",
			"[update] heat: Updates the CronJob purge (spec).",
		}, preview.Summary())
		edit(t, stack, "imageTag: 2026.1-ubuntu-noble")
		preview = stack.Preview()
		assert.Contains(t, preview.Changes, migration)
		assert.Contains(t, preview.Output, "[update] heat: Migrates the database")
	})

	step("neither a destroy nor a removal touches a Heat that has stacks", func(t *testing.T, stack *cli.Stack) {
		deployed := heatrig.URNs(stack)
		assert.Contains(t, stack.Fail("destroy", "--continue-on-error"), "tenants still have 2 Heat stack(s)")
		stack.WriteFile("Pulumi.yaml", "name: heat\nruntime: yaml\n")
		assert.Contains(t, stack.Fail("up"), "`allowInUse: true`")
		assert.ElementsMatch(t, deployed, heatrig.URNs(stack))
		heatrig.DeleteStacks(t, heat)
	})

	step("destroy leaves only the key", func(t *testing.T, stack *cli.Stack) {
		stack.Destroy()
		assert.ElementsMatch(t, before, heatrig.InKeystone(t, admin))
		assert.Equal(t, "secret/heat-encryption-key\n", r.Kubectl(t, "get", "pods,deployments,statefulsets,jobs,cronjobs,services,secrets", "--output=name"))
		assert.Equal(t, key, r.SecretText(t, "heat-encryption-key", "auth_encryption_key"))
	})
}
