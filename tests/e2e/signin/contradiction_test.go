package signin

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestTheShellCannotLeadAStackToAnotherProject(t *testing.T) {
	t.Parallel()
	staging, production := lab.NewProject(t), lab.NewProject(t)
	member := lab.List(t, lab.Admin(t).Identity, "roles?name=member", "roles")[0].String("id")
	lab.Do(t, lab.Admin(t).Identity, "PUT", "projects/"+production.ProjectID+"/users/"+staging.UserID+"/roles/"+member, nil)
	stack := newStack(t, staging, oursAndStock("first"))
	stack.Must("config", "set-all", "--plaintext=openstack:authUrl="+staging.AuthURL, "--plaintext=openstack:userName="+staging.UserName,
		"--plaintext=openstack:tenantName="+staging.ProjectName, "--secret=openstack:password="+staging.Password)

	assert.Contains(t, withOnly(t, stack, production.Env()...).Fail("up"), "because OS_CLOUD in the environment")
	assert.Contains(t, withOnly(t, stack, "OS_PROJECT_ID="+production.ProjectID).Fail("up"), "because OS_PROJECT_ID in the environment")
	assert.Empty(t, imagesOf(t, production, "id"))
}

func TestEnforcedConformanceNeedsItsCloudNamed(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	program := func(arguments string) string {
		return "variables:\n  gate:\n    fn::invoke: {function: 'openstackx:checkConformance', arguments: {standards: [SCS-0104], " + arguments + "}}\n"
	}
	stack := cli.YAML(t, cloud, program("enforce: true"))
	assert.Contains(t, stack.Fail("preview"), "nothing names the cloud to check")

	stack.Program(program("enforce: true, strict: true, cloud: " + cloud.Name))
	assert.Contains(t, withOnly(t, stack, "OS_CLIENT_CONFIG_FILE="+cloud.File, "OS_CLOUD=another").Fail("preview"), "does not conform")
}
