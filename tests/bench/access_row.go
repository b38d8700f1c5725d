package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// newcomer boots one guest, and adds a person to it in each run.
func newcomer(t testing.TB, results *table) {
	guests.Prepare(t)
	project := lab.NewProject(t)
	inputs := lab.Object{
		"flavor": project.NewFlavor(t, 1, 1024, 10), "image": guests.Image, "allowedCidrs": []string{"198.51.100.0/24"},
		"liveAccess": true, "sshPublicKeys": []string{guests.NewKey(t).Public},
	}
	program := func() string {
		return yamlProgram(t, "BastionStack", inputs) + "\noutputs: " + toJSON(t, lab.Object{
			"serverId": "${bench.serverId}", "alias": "${bench.sshAlias}", "config": "${bench.sshConfig}", "hosts": "${bench.knownHosts}",
		})
	}
	stack := cli.YAML(t, project, program())
	stack.Up()
	before := stack.Outputs()

	var users []lab.Object
	got := compare(t, 3, contender{name: us, run: func(t testing.TB) sample {
		name, key := fmt.Sprintf("person%d", len(users)), guests.NewKey(t)
		users = append(users, lab.Object{"name": name, "sshPublicKeys": []string{key.Public}, "sudo": true})
		inputs["users"] = users
		stack.With(t).Program(program())
		result := pulumi(t, stack, "up")
		ssh := guests.NewClient(t, before.String("config"), before.String("hosts"), key)
		require.Equal(t, name+"\n", ssh.Must(name+"@"+before.String("alias"), "id -un"))
		require.Equal(t, before["serverId"], stack.With(t).Outputs()["serverId"])
		return result
	}})[us]
	longest := got.most(func(s sample) float64 { return s.seconds })
	results.measures.add("One person added to a running bastion, with `liveAccess`",
		fmt.Sprintf("%.1f s until the server has confirmed it; %.1f s at the longest", got.seconds(), longest),
		judged("30 s", longest < 30))
}
