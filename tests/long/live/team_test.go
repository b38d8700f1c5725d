// Package live changes who has access to bastions while they run.
package live

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A team is the program of one bastion, and the keys of its people.
type team struct {
	cloud  *lab.Cloud
	stack  *cli.Stack
	inputs lab.Object
	users  map[string]lab.Object
	keys   map[string]guests.Key
	// neighbours are other resources of the program.
	neighbours lab.Object
	// outputs are read when a new server is to be used.
	outputs lab.Object
}

func newTeam(t *testing.T, cloud *lab.Cloud, image string) *team {
	admin := guests.NewKey(t)
	return &team{
		cloud: cloud, stack: cli.YAML(t, cloud, ""), users: map[string]lab.Object{}, keys: map[string]guests.Key{"chief": admin},
		inputs: lab.Object{
			"flavor": cloud.NewFlavor(t, 1, 1024, 10), "image": image, "allowedCidrs": []string{"198.51.100.7"},
			"liveAccess": true, "user": "chief", "sshPublicKeys": []string{admin.Public},
		},
	}
}

// plainImage gives servers that have no guest and no console.
func plainImage(t *testing.T, cloud *lab.Cloud) string {
	id := lab.Do(t, cloud.Image, "POST", "images", lab.Object{"name": "plain", "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Image, "DELETE", "images/"+id, nil) })
	lab.Do(t, cloud.Image, "PUT", "images/"+id+"/file", strings.NewReader("no system"))
	return id
}

func (m *team) add(name string, key guests.Key) lab.Object {
	m.keys[name], m.users[name] = key, lab.Object{"name": name, "sshPublicKeys": []string{key.Public}}
	return m.users[name]
}

// save writes the program, and returns its stack.
func (m *team) save(t *testing.T) *cli.Stack {
	users, outputs := []lab.Object{}, lab.Object{}
	for _, name := range slices.Sorted(maps.Keys(m.users)) {
		users = append(users, m.users[name])
	}
	m.inputs["users"] = users
	for _, name := range []string{"serverId", "sshAlias", "sshConfig", "knownHosts", "authorizedKeys"} {
		outputs[name] = "${bastion." + name + "}"
	}
	all := lab.Object{"bastion": lab.Object{"type": "openstackx:BastionStack", "properties": m.inputs}}
	maps.Copy(all, m.neighbours)
	resources, err := json.Marshal(all)
	require.NoError(t, err)
	exported, err := json.Marshal(outputs)
	require.NoError(t, err)
	m.stack.Program("resources: " + string(resources) + "\noutputs: " + string(exported) + "\n")
	return m.stack.With(t)
}

func (m *team) server() string { return m.outputs.String("serverId") }

func (m *team) ssh(t *testing.T, key guests.Key) guests.Client {
	return guests.NewClient(t, m.outputs.String("sshConfig"), m.outputs.String("knownHosts"), key)
}

func (m *team) at(name string) string { return name + "@" + m.outputs.String("sshAlias") }

// asRoot runs a command through the administrator's account.
func (m *team) asRoot(t *testing.T, command string) string {
	return m.ssh(t, m.keys["chief"]).Must(m.at("chief"), "sudo -n sh -c '"+command+"'")
}

// tunnel connects a person to a port on the bastion's own loopback.
func (m *team) tunnel(t *testing.T, name, port string) guests.Session {
	t.Helper()
	return m.ssh(t, m.keys[name]).Open("-W", "127.0.0.1:"+port, m.at(name))
}

func (m *team) refusal(t *testing.T, name string, key guests.Key, port string) string {
	t.Helper()
	return m.ssh(t, key).Fail("-W", "127.0.0.1:"+port, m.at(name))
}

// list returns the items of a server's metadata that hold its accounts.
func (m *team) list(t *testing.T, server string) lab.Object {
	items := lab.Do(t, m.cloud.Compute, "GET", "servers/"+server+"/metadata", nil).Object("metadata")
	maps.DeleteFunc(items, func(name string, _ any) bool { return !strings.HasPrefix(name, "openstackx_access") })
	return items
}
