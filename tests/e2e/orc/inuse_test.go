package orc

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

func inUse(t *testing.T) {
	cloud, source, namespace := lab.NewProject(t, "admin"), imagesource.New(t), orcrig.NewNamespace(t)
	name, lost := lab.Unique("used"), lab.Unique("lost")
	program := func(options string, ram int, build string) string {
		disk := imagesource.Image(t, "qcow2", build)
		return fmt.Sprintf(`
outputs: {flavors: "${flavors.ids}", images: "${images.ids}", objects: "${images.orcObjects}"}
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {install: false, namespace: %s}
  flavors:
    type: openstackx:FlavorCatalog
    properties: {%[2]s orc: "${orc.credentialsRef}", flavors: [
      {name: %[3]s, ram: %[4]d, vcpus: 1, disk: 20}, {name: %[5]s, ram: 1024, vcpus: 1, disk: 1}]}
  images:
    type: openstackx:ImageCatalog
    properties: {%[2]s orc: "${orc.credentialsRef}", images: [{name: %[3]s, url: %[6]q, checksum: %[7]q}]}
`, namespace, options, name, ram, lost, source.Put("/"+build+".img", disk), imagesource.SHA256(disk))
	}
	stack := cli.YAML(t, cloud, program("", 1024, "a"))
	stack.Up()
	outputs := stack.Outputs()
	flavor, image := outputs.Object("flavors").String(name), outputs.Object("images").String(name)
	kept := func() {
		t.Helper()
		lab.Do(t, cloud.Compute, "GET", "flavors/"+flavor, nil)
		lab.Do(t, cloud.Image, "GET", "images/"+image, nil)
	}
	server := lab.Do(t, cloud.Compute, "POST", "servers", lab.Object{"server": lab.Object{
		"name": "web", "imageRef": image, "flavorRef": flavor, "networks": "none",
	}}).Object("server").String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Compute, "DELETE", "servers/"+server, nil) })
	require.Eventually(t, func() bool {
		return lab.Do(t, cloud.Compute, "GET", "servers/"+server, nil).Object("server")["status"] == "ACTIVE"
	}, 5*time.Minute, 200*time.Millisecond)
	lab.Do(t, cloud.Compute, "DELETE", "flavors/"+outputs.Object("flavors").String(lost), nil)

	use := map[string]string{"flavor": `it is in use by server "web"`, "image": `server "web"`}
	refusal := func(kind string) string {
		return fmt.Sprintf(`cannot delete the %s %q, because %s`, kind, name, use[kind])
	}
	stack.Program(program("", 2048, "a"))
	assert.Contains(t, stack.Fail("preview"), refusal("flavor"))
	stack.Program(program("", 1024, "b"))
	assert.Contains(t, stack.Fail("up"), refusal("image"))
	output := stack.Fail("destroy", "--continue-on-error")
	assert.Contains(t, output, refusal("flavor"))
	assert.Contains(t, output, refusal("image"))
	assert.Len(t, orcrig.InNamespace(t, namespace), 3, "the flavor that was deleted by hand holds nothing up")
	kept()

	// A member of another project sees neither the image nor the server.
	output = stack.As(lab.NewProject(t)).Fail("destroy", "--continue-on-error")
	for _, kind := range []string{"flavor", "image"} {
		assert.Contains(t, output, fmt.Sprintf("cannot delete the %s %q, because it may be in use: the check failed", kind, name))
	}
	kept()

	// allowInUse ignores Nova's servers, but not ORC's own, for which ORC would hold the deletion for ever.
	stack.Program(program("allowInUse: true,", 1024, "a"))
	stack.Up()
	orcrig.Apply(t, fmt.Sprintf(`
apiVersion: openstack.k-orc.cloud/v1alpha1
kind: Server
metadata: {name: theirs, namespace: %s}
spec:
  cloudCredentialsRef: {secretName: none, cloudName: openstack}
  resource: {imageRef: %s, flavorRef: none, ports: [{portRef: none}]}
`, namespace, outputs.Object("objects").String(name)))
	assert.Contains(t, stack.Fail("destroy"), "is in use by the ORC object Server "+namespace+"/theirs")
	lab.Do(t, cloud.Image, "GET", "images/"+image, nil)
	orcrig.Kubectl(t, "delete", "servers.openstack.k-orc.cloud", "--namespace", namespace, "theirs")

	stack.Destroy()
	assert.Empty(t, slices.Concat(orcrig.FlavorsNamed(t, name), orcrig.FlavorsNamed(t, lost), orcrig.ImagesNamed(t, name)))
}
