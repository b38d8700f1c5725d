package upgrade

import (
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/heatrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// recorded has programs that use the inputs that were new in 0.2.0, each beside the state that this release stored.
const recorded = "testdata/0.2.0"

var recordedDay = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)

func recordedFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(recorded, name))
	require.NoError(t, err)
	return string(text)
}

// recordedProgram returns a program, with the names that start with a dollar sign filled in from pairs of name and value.
func recordedProgram(t *testing.T, name string, values ...string) string {
	return strings.NewReplacer(values...).Replace(recordedFile(t, name+".yaml"))
}

func expectRecordedState(stack *cli.Stack, name string) {
	stack.ExpectUpgradeFrom(filepath.Join(recorded, name+".state.json"))
}

// recordedSource serves the recorded images. Their bytes, signature and date are all part of the state.
func recordedSource(t *testing.T) string {
	source := imagesource.New(t)
	files, err := os.ReadDir(filepath.Join(recorded, "source"))
	require.NoError(t, err)
	for _, file := range files {
		data := []byte(recordedFile(t, "source/"+file.Name()))
		source.PutFile(file.Name(), imagesource.File{Data: data, Modified: recordedDay})
	}
	return strings.TrimSuffix(source.URL("/"), "/")
}

func TestRecordedSeriesKeepTheirImages(t *testing.T) {
	cloud, source := lab.NewProject(t), recordedSource(t)
	proxy, flavor := faultproxy.New(t, cloud), cloud.NewFlavor(t, 1, 512, 1)
	proxy.Inject(faultproxy.Console("host login: "))
	stack := cli.YAML(t, proxy.For(cloud), "")
	stack.WriteFile("key.asc", recordedFile(t, "source/key.asc"))
	// A build is rejected after it was published, so that its image stays.
	for _, rejected := range []string{"", `"3"`} {
		stack.Program(recordedProgram(t, "images", "$FLAVOR", flavor, "$SOURCE", source, "$PROJECT", cloud.ProjectID, "$REJECTED", rejected))
		stack.Up()
	}
	expectRecordedState(stack, "images")
}

// recordedPublisher serves one recorded disk under the names of Debian's and Ubuntu's presets.
func recordedPublisher(t *testing.T) (address string, disk []byte) {
	unpacked, err := gzip.NewReader(strings.NewReader(recordedFile(t, "source/first.qcow2.gz")))
	require.NoError(t, err)
	disk, err = io.ReadAll(unpacked)
	require.NoError(t, err)
	const name = "debian-12-genericcloud-amd64.qcow2"
	publisher := imagesource.New(t)
	for path, data := range map[string][]byte{
		name: disk, "SHA512SUMS": []byte(imagesource.SHA512(disk) + "  " + name + "\n"), "ubuntu-24.04-server-cloudimg-amd64.img": disk,
	} {
		publisher.PutFile(path, imagesource.File{Data: data, Modified: recordedDay})
	}
	return strings.TrimSuffix(publisher.URL("/"), "/"), disk
}

func TestTheRecordedStandardKeepsItsImages(t *testing.T) {
	lab.Exclusive(t, "scs-flavors") // Its images are public, and others check the whole cloud against SCS.
	publisher, disk := recordedPublisher(t)
	stack := cli.YAML(t, lab.NewProject(t, "admin"), recordedProgram(t, "standard", "$PUBLISHER", publisher, "$CHECKSUM", imagesource.SHA256(disk)))
	stack.Up()
	expectRecordedState(stack, "standard")
}

func TestARecordedPresetAndAFollowedDefinitionKeepTheirImages(t *testing.T) {
	debian, _ := recordedPublisher(t)
	cloud := lab.NewProject(t)
	proxy := faultproxy.New(t, cloud)
	proxy.Inject(faultproxy.Console(seriesrig.Booted))
	stack := cli.YAML(t, proxy.For(cloud), recordedProgram(t, "definitions", "$DEBIAN", debian,
		"$SOURCE", recordedSource(t), "$FLAVOR", cloud.NewFlavor(t, 1, 512, 1), "$NETWORK", seriesrig.BootNetwork(t, cloud)))
	stack.WriteFile("osism.yml", recordedFile(t, "source/osism.yml"))
	stack.Up()
	expectRecordedState(stack, "definitions")
}

func TestARecordedBastionKeepsItsServer(t *testing.T) {
	guests.Prepare(t)
	guests.MetadataAddress(t)
	cloud := lab.NewProject(t)
	stack := cli.YAML(t, cloud, recordedProgram(t, "bastion", "$FLAVOR", cloud.NewFlavor(t, 1, 1024, 10)))
	stack.Up()
	expectRecordedState(stack, "bastion")
}

func TestARecordedClusterKeepsItsNodes(t *testing.T) {
	cluster := kubeadmrig.NewCluster(t)
	var added map[string]map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(recordedProgram(t, "cluster")), &added))
	maps.Copy(cluster.Inputs, added["cluster"])
	maps.Copy(cluster.ControlPlane, added["controlPlane"])
	maps.Copy(cluster.Pool, added["pool"])
	cluster.Inputs["packageKey"] = recordedFile(t, "source/key.asc")
	cluster.MustUp(cluster.Saved())
	expectRecordedState(cluster.Stack, "cluster")
}

// The names and addresses are fixed, because the state has them in an encrypted heat.conf.
func TestARecordedHeatKeepsItsObjects(t *testing.T) {
	rig, admin := heatrig.Start(t, "recorded-heat"), lab.Admin(t)
	heatrig.TakeTheLabsHeatOut(t, admin)
	properties := rig.Properties(t, "127.0.0.1:26123", "127.0.0.1:26124")
	stack := cli.YAML(t, admin, recordedProgram(t, "heat", "$KEYSTONE", "http://"+heatrig.KeystoneAddress+"/v3")+properties)
	stack.Up()
	expectRecordedState(stack, "heat")
}

func TestRecordedControllersKeepTheirObjects(t *testing.T) {
	lab.Exclusive(t, "orc")
	namespace := lab.Unique("recorded")
	t.Cleanup(func() { orcrig.Kubectl(t, "delete", "namespace", namespace, "--ignore-not-found") })
	stack := cli.YAML(t, lab.NewProject(t, "admin"), recordedProgram(t, "controllers", "$NAMESPACE", namespace, "$FLAVOR", lab.Unique("flavor")))
	manifest, err := os.ReadFile(orcrig.Manifest())
	require.NoError(t, err)
	stack.WriteFile("install.yaml", string(manifest))
	stack.Up()
	expectRecordedState(stack, "controllers")
}
