package kubeadm

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/compute"
	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/networking"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

func (b *builder) serverGroup() error {
	var group pulumi.CustomResourceState
	policy := server.Part(serverGroupPolicies[b.ControlPlane.Spread.V], b.ControlPlane.Spread)
	err := component.Register(b.c, ServerGroup{}, b.c.Child(controlPlanePool, "hosts"), func(a *ServerGroupArgs) component.Inputs {
		return component.Inputs{&a.Name: b.clusterTag, &a.Policy: server.Detach(policy), &a.Region: server.Detach(b.Region)}
	}, &group, pulumi.DeleteBeforeReplace(true))
	b.serverGroupID = group.ID()
	return err
}

func (b *builder) servers() (err error) {
	// All the ports are registered before any address is awaited, so that they are created in parallel.
	ports := make([]*networking.Port, len(b.nodes))
	for i, n := range b.nodes {
		ports[i], err = b.nodePort(n)
		if err != nil {
			return err
		}
	}

	b.serverIDs = map[string]pulumi.StringOutput{}
	addresses := pulumi.StringMap{}
	members := map[string]pulumi.Resource{}
	var controlPlane []pulumi.Resource
	for i, n := range b.nodes {
		address, err := b.await(ports[i].AllFixedIps.Index(pulumi.Int(0)))
		if err != nil {
			return err
		}
		after := slices.Clone(b.ready)
		for _, key := range n.After {
			after = append(after, members[key])
		}
		instance, err := b.instance(n, ports[i], address, pulumi.DependsOn(after))
		if err != nil {
			return err
		}
		var member pulumi.CustomResourceState
		var earlier []pulumi.Resource
		if n.ControlPlane {
			// Deletions go against dependencies, so control-plane nodes leave one at a time, the last first.
			earlier = slices.Clone(controlPlane)
			controlPlane = append(controlPlane, &member)
		}
		if err := b.member(n, instance, address, &member, pulumi.DependsOn(earlier)); err != nil {
			return err
		}
		members[n.Key] = &member
		b.serverIDs[n.Key], addresses[n.Key] = instance.ID().ToStringOutput(), text(address)
	}
	b.out.ServerIDs, b.out.NodeIPs = pulumi.ToStringMapOutput(b.serverIDs), addresses.ToStringMapOutput()
	return nil
}

// decidedAtBoot are the properties that a running server keeps: as updates they would wipe, resize or replace all
// nodes at once. The engine still gives today's values to a server that it creates or replaces, so that server
// has the current image and unexpired credentials, and runs `kubeadm init` only if there is no cluster.
var decidedAtBoot = []string{"userData", "imageId", "flavorId", "blockDevices", "availabilityZone", "schedulerHints"}

func (b *builder) instance(
	n node, port *networking.Port, address input.Value[string], after pulumi.ResourceOption,
) (*compute.Instance, error) {
	userData, err := b.userData(n, address)
	if err != nil {
		return nil, err
	}
	metadata := pulumi.StringMap{
		nodeKey: pulumi.String(n.Key), roleKey: pulumi.String(n.role()), generationKey: text(b.generation(n.pool)),
	}
	ignored := slices.Clone(decidedAtBoot)
	for _, key := range slices.Sorted(maps.Keys(n.madeFrom)) {
		if value := n.madeFrom[key]; value.Unknown || value.V != "" || key != apiServerKey && key != openMetadataKey {
			metadata[key] = text(value)
		}
		ignored = append(ignored, "metadata."+key)
	}
	if n.inPlaceOf != "" {
		metadata[inPlaceOfKey] = pulumi.String(n.inPlaceOf)
	} else {
		ignored = append(ignored, "metadata."+inPlaceOfKey)
	}

	tags := input.Derive(server.Sorted(append([]string{b.clusterTag.V}, b.Tags.V...)), b.clusterTag, b.Tags)
	args := &compute.InstanceArgs{
		Name:             b.net.Name("-" + n.Key),
		FlavorId:         text(n.madeFrom[flavorKey]),
		AvailabilityZone: input.StringPtr(server.Detach(n.zone)),
		Networks:         compute.InstanceNetworkArray{compute.InstanceNetworkArgs{Port: port.ID()}},
		UserData:         text(userData),
		ConfigDrive:      pulumi.Bool(true),
		Metadata:         metadata,
		Tags:             input.Strings(server.Detach(tags)),
		Region:           b.net.Region(),
	}
	if n.ControlPlane {
		args.SchedulerHints = compute.InstanceSchedulerHintArray{compute.InstanceSchedulerHintArgs{Group: b.serverGroupID}}
	}
	server.SetRootDisk(args, server.Detach(n.madeFrom[imageKey]), n.machine.V.VolumeSize, server.Detach(n.pool.BootVolumeType))
	refusal, err := b.refuseReplacement(n)
	if err != nil {
		return nil, err
	}
	return compute.NewInstance(b.c.Context, b.c.Child(n.Key), args, b.c.Parent(), after, refusal,
		// A destroy that cannot delete the server then keeps its CAs.
		input.DependsOn(b.memories...),
		server.Conceal(b.Tags.Meta, "allTags"), server.Conceal(b.Cidr.Meta, "accessIpV4", "networks"),
		input.DependsOn(n.pool.Flavor, n.pool.Image), pulumi.IgnoreChanges(ignored),
		pulumi.ReplaceOnChanges([]string{"metadata." + generationKey, "metadata." + inPlaceOfKey}),
		// The port passes from the old server to the new.
		pulumi.DeleteBeforeReplace(true))
}

// refuseReplacement stops the preview of a `--replace`, which no plan can see, where it would skip the drain.
func (b *builder) refuseReplacement(n node) (pulumi.ResourceOption, error) {
	old := b.existing.servers[n.Key]
	if !b.c.DryRun() || !b.Drain.V || n.Action != rollout.Keep || removalOf(old) == rollout.Drained || !b.generation(n.pool).Known() {
		return pulumi.Composite(), nil
	}
	hook, err := b.c.RegisterResourceHook("refuse-replacement:"+old.ID, func(*pulumi.ResourceHookArgs) error {
		return fmt.Errorf("%s would be deleted without leaving the cluster, because its last update did not finish or had no drain; "+
			"run a plain `pulumi up` first", n.Key)
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}), err
}

func (n node) role() guest.Role {
	if n.ControlPlane {
		return guest.ControlPlane
	}
	return guest.Worker
}

func (b *builder) nodeName(n node) input.Value[string] {
	return server.Detach(input.Derive(b.prefix.V+"-"+n.Key, b.prefix))
}

// userData is unknown in a preview, because the update signs the node's credentials.
func (b *builder) userData(n node, address input.Value[string]) (input.Value[string], error) {
	if b.c.DryRun() {
		return input.Derive("", input.Meta{Unknown: true, Secret: true}), nil
	}
	own := guest.Node{
		Name: b.nodeName(n).V, Address: address.V, Role: n.role(), Labels: n.pool.labels.V, Taints: n.pool.taints.V,
		OpenMetadata: n.pool.openMetadata.V,
	}
	if n.RunsInit {
		own.Role = guest.FirstNode
	}
	// A replacement's turn may come many nodes later.
	window := joinWindow
	if n.Action == rollout.Replace {
		window += time.Duration(len(b.nodes)) * (b.readyTimeout + b.drainTimeout)
	}
	rendered, _, err := b.cluster(b.authorities.V, b.prefix.V, b.privateIP.V, b.publicIP.V).Render(own, b.now, window)
	return input.Derive(rendered, input.Meta{Secret: true}), err
}

func (b *builder) member(
	n node, instance *compute.Instance, address input.Value[string], child pulumi.CustomResource, after pulumi.ResourceOption,
) error {
	var taints []string
	for _, taint := range n.pool.taints.V {
		taints = append(taints, taint.String())
	}
	options := []pulumi.ResourceOption{after, pulumi.DeleteBeforeReplace(true)}
	// When the CAs are deleted, so is the whole cluster, and there is nowhere to drain to.
	for _, authorities := range b.authorities.Deps {
		options = append(options, pulumi.DeletedWith(authorities))
	}
	return component.Register(b.c, Node{}, b.c.Child(n.Key, "node"), func(a *NodeArgs) component.Inputs {
		inputs := component.Inputs{
			&a.Name:          b.nodeName(n),
			&a.ServerID:      instance.ID(),
			&a.Address:       address,
			&a.ControlPlane:  n.ControlPlane,
			&a.Region:        server.Detach(b.Region),
			&a.APIURL:        server.Detach(b.ownURL(b.privateIP, b.publicIP)),
			&a.CACertificate: b.pem(b.authorities.V.Kubernetes.Public),
			&a.CAKey:         b.pem(b.authorities.V.Kubernetes.Private),
			&a.Wait:          server.Detach(b.WaitForReady),
			&a.HasCNI:        server.Detach(server.Part(b.CNI.V != noCNI, b.CNI)),
			&a.ReadyTimeout:  server.Detach(server.Part(b.readyTimeout.String(), b.ReadyTimeout)),
			&a.Drain:         server.Detach(b.Drain),
			&a.DrainTimeout:  server.Detach(server.Part(b.drainTimeout.String(), b.DrainTimeout)),
			&a.Labels:        server.Detach(n.pool.labels),
			&a.Taints:        server.Detach(server.Part(taints, n.pool.taints)),
		}
		if n.ControlPlane {
			inputs[&a.EtcdCACertificate] = b.pem(b.authorities.V.Etcd.Public)
			inputs[&a.EtcdCAKey] = b.pem(b.authorities.V.Etcd.Private)
			inputs[&a.Schedulable] = server.Detach(b.ControlPlane.Schedulable)
		}
		return inputs
	}, child, options...)
}
