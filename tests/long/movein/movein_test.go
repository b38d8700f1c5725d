// Package movein follows docs/moving-in.md, from hand-written stock resources to a BastionStack.
package movein

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/programs"
)

const (
	publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq"
	movedFrom = `moved_from="jump",`
	// dropped takes a resource out of a program, in place of its class.
	dropped = "(lambda *args, **inputs: None)(\n"
)

// A site is examples/moving-in, in a project that has room for only one address, network, subnet and router.
type site struct {
	*cli.Stack
	t     *testing.T
	cloud *lab.Cloud
	proxy *faultproxy.Proxy
	// kept has the IDs and names of what must stay, and oldServer the ID of what must go.
	kept      map[string][]string
	oldServer string
}

// writtenByHand deploys before.py, with the edits.
func writtenByHand(t *testing.T, edits ...string) *site {
	s := &site{t: t, cloud: lab.NewProject(t)}
	lab.Do(t, lab.Admin(t).Network, "PUT", "quotas/"+s.cloud.ProjectID,
		lab.Object{"quota": lab.Object{"floatingip": 1, "network": 1, "subnet": 1, "router": 1}})
	flavor := s.cloud.NewFlavor(t, 1, 1024, 10)
	kubeadmrig.Image(t, s.cloud, "linux", "debian")
	s.proxy = faultproxy.New(t, s.cloud)
	s.Stack = cli.Copy(t, s.proxy.Cloud, "examples/moving-in")
	python, _ := programs.Python(t)
	python.Use(s.Stack, "moving-in")
	s.Must("config", "set-all", "--plaintext=flavor="+flavor, "--plaintext=image=linux", "--plaintext=externalNetwork=PUBLICNET",
		"--plaintext=allowedCidr=198.51.100.0/24", "--plaintext=sshPublicKey="+publicKey)
	s.program("before.py", edits...).Up()
	s.kept, s.oldServer = s.network(), s.addressedServer()
	return s
}

// program makes a file of the example the program, with each edit's first text replaced by its second.
func (s *site) program(name string, edits ...string) *site {
	text := programs.Read(s.t, lab.Path("examples/moving-in", name))
	for i := 0; i < len(edits); i += 2 {
		require.Contains(s.t, text, edits[i])
	}
	s.WriteFile("__main__.py", strings.NewReplacer(edits...).Replace(text))
	return s
}

// letServersReport has each server that is created from now on say that it is ready, with the host key of its user data.
func (s *site) letServersReport() {
	s.proxy.Reset()
	s.proxy.Inject(faultproxy.Fault{Match: faultproxy.ServerCreations, Do: func(r faultproxy.Request) {
		var request struct {
			Server struct {
				UserData []byte `json:"user_data"`
			}
		}
		assert.NoError(s.t, json.Unmarshal([]byte(r.Body), &request))
		hostKey := regexp.MustCompile(`ssh-ed25519 [\w+/]{68}`).FindString(strings.ReplaceAll(string(request.Server.UserData), publicKey, ""))
		s.proxy.Inject(faultproxy.Console("openstackx-bastion: ready: " + hostKey + "\n"))
	}})
}

func (s *site) list(kind string) []lab.Object {
	return lab.List(s.t, s.cloud.Network, kind+"?project_id="+s.cloud.ProjectID, kind)
}

func (s *site) network() map[string][]string {
	ids := map[string][]string{}
	for _, kind := range []string{"floatingips", "networks", "subnets", "routers"} {
		for _, thing := range s.list(kind) {
			ids[kind] = append(ids[kind], thing.String("id")+" "+thing.String("name"))
		}
		require.Len(s.t, ids[kind], 1, kind)
	}
	return ids
}

// addressedServer returns the server that the floating IP leads to.
func (s *site) addressedServer() string {
	port := s.list("floatingips")[0].String("port_id")
	require.NotEmpty(s.t, port, "the address is attached to nothing")
	return lab.Do(s.t, s.cloud.Network, "GET", "ports/"+port, nil).Object("port").String("device_id")
}

func (s *site) requireMoved() {
	require.Equal(s.t, s.kept, s.network())
	servers := lab.List(s.t, s.cloud.Compute, "servers", "servers")
	require.Len(s.t, servers, 1)
	assert.NotEqual(s.t, s.oldServer, servers[0].String("id"))
	assert.Equal(s.t, servers[0].String("id"), s.addressedServer())
	assert.Equal(s.t, s.list("floatingips")[0].String("floating_ip_address"), s.Outputs().String("publicIp"))
}

func TestOneUpKeepsTheAddressAndTheNetwork(t *testing.T) {
	t.Parallel()
	s := writtenByHand(t)
	stock := 0
	for _, resource := range s.Resources() {
		if strings.HasPrefix(resource.String("type"), "openstack:") {
			stock++
		}
	}
	require.Equal(t, 10, stock)

	s.WriteFile("__main__.py", `
import pulumi, pulumi_openstackx as x
config = pulumi.Config()
mistakes = {
    "misspelt": dict(moved_from="jmup"),
    "defaults": dict(moved_from="jump"),
    "private": dict(moved_from="jump", assign_floating_ip=False),
    "literal": dict(moved_from="jump", floating_ip="`+s.list("floatingips")[0].String("floating_ip_address")+`"),
}
name = config.require("mistake")
x.BastionStack(name, flavor=config.require("flavor"), image="linux", allowed_cidrs=["198.51.100.0/24"],
    ssh_public_keys=[config.require("sshPublicKey")], **mistakes[name])
`)
	for mistake, message := range map[string]string{
		"misspelt": `no hand-written openstack.compute.Instance named "jmup"; did you mean "jump"`,
		"defaults": `(?s)cidr: the subnet that moves in has the range 10.7.0.0/24.*dnsNameservers: .* 192.0.2.53`,
		"private":  "`assignFloatingIp` is false, so the server's address .* would be released",
		"literal":  `belongs to this stack's resource "jump", and is released if that leaves the program`,
	} {
		assert.Regexp(t, message, s.Fail("preview", "--config=mistake="+mistake))
	}

	onlyTheServer := s.program("before.py", "compute.Instance(\n", dropped, "networking.FloatingIpAssociate(\n", dropped, "pulumi.export(", `
import pulumi_openstackx as x
x.BastionStack("bastion", moved_from="jump", subnet=subnet.id, floating_ip=address.address, flavor=config.require("flavor"), image="linux",
    allowed_cidrs=["198.51.100.0/24"], ssh_public_keys=[config.require("sshPublicKey")])
pulumi.export(`).Preview()
	assert.Equal(t, []string{"update"}, onlyTheServer.Ops(":FloatingIpAssociate"))
	assert.Empty(t, append(onlyTheServer.Ops(":FloatingIp"), onlyTheServer.Ops(":Subnet")...))

	s.program("__main__.py")
	s.Env = append(s.Env, "PULUMI_EXPERIMENTAL=true")
	preview := s.Preview("--save-plan=plan.json")
	assert.Contains(t, preview.Output, `from the hand-written server "jump"`)
	for _, kind := range []string{":FloatingIp", ":FloatingIpAssociate", ":Network", ":Subnet", ":Router", ":RouterInterface"} {
		assert.Subset(t, []string{"update"}, preview.Ops(kind), kind)
	}
	s.letServersReport()
	s.Up("--plan=plan.json")
	s.requireMoved()
	s.ExpectNoChanges()
	s.ExpectUpgradeFrom(lab.Path("tests/long/upgrade/testdata/0.2.0/moved.state.json"))
	s.program("__main__.py", movedFrom, "").ExpectNoChanges()
	s.Destroy()
	assert.Equal(t, []string{"images: linux"}, s.cloud.Contents(t))
}

// This program has no association, and made its network in a way that cannot be changed later.
func TestTheOldServerStaysUntilTheNewOneIsReady(t *testing.T) {
	t.Parallel()
	s := writtenByHand(t,
		`Network("office")`, `Network("office", value_specs={"mtu": "1400"})`,
		"networking.FloatingIpAssociate(\n", dropped,
		`FloatingIp("jump", pool=external)`, `FloatingIp("jump", pool=external, port_id=port.id, opts=pulumi.ResourceOptions(depends_on=[interface]))`)

	s.proxy.Inject(faultproxy.Console("still booting\n"))
	output := s.program("__main__.py", movedFrom, movedFrom+` ready_timeout="1s",`).Fail("up")
	assert.Contains(t, output, `The server "jump" stays, with its address`)
	assert.Contains(t, output, "still booting")
	assert.Equal(t, s.oldServer, s.addressedServer())

	// Without the proxy's words, the lab's Nova has no console log for this server.
	s.proxy.Reset()
	s.program("__main__.py", movedFrom, movedFrom+" generation=1,")
	for range 2 {
		assert.Contains(t, s.Fail("up"), `Nova offers no console log for it. The server "jump" stays, with its address`)
		assert.Equal(t, s.oldServer, s.addressedServer())
	}
	s.program("__main__.py", movedFrom, movedFrom+" generation=1, wait_for_ready=False,").Up()
	s.requireMoved()
	s.ExpectNoChanges()
}

func TestAReplacementIsRefusedAndAliasesKeepTheAddress(t *testing.T) {
	t.Parallel()
	s := writtenByHand(t)
	// Only the engine knows of this replacement, and without a preview it would start with the deletion.
	output := s.program("__main__.py").Fail("up", "--replace=**FloatingIp::bastion-floating-ip")
	assert.Contains(t, output, `the FloatingIp "jump" would be replaced, not moved`)
	assert.Equal(t, s.kept, s.network())
	assert.Equal(t, s.oldServer, s.addressedServer())

	s = writtenByHand(t)
	// The component does not know of these aliases, so it counts all that they name against the quota.
	lab.Do(t, lab.Admin(t).Network, "DELETE", "quotas/"+s.cloud.ProjectID, nil)
	s.program("__main__.py", movedFrom, "opts=pulumi.ResourceOptions(transforms=[alias]),", "config = pulumi.Config()", `config = pulumi.Config()
def alias(child):
    kind = child.type_.split(":")[-1]
    name = "jump" if kind.startswith("FloatingIp") else "office" if kind in ("Network", "Subnet", "Router", "RouterInterface") else None
    if name:
        child.opts.aliases = [f"urn:pulumi:{pulumi.get_stack()}::moving-in::{child.type_}::{name}"]
        return pulumi.ResourceTransformResult(child.props, child.opts)
`).Up()
	s.requireMoved()
	s.ExpectNoChanges()
}
