package kubeadm

import (
	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/networking"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
)

// apiPortSuffix ends the name of the port that reserves the API's address. A node's port ends in a number.
const apiPortSuffix = "-api"

// markOnly is no description: the inventory is listed by the cluster's tag alone.
var markOnly input.Value[string]

func (b *builder) networking() error {
	var existing input.Value[string]
	if b.endpointIsFloatingIP() {
		existing = b.Endpoint
	}
	address, err := b.net.FloatingIP(existing, markOnly)
	if err != nil {
		return err
	}
	if err := b.net.Subnet(); err != nil {
		return err
	}
	b.out.NetworkID, b.out.SubnetID = b.net.NetworkID, b.net.SubnetID
	b.ready = append(b.ready, b.net.RouterInterface...)
	if err := b.securityGroups(); err != nil {
		return err
	}
	port, err := b.apiPort()
	if err != nil {
		return err
	}
	b.publicIP, err = b.await(address)
	if err != nil || !b.AssignFloatingIP {
		return err
	}
	association, err := b.net.Associate(address, port)
	b.ready = append(b.ready, association)
	return err
}

func (b *builder) securityGroups() (err error) {
	b.out.SecurityGroupID, err = b.net.SecurityGroup("nodes", markOnly)
	if err != nil {
		return err
	}
	b.controlPlaneGroupID, err = b.net.SecurityGroup(controlPlanePool, markOnly)
	if err != nil {
		return err
	}
	if err := b.groupRules("nodes", b.out.SecurityGroupID, b.nodeRules); err != nil {
		return err
	}
	return b.groupRules(controlPlanePool, b.controlPlaneGroupID, b.controlPlaneRules)
}

func (b *builder) groupRules(
	name string, groupID pulumi.StringOutput, rules func(nodesID, controlPlaneID string) input.Value[[]firewall.Rule],
) error {
	// The third output makes the result as unknown or secret as the rules are.
	all := pulumi.All(b.out.SecurityGroupID, b.controlPlaneGroupID, rules("", "").Output()).ApplyT(func(ids []any) []string {
		return rules(ids[0].(string), ids[1].(string)).V
	})
	child, err := b.net.Rules(name, groupID, all)
	b.ready = append(b.ready, child)
	return err
}

// apiPort is bound to no server. It reserves the address that kube-vip moves, before a node's port could take it.
func (b *builder) apiPort() (*networking.Port, error) {
	args := networking.PortArgs{SecurityGroupIds: pulumi.StringArray{b.controlPlaneGroupID}}
	if b.endpointInSubnet {
		args.FixedIps = networking.PortFixedIpArray{networking.PortFixedIpArgs{SubnetId: b.net.SubnetID, IpAddress: text(b.Endpoint)}}
	}
	port, err := b.net.Port("api-port", apiPortSuffix, args, input.DependsOn(b.Subnet), pulumi.ReplaceOnChanges([]string{"fixedIps"}))
	if err != nil {
		return nil, err
	}
	b.ready = append(b.ready, port)
	b.privateIP, err = b.await(port.AllFixedIps.Index(pulumi.Int(0)))
	return port, err
}

// nodePort outlives the node's server, and so does its address.
func (b *builder) nodePort(n node) (*networking.Port, error) {
	args := networking.PortArgs{SecurityGroupIds: b.net.GroupIDs(b.out.SecurityGroupID)}
	if n.ControlPlane {
		args.SecurityGroupIds = b.net.GroupIDs(b.out.SecurityGroupID, b.controlPlaneGroupID)
		args.AllowedAddressPairs = networking.PortAllowedAddressPairArray{
			networking.PortAllowedAddressPairArgs{IpAddress: text(b.privateIP)},
		}
	}
	// The stock port would detach the groups that the cloud controller has attached, so its guard makes all changes.
	port, err := b.net.Port(n.Key+"-port", "-"+n.Key, args, input.DependsOn(b.Subnet, b.SecurityGroups),
		pulumi.IgnoreChanges([]string{"securityGroupIds"}))
	if err != nil {
		return nil, err
	}
	_, err = b.net.GuardPort(n.Key+"-port-groups", port, args.SecurityGroupIds, true)
	return port, err
}
