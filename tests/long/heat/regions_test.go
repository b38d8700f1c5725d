// Package heat has two real Heats in one cloud, and the changes that fail halfway.
package heat

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/heatrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const component = `  %[1]s:
    type: openstackx:HeatService
    options: {protect: %[5]t}
    properties:
      name: %[1]s
      namespace: %[2]s
      region: %[1]s
      serviceUser: heat-%[1]s
      stackDomain: heat-%[1]s
      imageTag: 2025.2-ubuntu-noble
      api: {publicUrl: "http://%[3]s", internalUrl: "http://%[3]s", replicas: 1, workers: 1}
      cfn: {publicUrl: "http://%[4]s", internalUrl: "http://%[4]s", replicas: 1, workers: 1}
      engine: {replicas: 1, workers: 1}
      mariadb: {name: mariadb, host: "127.0.0.1:` + heatrig.DatabasePort + `"}
      rabbitmq: {name: rabbitmq, host: "127.0.0.1:` + heatrig.BrokerPort + `"}
`

// addresses are those of each region's two APIs.
var addresses = map[string][2]string{"east": {"127.0.0.1:26111", "127.0.0.1:26112"}, "west": {"127.0.0.1:26113", "127.0.0.1:26114"}}

// addRegion registers Keystone only in the east, so the western Heat has to find it in another region.
func addRegion(t *testing.T, admin *lab.Cloud, region string) {
	lab.Do(t, admin.Identity, "POST", "regions", lab.Object{"region": lab.Object{"id": region}})
	t.Cleanup(func() { lab.Do(t, admin.Identity, "DELETE", "regions/"+region, nil) })
	if region != "east" {
		return
	}
	keystone := lab.List(t, admin.Identity, "services?type=identity", "services")[0].String("id")
	for _, kind := range []string{"public", "internal"} {
		fields := lab.Object{"service_id": keystone, "region_id": region, "interface": kind, "url": admin.AuthURL}
		id := lab.Do(t, admin.Identity, "POST", "endpoints", lab.Object{"endpoint": fields}).Object("endpoint").String("id")
		t.Cleanup(func() { lab.Do(t, admin.Identity, "DELETE", "endpoints/"+id, nil) })
	}
}

func TestTwoRegions(t *testing.T) {
	r := heatrig.Start(t, lab.Unique("regions"))
	admin, member := lab.Admin(t), lab.NewProject(t)
	heatrig.TakeTheLabsHeatOut(t, admin)
	for region, at := range addresses {
		addRegion(t, admin, region)
		r.Expose(t, at[0], region+"-api")
		r.Expose(t, at[1], region+"-cfn")
	}
	program := func(protect bool, regions ...string) string {
		text := "resources:\n"
		for _, region := range regions {
			text += fmt.Sprintf(component, region, r.Namespace, addresses[region][0], addresses[region][1], protect)
		}
		return text
	}
	stackUsers := func(t *testing.T) []lab.Object {
		role := lab.List(t, admin.Identity, "roles?name=heat_stack_user", "roles")[0].String("id")
		return lab.List(t, admin.Identity, "role_assignments?role.id="+role, "role_assignments")
	}
	before, usersBefore := heatrig.InKeystone(t, admin), stackUsers(t)
	whole := cli.YAML(t, admin, program(false, "east", "west"))
	whole.Env = append(whole.Env, "PULUMI_EXPERIMENTAL=true") // for saved plans
	heatrig.UnguardAtTheEnd(t, whole)
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		require.True(t, t.Run(name, func(t *testing.T) { run(t, whole.With(t)) }))
	}
	west := heatrig.API(member, addresses["west"][0])
	var statuses []string
	addStack := func(t *testing.T) {
		heatrig.CreateStack(t, west, lab.Unique("stack"), `{handle: {type: "AWS::CloudFormation::WaitConditionHandle"}}`)
		statuses = append(statuses, "CREATE_COMPLETE")
		heatrig.AwaitStacks(t, west, statuses...)
	}
	r.AwaitServers()

	step("both come up in one first run, and one leaves the other its roles", func(t *testing.T, stack *cli.Stack) {
		stack.Up()
		role := lab.List(t, admin.Identity, "roles?name=heat_stack_owner", "roles")
		require.Len(t, role, 1)
		stack.Program(program(false, "west"))
		assert.Contains(t, stack.Up().Output, "keeping the role heat_stack_owner, because the Heat with the stack domain heat-west")
		assert.Equal(t, role, lab.List(t, admin.Identity, "roles?name=heat_stack_owner", "roles"))
		addStack(t)
	})

	step("a protected Heat goes back from a configuration that crashes it", func(t *testing.T, stack *cli.Stack) {
		stack.Program(program(true, "west"))
		stack.Up()
		defer stack.Must("state", "unprotect", "--all", "--yes")
		heatrig.Edit(t, stack, "west", "config: {DEFAULT: {num_engine_workers: {fn::secret: a-secret-number}}}")
		output := stack.Fail("up")
		assert.Regexp(t, `(?s)west-engine-0 keeps crashing.*num_engine_workers`, output)
		assert.NotContains(t, output+stack.State(), "a-secret-number")
		stack.Program(program(true, "west"))
		stack.Up()
		mounted := r.Kubectl(t, "get", "pod", "west-engine-0", "--output=jsonpath={.spec.volumes[*].secret.secretName}")
		assert.Equal(t, "secret/"+mounted+"\n", r.Kubectl(t, "get", "secrets", "--selector=app.kubernetes.io/component=config", "--output=name"))
		addStack(t)
	})

	// The new names lead to the same servers, so the stacks show whether the database was dropped.
	step("other servers replace the operators' objects, and the data stays", func(t *testing.T, stack *cli.Stack) {
		stack.Program(program(false, "west"))
		heatrig.Edit(t, stack, "west", "{mariadb: {name: galera}, rabbitmq: {name: cluster}, allowEmptyDatabase: true, allowInUse: true}")
		assert.Contains(t, stack.Up().Changes, cli.Change{Op: "update", Type: "openstackx:index:HeatJob", Name: "west-db-sync"})
		assert.Equal(t, "galera galera galera cluster cluster cluster", strings.Join(strings.Fields(r.Kubectl(t, "get",
			"databases,users.k8s.mariadb.com,grants,vhosts,users.rabbitmq.com,permissions", "--output=jsonpath={..mariaDbRef.name} {..rabbitmqClusterReference.name}")), " "))
		addStack(t)
		stack.ExpectNoChanges()
	})

	step("a workload that was deleted by hand is waited for", func(t *testing.T, stack *cli.Stack) {
		r.Kubectl(t, "delete", "deployment", "west-api")
		assert.Equal(t, []string{"update"}, stack.Up("--refresh").Ops(":HeatJob"))
		assert.Len(t, lab.List(t, west, "stacks", "stacks"), len(statuses))
	})

	step("stacks survive URLs, new passwords, a new image and Ingresses", func(t *testing.T, stack *cli.Stack) {
		// awkward would be expanded, trimmed or cut short by a careless heat.conf.
		const awkward = ` "$host" \$ 100% ; # = `
		key := r.SecretText(t, "west-encryption-key", "auth_encryption_key")
		databaseURL, transportURL := heatrig.Accounts(t, strings.ReplaceAll(r.Namespace, "-", "_")+"_west")
		heatrig.Edit(t, stack, "west", fmt.Sprintf(`
mariadb: null
rabbitmq: null
allowEmptyDatabase: null
databaseUrl: %s
transportUrl: %s
caCert: %s
config: {revision: {heat_revision: %q}}
passwordGeneration: 2
imageTag: 2026.1-ubuntu-noble
imagePullSecrets: [registry]
engine: {requests: {memory: 512Mi}}
api: {publicUrl: "https://heat.localhost"}
cfn: {publicUrl: "https://cfn.localhost"}
ingress: {className: lab, clusterIssuer: lab, annotations: {example.org/note: kept}}`,
			databaseURL, transportURL, filepath.Join(filepath.Dir(lab.Getenv(t, "KUBECONFIG")), "cluster/server.crt"), awkward))
		stack.Preview("--save-plan", "plan.json")
		assert.Equal(t, []string{"update", "update"}, stack.Up("--plan", "plan.json").Ops("identity/user:User"))
		assert.Equal(t, key, r.SecretText(t, "west-encryption-key", "auth_encryption_key"))
		assert.Contains(t, r.Kubectl(t, "get", "job", "west-db-sync", "--output=wide"), "heat-engine:2026.1-ubuntu-noble")
		assert.Equal(t, awkward, lab.Do(t, west, "GET", "build_info", nil).Object("api").String("revision"))
		assert.Len(t, lab.List(t, west, "stacks", "stacks"), len(statuses))

		assert.Contains(t, r.SecretText(t, r.ConfigSecret(t).Object("metadata").String("name"), "ca.crt"), "BEGIN CERTIFICATE")
		assert.Equal(t, "registry 512Mi", r.Kubectl(t, "get", "pod", "west-engine-0",
			"--output=jsonpath={.spec.imagePullSecrets[0].name} {.spec.containers[0].resources.requests.memory}"))

		ingress, certificate := r.Get(t, "ingress", "west-cfn"), r.Get(t, "certificates.cert-manager.io", "west-cfn").Object("spec")
		assert.Equal(t, "kept", ingress.Object("metadata").Object("annotations")["example.org/note"])
		assert.Equal(t, "cfn.localhost", ingress.Object("spec").Objects("rules")[0]["host"])
		assert.Equal(t, []any{"cfn.localhost"}, certificate["dnsNames"])
		assert.Equal(t, lab.Object{"hosts": certificate["dnsNames"], "secretName": certificate["secretName"]}, ingress.Object("spec").Objects("tls")[0])
	})

	step("the last Heat takes the roles along, but not someone else's Job", func(t *testing.T, stack *cli.Stack) {
		r.Kubectl(t, "annotate", "job", "west-check", "openstackx/mark-")
		assert.Len(t, stackUsers(t), len(usersBefore)+len(statuses))
		stack.Destroy()
		assert.ElementsMatch(t, usersBefore, stackUsers(t), "they would keep the role")
		assert.ElementsMatch(t, before, heatrig.InKeystone(t, admin))
		assert.Equal(t, "job.batch/west-check\n", r.Kubectl(t, "get", "jobs,ingresses,certificates.cert-manager.io", "--output=name"))
	})
}
