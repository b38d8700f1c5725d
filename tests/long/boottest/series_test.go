package boottest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// A rig drives one series through the plugin's protocol, which is quicker than the CLI.
type rig struct {
	*seriesrig.Series
	cloud  *lab.Cloud
	proxy  *faultproxy.Proxy
	mirror *imagesource.Server
	test   lab.Object
}

func newRig(t *testing.T) rig {
	t.Parallel()
	cloud := seriesrig.Project(t)
	proxy := faultproxy.New(t, cloud)
	test := lab.Object{"flavor": cloud.NewFlavor(t, 1, 512, 1), "timeout": "5m", "maxServers": 1}
	return rig{seriesrig.New(t, proxy.Cloud), cloud, proxy, imagesource.New(t), test}
}

func (r rig) offer(builds ...int) lab.Object {
	var versions []lab.Object
	for _, n := range builds {
		versions = append(versions, seriesrig.Build(r.mirror, n))
	}
	return lab.Object{"versions": versions, "bootTest": r.test, "visibility": "community"}
}

func TestAFailedBuildIsWithheldAndBootedAgainWithoutADownload(t *testing.T) {
	r := newRig(t)
	withConsole(r.proxy, panicked)
	assert.Contains(t, r.Preview(r.offer(1)).Log, "will boot a test server")
	assert.ErrorContains(t, r.TryUp(r.offer(1)).Err, "nothing gets the name")
	assert.Equal(t, []string{"(staging)=1"}, r.Layout())

	t.Log("a property is the fix")
	withConsole(r.proxy, seriesrig.Booted)
	var atBoot lab.Object
	r.proxy.Inject(faultproxy.Fault{Match: faultproxy.ServerCreations, Do: func(faultproxy.Request) { atBoot = seriesrig.Images(t, r.cloud, "")[0] }})
	r.mirror.Reset()
	r.Up(seriesrig.With(r.offer(1), "properties", lab.Object{"hw_firmware_type": "bios"}))
	assert.Subset(t, atBoot, lab.Object{"hw_firmware_type": "bios", "os_hidden": true, "visibility": "private"})
	assert.Zero(t, r.mirror.Sent("disk-1.img"))
	assert.Equal(t, []string{"=1"}, r.Layout())
	var request lab.Object
	require.NoError(t, json.Unmarshal([]byte(r.proxy.Requests(faultproxy.ServerCreations)[0].Body), &request))
	assert.Subset(t, request.Object("server"), lab.Object{"networks": "none", "config_drive": true})
	assert.NotContains(t, request.Object("server"), "key_name")

	t.Log("failed builds do not pile up, and expire nothing")
	withConsole(r.proxy, panicked)
	r.TryUp(r.offer(2))
	err := r.TryUp(seriesrig.With(r.offer(3), "keepVersions", 1)).Err
	assert.ErrorContains(t, err, "version 1 stays current, because version 3")
	assert.ErrorContains(t, err, "| VFS: Cannot open root device")
	assert.Equal(t, []string{"=1", "(staging)=3"}, r.Layout())
	assert.Contains(t, r.Preview(r.offer(3)).Log, "with no transfer")

	r.Up(r.offer(1))
	assert.Equal(t, []string{"=1"}, r.Layout())
	r.ExpectNoChanges(r.offer(1))
	assert.Len(t, r.proxy.Requests(faultproxy.ServerCreations), 2, "a build that has passed is not tested again")
	assert.Empty(t, remains(t, r.cloud))
}

func TestOnlyABuildThatHasPassedGetsTheNameForTheFirstTime(t *testing.T) {
	r := newRig(t)
	r.Up(seriesrig.With(r.offer(1, 2), "bootTest", nil))
	withConsole(r.proxy, panicked)
	r.Up(seriesrig.With(r.offer(1, 2), "tags", []string{"changed"}))
	assert.Empty(t, r.proxy.Requests(faultproxy.ServerCreations), "what is published stays so")

	assert.ErrorContains(t, r.TryUp(r.offer(1)).Err, "version 2 stays current")
	seriesrig.CheckName(t, r.cloud, r.Name, seriesrig.Disk(2))
	withConsole(r.proxy, seriesrig.Booted)
	r.Up(r.offer(1))
	seriesrig.CheckName(t, r.cloud, r.Name, seriesrig.Disk(1))

	t.Log("going back to a build that has had the name needs no room")
	withConsole(r.proxy, panicked)
	r.Up(r.offer(2))
	assert.Empty(t, r.proxy.Requests(faultproxy.ServerCreations))

	t.Log("a fixed ID survives a failure, and an older version is tested too")
	id, inputs := uuid.NewString(), r.offer(4, 3)
	inputs["versions"].([]lab.Object)[0]["imageId"] = id
	withConsole(r.proxy, panicked)
	require.Error(t, r.TryUp(inputs).Err)
	withConsole(r.proxy, seriesrig.Booted)
	assert.Equal(t, id, r.Up(inputs).Current())
	assert.Len(t, r.proxy.Requests(faultproxy.ServerCreations), 2)
}

func TestACloudThatCannotTestIsNotTakenForABrokenBuild(t *testing.T) {
	r := newRig(t)
	untested := func(inputs lab.Object, reason string) {
		t.Helper()
		err := r.TryUp(inputs).Err
		assert.ErrorContains(t, err, "could not be tested")
		assert.ErrorContains(t, err, reason)
		assert.Subset(t, seriesrig.Images(t, r.cloud, "")[0], lab.Object{"os_hidden": true, result: "inconclusive"})
		assert.Empty(t, remains(t, r.cloud))
	}
	untested(r.offer(1), "Nova offers no console log for it (501)")

	withConsole(r.proxy, seriesrig.Booted)
	unplaceable := seriesrig.With(r.test, "flavor", r.cloud.NewFlavor(t, 1, 512, 1<<30))
	untested(seriesrig.With(r.offer(1), "bootTest", unplaceable), "the cloud has no room")

	setQuota := func(servers int) {
		lab.Do(t, lab.Admin(t).Compute, "PUT", "os-quota-sets/"+r.cloud.ProjectID, lab.Object{"quota_set": lab.Object{"instances": servers}})
	}
	setQuota(0)
	untested(r.offer(1), "the project has no room")
	setQuota(1)

	t.Log("replies are lost, and a new security group starts open, as on other clouds than the lab")
	const templates = "default-security-group-rules"
	neutron, open := lab.Admin(t).Network, lab.Object{"default_security_group_rule": lab.Object{
		"direction": "egress", "ethertype": "IPv4", "used_in_default_sg": false, "used_in_non_default_sg": true,
	}}
	template := lab.Do(t, neutron, "POST", templates, open).Object("default_security_group_rule").String("id")
	defer lab.Do(t, neutron, "DELETE", templates+"/"+template, nil)
	withConsole(r.proxy, seriesrig.Booted)
	for _, path := range []string{"/security-groups$", "/ports$", "/volumes$", "/servers$"} {
		r.proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Method: http.MethodPost, Path: path}, Applied: true, Reset: true})
	}
	var ports, rules []lab.Object
	r.proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Service: "compute", Method: http.MethodDelete}, Do: func(faultproxy.Request) {
		ports = lab.List(t, r.cloud.Network, "ports", "ports")
		rules = lab.List(t, r.cloud.Network, fmt.Sprint("security-group-rules?security_group_id=", ports[0]["security_groups"].([]any)[0]), "security_group_rules")
		assert.Len(t, remains(t, r.cloud), 4)
	}})
	onAVolume := seriesrig.With(r.test, "flavor", r.cloud.NewFlavor(t, 1, 512, 0), "network", seriesrig.BootNetwork(t, r.cloud))
	r.Up(seriesrig.With(r.offer(1), "bootTest", onAVolume))
	assert.Zero(t, r.proxy.Pending())
	require.Len(t, ports, 1)
	assert.Len(t, ports[0]["security_groups"], 1)
	assert.Len(t, r.proxy.Requests(faultproxy.Match{Method: http.MethodDelete, Path: "/security-group-rules/"}), 1)
	require.Len(t, rules, 2)
	for _, rule := range rules {
		assert.Subset(t, rule, lab.Object{"direction": "egress", "protocol": "udp"})
		assert.Contains(t, []int{67, 547}, rule.Int("port_range_max"))
	}
	assert.Empty(t, remains(t, r.cloud))
}

func TestACatalogStaysWithinItsBoundAndItsQuota(t *testing.T) {
	r := newRig(t)
	var images []lab.Object
	for n, name := range []string{"a", "b", "c", "d"} {
		images = append(images, seriesrig.Entry(name, seriesrig.Build(r.mirror, n+1)))
	}
	test := lab.Object{"flavor": r.test["flavor"], "maxServers": 2, "expect": "[ ready ]"}
	withConsole(r.proxy, "all is [ ready ]")
	r.proxy.Inject(faultproxy.Fault{
		Match: faultproxy.ServerCreations, Status: http.StatusForbidden, Body: `{"forbidden": {"message": "Quota exceeded for instances"}}`,
	})
	stack := cli.YAML(t, r.proxy.Cloud, program(t, lab.Object{"bootTest": test}, images...))
	stack.Must("preview", "--save-plan", "plan.json")
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	stack.Up("--plan", "plan.json")
	for _, image := range seriesrig.Images(t, r.cloud, "") {
		assert.Equal(t, "passed", image[result])
	}

	running, most := 0, 0
	for _, request := range r.proxy.Requests(faultproxy.Match{Service: "compute", Path: "/servers(/[^/]*)?$", Writes: true}) {
		running += map[int]int{http.StatusAccepted: 1, http.StatusNoContent: -1}[request.Status]
		most = max(most, running)
	}
	assert.Contains(t, []int{1, 2}, most)

	t.Log("mistakes stop at preview")
	open := lab.Do(t, r.cloud.Network, "POST", "networks", lab.Object{"network": lab.Object{"port_security_enabled": false}}).Object("network")
	t.Cleanup(func() { lab.Do(t, r.cloud.Network, "DELETE", "networks/"+open.String("id"), nil) })
	images[0]["minRam"] = 1024
	stack.Program(program(t, lab.Object{"bootTest": seriesrig.With(test, "network", open["id"])}, images...))
	output := stack.Fail("preview")
	assert.Contains(t, output, "port security turned off")
	assert.Contains(t, output, "has 512 MiB of RAM, and the image needs 1024")
}
