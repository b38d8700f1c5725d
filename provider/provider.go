// Package provider assembles the openstackx package from its components.
package provider

import (
	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/openstackx/pulumi-openstackx/provider/bastion"
	"github.com/openstackx/pulumi-openstackx/provider/conformance"
	"github.com/openstackx/pulumi-openstackx/provider/flavors"
	"github.com/openstackx/pulumi-openstackx/provider/heat"
	"github.com/openstackx/pulumi-openstackx/provider/images"
	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	orcbackend "github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm"
	"github.com/openstackx/pulumi-openstackx/provider/orc"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator"
	"github.com/openstackx/pulumi-openstackx/provider/usage"
)

// Name is the Pulumi package's name.
const Name = "openstackx"

// Version is stamped into release builds with -ldflags -X.
var Version = "0.2.0"

// DownloadURL is where Pulumi fetches the plugin from, and is stamped in likewise. Only whoever serves a release knows it.
var DownloadURL string

const module = "github.com/openstackx/pulumi-openstackx"

var offers = []component.Offer{
	bastion.Offer,
	conformance.Offer,
	flavors.Offer,
	heat.Offer,
	images.Offer,
	series.Offer,
	kubeadm.Offer,
	orc.Offer,
	shelloperator.Offer,
	usage.Offer,
	shared,
}

// shared has the resources that several components register.
var shared = component.Offer{Resources: []infer.InferredResource{
	infer.Resource(component.Unmet{}),
	infer.Resource(remember.Memory{}),
	infer.Resource(firewall.Rules{}),
	infer.Resource(firewall.PortGroups{}),
	infer.Resource(&orcbackend.OrcObject{}),
	infer.Resource(&kube.Namespace{}),
	infer.Resource(&kube.Rollout{}),
}}

// packagesWithTypes declare outputs, functions or their types.
var packagesWithTypes = []tokens.ModuleName{
	"bastion", "catalog", "conformance", "flavors", "heat", "images", "kubeadm", "orc", "shelloperator", "usage",
}

// modules maps every Go package to the module "index", so that moving a type renames nothing in users' state.
func modules() (map[tokens.ModuleName]tokens.ModuleName, error) {
	mapped := map[tokens.ModuleName]tokens.ModuleName{}
	for _, name := range packagesWithTypes {
		mapped[name] = "index"
	}
	for _, offer := range offers {
		for _, resource := range offer.Resources {
			token, err := resource.GetToken()
			if err != nil {
				return nil, err
			}
			mapped[token.Module().Name()] = "index"
		}
	}
	return mapped, nil
}

// languages tunes the SDKs. It is part of the schema, so `pulumi package add` generates the same code as we do.
func languages() map[string]any {
	return map[string]any{
		"go": map[string]any{
			"importBasePath":                 module + "/sdk/go/" + Name,
			"respectSchemaVersion":           true,
			"generateResourceContainerTypes": true,
			// Without it, the Args type of a plain list's entries is used but never declared.
			"generateExtraInputTypes": true,
		},
		"python": map[string]any{"respectSchemaVersion": true, "pyproject": map[string]any{"enabled": true}},
		"nodejs": map[string]any{"respectSchemaVersion": true},
		"csharp": map[string]any{"respectSchemaVersion": true},
	}
}

// New returns the provider. Its schema has the components and the functions. The resources that the components
// register are served too, but are no part of the public interface.
func New() (p.Provider, error) {
	moduleMap, err := modules()
	if err != nil {
		return p.Provider{}, err
	}
	builder := infer.NewProviderBuilder().
		WithDisplayName("OpenStack components").
		WithDescription("Bastions, image and flavor catalogs and controllers for OpenStack, one component each.").
		WithKeywords("pulumi", "openstack", "scs", "category/cloud", "kind/component").
		WithLicense("Apache-2.0").
		WithPluginDownloadURL(DownloadURL).
		WithLanguageMap(languages()).
		WithModuleMap(moduleMap).
		WithConfig(infer.Config(&Config{}))
	for _, offer := range offers {
		builder = builder.WithComponents(offer.Components...).WithFunctions(offer.Functions...)
	}
	public := infer.Provider(builder.BuildOptions())
	for _, offer := range offers {
		builder = builder.WithResources(offer.Resources...)
	}
	served := infer.Provider(builder.BuildOptions())
	served.GetSchema = public.GetSchema
	served = component.WithRetryAfterRefresh(served)
	served = component.WithSecrecyKept(served)
	served = component.WithConcealedErrors(served)
	return withConfig(served), nil
}
