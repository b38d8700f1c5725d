package orc

import (
	"context"
	"path"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// OrcInstallation depends on all of the installer's objects, so it is deleted first, and it refuses while ORC is in
// use. The stock provider would delete the CRDs, and Kubernetes all their objects with them.
type OrcInstallation struct{}

var (
	_ infer.CustomDiff[InstallationArgs, installationState]   = OrcInstallation{}
	_ infer.CustomUpdate[InstallationArgs, installationState] = OrcInstallation{}
	_ infer.CustomDelete[installationState]                   = OrcInstallation{}
)

// InstallationArgs are the inputs of an OrcInstallation.
type InstallationArgs struct {
	kube.Connection
	// Resources are those of the installer's CRDs, each as group/version/plural.
	Resources []string `pulumi:"resources"`
	// Version is empty if the manifest does not tell. infer reserves the name "version".
	Version string `pulumi:"release,optional"`
}

type installationState struct {
	InstallationArgs
	ClusterID string `pulumi:"clusterId"`
}

func collections(resources []string) (refs []kube.Ref) {
	for _, resource := range resources {
		refs = append(refs, kube.Ref{APIVersion: path.Dir(resource), Resource: path.Base(resource)})
	}
	return refs
}

// Diff never replaces.
func (OrcInstallation) Diff(
	_ context.Context, request infer.DiffRequest[InstallationArgs, installationState],
) (infer.DiffResponse, error) {
	changes := kube.Changes{}
	changes.Connection(request.State.Connection, request.Inputs.Connection)
	changes.Compare("resources", request.State.Resources, request.Inputs.Resources, p.Update)
	changes.Compare("release", request.State.Version, request.Inputs.Version, p.Update)
	return changes.Response(false), nil
}

// Create records the cluster.
func (OrcInstallation) Create(
	ctx context.Context, request infer.CreateRequest[InstallationArgs],
) (infer.CreateResponse[installationState], error) {
	response := infer.CreateResponse[installationState]{ID: "orc", Output: installationState{InstallationArgs: request.Inputs}}
	if request.DryRun {
		return response, nil
	}
	_, clusterID, err := request.Inputs.Open(ctx)
	response.Output.ClusterID = clusterID
	return response, err
}

// Update comes before the deletion of the CRDs that a manifest has dropped, and refuses that while they have objects.
func (OrcInstallation) Update(
	ctx context.Context, request infer.UpdateRequest[InstallationArgs, installationState],
) (infer.UpdateResponse[installationState], error) {
	response := infer.UpdateResponse[installationState]{Output: installationState{request.Inputs, request.State.ClusterID}}
	if request.DryRun {
		return response, nil
	}
	client, clusterID, err := request.Inputs.OpenForUpdate(ctx, request.State.Connection, request.State.ClusterID)
	if err != nil {
		return response, err
	}
	response.Output.ClusterID = clusterID
	return response, orc.NewController(ctx, client).CheckNoObjects(ctx, dropped(request.State.Resources, request.Inputs.Resources))
}

func dropped(before, after []string) []kube.Ref {
	return slices.DeleteFunc(collections(before), func(old kube.Ref) bool {
		return slices.ContainsFunc(collections(after), func(next kube.Ref) bool {
			return next.Resource == old.Resource && path.Dir(next.APIVersion) == path.Dir(old.APIVersion)
		})
	})
}

// Delete fails while anyone has objects or credentials for ORC.
func (OrcInstallation) Delete(ctx context.Context, request infer.DeleteRequest[installationState]) (infer.DeleteResponse, error) {
	client, err := request.State.Reopen(ctx, request.State.ClusterID)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	controller := orc.NewController(ctx, client)
	if err := controller.CheckNoObjects(ctx, collections(request.State.Resources)); err != nil {
		return infer.DeleteResponse{}, err
	}
	return infer.DeleteResponse{}, controller.CheckNoCredentials(ctx)
}
