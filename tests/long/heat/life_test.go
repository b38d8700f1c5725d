package heat

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/heatrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// A life is one Heat, from a first run that is killed to its successor on the same database.
type life struct {
	*heatrig.Rig
	admin      *lab.Cloud
	proxy      *faultproxy.Proxy
	stack      *cli.Stack
	heat       *gophercloud.ServiceClient
	properties string
	// before is what Keystone had of any Heat.
	before []string
}

func TestALife(t *testing.T) {
	const api, cfn = "127.0.0.1:26131", "127.0.0.1:26132"
	l := &life{Rig: heatrig.Start(t, lab.Unique("life")), admin: lab.Admin(t), heat: heatrig.API(lab.NewProject(t), api)}
	heatrig.TakeTheLabsHeatOut(t, l.admin)
	l.before, l.proxy, l.properties = heatrig.InKeystone(t, l.admin), faultproxy.New(t, l.admin), l.Properties(t, api, cfn)
	l.stack = cli.YAML(t, l.proxy.For(l.admin), "resources:\n  heat:\n    type: openstackx:HeatService\n    properties:"+l.properties)
	heatrig.UnguardAtTheEnd(t, l.stack)
	l.edit(t, "{engine: {replicas: 2}, purgeAfterDays: 30, tolerations: [{key: tier, operator: Exists}]}")
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"kills leave no stray", l.kills},
		{"only several pods have a budget, and all have the tolerations", l.scheduling},
		{"a stack in progress completes while the engines roll", l.roll},
		{"old deleted stacks are purged", l.purge},
		{"a new kubeconfig and replaced memories change nothing", l.harmlessChanges},
		{"an empty database is refused", l.emptyDatabase},
		{"nothing is done in another cloud, or without an answer", l.otherCloud},
		{"allowInUse lets it go", l.destroy},
		{"a successor in Python needs the key, and finds it", l.successor},
	} {
		require.True(t, t.Run(step.name, step.run))
	}
}

func (l *life) edit(t *testing.T, properties string) {
	heatrig.Edit(t, l.stack.With(t), "heat", properties)
}

func (l *life) key(t *testing.T) string {
	return l.SecretText(t, "heat-encryption-key", "auth_encryption_key")
}

func (l *life) urn(t *testing.T, child string) string {
	for _, urn := range heatrig.URNs(l.stack.With(t)) {
		if strings.HasSuffix(urn, "::heat-"+child) {
			return urn
		}
	}
	require.FailNow(t, "the state has no "+child)
	return ""
}

func (l *life) kills(t *testing.T) {
	stack := l.stack.With(t)
	victim := &seriesrig.Victim{Stack: stack}
	for _, collection := range []string{"services", "projects", "users", "endpoints"} {
		l.proxy.Inject(faultproxy.Fault{
			Match:   faultproxy.Match{Service: "identity", Method: "POST", Path: "/" + collection + "$"},
			Applied: true, Stall: true, Do: func(faultproxy.Request) { victim.Signal(os.Kill) },
		})
		err := victim.Run("up")
		require.Error(t, err)
		require.Zero(t, l.proxy.Pending(), "it ended before the %s: %v", collection, err)
		stack.EndOrphans()
		victim.Recover()
	}
	assert.Contains(t, stack.Up().Output, "deleting endpoints/")
	assert.ElementsMatch(t, append([]string{
		"services heat", "services heat-cfn", "endpoints heat public", "endpoints heat internal", "endpoints heat-cfn public",
		"endpoints heat-cfn internal", "domains heat-" + l.Namespace, "users heat", "users heat_domain_admin", "roles heat_stack_owner",
	}, l.before...), heatrig.InKeystone(t, l.admin))
}

func (l *life) scheduling(t *testing.T) {
	assert.Equal(t, "heat-engine 2 1", l.Kubectl(t, "get", "poddisruptionbudgets",
		"--output=jsonpath={.items[*].metadata.name} {..status.expectedPods} {..status.disruptionsAllowed}"))
	const fourWorkersAndTwoJobs = 6
	tolerated := l.Kubectl(t, "get", "pods", "--output=jsonpath={..tolerations[*].key}")
	assert.Equal(t, fourWorkersAndTwoJobs, strings.Count(tolerated, "tier"), tolerated)
}

func (l *life) roll(t *testing.T) {
	// A nested stack needs one engine to wait for it, and others to work on it.
	path := heatrig.CreateStack(t, l.heat, "slow", `{group: {type: "OS::Heat::ResourceGroup", properties: {count: 1, resource_def:
  {type: "OS::Heat::TestResource", properties: {action_wait_secs: {create: 150}}}}},
  after: {type: "OS::Heat::RandomString", depends_on: group}}`)
	before := l.Kubectl(t, "get", "statefulset", "heat-engine", "--output=jsonpath={.status.currentRevision}")
	l.edit(t, "config: {revision: {heat_revision: rolled}}")
	ended := make(chan cli.Result, 1)
	go func() { ended <- l.stack.With(t).Try("up") }()

	var stoppingSince time.Time
	for lab.Do(t, l.heat, "GET", path, nil).Object("stack").String("stack_status") == "CREATE_IN_PROGRESS" {
		stopping := l.Kubectl(t, "get", "pods", "--selector=app.kubernetes.io/component=engine", "--output=jsonpath={..deletionTimestamp}")
		if stoppingSince.IsZero() && stopping != "" {
			stoppingSince = time.Now()
		}
		require.True(t, stoppingSince.IsZero() || time.Since(stoppingSince) < 10*time.Minute, "the stack is stuck")
		time.Sleep(5 * time.Second)
	}
	require.False(t, stoppingSince.IsZero(), "the stack ended before the roll began")
	t.Log("the stack ended", time.Since(stoppingSince), "after the first engine was told to stop; oslo.service's own limit is 60 s")
	result := <-ended
	require.NoError(t, result.Err, result.Output)
	heatrig.AwaitStacks(t, l.heat, "CREATE_COMPLETE")
	assert.NotContains(t, l.Kubectl(t, "get", "pods", "--show-labels"), before)
}

func (l *life) purge(t *testing.T) {
	var paths []string
	for _, name := range []string{"old", "recent"} {
		paths = append(paths, heatrig.CreateStack(t, l.heat, name, "{}"))
	}
	heatrig.AwaitStacks(t, l.heat, "CREATE_COMPLETE", "CREATE_COMPLETE", "CREATE_COMPLETE")
	for _, path := range paths {
		lab.Do(t, l.heat, "DELETE", path, nil)
	}
	heatrig.AwaitStacks(t, l.heat, "CREATE_COMPLETE")
	heatrig.SQL(t, "UPDATE heat.stack SET deleted_at = deleted_at - INTERVAL IF(name = 'old', 31, 29) DAY")
	l.Kubectl(t, "create", "job", "now", "--from=cronjob/heat-purge")
	l.Kubectl(t, "wait", "job/now", "--for=condition=Complete", "--timeout=10m")
	assert.ElementsMatch(t, []string{"slow", "recent"}, heatrig.SQL(t, "SELECT name FROM heat.stack WHERE owner_id IS NULL"))

	// The lab's MariaDB has snapshot isolation, but is older than the versions that the statement is for.
	parameters, err := url.ParseQuery(l.Kubectl(t, "get", "pod", "heat-engine-0",
		`--output=jsonpath={..env[?(@.name=="OS_DATABASE__CONNECTION_PARAMETERS")].value}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"0"}, heatrig.SQL(t, "SET SESSION innodb_snapshot_isolation = ON",
		strings.Replace(parameters.Get("init_command"), "110602", "101108", 1), "SELECT @@innodb_snapshot_isolation"))
}

func (l *life) harmlessChanges(t *testing.T) {
	stack, key := l.stack.With(t), l.key(t)
	identities := func() string {
		return l.Kubectl(t, "get", "job/heat-db-sync", "--output=jsonpath={.metadata.uid}") + l.ConfigSecret(t).Object("metadata").String("name")
	}
	before := identities()
	assert.Contains(t, stack.Fail("preview", "--replace", l.urn(t, "user")), "cannot be made anew")

	l.Kubectl(t, "delete", "secret", "heat-encryption-key")
	stack.Must("config", "set", "kubernetes:kubeconfig", stack.WriteFile("kubeconfig", l.Kubectl(t, "config", "view", "--flatten")))
	result := stack.Up("--refresh", "--replace", l.urn(t, "encryption-key"), "--replace", l.urn(t, "mark"))
	assert.Contains(t, result.Changes, cli.Change{Op: "update", Type: "openstackx:index:HeatJob", Name: "heat-db-sync"})
	assert.Equal(t, before, identities())
	assert.Equal(t, key, l.key(t))
}

// emptyDatabase leads to it with a parameter, as another host would. The URL's database keeps its name.
func (l *life) emptyDatabase(t *testing.T) {
	stack := l.stack.With(t)
	working, _ := heatrig.Accounts(t, "heat")
	heatrig.Accounts(t, "blank")
	l.edit(t, "databaseUrl: "+working+"?database=blank")
	assert.Contains(t, stack.Fail("up"), "the database is empty, so Heat would forget its stacks")
	assert.Empty(t, heatrig.SQL(t, "SHOW TABLES FROM blank"))
	heatrig.AwaitStacks(t, l.heat, "CREATE_COMPLETE")
	l.edit(t, "databaseUrl: "+working)
}

func (l *life) otherCloud(t *testing.T) {
	stack := l.stack.With(t)
	defer l.proxy.Reset()
	deployed := heatrig.URNs(stack)
	keystone := lab.List(t, l.admin.Identity, "services?type=identity", "services")[0].String("id")
	l.proxy.Inject(faultproxy.Fault{
		Match: faultproxy.SignIn, Times: faultproxy.Always,
		Edit: func(reply []byte) []byte { return bytes.ReplaceAll(reply, []byte(keystone), []byte("another")) },
	}, faultproxy.Fault{Match: faultproxy.Match{Service: "identity", Path: "/domains/."}, Times: faultproxy.Always, Status: 404})
	for _, command := range []string{"up", "destroy"} {
		assert.Contains(t, stack.Fail(command), "the credentials are for another cloud", command)
	}
	l.proxy.Reset()
	l.proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Service: "identity", Path: "/projects$"}, Times: faultproxy.Always, Status: 403})
	assert.Contains(t, stack.Fail("destroy"), "cannot tell whether tenants still have Heat stacks")
	assert.ElementsMatch(t, deployed, heatrig.URNs(stack))
}

func (l *life) destroy(t *testing.T) {
	stack := l.stack.With(t)
	l.edit(t, "{allowInUse: true, engine: {replicas: 1}}")
	stack.Up()
	assert.Empty(t, l.Kubectl(t, "get", "poddisruptionbudgets", "--output=name"))
	stack.Destroy()
	assert.ElementsMatch(t, l.before, heatrig.InKeystone(t, l.admin))
}

const inPython = `import json

import pulumi
import pulumi_openstackx as openstackx

with open("given.json") as file:
    given = json.load(file)


def api(url):
    return openstackx.HeatAPIArgs(public_url=url, internal_url=url, replicas=1, workers=1)


heat = openstackx.HeatService(
    "heat",
    namespace=given["namespace"],
    stack_domain=given["stackDomain"],
    image_tag=given["imageTag"],
    api=api(given["api"]["publicUrl"]),
    cfn=api(given["cfn"]["publicUrl"]),
    engine=openstackx.HeatWorkloadArgs(replicas=1, workers=1),
    database_url=given["databaseUrl"],
    transport_url=given["transportUrl"],
    encryption_key=pulumi.Config().get_secret("key"),
)
pulumi.export("key", heat.encryption_key)
`

func (l *life) successor(t *testing.T) {
	folder, sdk := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(sdk, os.DirFS(lab.Path("sdk/python")))) // pip builds inside the folder that it installs
	sdks.InstallPython(t, folder, sdk)
	var given map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(l.properties), &given))
	encoded, err := json.Marshal(given)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"Pulumi.yaml": "name: successor\nruntime: {name: python, options: {virtualenv: venv}}\n", "__main__.py": inPython, "given.json": string(encoded),
	} {
		require.NoError(t, os.WriteFile(folder+"/"+name, []byte(text), 0o644))
	}
	stack, key := cli.In(t, l.admin, folder, lab.Unique("s")), l.key(t)

	const refusal = "stack(s) that were encrypted with another key"
	l.Kubectl(t, "delete", "secret", "heat-encryption-key")
	assert.Contains(t, stack.Fail("up"), refusal, "a generated key")
	stack.Must("config", "set", "--secret", "key", strings.Repeat("k", 32))
	assert.Contains(t, stack.Fail("up"), refusal, "a wrong key")
	assert.Empty(t, l.Kubectl(t, "get", "secret", "heat-encryption-key", "--ignore-not-found"))

	stack.Must("config", "rm", "key")
	l.Kubectl(t, "create", "secret", "generic", "heat-encryption-key", "--from-literal=auth_encryption_key="+key)
	stack.Up()
	assert.Equal(t, key, stack.Outputs().String("key"))
	heatrig.AwaitStacks(t, l.heat, "CREATE_COMPLETE")
	stack.Destroy()
}
