package orc

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
)

func readers(t *testing.T) {
	cloud, namespace := lab.NewProject(t, "admin"), orcrig.NewNamespace(t)
	program := func(generation int) string {
		return fmt.Sprintf(`
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties: {install: false, namespace: %s, roles: [admin], credentialGeneration: %d}
`, namespace, generation)
	}
	stack := cli.YAML(t, cloud, program(1))
	stack.Up()
	orcs := orcrig.ApplicationCredentials(t, cloud)[0].String("id")
	same, other := orcrig.WithCredential(t, stack, cloud, "reader"), orcrig.WithCredential(t, stack, cloud.NewUser(t, "reader"), "reader")
	same.ExpectNoChanges()
	other.ExpectNoChanges()

	stack.Program(program(2))
	assert.Equal(t, []string{"update"}, other.Preview().Ops(":OrcCredentials"), "a pull request's preview")
	assert.Len(t, orcrig.ApplicationCredentials(t, cloud), 2)

	stack.Program(program(1))
	lab.Do(t, cloud.Identity, "DELETE", "users/"+cloud.UserID+"/application_credentials/"+orcs, nil)
	assert.Contains(t, other.Fail("preview", "--refresh", "--expect-no-changes", "--diff"), "Revoked")
	colleague := cloud.NewUser(t, "admin")
	stack.As(colleague).Up("--refresh")
	assert.Len(t, orcrig.ApplicationCredentials(t, colleague), 1)
	stack.Destroy()
	assert.Empty(t, orcrig.ApplicationCredentials(t, colleague))
}
