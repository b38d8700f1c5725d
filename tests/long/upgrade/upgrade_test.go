package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/heatrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAStackOfTheReleaseOpensWithNothingChanged(t *testing.T) {
	release := buildRelease(t)
	t.Run("flavors, images and a bastion", func(t *testing.T) { upgradeCatalogsAndBastion(t, release) })
	t.Run("ORC", func(t *testing.T) { upgradeOrc(t, release) })
	t.Run("a cluster", func(t *testing.T) { upgradeCluster(t, release) })
	t.Run("Heat", func(t *testing.T) { upgradeHeat(t, release) })
	t.Run("an operator", func(t *testing.T) { upgradeOperator(t, release) })
}

// example starts a stack of one of the release's own examples.
func example(t *testing.T, release string, cloud *lab.Cloud, name string) upgrade {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Join(release, "examples", name))))
	return onRelease(t, release, cloud, cli.In(t, cloud, folder, lab.Unique("s")))
}

const catalogsAndBastion = `
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      flavors:
        - {name: %[1]s, vcpus: 1, ram: 1024, disk: 0, extraSpecs: {"hw_rng:allowed": "true"}}
        - {name: %[1]s-private, vcpus: 2, ram: 2048, disk: 20, isPublic: false, projects: [%[2]s]}
  images:
    type: openstackx:ImageCatalog
    properties:
      images:
        - {name: rolling, url: %[3]s/rolling.qcow2, checksumsUrl: %[3]s/SHA256SUMS, keepVersions: 3, loginUser: debian}
        - {name: labelled, versions: [{version: "1", url: %[3]s/fixed.qcow2, checksumsUrl: %[3]s/SHA256SUMS}]}
        - {name: packed, url: %[3]s/packed.raw.gz, checksum: "sha256:%[4]s", projects: [%[5]s]}
        - {name: local, file: local.raw}
  stock:
    type: openstackx:ImageCatalog
    properties:
      backend: stock
      images: [{name: stock, file: local.raw, diskFormat: raw}]
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: ${flavors.ids["%[1]s"]}
      image: ${images.names["rolling"]}
      allowedCidrs: [198.51.100.0/24]
      sshPublicKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g]
      sshPort: 2222
      createKeyPair: true
      userData: "\uFEFF#!/bin/sh\r\necho saved on Windows\r\n"
outputs:
  flavors: ${flavors.ids}
  images: ${images.current}
  stock: ${stock.ids}
  publicIp: ${bastion.publicIp}
  privateIp: ${bastion.privateIp}
  knownHosts: ${bastion.knownHosts}
  sshConfig: ${bastion.sshConfig}
  serverId: ${bastion.serverId}
`

func upgradeCatalogsAndBastion(t *testing.T, release string) {
	cloud, tenant, source := lab.NewProject(t, "admin"), lab.NewProject(t), imagesource.New(t)
	fixed, packed := imagesource.Image(t, "qcow2", "fixed"), imagesource.Compress(t, "gzip", imagesource.Raw("packed", 1<<16))
	source.Put("/fixed.qcow2", fixed)
	source.Put("/packed.raw.gz", packed)
	publish := func(build string) {
		disk := imagesource.Image(t, "qcow2", build)
		source.Put("/rolling.qcow2", disk)
		source.Put("/SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{"rolling.qcow2": disk, "fixed.qcow2": fixed}))
	}
	downloaded := func() int64 {
		return source.Sent("/rolling.qcow2") + source.Sent("/fixed.qcow2") + source.Sent("/packed.raw.gz")
	}
	images := func() []lab.Object {
		all := "images?visibility=all&owner=" + cloud.ProjectID
		return append(lab.List(t, cloud.Image, all, "images"), lab.List(t, cloud.Image, all+"&os_hidden=true", "images")...)
	}
	site := strings.TrimSuffix(source.URL("/"), "/")
	program := fmt.Sprintf(catalogsAndBastion, lab.Unique("flavor"), tenant.ProjectName, site, imagesource.SHA256(packed), tenant.ProjectID)
	u := onRelease(t, release, cloud, cli.YAML(t, cloud, program))
	u.WriteFile("local.raw", string(imagesource.Raw("local", 1<<16)))

	publish("first")
	u.Up()
	publish("second")
	u.Up()
	require.Len(t, images(), 6, "five names, and the build that the rotation retired")

	before, server := downloaded(), u.Outputs().String("serverId")
	require.Positive(t, before)
	u.toToday()
	assert.Equal(t, before, downloaded(), "bytes of images that were downloaded")

	// Today's plugin carries the release's series on.
	publish("third")
	u.Up()
	assert.Len(t, images(), 7)
	assert.Equal(t, server, u.Outputs().String("serverId"))
	u.Destroy()
	assert.Empty(t, cloud.Contents(t))
}

func upgradeOrc(t *testing.T, release string) {
	lab.Exclusive(t, "orc")
	cloud, source := lab.NewProject(t, "admin"), imagesource.New(t)
	disk := imagesource.Convert(t, "qcow2", imagesource.Raw("orc", 128<<20))
	u := example(t, release, cloud, "orc")
	u.Must("config", "set-all", "--plaintext", "manifest="+lab.Path(".lab/tools/orc-manager/install-v2.4.0.yaml"),
		"--plaintext", "imageUrl="+source.Put("/disk.img", disk), "--plaintext", "imageChecksum=sha256:"+imagesource.SHA256(disk))
	u.Up()

	before := source.Sent("/disk.img")
	require.Positive(t, before)
	u.toToday("orc-system")
	// This back end reads an image's first bytes in every run, to learn its format.
	assert.Less(t, source.Sent("/disk.img")-before, int64(len(disk)/2), "bytes of the image that were downloaded")
	u.Destroy()
	assert.Empty(t, cloud.Contents(t))
}

func upgradeCluster(t *testing.T, release string) {
	cluster := kubeadmrig.NewCluster(t)
	cluster.Pool["count"] = 1
	u := onRelease(t, release, cluster.Project, cluster.Saved())
	cluster.MustUp(u.Stack)

	u.toToday()
	assert.Len(t, kubeadmrig.Nodes(kubeadmrig.Kubectl(t, u.Outputs().String("kubeconfig"))), 2)
	u.Destroy()
}

func upgradeHeat(t *testing.T, release string) {
	const api, cfn = "127.0.0.1:26121", "127.0.0.1:26122"
	rig, admin := heatrig.Start(t, lab.Unique("upgrade")), lab.Admin(t)
	heatrig.TakeTheLabsHeatOut(t, admin)
	rig.Expose(t, api, "heat-api")
	rig.Expose(t, cfn, "heat-cfn")
	u := example(t, release, admin, "heat")
	heatrig.Edit(t, u.Stack, "heat", fmt.Sprintf(`
namespace: %s
stackDomain: heat-upgrade
api: {publicUrl: "http://%[2]s", internalUrl: "http://%[2]s", replicas: 1, workers: 1}
cfn: {publicUrl: "http://%[3]s", internalUrl: "http://%[3]s", replicas: 1, workers: 1}
engine: {replicas: 1, workers: 1}
mariadb: {host: "127.0.0.1:%s"}
rabbitmq: {host: "127.0.0.1:%s"}
ingress: null
`, rig.Namespace, api, cfn, heatrig.DatabasePort, heatrig.BrokerPort))
	rig.AwaitServers()
	u.Up()

	// The engines roll for their longer shutdown, and the key gets a Secret. Everything else must stay.
	identities := func() string {
		const uids = "--output=jsonpath={.items[*].metadata.uid}"
		return rig.Kubectl(t, "get", "deployments,statefulsets,services,secrets", "--selector=app.kubernetes.io/name=heat", uids) +
			rig.Kubectl(t, "get", "pods", "--selector=app.kubernetes.io/component in (api, cfn, db-sync)", uids)
	}
	before := identities()
	u.toToday()
	assert.Equal(t, before, identities())
	assert.Equal(t, u.Outputs().String("encryptionKey"), rig.SecretText(t, "heat-encryption-key", "auth_encryption_key"))
	u.Destroy()
}

func upgradeOperator(t *testing.T, release string) {
	lab.Exclusive(t, "redis-operator")
	namespace := lab.Unique("redis")
	t.Cleanup(func() {
		lab.Run(t, lab.Command(t, "kubectl", "delete", "crd/redis.example.org", "namespace/"+namespace, "--ignore-not-found"))
	})
	u := example(t, release, lab.Demo(t), "redis-operator")
	u.Must("config", "set", "namespace", namespace)
	u.Up()

	// The pod restarts once, for its new probe. Everything else must stay.
	identities := func() string {
		const kinds = "deployments,services,configmaps,serviceaccounts,roles,rolebindings,crd"
		return lab.Run(t, lab.Command(t, "kubectl", "get", kinds, "--namespace", namespace, "--output=jsonpath={.items[*].metadata.uid}"))
	}
	before := identities()
	u.toToday()
	assert.Equal(t, before, identities())
	u.Destroy()
}
