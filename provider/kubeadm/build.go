package kubeadm

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

// A builder registers the children of a plan, and fills the outputs as it goes. Their inputs are detached: replacing
// the source of one would otherwise replace every node at once.
type builder struct {
	*plan
	net *server.Builder
	out *KubeadmCluster

	controlPlaneGroupID pulumi.StringOutput
	serverGroupID       pulumi.IDOutput
	privateIP, publicIP input.Value[string]
	// ready is what a server's first boot waits for.
	ready []pulumi.Resource
	// serverIDs are by the nodes' keys.
	serverIDs map[string]pulumi.StringOutput
}

func build(c *component.Context, p *plan, out *KubeadmCluster) error {
	b := &builder{plan: p, out: out, net: &server.Builder{
		C: c, Args: &p.CommonArgs, Network: p.network, Prefix: p.prefix, Detached: true,
	}}
	c.Summarise(p.summarise)
	for _, step := range []func() error{
		b.networking, b.serverGroup, b.prepareRunning, b.servers, b.accessOutputs, b.reportUnmet, b.net.Guard,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// accessOutputs fills the outputs that lead into the cluster. They depend on no server: when the engine deletes a server
// to replace it, it would first delete everything made with a provider whose kubeconfig depends on that server.
// They are still late enough, because a component returns only when all its children are done.
func (b *builder) accessOutputs() (err error) {
	url := input.Derive(guest.URL(cmp.Or(b.Endpoint.V, b.publicIP.V, b.privateIP.V)), b.Endpoint, b.publicIP, b.privateIP)
	reached := url
	if b.APIURL.Set {
		reached = b.APIURL
	}
	ca := b.pem(b.authorities.V.Kubernetes.Public)
	ca.Secret = false
	kubeconfig := input.Derive("", reached, b.prefix, b.authorities, b.admin, input.Meta{Secret: true})
	if kubeconfig.Known() {
		kubeconfig.V, err = pki.Kubeconfig{
			Cluster: b.prefix.V, User: "admin", URL: reached.V, Tunnelled: b.APIURL.Set, CA: ca.V, Client: b.admin.V,
		}.Render()
	}
	b.out.Kubeconfig, b.out.URL, b.out.CACertificate = text(kubeconfig), text(url), text(ca)
	b.out.PublicIP, b.out.PrivateIP = text(b.publicIP), text(b.privateIP)
	b.out.ClusterName, b.out.User = text(b.prefix), text(input.Of(guest.User))
	return err
}

// pem returns a certificate or key of the CAs, as secret or unknown as they are.
func (b *builder) pem(content string) input.Value[string] {
	return server.Detach(server.Part(content, b.authorities))
}

// text returns a detached output, which is empty if the value is absent.
func text(value input.Value[string]) pulumi.StringOutput { return server.Output(server.Detach(value)) }

// await waits for a child's output, and returns it detached.
func (b *builder) await(output pulumi.StringOutput) (input.Value[string], error) {
	result, err := internals.UnsafeAwaitOutput(b.cloud.Ctx, output)
	content, _ := result.Value.(string)
	return input.Derive(content, input.Meta{Unknown: !result.Known, Secret: result.Secret}), err
}
