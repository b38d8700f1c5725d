// Package heatrig surrounds a HeatService with what the real Heat needs: MariaDB, RabbitMQ, images and the operators' work.
package heatrig

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A Rig serves the Heats of one namespace.
type Rig struct {
	Namespace string
	// Grant runs the statement of a Grant object. A test may put its own in place before it deploys.
	Grant func(statement string)
	// AwaitServers returns once MariaDB and RabbitMQ listen.
	AwaitServers func()
}

// Start waits for its turn, and leaves the namespace for the component to make.
func Start(t *testing.T, namespace string) *Rig {
	lab.Need(t, "mariadb", "rabbitmq", "uwsgi")
	lab.Exclusive(t, "heat")
	awaitBroker, awaitDatabase := startRabbitMQ(t), startMariaDB(t)
	r := &Rig{namespace, func(statement string) { SQL(t, statement) }, func() { awaitBroker(); awaitDatabase() }}
	installImages(t)
	admin := lab.Admin(t)
	// After a failed test, the role may have stayed for the lab's own Heat.
	for _, role := range lab.List(t, admin.Identity, "roles?name=heat_stack_owner", "roles") {
		lab.Do(t, admin.Identity, "DELETE", "roles/"+role.String("id"), nil)
	}
	keystone, err := url.Parse(admin.AuthURL)
	require.NoError(t, err)
	forward(t, KeystoneAddress, func() string { return keystone.Host })
	r.Kubectl(t, "delete", "namespace", namespace, "--ignore-not-found") // an earlier run's may still be going
	t.Cleanup(func() { r.Kubectl(t, "delete", "namespace", namespace, "--wait=false", "--ignore-not-found") })
	r.standInForOperators(t)
	return r
}

// Kubectl runs in the namespace.
func (r *Rig) Kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return lab.Run(t, lab.Command(t, "kubectl", append([]string{"--namespace", r.Namespace}, args...)...))
}

// Get returns what `kubectl get` shows.
func (r *Rig) Get(t *testing.T, args ...string) (object lab.Object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(r.Kubectl(t, append([]string{"get", "--output=json"}, args...)...)), &object))
	return object
}

// SecretText returns one entry of a Secret.
func (r *Rig) SecretText(t *testing.T, name, key string) string {
	text, err := base64.StdEncoding.DecodeString(r.Get(t, "secret", name).Object("data").String(key))
	require.NoError(t, err)
	return string(text)
}

// ConfigSecret returns the only Secret with a heat.conf.
func (r *Rig) ConfigSecret(t *testing.T) lab.Object {
	secrets := r.Get(t, "secrets", "--selector=app.kubernetes.io/component=config").Objects("items")
	require.Len(t, secrets, 1)
	return secrets[0]
}

// Accounts makes a database, unless it exists, and a virtual host. Their user's password needs encoding.
func Accounts(t *testing.T, database string) (databaseURL, transportURL string) {
	const password = "p@ss:$word%"
	SQL(t, "CREATE DATABASE IF NOT EXISTS "+database, "GRANT ALL ON "+database+".* TO 'given'@'%' IDENTIFIED BY '"+password+"'")
	Broker(t, "PUT", "users/given", lab.Object{"password": password, "tags": ""})
	Broker(t, "PUT", "vhosts/given", lab.Object{})
	Broker(t, "PUT", "permissions/given/given", lab.Object{"configure": ".*", "write": ".*", "read": ".*"})
	given := url.UserPassword("given", password).String() + "@127.0.0.1:"
	return "mysql://" + given + DatabasePort + "/" + database, "rabbit://" + given + BrokerPort + "/given"
}

// Properties returns those of a small Heat that has accounts by URL, and whose APIs it exposes at two addresses.
func (r *Rig) Properties(t *testing.T, api, cfn string) string {
	r.Expose(t, api, "heat-api")
	r.Expose(t, cfn, "heat-cfn")
	r.AwaitServers()
	databaseURL, transportURL := Accounts(t, "heat")
	return fmt.Sprintf(`
      namespace: %[1]s
      stackDomain: heat-%[1]s
      imageTag: 2025.2-ubuntu-noble
      api: {publicUrl: "http://%[2]s", internalUrl: "http://%[2]s", replicas: 1, workers: 1}
      cfn: {publicUrl: "http://%[3]s", internalUrl: "http://%[3]s", replicas: 1, workers: 1}
      engine: {replicas: 1, workers: 1}
      databaseUrl: %[4]s
      transportUrl: %[5]s
`, r.Namespace, api, cfn, databaseURL, transportURL)
}

// SQL runs statements as MariaDB's root, and returns the values that the last one selects.
func SQL(t *testing.T, statements ...string) []string {
	const client = `import pymysql, sys
cursor = pymysql.connect(host="127.0.0.1", port=int(sys.argv[1]), user="root", autocommit=True).cursor()
for statement in sys.argv[2:]: cursor.execute(statement)
for row in cursor.fetchall(): print(*row)`
	arguments := append([]string{"-c", client, DatabasePort}, statements...)
	return strings.Fields(lab.Run(t, exec.Command(tool(t, "uwsgi", "bin/python"), arguments...)))
}

// Call sends JSON without signing in, and returns the status.
func Call(t *testing.T, method, address string, body any) int {
	encoded, err := json.Marshal(body)
	require.NoError(t, err)
	request, err := http.NewRequest(method, address, bytes.NewReader(encoded))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// Broker calls RabbitMQ's management API.
func Broker(t *testing.T, method, path string, body any) {
	assert.Less(t, Call(t, method, "http://guest:guest@127.0.0.1:"+managementPort+"/api/"+path, body), 300, path)
}

// Edit merges YAML into a component's properties. A null removes one.
func Edit(t *testing.T, stack *cli.Stack, component, properties string) {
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
	merge(lab.Object(program).Object("resources").Object(component).Object("properties"), changes)
	text, err = yaml.Marshal(program)
	require.NoError(t, err)
	stack.WriteFile("Pulumi.yaml", string(text))
}

// URNs returns those of a stack's resources, without its providers.
func URNs(stack *cli.Stack) (urns []string) {
	for _, resource := range stack.Resources() {
		if !strings.HasPrefix(resource.String("type"), "pulumi:providers:") {
			urns = append(urns, resource.String("urn"))
		}
	}
	return urns
}

// UnguardAtTheEnd lets a test that fails while Heat has stacks clean up, in the way that the guide gives.
func UnguardAtTheEnd(t *testing.T, stack *cli.Stack) {
	t.Cleanup(func() {
		for _, urn := range URNs(stack) {
			if strings.Contains(urn, ":HeatGuard::") {
				stack.Must("state", "delete", "--yes", urn)
			}
		}
	})
}

// InKeystone names what has to do with any Heat. No other test makes such objects.
func InKeystone(t *testing.T, admin *lab.Cloud) (found []string) {
	for _, kind := range []string{"services", "endpoints", "domains", "users", "roles"} {
		for _, thing := range lab.List(t, admin.Identity, kind, kind) {
			if strings.Contains(thing.String("name"), "heat") {
				found = append(found, strings.TrimSpace(kind+" "+thing.String("name")+" "+thing.String("interface")))
			}
		}
	}
	return found
}

// TakeTheLabsHeatOut disables it in the catalog until the test ends.
func TakeTheLabsHeatOut(t *testing.T, admin *lab.Cloud) {
	path := "services/" + lab.List(t, admin.Identity, "services?type=orchestration", "services")[0].String("id")
	lab.Do(t, admin.Identity, "PATCH", path, lab.Object{"service": lab.Object{"enabled": false}})
	t.Cleanup(func() { lab.Do(t, admin.Identity, "PATCH", path, lab.Object{"service": lab.Object{"enabled": true}}) })
}
