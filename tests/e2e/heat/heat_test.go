// Package heat runs the real Heat from HeatService's objects, on a real MariaDB and RabbitMQ.
package heat

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/e2e/cli"
	"github.com/openstackx/pulumi-openstackx/tests/e2e/lab"
)

const (
	namespace = "openstack"
	// awkward would be expanded, trimmed or cut short by a careless heat.conf.
	awkward = ` "$host" \$ 100% ; # = `
)

// onTheLab puts loopback in the place of the example's names, and runs one process of each kind.
const onTheLab = `
api: {publicUrl: "http://` + apiAddress + `", internalUrl: "http://` + apiAddress + `", replicas: 1, workers: 1}
cfn: {publicUrl: "http://` + cfnAddress + `", internalUrl: "http://` + cfnAddress + `", replicas: 1, workers: 1}
engine: {replicas: 1, workers: 1}
ingress: null
mariadb: {host: "127.0.0.1:` + databasePort + `"}
rabbitmq: {host: "127.0.0.1:` + brokerPort + `"}
authUrl: http://` + keystoneAddress + `/v3
config: {keystone_authtoken: {www_authenticate_uri: "http://` + keystoneAddress + `/v3"}}
`

// edit merges YAML into the component's properties. A null removes one.
func edit(t *testing.T, stack *cli.Stack, properties string) {
	var merge func(into, from map[string]any)
	merge = func(into, from map[string]any) {
		for key, value := range from {
			inner, isMap := value.(map[string]any)
			switch existing, wasMap := into[key].(map[string]any); {
			case value == nil:
				delete(into, key)
			case isMap && wasMap:
				merge(existing, inner)
			default:
				into[key] = value
			}
		}
	}
	var program, changes map[string]any
	text, err := os.ReadFile(filepath.Join(stack.Dir, "Pulumi.yaml"))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &program))
	require.NoError(t, yaml.Unmarshal([]byte(properties), &changes))
	merge(lab.Object(program).Object("resources").Object("heat").Object("properties"), changes)
	text, err = yaml.Marshal(program)
	require.NoError(t, err)
	stack.WriteFile("Pulumi.yaml", string(text))
}

// inKeystone names what has to do with any Heat. No other test makes such objects.
func inKeystone(t *testing.T, admin *lab.Cloud) (found []string) {
	for _, kind := range []string{"services", "endpoints", "domains", "users", "roles"} {
		for _, thing := range lab.List(t, admin.Identity, kind, kind) {
			if strings.Contains(thing.String("name"), "heat") {
				found = append(found, strings.TrimSpace(kind+" "+thing.String("name")+" "+thing.String("interface")))
			}
		}
	}
	return found
}

func takeTheLabsHeatOut(t *testing.T, admin *lab.Cloud) {
	path := "services/" + lab.List(t, admin.Identity, "services?type=orchestration", "services")[0].String("id")
	lab.Do(t, admin.Identity, "PATCH", path, lab.Object{"service": lab.Object{"enabled": false}})
	t.Cleanup(func() { lab.Do(t, admin.Identity, "PATCH", path, lab.Object{"service": lab.Object{"enabled": true}}) })
}

func TestTheExampleRunsHeat(t *testing.T) {
	lab.Need(t, "mariadb", "rabbitmq", "uwsgi")
	lab.Exclusive(t, "heat")
	admin, member := lab.Admin(t), lab.NewProject(t)
	awaitBroker, awaitDatabase := startRabbitMQ(t), startMariaDB(t)
	installImages(t)
	keystone, err := url.Parse(admin.AuthURL)
	require.NoError(t, err)
	forward(t, keystoneAddress, func() string { return keystone.Host })
	forward(t, apiAddress, func() string { return behindService(t, "heat-api") })
	forward(t, cfnAddress, func() string { return behindService(t, "heat-cfn") })
	kubectl(t, "delete", "namespace", namespace, "--ignore-not-found") // an earlier run's may still be going
	grant := standInForOperators(t)
	t.Cleanup(func() { kubectl(t, "delete", "namespace", namespace, "--wait=false", "--ignore-not-found") })
	before := inKeystone(t, admin)

	example := cli.Copy(t, admin, "examples/heat")
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		if !t.Run(name, func(t *testing.T) { run(t, example.With(t)) }) {
			t.FailNow()
		}
	}
	step("another Heat's region and domain are refused", func(t *testing.T, stack *cli.Stack) {
		output := stack.Fail("preview")
		assert.Contains(t, output, "RegionOne already has another orchestration service")
		assert.Contains(t, output, `stackDomain: the domain "heat" exists`)
	})
	takeTheLabsHeatOut(t, admin)
	edit(t, example, onTheLab+"stackDomain: heat-example")
	step("a first preview takes values that are not known yet", func(t *testing.T, stack *cli.Stack) {
		assert.Len(t, stack.Preview().Ops(":EndpointV3"), 4)
		later := strings.ReplaceAll(`resources:
  later: {type: "openstackx:HeatJob", properties: {namespace: a, name: b, manifest: c, revision: d}}
  heat:
    type: openstackx:HeatService
    properties:
      {namespace: LATER, imageTag: LATER, stackDomain: LATER, serviceProject: LATER, databaseUrl: LATER, rabbitmq: {name: LATER},
       api: {publicUrl: LATER}, cfn: {publicUrl: LATER}, ingress: {issuer: LATER}, encryptionKey: LATER, config: {cache: {backend: LATER}}}
`, "LATER", `"${later.clusterId}"`)
		assert.Len(t, cli.YAML(t, admin, later).Preview().Ops(":Deployment"), 2)
	})
	awaitBroker()
	awaitDatabase()

	step("a failed db-sync shows its log and starts nothing", func(t *testing.T, stack *cli.Stack) {
		output := stack.Fail("up")
		require.Contains(t, output, "the Job openstack/heat-db-sync failed")
		require.Contains(t, output, "to database 'openstack_heat'")
		assert.Empty(t, kubectl(t, "get", "deployments,statefulsets", "--output=name"))
		assert.NotContains(t, inKeystone(t, admin), "endpoints heat public")
	})

	var key string
	step("the next up ends when Heat answers", func(t *testing.T, stack *cli.Stack) {
		sql(t, <-grant)
		output := stack.Up("--diff").Output
		outputs := stack.Outputs()
		key = outputs.String("encryptionKey")
		require.Len(t, key, 32)
		assert.Equal(t, lab.Object{
			"publicUrl": "http://" + apiAddress + "/v1/%(tenant_id)s", "internalUrl": "http://" + apiAddress + "/v1/%(tenant_id)s",
			"cfnPublicUrl": "http://" + cfnAddress + "/v1", "cfnInternalUrl": "http://" + cfnAddress + "/v1", "encryptionKey": key,
		}, outputs)
		for _, secret := range []string{key, secretText(t, "heat-database", "password"), configSecret(t).Object("data").String("heat.conf")} {
			assert.NotContains(t, output+stack.State(), secret)
		}
		assert.Subset(t, inKeystone(t, admin), []string{
			"services heat-cfn", "endpoints heat public", "endpoints heat internal", "endpoints heat-cfn public", "endpoints heat-cfn internal",
			"domains heat-example", "users heat", "users heat_domain_admin", "roles heat_stack_owner",
		})
		// The API server names every pod that the level would refuse.
		label := lab.Command(t, "kubectl", "label", "--dry-run=server", "--warnings-as-errors", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
		lab.Run(t, label)
	})

	heat := &gophercloud.ServiceClient{ProviderClient: member.Identity.ProviderClient, Endpoint: "http://" + apiAddress + "/v1/" + member.ProjectID + "/"}
	step("a member creates stacks, and a signed signal arrives", func(t *testing.T, _ *cli.Stack) {
		for _, name := range []string{"plain", "stack-user"} {
			command := lab.Command(t, "openstack", "stack", "create", "--template", "testdata/"+name+".yaml", name)
			command.Env = append(command.Env, member.Env()...)
			lab.Run(t, command)
		}
		awaitStacks(t, heat, "CREATE_COMPLETE", "CREATE_COMPLETE")
		signal := lab.Do(t, heat, "GET", "stacks/stack-user", nil).Object("stack").Objects("outputs")[0].String("output_value")
		require.True(t, strings.HasPrefix(signal, "http://"+cfnAddress+"/v1/waitcondition/"), signal)
		body := lab.Object{"Status": "SUCCESS", "Reason": "test", "UniqueId": "1", "Data": "done"}
		assert.Equal(t, 200, call(t, "PUT", signal, body))
		domain := lab.List(t, admin.Identity, "domains?name=heat-example", "domains")[0].String("id")
		assert.Len(t, lab.List(t, admin.Identity, "users?domain_id="+domain, "users"), 2, "the admin and the stack's user")
	})

	step("a second preview is clean", func(t *testing.T, stack *cli.Stack) {
		stack.ExpectNoChanges()
		stack.ExpectUpgradeFrom("testdata/released-state.json")
	})

	step("another encryption key is refused", func(t *testing.T, stack *cli.Stack) {
		edit(t, stack, "encryptionKey: "+strings.Repeat("k", 32))
		defer edit(t, stack, "encryptionKey: null")
		assert.Contains(t, stack.Fail("up"), "encryptionKey: differs from the key in use")
	})

	step("someone else's objects are refused", func(t *testing.T, stack *cli.Stack) {
		kubectl(t, "create", "deployment", "other-api", "--image=debian", "--replicas=0")
		defer kubectl(t, "delete", "deployment", "other-api")
		edit(t, stack, "name: other")
		defer edit(t, stack, "name: null")
		assert.Contains(t, stack.Fail("up"), "deployments openstack/other-api exists and is not this component's")
	})

	step("a new configuration migrates nothing, and a new image does", func(t *testing.T, stack *cli.Stack) {
		migration := cli.Change{Op: "update", Type: "openstackx:index:HeatJob", Name: "heat-db-sync"}
		revision, _ := json.Marshal(awkward)
		edit(t, stack, "config: {revision: {heat_revision: "+string(revision)+"}}")
		preview := stack.Preview()
		assert.NotContains(t, preview.Changes, migration)
		assert.Equal(t, []string{"update", "update"}, preview.Ops(":Deployment"))
		assert.Equal(t, []string{"update"}, preview.Ops(":StatefulSet"))
		edit(t, stack, "imageTag: 2026.1-ubuntu-noble")
		assert.Contains(t, stack.Preview().Changes, migration)
	})

	step("stacks survive URLs, new passwords, a new image and Ingresses", func(t *testing.T, stack *cli.Stack) {
		const password = "p@ss:$word%"
		sql(t, "GRANT ALL ON openstack_heat.* TO 'given'@'%' IDENTIFIED BY '"+password+"'")
		putInBroker(t, "users/given", lab.Object{"password": password, "tags": ""})
		putInBroker(t, "permissions/openstack_heat/given", lab.Object{"configure": ".*", "write": ".*", "read": ".*"})
		given := url.UserPassword("given", password).String() + "@127.0.0.1:"
		edit(t, stack, `
mariadb: null
rabbitmq: null
databaseUrl: mysql://`+given+databasePort+`/openstack_heat
transportUrl: rabbit://`+given+brokerPort+`/openstack_heat
passwordGeneration: 2
caCert: `+filepath.Join(filepath.Dir(lab.Getenv(t, "KUBECONFIG")), "cluster/server.crt")+`
imagePullSecrets: [registry]
engine: {requests: {memory: 512Mi}}
api: {publicUrl: "https://heat.localhost"}
cfn: {publicUrl: "https://cfn.localhost"}
ingress: {className: lab, clusterIssuer: lab, annotations: {example.org/note: kept}}`)
		earlier := configSecret(t)
		assert.Equal(t, []string{"update", "update"}, stack.Up().Ops(":User")[:2])
		assert.NotEqual(t, earlier.Object("metadata")["name"], configSecret(t).Object("metadata")["name"])
		assert.Equal(t, key, stack.Outputs().String("encryptionKey"))
		assert.Contains(t, kubectl(t, "get", "job", "heat-db-sync", "--output=wide"), "heat-engine:2026.1-ubuntu-noble")
		assert.Equal(t, awkward, lab.Do(t, heat, "GET", "build_info", nil).Object("api").String("revision"))

		assert.Contains(t, secretText(t, configSecret(t).Object("metadata").String("name"), "ca.crt"), "BEGIN CERTIFICATE")
		assert.Equal(t, "registry 512Mi", kubectl(t, "get", "pod", "heat-engine-0",
			"--output=jsonpath={.spec.imagePullSecrets[0].name} {.spec.containers[0].resources.requests.memory}"))

		ingress, certificate := get(t, "ingress", "heat-cfn"), get(t, "certificates.cert-manager.io", "heat-cfn").Object("spec")
		assert.Equal(t, "kept", ingress.Object("metadata").Object("annotations")["example.org/note"])
		assert.Equal(t, "cfn.localhost", ingress.Object("spec").Objects("rules")[0]["host"])
		assert.Equal(t, []any{"cfn.localhost"}, certificate["dnsNames"])
		assert.Equal(t, lab.Object{"hosts": certificate["dnsNames"], "secretName": certificate["secretName"]}, ingress.Object("spec").Objects("tls")[0])

		// Deleting a stack decrypts its trust.
		for _, made := range lab.List(t, heat, "stacks", "stacks") {
			lab.Do(t, heat, "DELETE", "stacks/"+made.String("stack_name")+"/"+made.String("id"), nil)
		}
		awaitStacks(t, heat)
	})

	step("destroy leaves nothing", func(t *testing.T, stack *cli.Stack) {
		stack.Destroy()
		assert.ElementsMatch(t, before, inKeystone(t, admin))
		assert.Empty(t, kubectl(t, "get", "pods,deployments,statefulsets,jobs,services,secrets,ingresses,certificates.cert-manager.io", "--output=name"))
	})
}

func configSecret(t *testing.T) lab.Object {
	secrets := get(t, "secrets", "--selector=app.kubernetes.io/component=config").Objects("items")
	require.Len(t, secrets, 1)
	return secrets[0]
}

// awaitStacks requires these statuses once nothing is in progress.
func awaitStacks(t *testing.T, heat *gophercloud.ServiceClient, want ...string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Second) {
		var statuses []string
		stacks := lab.List(t, heat, "stacks", "stacks")
		for _, stack := range stacks {
			statuses = append(statuses, stack.String("stack_status"))
		}
		all := strings.Join(statuses, " ")
		// A deletion shows a moment after it is asked for.
		settled := !strings.Contains(all, "IN_PROGRESS") && (len(statuses) == len(want) || strings.Contains(all, "FAILED"))
		if settled || time.Now().After(deadline) {
			require.Equal(t, want, statuses, stacks)
			return
		}
	}
}
