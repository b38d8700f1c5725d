package bastion

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

type (
	object = lab.Object
	list   = []any
)

// A gate is one bastion on a fake server, in a project of its own, whose program a test edits.
type gate struct {
	*cli.Stack
	t               *testing.T
	cloud           *lab.Cloud
	proxy           *faultproxy.Proxy
	inputs, options object
}

func newGate(t *testing.T) *gate {
	cloud := projectWithImage(t)
	g := &gate{t: t, cloud: cloud, proxy: faultproxy.New(t, cloud), options: object{}, inputs: object{
		"flavor": newFlavor(t, 128), "image": "linux", "allowedCidrs": list{"198.51.100.7"}, "sshPublicKeys": list{newKey(t)},
	}}
	g.Stack = cli.YAML(t, g.proxy.Cloud, "")
	g.Env = append(g.Env, "PULUMI_EXPERIMENTAL=true") // for saved plans
	return g
}

// set changes inputs. Nil removes one.
func (g *gate) set(changes object) *gate {
	maps.Copy(g.inputs, changes)
	maps.DeleteFunc(g.inputs, func(_ string, value any) bool { return value == nil })
	outputs := object{}
	for _, name := range strings.Fields("serverId portId networkId publicIp privateIp ipv6Address knownHosts authorizedKeys " +
		"securityGroupId targetSecurityGroupId") {
		outputs[name] = "${gate." + name + "}"
	}
	resources := object{"gate": object{"type": "openstackx:index:BastionStack", "properties": g.inputs, "options": g.options}}
	g.Program(fmt.Sprintf("resources: %s\noutputs: %s\n", asJSON(g.t, resources), asJSON(g.t, outputs)))
	return g
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func (g *gate) upByPlan() cli.Result {
	g.Preview("--save-plan", "plan.json")
	return g.Up("--plan", "plan.json")
}

func (g *gate) servers() (ids []string) {
	for _, server := range lab.List(g.t, g.cloud.Compute, "servers", "servers") {
		ids = append(ids, server.String("id"))
	}
	return ids
}

// serving returns the server behind the project's floating IP, as an admin sees it.
func (g *gate) serving() object {
	addresses := lab.List(g.t, g.cloud.Network, "floatingips", "floatingips")
	require.Len(g.t, addresses, 1)
	port := lab.Do(g.t, g.cloud.Network, "GET", "ports/"+addresses[0].String("port_id"), nil).Object("port")
	return lab.Do(g.t, lab.Admin(g.t).Compute, "GET", "servers/"+port.String("device_id"), nil).Object("server")
}

func (g *gate) userData() string {
	text, err := base64.StdEncoding.DecodeString(g.serving().String("OS-EXT-SRV-ATTR:user_data"))
	require.NoError(g.t, err)
	return string(text)
}

// console gives every server this console log from now on.
func (g *gate) console(text string) {
	g.proxy.Reset()
	g.proxy.Inject(faultproxy.Console(text))
}

func newKey(t *testing.T) string {
	key, _, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	public, err := ssh.NewPublicKey(key)
	require.NoError(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
}
