package server

import (
	"crypto/rand"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
)

// A run that is killed while a stock child is created leaves a resource that the state lacks. Nothing has been built on
// it, so a hook deletes it just before the engine creates that child again. Importing it would not work: the stock
// provider reads back neither a floating IP's network nor a port's subnet, and would then want to replace them.

// planHooks gives the network a mark, unless it has one, and the options that every stock child needs.
func (c Cloud) planHooks(n *Network) error {
	if !n.Mark.Set {
		random := make([]byte, 16)
		_, _ = rand.Read(random) // it never fails
		drawn := remember.Once(c.Component, remember.Decision[string]{
			Name: "mark", Key: input.Of(remember.Key{}), Fresh: input.Of(fmt.Sprintf("%x", random)), Random: true,
		})
		n.Mark = Detach(input.Derive("openstackx-"+drawn.V, drawn))
		// Resources that are older than the mark need none.
		n.options, n.mayLackMark = append(n.options, pulumi.IgnoreChanges([]string{"description"})), true
	}
	urn, err := internals.UnsafeAwaitOutput(c.Ctx, c.Component.Self.URN())
	if err != nil {
		return err
	}
	mark := n.Mark.V
	n.deployed, err = readDeployed(c.Component, n)
	if err != nil {
		return err
	}
	hook, err := c.Component.RegisterResourceHook(fmt.Sprint(urn.Value, "::leftovers"), func(child *pulumi.ResourceHookArgs) error {
		if err := n.refuseReplacement(child); err != nil {
			return err
		}
		if c.Component.DryRun() {
			return c.checkReplacement(child, n.deployed)
		}
		deleted, err := c.deleteLeftovers(child, mark)
		for _, id := range deleted {
			c.Component.Warnf("%s: deleted %s, which an earlier run had created and nothing used", child.Name, id)
		}
		return openstack.Wrapf(err, "cleaning up after an interrupted run")
	}, &pulumi.ResourceHookOptions{OnDryRun: c.Session != nil})
	n.options = append(n.options, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}))
	return err
}

func (c Cloud) deleteLeftovers(child *pulumi.ResourceHookArgs, mark string) (deleted []string, err error) {
	text := func(key resource.PropertyKey) string {
		value := child.NewInputs[key]
		if value.IsSecret() {
			value = value.SecretValue().Element
		}
		content, _ := value.V.(string)
		return content
	}
	// Of the kinds without a name here, a component has only one.
	kind, known := map[string]struct{ collection, name string }{
		"FloatingIp": {"floatingips", ""}, "Network": {"networks", ""}, "Subnet": {"subnets", ""}, "Router": {"routers", ""},
		"SecGroup": {"security-groups", text("name")}, "Port": {"ports", text("name")},
	}[child.Type.Name().String()]
	switch {
	case mark == "":
		return nil, fmt.Errorf("%s has no mark", child.Name)
	case known:
		return neutron.DeleteUnused(c.Ctx, c.Session, kind.collection, mark, kind.name)
	}
	// A router interface has no description, but its subnet is the component's own.
	return neutron.DetachSubnet(c.Ctx, c.Session, text("routerId"), text("subnetId"))
}
