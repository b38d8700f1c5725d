// Package orcrig looks at what ORC has made, in the cluster and in the cloud.
package orcrig

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Manifest is the path of the default release's installer.
func Manifest() string { return lab.Path(".lab/tools/orc-manager/install.yaml") }

// EarlierManifest is that of v2.4.0.
func EarlierManifest() string { return lab.Path(".lab/tools/orc-manager/install-v2.4.0.yaml") }

// Kubectl runs kubectl, which must succeed.
func Kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return lab.Run(t, lab.Command(t, "kubectl", args...))
}

// Get returns one object.
func Get(t *testing.T, args ...string) (object lab.Object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(Kubectl(t, append([]string{"get", "--output=json"}, args...)...)), &object))
	return object
}

// Apply applies objects in YAML.
func Apply(t *testing.T, objects string) {
	t.Helper()
	command := lab.Command(t, "kubectl", "apply", "--filename=-")
	command.Stdin = strings.NewReader(objects)
	lab.Run(t, command)
}

// InNamespace names the flavors, images and Secrets of a namespace.
func InNamespace(t *testing.T, namespace string) []string {
	t.Helper()
	return strings.Fields(Kubectl(t, "get", "flavors,images,secrets", "--namespace", namespace, "--output=name"))
}

// NewNamespace returns the name of a namespace that is deleted with the test.
func NewNamespace(t *testing.T) string {
	name := lab.Unique("orc")
	t.Cleanup(func() { Kubectl(t, "delete", "namespace", name, "--wait=false", "--ignore-not-found") })
	return name
}

// SecretOf returns the clouds.yaml that a credentialsRef leads to, and its one cloud.
func SecretOf(t *testing.T, ref lab.Object) (text string, cloud lab.Object) {
	t.Helper()
	secret := Get(t, "secret", "--namespace", ref.String("namespace"), ref.String("secretName"))
	file, err := base64.StdEncoding.DecodeString(secret.Object("data").String("clouds.yaml"))
	require.NoError(t, err)
	var parsed struct{ Clouds map[string]map[string]any }
	require.NoError(t, yaml.Unmarshal(file, &parsed))
	require.Len(t, parsed.Clouds, 1)
	return string(file), parsed.Clouds[ref.String("cloudName")]
}

// ApplicationCredentials returns those of the cloud's user.
func ApplicationCredentials(t *testing.T, cloud *lab.Cloud) []lab.Object {
	t.Helper()
	return lab.List(t, cloud.Identity, "users/"+cloud.UserID+"/application_credentials", "application_credentials")
}

// FlavorsNamed includes private flavors.
func FlavorsNamed(t *testing.T, name string) (found []lab.Object) {
	t.Helper()
	for _, flavor := range lab.List(t, lab.Admin(t).Compute, "flavors/detail?is_public=None", "flavors") {
		if flavor.String("name") == name {
			found = append(found, flavor)
		}
	}
	return found
}

// ImagesNamed returns the images that an administrator sees under a name.
func ImagesNamed(t *testing.T, name string) []lab.Object {
	t.Helper()
	return lab.List(t, lab.Admin(t).Image, "images?name="+name, "images")
}

// WithCredential returns the stack as it runs with a new restricted application credential of the user.
func WithCredential(t *testing.T, stack *cli.Stack, user *lab.Cloud, role string) *cli.Stack {
	t.Helper()
	credential := lab.Do(t, user.Identity, "POST", "users/"+user.UserID+"/application_credentials", lab.Object{
		"application_credential": lab.Object{"name": role, "roles": []lab.Object{{"name": role}}},
	}).Object("application_credential")
	restricted := stack.As(user)
	restricted.Env = append(restricted.Env, "OS_CLOUD=restricted", "OS_CLIENT_CONFIG_FILE="+stack.WriteFile(user.UserID+".yaml", fmt.Sprintf(
		"clouds: {restricted: {region_name: RegionOne, auth_type: v3applicationcredential, "+
			"auth: {auth_url: %q, application_credential_id: %q, application_credential_secret: %q}}}",
		user.AuthURL, credential.String("id"), credential.String("secret"))))
	return restricted
}

// Reader returns the variable that gives the CLI a Kubernetes user who may only read.
func Reader(t *testing.T, stack *cli.Stack) string {
	name := lab.Unique("reader")
	Kubectl(t, "create", "clusterrole", name, "--verb=get,list,watch", "--resource=*.*")
	Kubectl(t, "create", "clusterrolebinding", name, "--clusterrole", name, "--user", name)
	t.Cleanup(func() { Kubectl(t, "delete", "clusterrole,clusterrolebinding", name) })
	kubeconfig := strings.ReplaceAll(Kubectl(t, "config", "view", "--flatten"), "\n  user:\n", "\n  user:\n    as: "+name+"\n")
	require.Contains(t, kubeconfig, name)
	return "KUBECONFIG=" + stack.WriteFile("reader.yaml", kubeconfig)
}
