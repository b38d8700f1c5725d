// Package orc tests OrcBootstrap and the catalogs' ORC back end, with the real manager under its own ServiceAccount.
package orc

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

// TestOrc follows examples/orc from an empty cluster to an empty cluster. A cluster has one ORC, so the other
// scenarios run in between.
func TestOrc(t *testing.T) {
	lab.Exclusive(t, "orc")
	orcrig.Kubectl(t, "delete", "namespace", "orc-system", "--ignore-not-found")
	cloud, source := lab.NewProject(t, "admin"), imagesource.New(t)
	disk := imagesource.Image(t, "qcow2", "cirros")
	stack := cli.Copy(t, cloud, "examples/orc")
	installer, err := os.ReadFile(orcrig.Manifest())
	require.NoError(t, err)
	stack.WriteFile("install.yaml", string(installer))
	stack.Adapt("Pulumi.yaml", "credentialGeneration: 1\n", "credentialGeneration: 1\n      manifest: install.yaml\n",
		"https://github.com/cirros-dev/cirros/releases/download/0.6.3/cirros-0.6.3-x86_64-disk.img", source.Put("/cirros-0.6.3-x86_64-disk.img", disk),
		"7d6355852aeb6dbcd191bcda7cd74f1536cfe5cbf8a10495a7283a8396e4b75b", imagesource.SHA256(disk),
		"outputs:\n", "outputs:\n  credentialsRef: ${orc.credentialsRef}\n")
	var printed strings.Builder
	secrets := []string{cloud.Password, "proxy-password"}
	step := func(name string, run func(*testing.T, *cli.Stack)) {
		require.True(t, t.Run(name, func(t *testing.T) { run(t, stack.With(t)) }))
	}

	step("a first preview needs no CRDs and changes nothing", func(t *testing.T, stack *cli.Stack) {
		stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
		preview := stack.Preview("--diff", "--save-plan", "plan.json")
		printed.WriteString(preview.Output)
		assert.Len(t, preview.Ops(":CustomResourceDefinition"), 24)
		assert.Regexp(t, `(?s)Creates the Secret with ORC's credentials.*Installs ORC v2.6.0`, preview.Output)
		assert.Contains(t, preview.Output, "Has ORC create the image orc-example.")
		assert.Equal(t, []string{"create", "create"}, preview.Ops(":OrcObject"))
		assert.NotContains(t, orcrig.Kubectl(t, "get", "crds", "--output=name"), "k-orc")
		assert.Empty(t, orcrig.ApplicationCredentials(t, cloud))
	})

	var outputs lab.Object
	step("up ends with the flavor in Nova and the image in Glance", func(t *testing.T, stack *cli.Stack) {
		stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
		printed.WriteString(stack.Up("--diff", "--plan", "plan.json").Output)
		outputs = stack.Outputs()
		flavor := lab.Do(t, cloud.Compute, "GET", "flavors/"+outputs.String("flavorId"), nil).Object("flavor")
		assert.Equal(t, []int{4123, 2, 50}, []int{flavor.Int("ram"), flavor.Int("vcpus"), flavor.Int("disk")})
		image := lab.Do(t, cloud.Image, "GET", "images/"+outputs.String("imageId"), nil)
		assert.Subset(t, image, lab.Object{
			"name": "orc-example", "status": "active", "disk_format": "qcow2", "architecture": "x86_64",
			"os_hash_value": imagesource.SHA512(disk), "owner": cloud.ProjectID,
		})

		text, entry := orcrig.SecretOf(t, outputs.Object("credentialsRef"))
		assert.NotContains(t, text, cloud.Password)
		credentials := orcrig.ApplicationCredentials(t, cloud)
		require.Len(t, credentials, 1)
		assert.Equal(t, credentials[0].String("id"), entry.Object("auth").String("application_credential_id"))
		assert.Equal(t, false, credentials[0]["unrestricted"])
		secrets = append(secrets, entry.Object("auth").String("application_credential_secret"))
		assert.Len(t, orcrig.InNamespace(t, "orc-system"), 3, "no check is left")
		deployment := orcrig.Get(t, "deployment", "--namespace=orc-system", "orc-controller-manager", "--show-managed-fields")
		assert.Equal(t, "Apply", deployment.Object("metadata").Objects("managedFields")[0].String("operation"))
		printed.WriteString(stack.State())
	})

	step("a second preview is clean", func(t *testing.T, stack *cli.Stack) {
		printed.WriteString(stack.ExpectSettled().Output)
		// The released state is of a program with the manifest of v2.4.0.
		released, err := os.ReadFile(orcrig.EarlierManifest())
		require.NoError(t, err)
		stack.WriteFile("install.yaml", string(released))
		defer stack.WriteFile("install.yaml", string(installer))
		stack.ExpectUpgradeFrom("testdata/released-state.json")
	})

	step("a rotation keeps both IDs, and proxy, image and scheduling reach the controller", func(t *testing.T, stack *cli.Stack) {
		program, err := os.ReadFile(filepath.Join(stack.Dir, "Pulumi.yaml"))
		require.NoError(t, err)
		stack.WriteFile("Pulumi.yaml", strings.Replace(string(program), "      credentialGeneration: 1\n", `
      credentialGeneration: 2
      controllerImage: mirror.example.org/openstack-resource-controller:v2.6.0
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: dedicated, operator: Exists}]
      proxy: {http: "http://orc:proxy-password@127.0.0.1:9", noProxy: .example.org}
`, 1))
		old := orcrig.ApplicationCredentials(t, cloud)[0].String("id")
		preview := stack.Preview("--diff").Output
		assert.Regexp(t, `(?s)\[replace] orc: Gives ORC new credentials, and revokes its old .*\[interrupt] orc: Restarts ORC's controller`, preview)
		up := stack.Up("--diff")
		printed.WriteString(preview + up.Output)
		assert.Empty(t, up.Ops(":OrcObject"))
		assert.Equal(t, outputs, stack.Outputs())
		assert.Equal(t, []string{"update"}, up.Ops(":OrcCredentials"))

		credentials := orcrig.ApplicationCredentials(t, cloud)
		require.Len(t, credentials, 1)
		assert.NotEqual(t, old, credentials[0].String("id"))
		_, entry := orcrig.SecretOf(t, outputs.Object("credentialsRef"))
		assert.Equal(t, credentials[0].String("id"), entry.Object("auth").String("application_credential_id"))
		secrets = append(secrets, entry.Object("auth").String("application_credential_secret"))

		pod := orcrig.Get(t, "deployment", "--namespace=orc-system", "orc-controller-manager").Object("spec").Object("template")
		container := pod.Object("spec").Objects("containers")[0]
		assert.Equal(t, "mirror.example.org/openstack-resource-controller:v2.6.0", container.String("image"))
		assert.Equal(t, lab.Object{"kubernetes.io/os": "linux"}, pod.Object("spec").Object("nodeSelector"))
		assert.Equal(t, []lab.Object{{"key": "dedicated", "operator": "Exists"}}, pod.Object("spec").Objects("tolerations"))
		variables := container.Objects("env")
		require.Len(t, variables, 3)
		for _, variable := range variables[:2] {
			from := variable.Object("valueFrom").Object("secretKeyRef")
			data := orcrig.Get(t, "secret", "--namespace=orc-system", from.String("name")).Object("data")
			assert.Equal(t, base64.StdEncoding.EncodeToString([]byte("http://orc:proxy-password@127.0.0.1:9")), data[from.String("key")])
		}
		assert.Equal(t, lab.Object{"name": "NO_PROXY", "value": ".example.org,$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local"}, variables[2])
		printed.WriteString(orcrig.Kubectl(t, "get", "deployments,replicasets,pods", "--namespace=orc-system", "--output=yaml"))
		printed.WriteString(stack.State())
		printed.WriteString(orcrig.Kubectl(t, "logs", "--namespace=orc-system", "deployment/orc-controller-manager"))
	})

	t.Run("beside it", func(t *testing.T) {
		for name, scenario := range scenarios {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				scenario(t)
			})
		}
	})

	step("destroy spares other people's objects", func(t *testing.T, stack *cli.Stack) {
		ref, namespace := outputs.Object("credentialsRef"), orcrig.NewNamespace(t)
		const foreign = `
apiVersion: openstack.k-orc.cloud/v1alpha1
kind: Network
metadata: {name: theirs, namespace: %s}
spec: {managementPolicy: unmanaged, import: {filter: {name: PUBLICNET}}, cloudCredentialsRef: {secretName: %s, cloudName: openstack}}
`
		orcrig.Kubectl(t, "create", "namespace", namespace)
		orcrig.Apply(t, fmt.Sprintf(foreign, namespace, "their-secret")+"---"+fmt.Sprintf(foreign, "orc-system", ref.String("secretName")))

		assert.Contains(t, stack.Fail("destroy"), "still used by Network orc-system/theirs")
		assert.Len(t, orcrig.ApplicationCredentials(t, cloud), 1)
		orcrig.Kubectl(t, "delete", "networks.openstack.k-orc.cloud", "--namespace=orc-system", "theirs")

		assert.Contains(t, stack.Fail("destroy"), "the cluster still has Network "+namespace+"/theirs")
		assert.Equal(t, 1, orcrig.Get(t, "deployment", "--namespace=orc-system", "orc-controller-manager").Object("status").Int("availableReplicas"))
		orcrig.Kubectl(t, "delete", "networks.openstack.k-orc.cloud", "--namespace", namespace, "theirs")
	})

	step("destroy leaves only the namespace, with what others keep there", func(t *testing.T, stack *cli.Stack) {
		orcrig.Kubectl(t, "create", "secret", "generic", "theirs", "--namespace=orc-system")
		printed.WriteString(stack.Destroy().Output)
		assert.NotRegexp(t, `k-orc|/orc-(manager|metrics)`, orcrig.Kubectl(t, "get", "crds,clusterroles,clusterrolebindings", "--output=name"))
		assert.Equal(t, "secret/theirs\n", orcrig.Kubectl(t, "get", "secrets,deployments,services", "--namespace=orc-system", "--output=name"))
		orcrig.Kubectl(t, "delete", "secret", "theirs", "--namespace=orc-system")
		assert.Empty(t, orcrig.ApplicationCredentials(t, cloud))
		assert.Empty(t, orcrig.FlavorsNamed(t, "orc-example"))
		assert.Empty(t, cloud.Contents(t))
	})

	step("no secret was shown or stored in the clear", func(t *testing.T, _ *cli.Stack) {
		for _, secret := range secrets {
			require.NotEmpty(t, secret)
			assert.False(t, strings.Contains(printed.String(), secret), "found %s", secret)
		}
	})
}

func TestMistakesStopThePreview(t *testing.T) {
	cloud := lab.NewProject(t)
	stack := cli.YAML(t, cloud, fmt.Sprintf(`
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {manifest: %q, manifestSha256: "%064d", namespace: Not_A_Name}
`, orcrig.Manifest(), 0))
	preview := orcrig.WithCredential(t, stack, cloud, "member").Try("preview")
	require.Error(t, preview.Err)
	for _, want := range []string{"3 problems", "manifestSha256: ", "has the SHA-256 affe57ec", "pass `cloudsYaml`", `namespace: "Not_A_Name"`} {
		assert.Contains(t, preview.Output, want)
	}
	assert.Empty(t, preview.Ops(":Namespace"))
}

func TestWhatOrcDoesNotSupportStopsThePreview(t *testing.T) {
	const orc = "orc: {namespace: a, secretName: b, cloudName: c}"
	stack := cli.YAML(t, lab.Demo(t), `
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties: {`+orc+`, flavors: [{name: a, ram: 1024, vcpus: 1, disk: 1, extraSpecs: {"hw:cpu_policy": dedicated}}]}
`)
	assert.Regexp(t, `flavors\[0\]\.extraSpecs: the orc back end does not support`, stack.Fail("preview"))

	stack.WriteFile("disk.raw", "disk")
	stack.Program(`
resources:
  images:
    type: openstackx:ImageCatalog
    properties: {` + orc + `, images: [{name: a, file: disk.raw, properties: {colour: blue}}]}
`)
	output := stack.Fail("preview")
	assert.Contains(t, output, "the orc back end does not support a local file")
	assert.Contains(t, output, `the orc back end does not support the property "colour"`)

	stack.Program(`
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties: {` + orc + `, scsNames: [SCS-2V-4-20s]}
`)
	stack.Env = append(stack.Env, "OS_CLOUD=")
	assert.Contains(t, stack.Fail("preview"), "Give it an administrator's credentials for ORC's cloud, or leave out these flavors: SCS-2V-4-20s")
}

func TestAPreviewNeedsNoClusterThatTheStackHasYetToMake(t *testing.T) {
	stack := cli.YAML(t, lab.Demo(t), fmt.Sprintf(`
resources:
  earlier:
    type: openstackx:OrcBootstrap
    properties: {install: false}
  cluster:
    type: pulumi:providers:kubernetes
    properties: {kubeconfig: "${earlier.credentialsRef.secretName}"} # anything unknown
  orc:
    type: openstackx:OrcBootstrap
    options: {providers: ["${cluster}"]}
    properties: {manifest: %q, cloudsYaml: "${earlier.credentialsRef.secretName}"}
  flavors:
    type: openstackx:FlavorCatalog
    options: {providers: ["${cluster}"]}
    properties: {orc: "${orc.credentialsRef}", flavors: [{name: a, ram: 1024, vcpus: 1, disk: 1}]}
`, orcrig.Manifest()))
	stack.Env = append(stack.Env, "KUBECONFIG="+os.DevNull)
	preview := stack.Preview()
	assert.Equal(t, []string{"create"}, preview.Ops(":Deployment"))
	assert.Equal(t, []string{"create"}, preview.Ops(":OrcObject"))
}
