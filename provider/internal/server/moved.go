package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
)

// Recorded is what the stack's state has of a stock resource.
type Recorded struct {
	ID                any `pulumi:"id"`
	Name              any `pulumi:"name"`
	Description       any `pulumi:"description"`
	Region            any `pulumi:"region"`
	Address           any `pulumi:"address"`
	Cidr              any `pulumi:"cidr"`
	RouterID          any `pulumi:"routerId"`
	ExternalNetworkID any `pulumi:"externalNetworkId"`
	ValueSpecs        any `pulumi:"valueSpecs"`
	PrefixLength      any `pulumi:"prefixLength"`
	SubnetpoolID      any `pulumi:"subnetpoolId"`
}

// A Moved resource is a hand-written one that becomes a child in this run.
type Moved struct {
	From urn.URN
	Recorded
}

func asText(output any) string { text, _ := output.(string); return text }

// origin returns the properties that only say how a resource was created. A child that was written by hand may have
// them, and dropping one would replace it.
func (r Recorded) origin(cidr input.Value[string]) (properties []string) {
	if specs, _ := r.ValueSpecs.(map[string]any); len(specs) > 0 {
		properties = append(properties, "valueSpecs")
	}
	// The stock subnet takes a range or a length, and not both.
	if length, _ := r.PrefixLength.(float64); length > 0 && r.Cidr == cidr.V {
		properties = append(properties, "prefixLength", "cidr")
	}
	if asText(r.SubnetpoolID) != "" {
		properties = append(properties, "subnetpoolId")
	}
	return properties
}

// keep returns the options of a child that may have been written by hand. It goes after the child's others.
func (b *Builder) keep(child string) pulumi.ResourceOption {
	var options []pulumi.ResourceOption
	if child != "floating-ip" {
		options = append(options, pulumi.IgnoreChanges(b.Network.deployed.children[b.C.Child(child)].origin(b.Args.Cidr)))
	}
	if slices.Contains([]string{"network", "subnet", "router"}, child) && b.mayHaveOwnName(child) {
		options = append(options, pulumi.IgnoreChanges([]string{"name"}))
	}
	if moved, found := b.Network.Moved[b.C.Child(child)]; found {
		// The hook that refuses a replacement runs before the creation, so nothing may be deleted earlier.
		options = append(options, pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN(moved.From)}}), pulumi.DeleteBeforeReplace(false))
	}
	return pulumi.Composite(options...)
}

// mayHaveOwnName tells whether somebody else may have named a bastion's child. Others find it by that name, and a stock
// server whose network is renamed loses that network in a refresh, and is then replaced.
func (b *Builder) mayHaveOwnName(child string) bool {
	children := b.Network.deployed.children
	saved := children[b.C.Child(child)]
	// What is older than the mark has the same prefix as the bastion's group.
	prefix, hasGroup := strings.CutSuffix(asText(children[b.C.Child("ssh", "group")].Name), "-ssh")
	namedHere := b.Network.IsMarked(asText(saved.Description)) || hasGroup && asText(saved.Name) == prefix+"-"+child
	return b.Network.mayLackMark && !namedHere
}

// refuseReplacement is for the creation of a child, which for a moved one means that the engine would replace it.
func (n *Network) refuseReplacement(child *pulumi.ResourceHookArgs) error {
	moved, found := n.Moved[child.Name]
	// With an unknown input, the update may find nothing to replace.
	if !found || child.NewInputs.ContainsUnknowns() {
		return nil
	}
	return fmt.Errorf("the %s %q would be replaced, not moved into the component. Give the component the provider and the region "+
		"that it had. If the program only read it with `get`, name it in the input `subnet`, `router` or `floatingIp`",
		moved.From.Type().Name(), moved.From.Name())
}

// leavesNetwork tells whether the state's floating IP may be from another external network than the component's.
func (c Cloud) leavesNetwork(n *Network) (bool, error) {
	saved, found := n.deployed.children[c.Component.Child("floating-ip")]
	if !found || !n.External.Known() {
		return found, nil
	}
	specs, _ := saved.ValueSpecs.(map[string]any)
	if id := asText(specs["floating_network_id"]); id != "" {
		return id != n.External.V.ID, nil
	}
	live, err := neutron.FloatingIPsWith(c.Ctx, c.Session.In(asText(saved.Region)), "id", asText(saved.ID))
	return len(live) > 0 && live[0].FloatingNetworkID != n.External.V.ID, err
}

// checkAliased is for a floating IP that the program's own transform has made the child, which only the engine knows.
// If it is from another external network, the next run would release it.
func (b *Builder) checkAliased(pool pulumi.StringOutput) error {
	external := b.Network.External
	if _, saved := b.Network.deployed.children[b.C.Child("floating-ip")]; saved || !b.C.DryRun() || !external.Known() {
		return nil
	}
	// If the child has failed, the run fails with its error.
	awaited, _ := internals.UnsafeAwaitOutput(b.C.Context.Context(), pool)
	if name := asText(awaited.Value); name != "" && name != external.V.Name {
		b.C.Problems.Addf(external.Path, "the aliased floating IP is from the network %q, so it would be released; name that network here", name)
	}
	return b.C.Problems.Err()
}
