package heat

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/heat/heatconf"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const (
	defaultReplicas = 2
	defaultWorkers  = 2
)

// Args are a HeatService's inputs.
type Args struct {
	Name      string              `pulumi:"name,optional"`
	Namespace input.Value[string] `pulumi:"namespace,optional"`

	ImageTag         input.Value[string]   `pulumi:"imageTag"`
	ImageRegistry    input.Value[string]   `pulumi:"imageRegistry,optional"`
	ImagePullSecrets input.Value[[]string] `pulumi:"imagePullSecrets,optional"`
	kube.Scheduling

	API     HeatAPI      `pulumi:"api"`
	Cfn     HeatAPI      `pulumi:"cfn"`
	Engine  HeatWorkload `pulumi:"engine,optional"`
	Ingress *HeatIngress `pulumi:"ingress,optional"`

	DatabaseURL  input.Value[string] `pulumi:"databaseUrl,optional" provider:"secret"`
	Mariadb      *HeatBackend        `pulumi:"mariadb,optional"`
	TransportURL input.Value[string] `pulumi:"transportUrl,optional" provider:"secret"`
	Rabbitmq     *HeatBackend        `pulumi:"rabbitmq,optional"`

	Region             input.Value[string]           `pulumi:"region,optional"`
	AuthURL            input.Value[string]           `pulumi:"authUrl,optional"`
	EndpointType       input.Value[HeatEndpointType] `pulumi:"endpointType,optional"`
	CACert             input.Value[string]           `pulumi:"caCert,optional"`
	ServiceProject     input.Value[string]           `pulumi:"serviceProject,optional"`
	ServiceUser        input.Value[string]           `pulumi:"serviceUser,optional"`
	StackDomain        input.Value[string]           `pulumi:"stackDomain,optional"`
	PasswordGeneration input.Value[int]              `pulumi:"passwordGeneration,optional"`

	EncryptionKey        input.Value[string]            `pulumi:"encryptionKey,optional" provider:"secret"`
	ReplaceEncryptionKey bool                           `pulumi:"replaceEncryptionKey,optional"`
	Config               input.Value[heatconf.Sections] `pulumi:"config,optional"`

	PurgeAfterDays     input.Value[int] `pulumi:"purgeAfterDays,optional"`
	AllowEmptyDatabase bool             `pulumi:"allowEmptyDatabase,optional"`
	AllowInUse         bool             `pulumi:"allowInUse,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Name, "The prefix of the Kubernetes objects' names.")
	n.SetDefault(&a.Name, "heat")
	n.Describe(&a.Namespace, "The namespace that Heat runs in. It is created if it is missing, and never deleted.")
	n.SetDefault(&a.Namespace, "openstack")

	n.Describe(&a.ImageTag, "The image tag, such as `2025.2-ubuntu-noble`. Heat must be 2025.1 or later. "+
		"Changing the tag migrates the database.")
	n.Describe(&a.ImageRegistry, "The registry and path that hold the images `heat-api`, `heat-api-cfn` and `heat-engine`. "+
		"Kolla publishes those in the default registry for tests only, so use your own in production.")
	n.SetDefault(&a.ImageRegistry, "quay.io/openstack.kolla")
	n.Describe(&a.ImagePullSecrets, "The names of Secrets in the namespace with credentials for the registry.")

	n.Describe(&a.API, "The orchestration API. Its `publicUrl` is required.")
	n.Describe(&a.Cfn, "The CloudFormation API, to which servers send their signals. Its `publicUrl` is required.")
	n.Describe(&a.Engine, "The engine. Its image also migrates the database.")
	n.Describe(&a.Ingress, "Create an Ingress for the host of each `publicUrl`.")

	n.Describe(&a.DatabaseURL, "An existing database, as `mysql+pymysql://user:password@host/database`. "+
		"Set either this or `mariadb`.")
	n.Describe(&a.Mariadb, "A `MariaDB` managed by mariadb-operator, in which to create the database and its user.")
	n.Describe(&a.TransportURL, "An existing broker user, as `rabbit://user:password@host:5672/vhost`. "+
		"Set either this or `rabbitmq`.")
	n.Describe(&a.Rabbitmq, "A `RabbitmqCluster`, in which the messaging topology operator creates a virtual host and its user.")

	n.Describe(&a.Region, "The region that Heat serves. Default: the provider's.")
	n.Describe(&a.AuthURL, "Keystone's URL as seen from inside the cluster. Default: the catalog's URL for `endpointType`.")
	n.Describe(&a.EndpointType, "Which endpoints of other services Heat uses. Default: `internal`.")
	n.Describe(&a.CACert, "The CA certificate for the cloud's APIs, as a path or PEM text. Default: the provider's.")
	n.Describe(&a.ServiceProject, "The existing project of the cloud's service users, by name or ID.")
	n.SetDefault(&a.ServiceProject, "service")
	n.Describe(&a.ServiceUser, "The name of Heat's service user. "+
		"The stack domain's admin has the same name with `_domain_admin` appended.")
	n.SetDefault(&a.ServiceUser, "heat")
	n.Describe(&a.StackDomain, "The name of the new domain in which Heat creates projects and users for stacks.")
	n.SetDefault(&a.StackDomain, "heat")
	n.Describe(&a.PasswordGeneration, "Change this number to rotate the passwords of both Keystone users. "+
		"Requests fail until the pods have restarted.")

	n.Describe(&a.EncryptionKey, "The 32-character key that encrypts credentials in the database. "+
		"Default: the key that an earlier Heat of this name left in the namespace, or else a random one. "+
		"The first key is kept, even if this input is removed.")
	n.Describe(&a.ReplaceEncryptionKey, "Accept an `encryptionKey` that differs from the one in use, or from the database's. "+
		"Heat can no longer read what the old key encrypted.")
	n.Describe(&a.Config, "Options for heat.conf, by section and name. They override the component's own, and `$` is not expanded.")

	n.Describe(&a.PurgeAfterDays, "Remove the records of stacks that were deleted this many days ago, with a daily CronJob. "+
		"Default: keep them.")
	n.Describe(&a.AllowEmptyDatabase, "Let a deployed Heat move to a database that may be empty. "+
		"Heat then forgets the stacks that are not in it. Set it for one update.")
	n.Describe(&a.AllowInUse, "Let Heat be destroyed while tenants have stacks, which lose their users and trusts. "+
		"It takes effect once it is deployed.")
}

// A HeatWorkload configures the pods of one Heat service.
type HeatWorkload struct {
	Replicas input.Value[int]               `pulumi:"replicas,optional"`
	Workers  input.Value[int]               `pulumi:"workers,optional"`
	Image    input.Value[string]            `pulumi:"image,optional"`
	Requests input.Value[map[string]string] `pulumi:"requests,optional"`
	Limits   input.Value[map[string]string] `pulumi:"limits,optional"`
}

// Annotate describes the fields.
func (w *HeatWorkload) Annotate(n infer.Annotator) {
	n.Describe(w, "The pods of one Heat service.")
	n.Describe(&w.Replicas, "The number of pods. Default: 2.")
	n.Describe(&w.Workers, "The number of processes in each pod. Default: 2.")
	n.Describe(&w.Image, "A full image reference, which overrides `imageRegistry` and `imageTag`.")
	n.Describe(&w.Requests, "The container's resource requests, such as `{cpu: 200m, memory: 512Mi}`.")
	n.Describe(&w.Limits, "The container's resource limits.")
}

// A HeatAPI is one of Heat's two APIs.
type HeatAPI struct {
	HeatWorkload
	PublicURL   input.Value[string] `pulumi:"publicUrl"`
	InternalURL input.Value[string] `pulumi:"internalUrl,optional"`
	TLSSecret   input.Value[string] `pulumi:"tlsSecret,optional"`
}

// Annotate describes the fields.
func (a *HeatAPI) Annotate(n infer.Annotator) {
	n.Describe(a, "One of Heat's two APIs.")
	n.Describe(&a.PublicURL, "The URL for users and their servers, without a path, such as `https://heat.example.org`.")
	n.Describe(&a.InternalURL, "The URL for other services, which Heat's pods must be able to reach too. "+
		"Default: the DNS name of the API's Service.")
	n.Describe(&a.TLSSecret, "The Secret with the Ingress's certificate. Default: the Service's name plus `-tls`.")
}

// A HeatIngress holds the settings of both Ingresses.
type HeatIngress struct {
	ClassName     input.Value[string]            `pulumi:"className,optional"`
	Annotations   input.Value[map[string]string] `pulumi:"annotations,optional"`
	Issuer        input.Value[string]            `pulumi:"issuer,optional"`
	ClusterIssuer input.Value[string]            `pulumi:"clusterIssuer,optional"`
}

// Annotate describes the fields.
func (i *HeatIngress) Annotate(n infer.Annotator) {
	n.Describe(i, "The Ingresses of Heat's APIs.")
	n.Describe(&i.ClassName, "The IngressClass. Default: the cluster's default class.")
	n.Describe(&i.Annotations, "Annotations for the ingress controller.")
	n.Describe(&i.Issuer, "A cert-manager `Issuer` in the namespace. If set, each host gets a Certificate.")
	n.Describe(&i.ClusterIssuer, "A cert-manager `ClusterIssuer`, instead of `issuer`.")
}

func (i *HeatIngress) hasIssuer() bool { return i.Issuer.Set || i.ClusterIssuer.Set }

// A HeatBackend is a server that an operator manages.
type HeatBackend struct {
	Name      input.Value[string] `pulumi:"name"`
	Namespace input.Value[string] `pulumi:"namespace,optional"`
	Host      input.Value[string] `pulumi:"host,optional"`
}

// Annotate describes the fields.
func (b *HeatBackend) Annotate(n infer.Annotator) {
	n.Describe(b, "A database server or broker that a Kubernetes operator runs.")
	n.Describe(&b.Name, "The name of the `MariaDB` or `RabbitmqCluster` object.")
	n.Describe(&b.Namespace, "That object's namespace. Default: Heat's.")
	n.Describe(&b.Host, "The address that Heat connects to, as host or host:port. Default: the Service of the same name. "+
		"For a replicated MariaDB, use its `-primary` Service.")
}

// A HeatEndpointType is one of the catalog's interfaces.
type HeatEndpointType string

// Values lists the members.
func (HeatEndpointType) Values() []infer.EnumValue[HeatEndpointType] {
	return []infer.EnumValue[HeatEndpointType]{
		{Name: "Public", Value: "public", Description: "The endpoints for users."},
		{Name: "Internal", Value: "internal", Description: "The endpoints on the control plane's network."},
	}
}

// Annotate describes the type.
func (t *HeatEndpointType) Annotate(n infer.Annotator) {
	n.Describe(t, "Which of the catalog's endpoints Heat uses.")
}
