package heat

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

const least = `{"imageTag": "2025.2-ubuntu-noble", "api": {"publicUrl": "https://a.example.org"}, "cfn": {"publicUrl": "https://c.example.org"},
	"databaseUrl": "mysql://u:hunter2@db/heat", "transportUrl": "rabbit://u:hunter2@mq/heat"}`

func inputsWith(t *testing.T, changes string) property.Map {
	var inputs map[string]any
	require.NoError(t, json.Unmarshal([]byte(least), &inputs))
	require.NoError(t, json.Unmarshal([]byte(changes), &inputs))
	return resource.FromResourcePropertyValue(resource.NewPropertyValue(inputs)).AsMap()
}

func checked(inputs property.Map) (*plan, error) {
	var args Args
	var problems problem.List
	input.Decoder{Problems: &problems}.Decode(inputs, &args)
	planned := newPlan(&args, &problems)
	planned.check(&problems)
	return planned, problems.Err()
}

func TestDefaults(t *testing.T) {
	planned, err := checked(inputsWith(t, `{"databaseUrl": null, "mariadb": {"name": "galera"}}`))
	require.NoError(t, err)
	assert.Equal(t, "quay.io/openstack.kolla/heat-api-cfn:2025.2-ubuntu-noble", planned.cfn.Image.V)
	assert.Equal(t, "http://heat-api.openstack.svc:8004/v1/%(tenant_id)s", urlText(planned.api.internal, planned.api.path).V)
	assert.Equal(t, "http://heat-cfn.openstack.svc:8000/v1", urlText(planned.cfn.internal, planned.cfn.path).V)
	address := planned.backendURL(planned.Mariadb, "mysql+pymysql", input.Of("p"))
	assert.Equal(t, "mysql+pymysql://openstack_heat:p@galera.openstack.svc/openstack_heat", address.V)
}

func TestConfigMayRepeatTheServiceUser(t *testing.T) {
	_, err := checked(inputsWith(t, `{"config": {"trustee": {"username": "heat"}}}`))
	assert.NoError(t, err)
}

func TestUnknownInputsPassAPreview(t *testing.T) {
	inputs, unknown := inputsWith(t, `{"ingress": {}}`), property.New(property.Computed)
	for _, name := range []string{"namespace", "imageTag", "databaseUrl", "transportUrl", "config", "encryptionKey", "authUrl"} {
		inputs = inputs.Set(name, unknown)
	}
	planned, err := checked(inputs.Set("api", property.New(map[string]property.Value{"publicUrl": unknown})))
	require.NoError(t, err)
	assert.True(t, planned.api.public.Unknown)
}

func TestMistakes(t *testing.T) {
	for changes, message := range map[string]string{
		`{"name": "Heat"}`:                                     "name: \"Heat\" must start with a letter",
		`{"engine": {"limits": {"memory": "1GB"}}}`:            `engine.limits: "1GB" is not a valid quantity`,
		`{"engine": {"replicas": 2147483648}}`:                 "engine.replicas:",
		`{"nodeSelector": {"a b": "c"}}`:                       "is not a valid key",
		`{"imagePullSecrets": ["Quay"]}`:                       `imagePullSecrets[0]: "Quay" is not a valid name`,
		`{"ingress": {"className": "NGINX"}}`:                  "ingress.className:",
		`{"ingress": {"annotations": {"a/b/c": ""}}}`:          "ingress.annotations:",
		`{"config": {"trustee": {"password": "hunter2"}}}`:     "is not the password of Heat's service user",
		`{"config": {"trustee": {"project_name": "service"}}}`: "gives the trustee a second scope",
		`{"config": {"ec2authtoken": {"username": "other"}}}`:  "would sign in with the password of Heat's service user",
		`{"tolerations": [{"key": "a", "effect": "Never"}]}`:   "tolerations[0].effect:",
		`{"purgeAfterDays": 0}`:                                "purgeAfterDays: must be from 1",
		`{"name": ""}`:                                         "name: \"\" must start with a letter",
		`{"namespace": "open_stack"}`:                          "is not a valid namespace name",
		`{"imageTag": "kolla/heat-api:2025.2"}`:                "is not a valid image tag",
		`{"imageRegistry": "https://quay.io"}`:                 "without https://",
		`{"serviceUser": "a\nb"}`:                              "serviceUser:",
		`{"authUrl": "keystone:5000"}`:                         "authUrl: must be a URL",
		`{"encryptionKey": "hunter2"}`:                         "exactly 32",
		`{"replaceEncryptionKey": true}`:                       "needs the new key",
		`{"databaseUrl": null}`:                                "databaseUrl: set either this or `mariadb`",
		`{"rabbitmq": {"name": "mq"}}`:                         "transportUrl: set either this or `rabbitmq`",
		`{"databaseUrl": "mysql://u:hunter2@db"}`:              "databaseUrl: must have the form",
		`{"engine": {"replicas": 0}}`:                          "engine.replicas: must be 1 or more",
		`{"cfn": {"publicUrl": "https://a.example.org"}}`:      "has the same address as api.publicUrl",
		`{"cfn": {}}`: "cfn.publicUrl: is required",
		`{"ingress": {"issuer": "a", "clusterIssuer": "b"}}`:                                              "cannot be combined with `clusterIssuer`",
		`{"ingress": {}, "api": {"publicUrl": "https://192.0.2.1"}}`:                                      "needs a host name",
		`{"ingress": {"issuer": "a"}, "api": {"publicUrl": "http://a.example.org"}}`:                      "must start with https://",
		`{"api": {"publicUrl": "https://a.example.org", "tlsSecret": "x"}}`:                               "no effect without `ingress`",
		`{"databaseUrl": null, "mariadb": {"name": "m"}, "namespace": "` + strings.Repeat("n", 60) + `"}`: "MariaDB allows only 64 characters",
		`{"ingress": {}, "api": {"publicUrl": "https://my_heat.example.org"}}`:                            "api.publicUrl: \"my_heat.example.org\" is not a valid name",
		`{"api": {"publicUrl": "https://` + strings.Repeat("a.", 100) + `org"}}`:                          "Keystone allows only 225",
		`{"databaseUrl": null, "mariadb": {"name": "m", "host": "mysql://u:hunter2@m"}}`:                  "mariadb.host: must be a host",
	} {
		_, err := checked(inputsWith(t, changes))
		if assert.ErrorContains(t, err, message, changes) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
