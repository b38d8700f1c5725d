package heat

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/e2e/lab"
)

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return lab.Run(t, lab.Command(t, "kubectl", append(args, "--namespace", namespace)...))
}

func get(t *testing.T, args ...string) (object lab.Object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(kubectl(t, append([]string{"get", "--output=json"}, args...)...)), &object))
	return object
}

func secretText(t *testing.T, name, key string) string {
	text, err := base64.StdEncoding.DecodeString(get(t, "secret", name).Object("data").String(key))
	require.NoError(t, err)
	return string(text)
}

func sql(t *testing.T, statements ...string) {
	const client = `import pymysql, sys
cursor = pymysql.connect(host="127.0.0.1", port=int(sys.argv[1]), user="root").cursor()
for statement in sys.argv[2:]: cursor.execute(statement)`
	lab.Run(t, exec.Command(tool(t, "uwsgi", "bin/python"), append([]string{"-c", client, databasePort}, statements...)...))
}

func call(t *testing.T, method, address string, body any) int {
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

func putInBroker(t *testing.T, path string, body any) {
	assert.Less(t, call(t, "PUT", "http://guest:guest@127.0.0.1:"+managementPort+"/api/"+path, body), 300, path)
}

// standInForOperators does to the real servers what the MariaDB and RabbitMQ operators do for their objects. It holds
// the grant back, and returns its statement.
func standInForOperators(t *testing.T) (grant chan string) {
	grant = make(chan string, 1)
	reconcilers := map[string]func(spec lab.Object){
		"k8s.mariadb.com/v1alpha1/Database": func(spec lab.Object) {
			sql(t, fmt.Sprintf("CREATE DATABASE `%s` CHARACTER SET '%s' COLLATE '%s'", spec["name"], spec["characterSet"], spec["collate"]))
		},
		"k8s.mariadb.com/v1alpha1/User": func(spec lab.Object) {
			from := spec.Object("passwordSecretKeyRef")
			sql(t, fmt.Sprintf("CREATE USER '%s'@'%s' IDENTIFIED BY '%s' WITH MAX_USER_CONNECTIONS %d",
				spec["name"], spec["host"], secretText(t, from.String("name"), from.String("key")), spec.Int("maxUserConnections")))
		},
		"k8s.mariadb.com/v1alpha1/Grant": func(spec lab.Object) {
			grant <- fmt.Sprintf("GRANT %s ON `%s`.%s TO '%s'@'%s'", spec["privileges"].([]any)[0], spec["database"], spec["table"], spec["username"], spec["host"])
		},
		"rabbitmq.com/v1beta1/Vhost": func(spec lab.Object) { putInBroker(t, "vhosts/"+spec.String("name"), lab.Object{}) },
		"rabbitmq.com/v1beta1/User": func(spec lab.Object) {
			from := spec.Object("importCredentialsSecret").String("name")
			putInBroker(t, "users/"+secretText(t, from, "username"), lab.Object{"password": secretText(t, from, "password"), "tags": ""})
		},
		"rabbitmq.com/v1beta1/Permission": func(spec lab.Object) {
			putInBroker(t, "permissions/"+spec.String("vhost")+"/"+spec.String("user"), spec["permissions"])
		},
		"cert-manager.io/v1/Certificate": nil,
	}
	var definitions strings.Builder
	resources := map[string]string{}
	for key := range reconcilers {
		parts := strings.Split(key, "/")
		plural := strings.ToLower(parts[2]) + "s"
		resources[key] = plural + "." + parts[0]
		fmt.Fprintf(&definitions, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %s}
  versions: [{name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, resources[key], parts[0], parts[2], plural, parts[1])
	}
	withDefinitions := func(args ...string) {
		command := lab.Command(t, "kubectl", append(args, "--filename=-")...)
		command.Stdin = strings.NewReader(definitions.String())
		lab.Run(t, command)
	}
	withDefinitions("apply")
	withDefinitions("wait", "--for=condition=Established", "--timeout=5m")

	var watchers sync.WaitGroup
	t.Cleanup(func() { watchers.Wait(); withDefinitions("delete", "--wait=false") })
	for key, reconcile := range reconcilers {
		if reconcile == nil {
			continue
		}
		watch := lab.Command(t, "kubectl", "get", resources[key], "--namespace", namespace, "--watch", "--output=json")
		events, err := watch.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, watch.Start())
		t.Cleanup(func() { _ = watch.Process.Kill(); _ = watch.Wait() })
		watchers.Go(func() {
			var object lab.Object
			if json.NewDecoder(events).Decode(&object) != nil {
				return
			}
			// Ready after a failure too, or pulumi would wait for long before the test could report it.
			defer kubectl(t, "patch", resources[key], object.Object("metadata").String("name"), "--type=merge",
				`--patch={"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
			reconcile(object.Object("spec"))
		})
	}
	return grant
}
