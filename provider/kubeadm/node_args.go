package kubeadm

import "github.com/pulumi/pulumi-go-provider/infer"

// NodeArgs are the inputs of [Node]. Its Delete has nothing else to go by.
type NodeArgs struct {
	Name         string `pulumi:"name" provider:"replaceOnChanges"`
	ServerID     string `pulumi:"serverId" provider:"replaceOnChanges"`
	Address      string `pulumi:"address"`
	ControlPlane bool   `pulumi:"controlPlane"`
	Region       string `pulumi:"region,optional"`

	APIURL            string `pulumi:"apiUrl"`
	CACertificate     string `pulumi:"caCertificate"`
	CAKey             string `pulumi:"caKey" provider:"secret"`
	EtcdCACertificate string `pulumi:"etcdCaCertificate,optional"`
	EtcdCAKey         string `pulumi:"etcdCaKey,optional" provider:"secret"`

	Wait         bool   `pulumi:"waitForReady"`
	HasCNI       bool   `pulumi:"hasCni"`
	ReadyTimeout string `pulumi:"readyTimeout"`
	Drain        bool   `pulumi:"drain"`
	DrainTimeout string `pulumi:"drainTimeout"`

	Labels map[string]string `pulumi:"labels,optional"`
	Taints []string          `pulumi:"taints,optional"`
}

// Annotate describes the inputs.
func (a *NodeArgs) Annotate(n infer.Annotator) {
	n.Describe(&a.Name, "The node's name in Kubernetes and etcd.")
	n.Describe(&a.ServerID, "The node's server.")
	n.Describe(&a.Address, "The node's address.")
	n.Describe(&a.ControlPlane, "Whether the node runs the API and a member of etcd.")
	n.Describe(&a.Region, "The server's region. Default: the provider's.")
	n.Describe(&a.APIURL, "Where this machine reaches the API.")
	n.Describe(&a.CACertificate, "The certificate of the cluster's authority.")
	n.Describe(&a.CAKey, "The key of the cluster's authority, which signs a certificate for each operation.")
	n.Describe(&a.EtcdCACertificate, "The certificate of etcd's authority, for a control-plane node.")
	n.Describe(&a.EtcdCAKey, "The key of etcd's authority, for a control-plane node.")
	n.Describe(&a.Wait, "Wait until the node has joined, and keep its labels and taints.")
	n.Describe(&a.HasCNI, "Whether the cluster has a pod network, so that the wait can last until the node is ready.")
	n.Describe(&a.ReadyTimeout, "How long to wait, such as `20m`.")
	n.Describe(&a.Drain, "Drain the node and remove it from the cluster when this resource is deleted.")
	n.Describe(&a.DrainTimeout, "How long its pods may take to leave.")
	n.Describe(&a.Labels, "The node's labels.")
	n.Describe(&a.Taints, "The node's taints.")
}

// NodeState is what the stack records.
type NodeState struct {
	NodeArgs
	ProjectID string `pulumi:"projectId"`
	Joined    bool   `pulumi:"joined"`
	// They differ from the inputs after a change without wait.
	AppliedLabels map[string]string `pulumi:"appliedLabels,optional"`
	AppliedTaints []string          `pulumi:"appliedTaints,optional"`
}

// Annotate describes the outputs.
func (s *NodeState) Annotate(n infer.Annotator) {
	n.Describe(&s.ProjectID, "The project that holds the server.")
	n.Describe(&s.Joined, "Whether the node was seen in the cluster.")
	n.Describe(&s.AppliedLabels, "The labels that the node was last given.")
	n.Describe(&s.AppliedTaints, "The taints that the node was last given.")
}
