package heat

import (
	_ "embed"
	"maps"
	"slices"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/heat/heatconf"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// checksScript is in the Secret with heat.conf, so any change to it restarts every Heat.
//
//go:embed checks.py
var checksScript string

// skipAwait annotates an object that is not ready until it has pods, an address or a DNS name.
var skipAwait = pulumi.StringMap{"pulumi.com/skipAwait": pulumi.String("true")}

type builder struct {
	*plan
	*kube.Builder
	// namespace is the child that every Kubernetes object waits for.
	namespace pulumi.Resource
	// configName is the name of the Secret with heat.conf.
	configName input.Value[string]
	// heatConf is that file's text.
	heatConf string
	// templates are those of the workloads, by role.
	templates map[string]corev1.PodTemplateSpecArgs
}

// build chains the children: configuration, the migration, the users, the workloads, the check that Heat answers,
// and only then the catalog entries and the Ingresses. A destroy runs in the reverse order, if the guard lets it.
func build(c *component.Context, p *plan, outputs *HeatService) error {
	c.Summarise(summarise)
	b := &builder{plan: p, Builder: &kube.Builder{Context: c}}
	b.namespace = b.AddNamespace(p.connection, p.Namespace)

	databaseURL, database := b.addDatabase()
	transportURL, broker := b.addBroker()
	config := b.addConfig(databaseURL, transportURL)
	b.templates = map[string]corev1.PodTemplateSpecArgs{
		p.engine.role: b.engineTemplate(), p.api.role: b.apiTemplate(p.api), p.cfn.role: b.apiTemplate(p.cfn),
	}
	migration := b.addMigration(databaseURL, b.after(config, database))
	key := b.addKey(b.after(migration))
	accounts := b.addAccounts(b.after(migration, broker))
	workloads, uids := b.addWorkloads(b.after(append(accounts.children, config, migration, key, broker)...))
	check := b.addCheck(uids, b.after(workloads...))

	b.addPurge(b.after(config, migration))
	b.addIngress(p.api, check)
	b.addIngress(p.cfn, check)
	outputs.PublicURL, outputs.InternalURL = b.addCatalogEntry(p.api, check)
	outputs.CfnPublicURL, outputs.CfnInternalURL = b.addCatalogEntry(p.cfn, check)
	outputs.EncryptionKey = p.secrets.encryptionKey.Output().(pulumi.StringOutput)
	b.addGuard(accounts)
	return b.Err
}

// addConfig registers the Secret with heat.conf.
func (b *builder) addConfig(databaseURL, transportURL input.Value[string]) (config pulumi.Resource) {
	cloud, secrets, cfnURL := b.cloud, b.secrets, urlText(b.cfn.public, "")
	settings := heatconf.Settings{
		DatabaseURL: databaseURL.V, TransportURL: transportURL.V, EncryptionKey: secrets.encryptionKey.V,
		Region: cloud.region.V, KeystoneRegion: cloud.keystoneRegion, EndpointType: cloud.endpointType.V,
		AuthURL: cloud.authURL.V, PublicAuthURL: cloud.publicAuthURL.V, HasCA: cloud.caCert.Set,
		User: b.ServiceUser.V, Password: secrets.serviceUser.V, Project: cloud.project.V.Name, DomainID: cloud.project.V.DomainID,
		StackDomain: b.StackDomain.V, StackDomainAdmin: b.domainAdmin().V, StackDomainAdminPassword: secrets.domainAdmin.V,
		CfnURL: cfnURL.V, EngineWorkers: b.engine.Workers.V, Overrides: b.Config.V,
	}
	b.heatConf = settings.Render()
	files := map[string]string{"checks.py": checksScript, "heat.conf": b.heatConf}
	if cloud.caCert.Set {
		files["ca.crt"] = cloud.caCert.V
	}
	content := input.Derive(files,
		databaseURL, transportURL, secrets.encryptionKey, secrets.serviceUser, secrets.domainAdmin,
		cloud.region, cloud.endpointType, cloud.authURL, cloud.publicAuthURL, cloud.caCert, cloud.project,
		b.ServiceUser, b.StackDomain, cfnURL, b.engine.Workers, b.Config)
	metadata := b.metadata("config")
	config, b.configName = b.AddSecret(kube.Immutable{
		Child: "config", Prefix: b.objectName("config"), Namespace: b.Namespace,
		Labels: metadata.Labels, Annotations: metadata.Annotations, DependsOn: b.after(),
	}, content)
	return config
}

func (p *plan) labels(role string) map[string]string {
	return map[string]string{
		"app.kubernetes.io/name": "heat", "app.kubernetes.io/instance": p.Name, "app.kubernetes.io/component": role,
	}
}

func (p *plan) metadata(role string, annotations ...pulumi.StringMap) metav1.ObjectMetaArgs {
	all := pulumi.StringMap{kube.OwnerAnnotation: input.String(p.ownerID)}
	for _, more := range annotations {
		maps.Copy(all, more)
	}
	return metav1.ObjectMetaArgs{
		Name: pulumi.String(p.objectName(role)), Namespace: input.StringPtr(p.Namespace),
		Labels: pulumi.ToStringMap(p.labels(role)), Annotations: all,
	}
}

// after makes a child wait for the namespace and for those of the other children that are not nil.
func (b *builder) after(children ...pulumi.Resource) pulumi.ResourceOption {
	all := append([]pulumi.Resource{b.namespace}, children...)
	return pulumi.DependsOn(slices.DeleteFunc(all, func(child pulumi.Resource) bool { return child == nil }))
}

// An object is part of a custom resource's spec.
type object = map[string]any

func (b *builder) addCustomResource(
	name, apiVersion, kind string, metadata metav1.ObjectMetaArgs, spec object, options ...pulumi.ResourceOption,
) pulumi.Resource {
	return kube.Add(b.Builder, kube.NewCustomResource, name, &apiextensions.CustomResourceArgs{
		ApiVersion: pulumi.String(apiVersion), Kind: pulumi.String(kind), Metadata: metadata,
		OtherFields: kubernetes.UntypedArgs{"spec": input.Encode(spec)},
	}, append(options, kube.FixedName)...)
}
