package kubeadm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/membership"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

// ownURL is where this package reaches the API: never by a DNS name, which may be made from the cluster's outputs.
func (p *plan) ownURL(privateIP, publicIP input.Value[string]) input.Value[string] {
	if p.APIURL.Set {
		return p.APIURL
	}
	host := cmp.Or(publicIP.V, privateIP.V)
	if p.endpointAddress.IsValid() {
		host = p.Endpoint.V
	}
	return input.Derive(guest.URL(host), privateIP, publicIP, p.Endpoint)
}

func (p *plan) open(privateIP, publicIP input.Value[string]) (*membership.Cluster, error) {
	cas := p.authorities.V
	return membership.Access{URL: p.ownURL(privateIP, publicIP).V, Kubernetes: cas.Kubernetes, Etcd: cas.Etcd}.Open()
}

func (p *plan) mayConnect() bool { return p.WaitForReady.V || p.Drain.V }

// running returns the cluster as it runs before the update, or nil if a plan may not or cannot query it.
func (p *plan) running() *membership.Cluster {
	if !p.mayConnect() || p.APIURL.Unknown || p.existing.apiPort.ID == "" {
		return nil
	}
	cluster, err := p.open(input.Of(p.existing.apiPort.FixedIPs[0].IPAddress), input.Of(p.existing.floatingIP))
	p.c.Problems.Add("", err)
	return cluster
}

// checkLocalData refuses early what [Node] would refuse in the middle of a roll.
func (p *plan) checkLocalData() {
	if !p.Drain.V || p.DeleteLocalData.V || p.DeleteLocalData.Unknown || p.c.Problems.Len() > 0 {
		return
	}
	for _, old := range rollout.Started(p.existing.nodes()) {
		if slices.ContainsFunc(p.nodes, func(n node) bool { return n.Key == old.Key && n.Action == rollout.Keep }) {
			continue
		}
		cluster := p.running()
		if cluster == nil {
			return
		}
		err := cluster.CheckLocalData(p.cloud.Ctx, p.existing.servers[old.Key].Name)
		if errors.As(err, &membership.LocalDataError{}) {
			p.c.Problems.Addf("", "%s would be deleted, and %v", old.Key, err)
		} else if err != nil {
			// The same update may open the way to the API.
			p.c.Warnf("the API did not tell whether the nodes that leave hold persistent volumes; each is checked before its drain")
			return
		}
	}
}

// apiServerDigest is empty without flags.
func (p *plan) apiServerDigest() input.Value[string] {
	if flags := p.APIServerArgs; flags.Unknown || len(flags.V) > 0 {
		return p.digest(fmt.Sprintf("%q", flags.V), flags)
	}
	return input.Of("")
}

// apiServerArgsDiffer tells whether the cluster was set up with other flags, which a joining node would get from it.
func (p *plan) apiServerArgsDiffer() bool {
	today := p.apiServerDigest()
	return today.Known() && p.hasStarted() && slices.ContainsFunc(p.existing.all, func(s nova.Server) bool {
		return inControlPlane(s) && s.Metadata[apiServerKey] != today.V
	})
}

func (p *plan) controlPlaneGetsAServer() bool {
	return slices.ContainsFunc(p.nodes, func(n node) bool { return n.ControlPlane && n.Action != rollout.Keep })
}

func (p *plan) checkAPIServerArgs() {
	offline := !p.mayConnect() && !p.WaitForReady.Unknown && !p.Drain.Unknown
	if offline && p.apiServerArgsDiffer() && p.controlPlaneGetsAServer() {
		p.c.Problems.Addf("apiServerArgs", "a joining node takes these flags from the running cluster, and storing the change there "+
			"needs waitForReady; turn that on, or set the flags back")
	}
}
