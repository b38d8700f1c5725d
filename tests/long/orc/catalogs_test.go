package orc

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

// TestBesideAnInstallation runs the scenarios that need an installed ORC, and bring credentials of their own.
func TestBesideAnInstallation(t *testing.T) {
	lab.Exclusive(t, "orc")
	cli.YAML(t, lab.NewProject(t), bootstrap("manifest: %q", orcrig.Manifest())).Up()
	for name, scenario := range map[string]func(*testing.T){
		"replacements that fail": failedReplacements,
		"a change of back end":   changeOfBackEnd,
		"changes in the cloud":   changesInTheCloud,
		"another visibility":     anotherVisibility,
		"a definition file":      definitionFile,
		"fixed IDs":              fixedIDs,
		"a named Secret":         namedSecret,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t)
		})
	}
}

// withCatalogs is a program with credentials in a namespace. Each catalog is its type and its properties.
func withCatalogs(namespace string, catalogs ...string) string {
	program := "resources:\n  orc: {type: 'openstackx:OrcBootstrap', properties: {install: false, namespace: " + namespace + "}}\n"
	for pair := range slices.Chunk(catalogs, 2) {
		program += fmt.Sprintf("  %s: {type: 'openstackx:%[1]s', properties: {orc: '${orc.credentialsRef}', %s}}\n", pair[0], pair[1])
	}
	return program
}

func only(t *testing.T, found []lab.Object) lab.Object {
	t.Helper()
	require.Len(t, found, 1)
	return found[0]
}

func changesInTheCloud(t *testing.T) {
	cloud, namespace, name := lab.NewProject(t, "admin"), orcrig.NewNamespace(t), lab.Unique("lost")
	scs, disk := fmt.Sprintf("SCS-1V-%d", 1000+rand.IntN(1_000_000)), imagesource.Raw("lost", 4096)
	stack := cli.YAML(t, cloud, withCatalogs(namespace,
		"FlavorCatalog", fmt.Sprintf("scsNames: [%s], flavors: [{name: %s, vcpus: 1, ram: 128}]", scs, name),
		"ImageCatalog", fmt.Sprintf("images: [{name: %s, url: %q, checksum: %q}]", name, imagesource.New(t).Put("/a.raw", disk), imagesource.SHA512(disk))))
	expectWhole := func() (flavor, image string) {
		t.Helper()
		assert.Subset(t, only(t, orcrig.FlavorsNamed(t, scs)).Object("extra_specs"), lab.Object{"scs:name-v2": scs, "scs:cpu-type": "shared-core"})
		found := only(t, orcrig.ImagesNamed(t, name))
		assert.Equal(t, imagesource.SHA512(disk), found["os_hash_value"])
		return only(t, orcrig.FlavorsNamed(t, name)).String("id"), found.String("id")
	}
	stack.Up()
	flavor, image := expectWhole()

	for _, command := range []string{"preview", "up"} {
		assert.Contains(t, stack.Fail(command, "--replace", "**OrcObject**"), "may not be replaced this way")
	}
	stranger := stack.As(lab.NewProject(t, "reader"))
	assert.Contains(t, stranger.ExpectNoChanges().Output, `the image "`+name+`" was not checked for drift`)

	lab.Do(t, cloud.Compute, "DELETE", "flavors/"+flavor, nil)
	lab.Do(t, cloud.Image, "DELETE", "images/"+image, nil)
	lab.Do(t, cloud.Compute, "DELETE", "flavors/"+only(t, orcrig.FlavorsNamed(t, scs)).String("id")+"/os-extra_specs/scs:cpu-type", nil)
	reader := stack.As(cloud.NewUser(t, "reader"))
	reader.Env = append(reader.Env, orcrig.Reader(t, stack))
	drift := reader.ExpectDrift()
	const again = " again, after a deletion outside Pulumi."
	assert.Contains(t, drift, "[create] FlavorCatalog: Has ORC create the flavor "+name+again)
	assert.Contains(t, drift, "[create] ImageCatalog: Has ORC create the image "+name+again)
	assert.Contains(t, drift, "extras")
	stack.Up("--refresh")
	expectWhole()
	reader.ExpectNoChanges()
	assert.Len(t, orcrig.InNamespace(t, namespace), 4)
}

func anotherVisibility(t *testing.T) {
	cloud, name, disk := lab.NewProject(t), lab.Unique("shared"), imagesource.Raw("theirs", 4096)
	id := lab.Do(t, cloud.Image, "POST", "images", lab.Object{"name": name, "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Image, "DELETE", "images/"+id, nil) })
	lab.Do(t, cloud.Image, "PUT", "images/"+id+"/file", bytes.NewReader(disk))
	source, content := imagesource.New(t), disk
	program := func(namespace, visibility string) string {
		return withCatalogs(namespace, "ImageCatalog",
			fmt.Sprintf("adopt: true, images: [{name: %s, url: %q, checksum: %q, %s}]",
				name, source.Put("/a.raw", content), imagesource.SHA256(content), visibility))
	}
	first, second := orcrig.NewNamespace(t), orcrig.NewNamespace(t)
	stack := cli.YAML(t, cloud, program(first, ""))
	assert.Contains(t, stack.Fail("up"), "its visibility is shared, not private")
	content = imagesource.Raw("other", 4096)
	stack.Program(program(first, "visibility: shared"))
	assert.Contains(t, stack.Fail("up"), "its data is not that of the source")
	content = disk
	stack.Program(program(first, "visibility: shared"))
	stack.Up()
	assert.Subset(t, only(t, orcrig.ImagesNamed(t, name)), lab.Object{"id": id, "visibility": "shared"})

	// A new object takes the image over, whose visibility is to change at the same time.
	stack.Program(program(second, "visibility: private"))
	stack.Up()
	assert.Subset(t, only(t, orcrig.ImagesNamed(t, name)), lab.Object{"id": id, "visibility": "private"})
}

func definitionFile(t *testing.T) {
	cloud, name, disk := lab.NewProject(t), lab.Unique("defined"), imagesource.Raw("defined", 4096)
	stack := cli.YAML(t, cloud, withCatalogs(orcrig.NewNamespace(t), "ImageCatalog", "osismFiles: [images.yml]"))
	url := imagesource.New(t).Put("/a.raw", disk)
	deploy := func(meta string) lab.Object {
		stack.WriteFile("images.yml", fmt.Sprintf(`images: [{name: %s, enable: true, format: raw, login: root, status: active, visibility: private,
  multi: false, tags: [], meta: {%s}, versions: [{version: "1", url: %q, checksum: "sha512:%s"}]}]`, name, meta, url, imagesource.SHA512(disk)))
		stack.Up()
		return only(t, orcrig.ImagesNamed(t, name+"%201"))
	}
	first := deploy("replace_frequency: never, hw_watchdog_action: reset")
	assert.Subset(t, first, lab.Object{"replace_frequency": "never", "hw_watchdog_action": "reset", "image_original_user": "root"})
	second := deploy("replace_frequency: monthly")
	assert.Subset(t, second, lab.Object{"id": first["id"], "replace_frequency": "monthly"})
	assert.NotContains(t, second, "hw_watchdog_action")
	stack.ExpectNoChanges()
}

func fixedIDs(t *testing.T) {
	cloud, namespace, name := lab.NewProject(t, "admin"), orcrig.NewNamespace(t), lab.Unique("fixed")
	program := func(ram int) string {
		return withCatalogs(namespace, "FlavorCatalog", fmt.Sprintf("flavors: [{name: %s, id: %[1]s.1, vcpus: 1, ram: %d}]", name, ram))
	}
	stack := cli.YAML(t, cloud, program(128))
	stack.Up()
	stack.Program(program(256))
	stack.Up()
	want := lab.Object{"id": name + ".1", "ram": 256.0}
	assert.Subset(t, only(t, orcrig.FlavorsNamed(t, name)), want)

	lab.Do(t, cloud.Compute, "DELETE", "flavors/"+name+".1", nil)
	stack.Up("--refresh")
	assert.Subset(t, only(t, orcrig.FlavorsNamed(t, name)), want)
	lab.Do(t, cloud.Compute, "DELETE", "flavors/"+name+".1", nil)
	stack.Destroy()
	assert.Empty(t, orcrig.InNamespace(t, namespace))
}

// handWritten applies an object as ORC's guides write it, and waits until ORC has found its network.
func handWritten(t *testing.T, namespace, name string) {
	t.Helper()
	orcrig.Apply(t, fmt.Sprintf(`{apiVersion: openstack.k-orc.cloud/v1alpha1, kind: Network, metadata: {name: %s, namespace: %s}, spec: {
  managementPolicy: unmanaged, import: {filter: {name: PUBLICNET}}, cloudCredentialsRef: {secretName: openstack-clouds, cloudName: openstack}}}`,
		name, namespace))
	orcrig.Kubectl(t, "wait", "--for=condition=Available", "--timeout=3m", "--namespace", namespace, networks+"/"+name)
}

const networks = "networks.openstack.k-orc.cloud"

func namedSecret(t *testing.T) {
	cloud, namespace := lab.NewProject(t), orcrig.NewNamespace(t)
	program := func(namespace, name string) string {
		return bootstrap("install: false, namespace: %s, secretName: %s", namespace, name)
	}
	orcrig.Kubectl(t, "create", "namespace", namespace)
	orcrig.Kubectl(t, "create", "secret", "generic", "theirs", "--namespace", namespace)
	stack := cli.YAML(t, cloud, program(namespace, "theirs"))
	assert.Contains(t, stack.Fail("preview"), "already has a Secret named theirs")

	// The same user has a Secret of the same name elsewhere, whose credential must outlast all of this.
	cli.YAML(t, cloud, program(orcrig.NewNamespace(t), "openstack-clouds")).Up()
	others := only(t, orcrig.ApplicationCredentials(t, cloud))
	stack.Program(program(namespace, "openstack-clouds"))
	stack.Up()
	handWritten(t, namespace, "first")

	// The old Secret is still due for deletion when the program goes back to its name.
	stack.Program(program(namespace, "renamed"))
	assert.Contains(t, stack.Fail("up"), "still used by Network "+namespace+"/first")
	stack.Program(program(namespace, "openstack-clouds"))
	stack.Up()
	stack.Up("--replace", "**OrcCredentials**")
	handWritten(t, namespace, "second")
	assert.ElementsMatch(t, []string{"secret/openstack-clouds", "secret/theirs"}, orcrig.InNamespace(t, namespace))
	assert.Len(t, orcrig.ApplicationCredentials(t, cloud), 2)
	stack.ExpectNoChanges()

	orcrig.Kubectl(t, "delete", networks, "--all", "--namespace", namespace)
	stack.Destroy()
	assert.Equal(t, others, only(t, orcrig.ApplicationCredentials(t, cloud)))
}
