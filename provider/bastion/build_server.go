package bastion

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/compute"
	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/networking"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// A host is a slot's port and server.
type host struct {
	slot     slot
	port     *networking.Port
	instance *compute.Instance
	// id is empty for a server that a preview does not know yet, or that could not be created.
	id string
	// userData is what the server has, which is empty if that cannot be told.
	userData string
	// failure says why the server is not ready.
	failure string
	// noConsole says that the server was to be waited for, and had no way to report.
	noConsole bool
	// list is nil without liveAccess. unconfirmed says that a working server may not have the program's accounts.
	list        *sentList
	unconfirmed bool
	// ready are the children that have to succeed before the server is.
	ready []pulumi.Resource
}

// servingHost registers the target slot. If its server is not ready and another one serves, that one stays as it is.
func (b *builder) servingHost() (*host, error) {
	h, err := b.host(b.target)
	if err != nil {
		return nil, err
	}
	b.warnOfHostKey(h)
	if h.failure != "" && b.target != b.serving {
		b.reportFailure(h, "The old server goes on serving, with its old accounts and keys. ")
		h, err = b.host(b.serving)
		if err != nil {
			return nil, err
		}
	}
	b.reportFailure(h, "")
	if err := b.keepFlavor(h); err != nil {
		return nil, err
	}
	return h, b.checkRunning(h)
}

func (b *builder) host(s slot) (*host, error) {
	h := &host{slot: s}
	for _, step := range []func(*host) error{b.port, b.instance, b.sendAccounts, b.checkBoot, b.awaitAccounts} {
		if err := step(h); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// port outlives the server, and so do its addresses, unless createBeforeDelete is set.
func (b *builder) port(h *host) (err error) {
	var shared []pulumi.ResourceOption
	// The port is the address to protect only where people rely on the private one.
	if b.AssignFloatingIP && !b.PrivateIP.Set {
		shared = append(shared, replaceable)
	}
	// A running guest would not notice a new address, so that means another port and server.
	options := append(shared, pulumi.ReplaceOnChanges([]string{"fixedIps"}))
	switch {
	case h.slot != b.target:
		options = append(options, pulumi.IgnoreChanges([]string{"networkId", "fixedIps"}))
	case b.savedAddresses() != nil && (!b.PrivateIP.Set || slices.Contains(b.savedAddresses(), b.PrivateIP.V)):
		options = append(options, pulumi.IgnoreChanges([]string{"fixedIps[0].ipAddress"}))
	}
	groupIDs := b.net.GroupIDs(b.out.SecurityGroupID)
	h.port, err = b.net.Port(h.slot.name("port"), h.slot.name("-port"), networking.PortArgs{
		SecurityGroupIds: groupIDs,
		FixedIps:         networking.PortFixedIpArray{networking.PortFixedIpArgs{SubnetId: b.net.SubnetID, IpAddress: input.StringPtr(b.PrivateIP)}},
	}, options...)
	if err != nil {
		return err
	}
	guard, err := b.net.GuardPort(h.slot.name("port-groups"), h.port, groupIDs, false, shared...)
	if err != nil {
		return err
	}
	var sweeper pulumi.CustomResourceState
	h.ready = []pulumi.Resource{b.rulesInPlace, guard, &sweeper}
	return component.Register(b.c, ServerSweeper{}, b.c.Child(h.slot.name("server-sweeper")), func(a *ServerSweeperArgs) component.Inputs {
		return component.Inputs{&a.PortID: h.port.ID(), &a.Region: b.Region}
	}, &sweeper, replaceable)
}

func (b *builder) instance(h *host) (err error) {
	hostKey := b.publicHostKey()
	args := &compute.InstanceArgs{
		Name:     b.net.Name(""),
		FlavorId: input.StringPtr(b.flavorID),
		UserData: input.StringPtr(b.userData),
		Networks: compute.InstanceNetworkArray{compute.InstanceNetworkArgs{Port: h.port.ID()}},
		Metadata: pulumi.StringMap{
			fingerprintKey: input.String(server.Part(hostKey.V.Fingerprint(), hostKey)), recordedKey: pulumi.String(notRecorded),
		},
		AvailabilityZone: input.StringPtr(b.AvailabilityZone),
		ConfigDrive:      input.BoolPtr(b.configDrive),
		// Without it, a refresh takes a stopped server's state for the wanted one.
		PowerState: pulumi.String("active"),
		Tags:       b.net.Tags(),
		Region:     b.net.Region(),
	}
	volumeType := server.Part(b.boot.V.VolumeType, b.boot)
	volumeType.Set = volumeType.V != ""
	server.SetRootDisk(args, server.Part(b.boot.V.ImageID, b.boot), b.boot.V.VolumeSize, volumeType)
	// These count only for a new server. A ServerFlavor resizes, and the input configDrive is part of the user data's digest.
	ignored := append([]string{"flavorId", "configDrive", "metadata." + recordedKey}, b.ignored...)
	if h.slot == b.target {
		b.serverHooks, err = b.hooks(h)
	} else {
		ignored = append(ignored, "userData", "metadata", "imageId", "blockDevices", "availabilityZone")
	}
	if err != nil {
		return err
	}
	h.instance, err = compute.NewInstance(b.c.Context, b.c.Child(h.slot.name("server")), args, b.c.Parent(),
		replaceable, pulumi.ResourceHooks(b.serverHooks),
		pulumi.DependsOn(b.net.RouterInterface), pulumi.DependsOn(h.ready), input.DependsOn(b.Flavor, b.Image),
		// As an update, a new image would wipe the disk without the preview showing it.
		pulumi.ReplaceOnChanges([]string{"imageId"}), pulumi.IgnoreChanges(ignored),
		server.Conceal(b.Flavor.Meta, "flavorName"), server.Conceal(b.Image.Meta, "imageName"), server.Conceal(b.Tags.Meta, "allTags"),
		server.Conceal(b.Cidr.Meta, "accessIpV4"), server.Conceal(input.Derive(0, b.Cidr, b.prefix).Meta, "networks"),
		server.Conceal(b.listMeta(), "allMetadata"),
		// The hook deletes the old server.
		pulumi.DeleteBeforeReplace(false))
	if err != nil {
		return err
	}
	h.id, _ = await(b.cloud.Ctx, h.instance.ID().ToStringOutput())
	h.userData = b.userData.V
	if has, known := await(b.cloud.Ctx, h.instance.UserData.Elem()); known && !isUserData(has, h.userData) {
		h.userData, _ = b.saved.userData(has)
	}
	return nil
}

// hooks make a replacement one step. The engine stops between steps when another resource fails, which would leave no
// server, and with retainOnDelete it would keep the old one, with the port and the old keys.
func (b *builder) hooks(h *host) (*pulumi.ResourceHookBinding, error) {
	// The component's run may end before the step does.
	ctx := context.WithoutCancel(b.cloud.Ctx)
	urn, _ := await(ctx, b.c.Self.URN().ToStringOutput())
	makeRoom, err := b.c.RegisterResourceHook("delete-old-server:"+urn, func(*pulumi.ResourceHookArgs) error {
		return b.deletePredecessors(ctx, h)
	}, nil)
	if err != nil {
		return nil, err
	}
	// This hook returns no error, because the engine would then forget the server.
	explain, err := b.c.RegisterErrorHook("explain-failure:"+urn, func(args *pulumi.ErrorHookArgs) (retry bool, _ error) {
		if args.FailedOperation == "create" {
			message := "the bastion has no working server. Fix the cause, and run `pulumi up` again"
			if b.target != b.serving {
				message = "the new server could not be created, and the old one goes on serving with its old accounts and keys. " +
					"Fix the cause, and run `pulumi up` again"
			}
			if failed, _ := b.failedServer(); failed != nil {
				message = fmt.Sprintf("the server %s did not start. Nova's reason: %s\n"+
					"Fix the cause; the next `pulumi up` replaces the server.", failed.ID, failed.Fault.Message)
			}
			_ = b.c.Log.Error(b.c.Problems.Secrets.Conceal(message), &pulumi.LogArgs{Resource: b.c.Self})
		}
		return false, nil
	})
	return &pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{makeRoom}, OnError: []*pulumi.ErrorHook{explain}}, err
}

// deletePredecessors deletes the bastion that is on the port, and those with its name and host key: the old server
// when the port is replaced too, and what a killed run has left. It leaves a server that is no bastion,
// and the one that is to serve until its replacement is ready.
func (b *builder) deletePredecessors(ctx context.Context, h *host) error {
	portID, _ := await(ctx, h.port.ID().ToStringOutput())
	onPort, err := neutron.DeviceOf(ctx, b.cloud.Session, portID)
	if err != nil {
		return err
	}
	candidates := slices.DeleteFunc(append([]string{onPort}, b.runningIDs...), func(id string) bool {
		return id == "" || b.target != b.serving && id == b.running.ID
	})
	for _, id := range server.Sorted(candidates) {
		old, err := b.nova.Server(ctx, id)
		if old != nil && (b.hasHostKey(*old) || id == onPort && old.Metadata[fingerprintKey] != "") {
			err = b.nova.DeleteServer(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepFlavor does what depends on whether the running server stays, which only the engine knows.
func (b *builder) keepFlavor(h *host) error {
	flavorID := b.flavorID
	switch {
	case b.running == nil:
	case h.id == b.running.ID:
		has, err := b.nova.ServerFlavor(b.cloud.Ctx, h.id)
		switch {
		case err != nil:
			return err
		case b.keepsFlavor || h.slot != b.target:
			flavorID = server.Part(has, flavorID)
		default:
			b.resizes = flavorID.Unknown || flavorID.V != has
		}
	case h.id != "" && h.id == b.savedServerID():
		// The state's server was deleted for a successor whose response was lost.
		return fmt.Errorf("the server %s is gone, and %s runs in its place; run `pulumi up --refresh` to replace that", h.id, b.running.ID)
	}
	var resized pulumi.CustomResourceState
	err := component.Register(b.c, ServerFlavor{}, b.c.Child("server-flavor"), func(a *ServerFlavorArgs) component.Inputs {
		return component.Inputs{&a.ServerID: h.instance.ID(), &a.FlavorID: flavorID, &a.Region: b.Region}
	}, &resized, pulumi.DependsOn(h.ready))
	h.ready = append(h.ready, &resized)
	return err
}

// await waits for a text. If its resource fails, the text is unknown, and the engine reports why.
func await(ctx context.Context, output pulumi.StringOutput) (text string, known bool) {
	result, _ := internals.UnsafeAwaitOutput(ctx, output)
	text, _ = result.Value.(string)
	return text, result.Known && text != ""
}
