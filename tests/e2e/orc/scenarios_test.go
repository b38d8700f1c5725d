package orc

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

// scenarios need an installed ORC, and bring credentials of their own.
var scenarios = map[string]func(*testing.T){
	"a given cloudsYaml, and quick failures": givenCloudsYaml,
	"names that are taken":                   takenNames,
	"changes, under an explicit provider":    changes,
	"what is in use":                         inUse,
	"readers and colleagues":                 readers,
}

func givenCloudsYaml(t *testing.T) {
	member, namespace, flavor := lab.NewProject(t), orcrig.NewNamespace(t), lab.Unique("refused")
	keystone := faultproxy.NewTLS(t, member)
	source := imagesource.New(t)
	url := source.Put("/disk.img", imagesource.Image(t, "qcow2", "a"))
	bootstrap := fmt.Sprintf(`
config: {file: {type: string, secret: true}}
outputs: {ref: "${orc.credentialsRef}"}
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {install: false, namespace: %s, cloudName: work, cloudsYaml: "${file}", authUrl: %q, caCert: %q}
`, namespace, keystone.Cloud.AuthURL, keystone.CAFile)
	stack := cli.YAML(t, member, bootstrap)
	stack.Env = append(stack.Env, "OS_CLOUD=", "OS_CLIENT_CONFIG_FILE="+os.DevNull) // the stack itself cannot authenticate
	setPassword := func(password string) {
		stack.Must("config", "set", "--secret", "file", strings.ReplaceAll(fmt.Sprintf("\uFEFF"+`clouds:
  home: {auth: {auth_url: "http://127.0.0.1:9", username: me, password: other-password}}
  work:
    interface: internal
    regions: [RegionOne]
    auth: {auth_url: "http://127.0.0.1:9", username: %s, password: %q, tenant_name: %s}
`, member.UserName, password, member.ProjectName), "\n", "\r\n"))
	}

	setPassword(member.Password)
	printed := stack.Up("--diff").Output
	ref := stack.Outputs().Object("ref")
	good, entry := orcrig.SecretOf(t, ref)
	assert.Subset(t, entry, lab.Object{"endpoint_type": "internal", "region_name": "RegionOne"})
	assert.NotContains(t, good, "other-password")
	assert.NotEmpty(t, keystone.Requests(faultproxy.Match{Service: "compute"}), "ORC trusts caCert")

	setPassword("wrong-password")
	output := stack.Fail("up", "--diff")
	printed += output
	assert.Contains(t, output, "Keystone refused ORC's credentials")
	kept, _ := orcrig.SecretOf(t, ref)
	assert.Equal(t, good, kept)
	assert.Len(t, orcrig.InNamespace(t, namespace), 1)

	setPassword(member.Password)
	stack.Program(bootstrap + fmt.Sprintf(`
  flavors:
    type: openstackx:FlavorCatalog
    properties: {orc: "${orc.credentialsRef}", flavors: [{name: %s, ram: 1024, vcpus: 1, disk: 1}]}
  images:
    type: openstackx:ImageCatalog
    properties: {orc: "${orc.credentialsRef}", images: [{name: corrupt, url: %q, checksum: "sha256:%064d"}]}
`, flavor, url, 0))
	output = stack.Fail("up", "--diff", "--continue-on-error")
	printed += output
	assert.Regexp(t, `flavor "`+flavor+`": ORC reports: .*403.*Policy doesn't allow`, output)
	assert.Regexp(t, `image "corrupt": ORC reports: Unable to download content after 5 attempts.*hash verification failed`, output)
	assert.Len(t, orcrig.InNamespace(t, namespace), 1, "nothing half created is left")
	assert.Empty(t, member.Contents(t))

	printed += stack.State() + stack.Destroy().Output
	assert.Empty(t, orcrig.InNamespace(t, namespace))
	for _, secret := range []string{member.Password, "wrong-password", "other-password"} {
		assert.False(t, strings.Contains(printed, secret), "found %s", secret)
	}
}

func takenNames(t *testing.T) {
	cloud, namespace := lab.NewProject(t, "admin"), orcrig.NewNamespace(t)
	public, private, image := lab.Unique("public"), lab.Unique("private"), lab.Unique("image")
	disk := imagesource.Raw("theirs", 4096)
	url := imagesource.New(t).Put("/disk.raw", disk)
	ids := lab.Object{}
	for name, isPublic := range map[string]bool{public: true, private: false} {
		ids[name] = lab.Do(t, cloud.Compute, "POST", "flavors", lab.Object{"flavor": lab.Object{
			"name": name, "ram": 1024, "vcpus": 1, "disk": 1, "os-flavor-access:is_public": isPublic,
		}}).Object("flavor").String("id")
		t.Cleanup(func() {
			for _, flavor := range orcrig.FlavorsNamed(t, name) {
				lab.Do(t, cloud.Compute, "DELETE", "flavors/"+flavor.String("id"), nil)
			}
		})
	}
	ids[image] = lab.Do(t, cloud.Image, "POST", "images", lab.Object{
		"name": image, "disk_format": "raw", "container_format": "bare", "visibility": "private",
	}).String("id")
	lab.Do(t, cloud.Image, "PUT", "images/"+ids.String(image)+"/file", bytes.NewReader(disk))

	program := func(options, imageCatalog string, ram int) string {
		return fmt.Sprintf(`
outputs: {flavors: "${flavors.ids}", images: "${%[1]s.ids}"}
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {install: false, namespace: %[2]s, roles: [admin], endpointType: internal}
  flavors:
    type: openstackx:FlavorCatalog
    properties: {%[3]s orc: "${orc.credentialsRef}", flavors: [
      {name: %[4]s, ram: %[5]d, vcpus: 1, disk: 1}, {name: %[6]s, ram: 1024, vcpus: 1, disk: 1, isPublic: false}]}
  %[1]s:
    type: openstackx:ImageCatalog
    properties: {%[3]s orc: "${orc.credentialsRef}", images: [{name: %[7]s, url: %[8]q, checksum: "sha512:%[9]s", tags: [ours]}]}
`, imageCatalog, namespace, options, public, ram, private, image, url, imagesource.SHA512(disk))
	}
	untouched := func() {
		t.Helper()
		for name, found := range map[string][]lab.Object{public: orcrig.FlavorsNamed(t, public), private: orcrig.FlavorsNamed(t, private), image: orcrig.ImagesNamed(t, image)} {
			require.Len(t, found, 1, name)
			assert.Equal(t, ids[name], found[0].String("id"))
		}
	}

	stack := cli.YAML(t, cloud, program("", "images", 1024))
	output := stack.Fail("up", "--continue-on-error")
	for name := range ids {
		assert.Contains(t, output, `"`+name+`", which ORC could take over`)
	}
	assert.Len(t, orcrig.InNamespace(t, namespace), 1)
	untouched()

	stack.Program(program("adopt: true, onDelete: delete,", "images", 1024))
	stack.Up()
	outputs := stack.Outputs()
	assert.Equal(t, lab.Object{public: ids[public], private: ids[private]}, outputs.Object("flavors"))
	assert.Equal(t, lab.Object{image: ids[image]}, outputs.Object("images"))
	assert.Contains(t, orcrig.ImagesNamed(t, image)[0]["tags"], "ours")

	// The image moves to another catalog, and the one that it leaves would delete it.
	stack.Program(program("adopt: true,", "moved", 1024))
	assert.Contains(t, stack.Up().Ops(":OrcObject"), "delete")
	untouched()
	stack.ExpectNoChanges()

	stack.Program(program("adopt: true,", "moved", 2048))
	assert.Contains(t, stack.Fail("preview"), "`onDelete: retain` forbids replacing it")

	stack.Destroy()
	untouched()
	assert.Empty(t, orcrig.InNamespace(t, namespace))
	assert.Empty(t, orcrig.ApplicationCredentials(t, cloud))
}

func changes(t *testing.T) {
	cloud, source := lab.NewProject(t, "admin"), imagesource.New(t)
	first, second := orcrig.NewNamespace(t), orcrig.NewNamespace(t)
	// As Kubernetes names, these two would be the same.
	upper := strings.ToUpper(lab.Unique("m1.x"))
	lower, image := strings.ToLower(upper)+"_", lab.Unique("image")
	program := func(namespace string, ram int, seed, tag string, protected bool) string {
		packed := imagesource.Compress(t, "xz", imagesource.Image(t, "qcow2", seed))
		return fmt.Sprintf(`
outputs: {flavors: "${flavors.ids}", images: "${images.ids}", objects: "${flavors.orcObjects}"}
resources:
  cluster:
    type: pulumi:providers:kubernetes
    properties: {kubeconfig: {fn::readFile: kubeconfig}}
  orc:
    type: openstackx:OrcBootstrap
    options: {providers: ["${cluster}"]}
    properties: {install: false, namespace: %s}
  flavors:
    type: openstackx:FlavorCatalog
    options: {providers: ["${cluster}"]}
    properties: {orc: "${orc.credentialsRef}", flavors: [{name: %s, ram: %d, vcpus: 1, disk: 1}, {name: %s, ram: 1024, vcpus: 1, disk: 0, isPublic: false}]}
  images:
    type: openstackx:ImageCatalog
    options: {providers: ["${cluster}"]}
    properties: {orc: "${orc.credentialsRef}", images: [{name: %s, url: %q, checksum: %q, protected: %t, tags: [%s]}]}
`, namespace, upper, ram, lower, image, source.Put("/"+seed+".qcow2.xz", packed), imagesource.SHA256(packed), protected, tag)
	}
	stack := cli.YAML(t, cloud, program(first, 1024, "a", "old", false))
	kubeconfig, err := os.ReadFile(lab.Getenv(t, "KUBECONFIG"))
	require.NoError(t, err)
	stack.WriteFile("kubeconfig", string(kubeconfig))
	stack.Env = append(stack.Env, "KUBECONFIG="+os.DevNull)
	stack.Up()
	before := stack.Outputs()

	stack.Program(program(first, 2048, "b", "old", true))
	assert.ElementsMatch(t, []string{"update", "update"}, stack.Up().Ops(":OrcObject"))
	replaced := stack.Outputs()
	assert.Equal(t, before["objects"], replaced["objects"])
	assert.Equal(t, before.Object("flavors")[lower], replaced.Object("flavors")[lower])
	flavors, images := orcrig.FlavorsNamed(t, upper), orcrig.ImagesNamed(t, image)
	require.Len(t, flavors, 1)
	require.Len(t, images, 1)
	assert.Equal(t, 2048, flavors[0].Int("ram"))
	assert.Equal(t, imagesource.SHA512(imagesource.Image(t, "qcow2", "b")), images[0].String("os_hash_value"))

	// An object deleted by hand comes back, and neither another namespace nor a tag replaces anything.
	orcrig.Kubectl(t, "delete", "flavor", "--namespace", first, before.Object("objects").String(upper))
	stack.Program(program(second, 2048, "b", "new", true))
	assert.ElementsMatch(t, []string{"create", "update", "update"}, stack.Up("--refresh").Ops(":OrcObject"))
	moved := stack.Outputs()
	assert.Equal(t, replaced["images"], moved["images"])
	assert.Equal(t, replaced.Object("flavors")[lower], moved.Object("flavors")[lower])
	assert.Contains(t, orcrig.ImagesNamed(t, image)[0]["tags"], "new")
	assert.Empty(t, orcrig.InNamespace(t, first))

	assert.Contains(t, stack.Fail("destroy"), `cannot delete the image "`+image+`", because it is protected`)
	assert.Equal(t, true, orcrig.ImagesNamed(t, image)[0]["protected"])
	stack.Program(program(second, 2048, "b", "new", false))
	stack.Up()
	stack.Destroy()
	assert.Empty(t, orcrig.InNamespace(t, second))
	assert.Empty(t, cloud.Contents(t))
	assert.Empty(t, append(orcrig.FlavorsNamed(t, upper), orcrig.FlavorsNamed(t, lower)...))
}
