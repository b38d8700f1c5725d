package kubeadm

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
)

// Args are KubeadmCluster's inputs.
type Args struct {
	KubernetesVersion input.Value[string]   `pulumi:"kubernetesVersion"`
	Image             input.Value[string]   `pulumi:"image"`
	ControlPlane      KubeadmControlPlane   `pulumi:"controlPlane"`
	Workers           []KubeadmWorkerPool   `pulumi:"workers,optional"`
	AllowedCidrs      input.Value[[]string] `pulumi:"allowedCidrs"`
	Generation        input.Value[int]      `pulumi:"generation,optional"`
	SkipVersionCheck  input.Value[bool]     `pulumi:"skipVersionCheck,optional"`

	server.CommonArgs
	BastionSecurityGroup input.Value[string]   `pulumi:"bastionSecurityGroup,optional"`
	NodePortCidrs        input.Value[[]string] `pulumi:"nodePortCidrs,optional"`
	Endpoint             input.Value[string]   `pulumi:"endpoint,optional"`
	CertSans             input.Value[[]string] `pulumi:"certSans,optional"`

	PodCidr     input.Value[string]     `pulumi:"podCidr,optional"`
	ServiceCidr input.Value[string]     `pulumi:"serviceCidr,optional"`
	CNI         input.Value[KubeadmCni] `pulumi:"cni,optional"`
	CNIManifest input.Value[string]     `pulumi:"cniManifest,optional"`

	access.Args
	AllowStaleKeys    input.Value[bool]              `pulumi:"allowStaleKeys,optional"`
	PreparedImage     input.Value[bool]              `pulumi:"preparedImage,optional"`
	PackageRepository input.Value[string]            `pulumi:"packageRepository,optional"`
	PackageKey        input.Value[string]            `pulumi:"packageKey,optional"`
	ImageRepository   input.Value[string]            `pulumi:"imageRepository,optional"`
	KubeVipImage      input.Value[string]            `pulumi:"kubeVipImage,optional"`
	KubeletArgs       input.Value[map[string]string] `pulumi:"kubeletArgs,optional"`
	APIServerArgs     input.Value[map[string]string] `pulumi:"apiServerArgs,optional"`
	UserData          input.Value[string]            `pulumi:"userData,optional"`

	WaitForReady         input.Value[bool]   `pulumi:"waitForReady,optional"`
	ReadyTimeout         input.Value[string] `pulumi:"readyTimeout,optional"`
	Drain                input.Value[bool]   `pulumi:"drain,optional"`
	DrainTimeout         input.Value[string] `pulumi:"drainTimeout,optional"`
	DeleteLocalData      input.Value[bool]   `pulumi:"deleteLocalData,optional"`
	APIURL               input.Value[string] `pulumi:"apiUrl,optional"`
	AdminCertificateDays input.Value[int]    `pulumi:"adminCertificateDays,optional"`

	NamePrefix input.Value[string] `pulumi:"namePrefix,optional"`
}

// defaultKubeVIPImage is not a default of the schema, because those are copied into SDKs and can never change.
const defaultKubeVIPImage = "ghcr.io/kube-vip/kube-vip:v1.2.3"

const (
	fixed       = " It cannot change once the cluster has a server."
	forNewNodes = " A change applies to new servers; `generation` replaces the others."
)

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.KubernetesVersion, "The Kubernetes version, such as `1.34.3`. "+
		"Changing it does not upgrade the cluster: run `kubeadm upgrade` first.")
	n.Describe(&a.Image, "The nodes' image, by name or ID. It must run cloud-init, and be Debian or Ubuntu unless "+
		"`preparedImage` is set."+forNewNodes)
	n.Describe(&a.ControlPlane, "The servers that run the API and etcd.")
	n.Describe(&a.Workers, "The pools of servers that run workloads.")
	n.Describe(&a.AllowedCidrs, "Who may reach the API, as IPv4 ranges or single addresses. "+
		"Include the machine that runs Pulumi. `0.0.0.0/0` is the whole internet.")
	n.Describe(&a.Generation, "Change this number to replace every node, one at a time, with today's image, "+
		"flavor, keys and user data. It needs a control plane of 3 or 5.")
	n.Describe(&a.SkipVersionCheck, "Accept a `kubernetesVersion` that is newer than this package knows, or a "+
		"changed one that the cluster has not confirmed. A lower or skipped minor version is still refused.")

	n.Describe(&a.ExternalNetwork, "The network that has the floating IPs, by name or ID. "+
		"Default: that of `router` or `endpoint`, or else the only one."+fixed)
	n.Describe(&a.Cidr, "The IPv4 range of the new subnet. Default: `"+defaultCidr+"`."+fixed)
	n.Describe(&a.Router, "Attach the new subnet to this router, by name or ID, instead of creating a router."+fixed)
	n.Describe(&a.Subnet, "Join this subnet, such as a BastionStack's `subnetId`, instead of creating a network and router."+fixed)
	n.Describe(&a.SecurityGroups, "Additional security groups for all nodes, by name or ID. "+
		"A BastionStack's `targetSecurityGroupId` allows SSH, which is closed otherwise.")
	n.Describe(&a.BastionSecurityGroup, "A security group whose servers may reach the API, by name or ID. "+
		"A BastionStack's `securityGroupId` lets an SSH tunnel through.")
	n.Describe(&a.NodePortCidrs, "Who may reach NodePort services, as IPv4 ranges or single addresses. Default: nobody.")
	n.Describe(&a.Endpoint, "Where clients reach the API: a DNS name, which you point at `publicIp` or "+
		"`privateIp`; an unused floating IP of the project; "+
		"or a free address of the nodes' subnet. Default: a new floating IP."+fixed)
	n.Describe(&a.AssignFloatingIP, "Whether the API has a floating IP."+fixed)
	n.Describe(&a.CertSans, "Additional names and addresses for the API's certificate, such as those of a load "+
		"balancer of your own."+fixed)

	n.Describe(&a.PodCidr, "The IPv4 range of pods. Each node takes a /24 of it."+fixed)
	n.SetDefault(&a.PodCidr, "10.244.0.0/16")
	n.Describe(&a.ServiceCidr, "The IPv4 range of services."+fixed)
	n.SetDefault(&a.ServiceCidr, "10.96.0.0/12")
	n.Describe(&a.CNI, "The pod network."+fixed)
	n.SetDefault(&a.CNI, defaultCNI)
	n.Describe(&a.CNIManifest, "The URL from which the first node installs `cni`, in place of the pinned release; "+
		"`file:///` names a file of the node's image. It is read once, and its digest is not checked.")

	n.Describe(&a.AllowStaleKeys, "Accept that running nodes still admit SSH keys that have been removed or revoked. "+
		"Otherwise every update fails at its end until those nodes are replaced.")
	n.Describe(&a.PreparedImage, "The image has containerd, configured for systemd's cgroups, and kubeadm, kubelet "+
		"and kubectl of this minor version: install nothing.")
	n.Describe(&a.PackageRepository, "The server of the Kubernetes packages, or a mirror of it.")
	n.SetDefault(&a.PackageRepository, "https://pkgs.k8s.io")
	n.Describe(&a.PackageKey, "The OpenPGP public key that signs `packageRepository`, for a mirror with a key of its own: "+
		"a URL that the nodes download, or the armored text. Default: the repository's `Release.key`, "+
		"with the latest expiry date that any minor version's copy has."+forNewNodes)
	n.Describe(&a.ImageRepository, "The registry of the control plane's images, or a mirror of it."+fixed)
	n.SetDefault(&a.ImageRepository, "registry.k8s.io")
	n.Describe(&a.KubeVipImage, "The image of kube-vip, which moves the API's address between control-plane nodes. "+
		"Default: `"+defaultKubeVIPImage+"`, which a later release may raise. A change applies to new servers.")
	n.Describe(&a.KubeletArgs, "Additional flags for every kubelet, such as `cloud-provider: external`."+forNewNodes)
	n.Describe(&a.APIServerArgs, "Additional flags for the API server, such as `oidc-issuer-url`."+forNewNodes)
	n.Describe(&a.UserData, "A script (`#!`) or a cloud-config (`#cloud-config`) for every node. "+
		"Its commands run after the node has joined."+forNewNodes)

	n.Describe(&a.WaitForReady, "Wait until the API is ready and each new node has joined. "+
		"This also lets changed labels and taints reach running nodes.")
	n.SetDefault(&a.WaitForReady, true)
	n.Describe(&a.ReadyTimeout, "How long to wait for each node, such as `20m` or `1h`. "+
		"On a new server, kubeadm waits as long for each of its steps.")
	n.SetDefault(&a.ReadyTimeout, "20m")
	n.Describe(&a.Drain, "Drain a node, and remove its Node and etcd member, before its server is deleted. "+
		"A change takes effect in the update after the one that deploys it.")
	n.SetDefault(&a.Drain, true)
	n.Describe(&a.DrainTimeout, "How long a node's pods may take to leave. After that the update fails, and the node stays.")
	n.SetDefault(&a.DrainTimeout, "10m")
	n.Describe(&a.DeleteLocalData, "Remove or replace a node although it holds a persistent volume, whose data is then lost. "+
		"It takes effect in the update that sets it.")
	n.Describe(&a.APIURL, "Where this machine reaches the API if not at `endpoint`, such as "+
		"`https://127.0.0.1:6443` for an SSH tunnel. Waiting, draining and `kubeconfig` use it.")
	n.Describe(&a.AdminCertificateDays, "How many days the certificate in `kubeconfig` lasts. "+
		"An update renews it once at most half of them are left.")
	n.SetDefault(&a.AdminCertificateDays, 365)

	n.Describe(&a.NamePrefix, "The cluster's name, and the start of its nodes' and resources' names. "+
		"Default: `<stack>-<name>` at the first deployment."+fixed)
}

// Machines is what the control plane and a worker pool have in common.
type Machines struct {
	Flavor            input.Value[string]   `pulumi:"flavor"`
	Image             input.Value[string]   `pulumi:"image,optional"`
	BootVolumeSize    input.Value[int]      `pulumi:"bootVolumeSize,optional"`
	BootVolumeType    input.Value[string]   `pulumi:"bootVolumeType,optional"`
	AvailabilityZones input.Value[[]string] `pulumi:"availabilityZones,optional"`
	Generation        input.Value[int]      `pulumi:"generation,optional"`
}

// Annotate describes the fields.
func (m *Machines) Annotate(n infer.Annotator) {
	n.Describe(&m.Flavor, "The servers' flavor, by name or ID."+forNewNodes)
	n.Describe(&m.Image, "An image other than the cluster's, by name or ID.")
	n.Describe(&m.BootVolumeSize, "Boot from new volumes of this many GiB, which are deleted with their servers. "+
		"Default: none, or at least 30 for a flavor without a disk.")
	n.Describe(&m.BootVolumeType, "Boot from new volumes of this type. Default: the cloud's default type.")
	n.Describe(&m.AvailabilityZones, "The zones, over which the nodes are spread round-robin. Default: Nova chooses.")
	n.Describe(&m.Generation, "Change this number to replace only these nodes, one at a time.")
}

// KubeadmControlPlane is the input controlPlane.
type KubeadmControlPlane struct {
	Count int `pulumi:"count"`
	Machines
	Spread      input.Value[KubeadmSpread] `pulumi:"spread,optional"`
	Schedulable input.Value[bool]          `pulumi:"schedulable,optional"`
}

// Annotate describes the fields.
func (p *KubeadmControlPlane) Annotate(n infer.Annotator) {
	n.Describe(p, "The servers that run a cluster's API and etcd.")
	n.Describe(&p.Count, "How many servers: 1, 3 or 5.")
	// With a default in the schema here, the generated Go SDK does not compile.
	n.Describe(&p.Spread, "How the servers are kept on different hosts. Default: `soft`."+fixed)
	n.Describe(&p.Schedulable, "Let workloads run on these nodes. Default: true while the cluster has no workers.")
}

// A KubeadmWorkerPool is an entry of workers.
type KubeadmWorkerPool struct {
	Name  string `pulumi:"name"`
	Count int    `pulumi:"count"`
	Machines
	Labels        input.Value[map[string]string] `pulumi:"labels,optional"`
	Taints        input.Value[[]string]          `pulumi:"taints,optional"`
	BlockMetadata input.Value[bool]              `pulumi:"blockMetadata,optional"`
}

// Annotate describes the fields.
func (p *KubeadmWorkerPool) Annotate(n infer.Annotator) {
	n.Describe(p, "Worker nodes of one kind.")
	n.Describe(&p.Name, "The pool's name, which is part of its nodes' names.")
	n.Describe(&p.Count, "How many servers. Lowering it removes those with the highest numbers.")
	n.Describe(&p.Labels, "The nodes' Kubernetes labels.")
	n.Describe(&p.Taints, "The nodes' taints, as `key=value:NoSchedule` or `key:NoExecute`.")
	n.Describe(&p.BlockMetadata, "Close the metadata service, which hands out the user data, to everything on these nodes. "+
		"Manila CSI needs false. Default: true."+forNewNodes)
}

// KubeadmCni is a pod network.
type KubeadmCni string

const (
	defaultCNI KubeadmCni = "calico"
	noCNI      KubeadmCni = "none"
)

// Values lists the choices.
func (KubeadmCni) Values() []infer.EnumValue[KubeadmCni] {
	return []infer.EnumValue[KubeadmCni]{
		{Name: "Calico", Value: defaultCNI, Description: "Calico over IP in IP, with network policies."},
		{Name: "Flannel", Value: "flannel", Description: "Flannel over VXLAN, without network policies."},
		{Name: "None", Value: noCNI, Description: "Install your own with the kubeconfig. Nodes may send each other anything."},
	}
}

// KubeadmSpread is how servers are kept apart.
type KubeadmSpread string

// Values lists the choices.
func (KubeadmSpread) Values() []infer.EnumValue[KubeadmSpread] {
	return []infer.EnumValue[KubeadmSpread]{
		{Name: "Soft", Value: "soft", Description: "On different hosts where Nova has them."},
		{Name: "Strict", Value: "strict", Description: "On different hosts, or the update fails."},
	}
}

var serverGroupPolicies = map[KubeadmSpread]string{"soft": "soft-anti-affinity", "strict": "anti-affinity"}
