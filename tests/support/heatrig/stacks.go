package heatrig

import (
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// API returns a user's client for the orchestration API at an address.
func API(user *lab.Cloud, address string) *gophercloud.ServiceClient {
	return &gophercloud.ServiceClient{ProviderClient: user.Identity.ProviderClient, Endpoint: "http://" + address + "/v1/" + user.ProjectID + "/"}
}

// CreateStack starts a stack of resources in YAML, and returns its path in the API.
func CreateStack(t *testing.T, heat *gophercloud.ServiceClient, name, resources string) string {
	request := lab.Object{"stack_name": name, "template": "heat_template_version: 2021-04-16\nresources: " + resources}
	return "stacks/" + name + "/" + lab.Do(t, heat, "POST", "stacks", request).Object("stack").String("id")
}

// DeleteStacks deletes the user's stacks, for which Heat decrypts their trusts.
func DeleteStacks(t *testing.T, heat *gophercloud.ServiceClient) {
	t.Helper()
	for _, stack := range lab.List(t, heat, "stacks", "stacks") {
		lab.Do(t, heat, "DELETE", "stacks/"+stack.String("stack_name")+"/"+stack.String("id"), nil)
	}
	AwaitStacks(t, heat)
}

// AwaitStacks requires these statuses once nothing is in progress.
func AwaitStacks(t *testing.T, heat *gophercloud.ServiceClient, want ...string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Second) {
		var statuses []string
		stacks := lab.List(t, heat, "stacks", "stacks")
		for _, stack := range stacks {
			statuses = append(statuses, stack.String("stack_status"))
		}
		all := strings.Join(statuses, " ")
		// A deletion shows a moment after it is asked for.
		settled := !strings.Contains(all, "IN_PROGRESS") && (len(statuses) == len(want) || strings.Contains(all, "FAILED"))
		if settled || time.Now().After(deadline) {
			require.Equal(t, want, statuses, stacks)
			return
		}
	}
}
