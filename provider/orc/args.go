package orc

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/orc/installer"
)

const defaultCloudName = "openstack"

// Args are an OrcBootstrap's inputs.
type Args struct {
	Install         bool                  `pulumi:"install,optional"`
	Version         string                `pulumi:"version,optional"`
	Manifest        input.Value[string]   `pulumi:"manifest,optional"`
	ManifestSha256  input.Value[string]   `pulumi:"manifestSha256,optional"`
	ControllerImage input.Value[string]   `pulumi:"controllerImage,optional"`
	Proxy           input.Value[OrcProxy] `pulumi:"proxy,optional"`
	kube.Scheduling

	Namespace            input.Value[string]          `pulumi:"namespace,optional"`
	SecretName           string                       `pulumi:"secretName,optional"`
	CloudName            input.Value[string]          `pulumi:"cloudName,optional"`
	CloudsYaml           input.Value[string]          `pulumi:"cloudsYaml,optional" provider:"secret"`
	Roles                []string                     `pulumi:"roles,optional"`
	CredentialGeneration input.Value[int]             `pulumi:"credentialGeneration,optional"`
	Region               input.Value[string]          `pulumi:"region,optional"`
	AuthURL              input.Value[string]          `pulumi:"authUrl,optional"`
	EndpointType         input.Value[OrcEndpointType] `pulumi:"endpointType,optional"`
	CACert               input.Value[string]          `pulumi:"caCert,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Install, "Install the controller. A cluster can have only one. "+
		"Set this to `false` to add only credentials, for another namespace or cloud.")
	n.SetDefault(&a.Install, true)
	n.Describe(&a.Version, "The ORC release to install. Default: that of `manifest` or of `controllerImage`'s tag, or else `"+
		installer.DefaultVersion+"`. "+
		"One that is not built in ("+installer.BuiltIn()+") needs `manifestSha256`.")
	n.Describe(&a.Manifest, "The path or URL of an install.yaml, to use instead of the release's. It must be known at preview.")
	n.Describe(&a.ManifestSha256, "The manifest's SHA-256. Required for a URL, unless it serves the file of a built-in release.")
	n.Describe(&a.ControllerImage, "The controller's container image, to use instead of the manifest's.")
	n.Describe(&a.Proxy, "The proxy through which the controller downloads images and reaches OpenStack. "+
		"URLs with a password reach it through a Secret.")

	n.Describe(&a.Namespace, "The namespace of the credentials and of the objects that use them. "+
		"It is created if it is missing, and is then never deleted.")
	n.SetDefault(&a.Namespace, "orc-system")
	n.Describe(&a.SecretName, "The name of the Secret with the credentials, such as `openstack-clouds` for hand-written objects. "+
		"Default: the component's name and a random suffix.")
	n.Describe(&a.CloudName, "The cloud's name in the Secret, and the entry to take from a `cloudsYaml` that has several. "+
		"Default: `"+defaultCloudName+"`.")
	n.Describe(&a.CloudsYaml, "The text of a clouds.yaml. Default: a new application credential of the stack's own OpenStack user, "+
		"so that no password enters the cluster.")
	n.Describe(&a.Roles, "The application credential's roles, by name. Default: all that the user has in the project. "+
		"Flavors and public images need `admin`.")
	n.Describe(&a.CredentialGeneration, "Change it to replace the application credential. "+
		"ORC gets the new one before the old one is revoked.")
	n.Describe(&a.Region, "The region that ORC works in. Default: the provider's, or that of `cloudsYaml`.")
	n.Describe(&a.AuthURL, "Keystone's URL as seen from inside the cluster. Default: the service catalog's for `endpointType`, "+
		"or else the one that the provider or `cloudsYaml` has.")
	n.Describe(&a.EndpointType, "Which of the service catalog's endpoints ORC uses. "+
		"Default: that of the provider or `cloudsYaml`, or else `public`.")
	n.Describe(&a.CACert, "The CA certificate for the cloud's APIs, as a path or PEM text. Default: that of the provider or `cloudsYaml`.")
}

// An OrcProxy is the controller's proxy.
type OrcProxy struct {
	HTTP    string `pulumi:"http,optional"`
	HTTPS   string `pulumi:"https,optional"`
	NoProxy string `pulumi:"noProxy,optional"`
}

// Annotate describes the fields.
func (p *OrcProxy) Annotate(n infer.Annotator) {
	n.Describe(p, "A proxy for the OpenStack Resource Controller.")
	n.Describe(&p.HTTP, "The proxy's URL for `http` addresses.")
	n.Describe(&p.HTTPS, "The proxy's URL for `https` addresses. Default: `http`.")
	n.Describe(&p.NoProxy, "Hosts, domains and ranges to reach directly, separated by commas; usually OpenStack's. "+
		"The Kubernetes API and the cluster's own names are added.")
}

// An OrcEndpointType is one of the service catalog's interfaces.
type OrcEndpointType string

// Values lists the members.
func (OrcEndpointType) Values() []infer.EnumValue[OrcEndpointType] {
	return []infer.EnumValue[OrcEndpointType]{
		{Name: "Public", Value: "public", Description: "The endpoints for users."},
		{Name: "Internal", Value: "internal", Description: "The endpoints for the control plane's own network."},
		{Name: "Admin", Value: "admin", Description: "The endpoints for administrators, which few clouds still have."},
	}
}

// Annotate describes the type.
func (t *OrcEndpointType) Annotate(n infer.Annotator) {
	n.Describe(t, "Which of the service catalog's endpoints the OpenStack Resource Controller uses.")
}
