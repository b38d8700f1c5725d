package orc

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// Check refuses `up --replace`, which would delete the flavor or image before anything has tried its successor.
// The engine shows a resource no earlier inputs then, although the state and the cluster both have it.
func (OrcObject) Check(ctx context.Context, request infer.CheckRequest) (infer.CheckResponse[ObjectArgs], error) {
	args, failures, err := infer.DefaultCheck[ObjectArgs](ctx, request.NewInputs)
	deployedAs := args.DeployedAs
	args.DeployedAs = nil
	response := infer.CheckResponse[ObjectArgs]{Inputs: args, Failures: failures}
	if err != nil || deployedAs == nil || request.OldInputs.Len() > 0 || request.NewInputs.Get("kubeconfig").IsComputed() {
		return response, err
	}
	client, err := args.Client()
	if err != nil {
		return response, err
	}
	o := objectState{ObjectArgs: args}.object()
	o.Credentials.Namespace, o.Name, _ = strings.Cut(*deployedAs, "/")
	live, err := NewController(ctx, client).get(ctx, o)
	if live != nil {
		err = fmt.Errorf("the %s may not be replaced this way, which would delete it before its successor is tried; "+
			"run without --replace. A change of its definition replaces it, and `up --refresh` restores one that was deleted", o)
	}
	return response, err
}

// FlavorCRD is the name of the CustomResourceDefinition of flavors.
const FlavorCRD = "flavors.openstack.k-orc.cloud"

// CRDRef names a CustomResourceDefinition.
func CRDRef(name string) kube.Ref {
	return kube.Ref{APIVersion: "apiextensions.k8s.io/v1", Resource: "customresourcedefinitions", Name: name}
}

// An installKey is a cluster in one preview or update.
type installKey struct {
	kubeconfig, context, cluster string
	preview                      bool
}

func keyOf(c *component.Context, s kube.Settings) installKey {
	return installKey{s.Kubeconfig.V, s.Context.V, s.Cluster.V, c.DryRun()}
}

// plannedCRDs is shared by the components of a run, which one process constructs.
var plannedCRDs sync.Map // installKey → the definition of flavors

// WillInstall tells the run's catalogs which definition of flavors the cluster is about to have.
func WillInstall(c *component.Context, settings kube.Settings, flavorCRD map[string]any) {
	plannedCRDs.Store(keyOf(c, settings), flavorCRD)
}

// CheckFlavorIDs fails if the cluster's ORC is too old to give a flavor its ID. Where that cannot be told, the API
// server refuses the object.
func (b *Backend) CheckFlavorIDs() error {
	planned, _ := plannedCRDs.Load(keyOf(b.c, b.settings))
	crd, _ := planned.(map[string]any)
	if client, err := b.settings.Client(); crd == nil && err == nil && !b.settings.Kubeconfig.Unknown {
		ctx, cancel := kube.LookContext(b.c)
		defer cancel()
		if found, _ := kube.Get[fields](ctx, client, CRDRef(FlavorCRD)); found != nil {
			crd = *found
		}
	}
	versions, _ := dig(crd, "spec")["versions"].([]any)
	for _, version := range versions {
		version, _ := version.(fields)
		resource := dig(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", "resource", "properties")
		if resource != nil && resource["id"] == nil {
			return errors.New("a flavor's id needs ORC v2.6.0 or later, and the cluster's is older; upgrade it, or remove id")
		}
	}
	return nil
}
