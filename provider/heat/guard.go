package heat

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
)

// HeatGuard is deleted first, and refuses that in another cluster or cloud, and while tenants have stacks. It is one
// resource, because the first of two would be gone when the second refused.
type HeatGuard struct{}

var (
	_ infer.CustomUpdate[GuardArgs, GuardState] = HeatGuard{}
	_ infer.CustomRead[GuardArgs, GuardState]   = HeatGuard{}
	_ infer.CustomDelete[GuardState]            = HeatGuard{}
)

// GuardArgs are a HeatGuard's inputs.
type GuardArgs struct {
	kube.NamespaceArgs
	KeystoneID string `pulumi:"keystoneId"`
	DomainID   string `pulumi:"domainId"`
	UserID     string `pulumi:"userId"`
	AllowInUse bool   `pulumi:"allowInUse"`
}

// GuardState is a HeatGuard's state.
type GuardState struct {
	GuardArgs
	kube.Identity
}

func (g GuardArgs) identify(ctx context.Context, dryRun bool) (GuardState, error) {
	cluster, err := g.Identify(ctx, dryRun)
	return GuardState{g, cluster.Identity}, err
}

// signIn fails in another cloud.
func (g GuardState) signIn(ctx context.Context) (client keystone.Client, err error) {
	session, err := openstack.Connect(ctx, "")
	if err != nil {
		return client, err
	}
	client, err = keystone.New(session)
	if err != nil {
		return client, err
	}
	return client, checkCloud(ctx, session, client, g.KeystoneID, g.DomainID)
}

// checkCloud goes by Keystone and not by the project: nothing of Heat's is in the project of the admin who deploys it.
// In another cloud, the stock provider would take each 404 for a finished deletion.
func checkCloud(ctx context.Context, session *openstack.Session, client keystone.Client, keystoneID, domainID string) error {
	if domainID == "" || keystoneID != "" && keystoneID == keystone.ServiceID(session) {
		return nil
	}
	if found, err := client.Has(ctx, keystone.Domains, domainID); found || err != nil {
		return err
	}
	return fmt.Errorf("the credentials are for another cloud than the one this Heat was deployed in: its Keystone does not have "+
		"the stack domain %s. Use that cloud's credentials, or a new stack for this one", domainID)
}

// countStacks asks Keystone, which answers even if Heat is down or only the cluster can reach it. Each stack has a
// project in the stack domain, and a trust in the service user. Either ID may be empty.
func countStacks(ctx context.Context, client keystone.Client, domainID, userID string) (int, error) {
	var projects, trusts []keystone.Entry
	var err error
	if domainID != "" {
		projects, err = client.List(ctx, keystone.Projects, url.Values{"domain_id": {domainID}})
	}
	if err == nil && userID != "" {
		trusts, err = client.List(ctx, keystone.Trusts, url.Values{"trustee_user_id": {userID}})
		if openstack.IsForbidden(err) {
			err = nil // Keystone shows an application credential no trusts
		}
	}
	return max(len(projects), len(trusts)), err
}

// Create records the cluster's identity.
func (HeatGuard) Create(ctx context.Context, req infer.CreateRequest[GuardArgs]) (infer.CreateResponse[GuardState], error) {
	state, err := req.Inputs.identify(ctx, req.DryRun)
	return infer.CreateResponse[GuardState]{ID: "guard", Output: state}, err
}

// Update records it again.
func (HeatGuard) Update(ctx context.Context, req infer.UpdateRequest[GuardArgs, GuardState]) (infer.UpdateResponse[GuardState], error) {
	state, err := req.Inputs.identify(ctx, req.DryRun)
	return infer.UpdateResponse[GuardState]{Output: state}, err
}

// Read fails in another cloud.
func (HeatGuard) Read(ctx context.Context, req infer.ReadRequest[GuardArgs, GuardState]) (infer.ReadResponse[GuardArgs, GuardState], error) {
	_, err := req.State.signIn(ctx)
	return infer.ReadResponse[GuardArgs, GuardState](req), err
}

// Delete fails in another cluster or cloud, and unless it is known that there are no stacks.
func (HeatGuard) Delete(ctx context.Context, req infer.DeleteRequest[GuardState]) (response infer.DeleteResponse, err error) {
	guard := req.State
	cluster := kube.NamespaceState{NamespaceArgs: guard.NamespaceArgs, Identity: guard.Identity}
	client, cloudErr := guard.signIn(ctx)
	if err := errors.Join(cluster.Confirm(ctx), cloudErr); err != nil || guard.AllowInUse {
		return response, err
	}
	const optOut = "deploy the HeatService with `allowInUse: true` before you remove it"
	stacks, err := countStacks(ctx, client, guard.DomainID, guard.UserID)
	switch {
	case err != nil:
		return response, fmt.Errorf("cannot tell whether tenants still have Heat stacks: %w; run this again, or %s", err, optOut)
	case stacks > 0:
		return response, fmt.Errorf("tenants still have %d Heat stack(s), which would lose their projects, users and trusts; "+
			"delete the stacks, whose projects `openstack project list --domain %s` shows, or %s", stacks, guard.DomainID, optOut)
	}
	return response, nil
}
