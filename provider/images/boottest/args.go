// Package boottest boots a server from an image, and judges the image by what the server writes to its console.
//
// All that a test creates has a name made from the catalog's token, so nothing has to be remembered to find it
// after a kill. Creating the port and the volume here, and not through Nova, is what gives them such a name.
package boottest

import (
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// Args are a catalog's input bootTest.
type Args struct {
	Flavor     input.Value[string] `pulumi:"flavor"`
	Network    input.Value[string] `pulumi:"network,optional"`
	Expect     input.Value[string] `pulumi:"expect,optional"`
	Timeout    input.Value[string] `pulumi:"timeout,optional"`
	MaxServers input.Value[int]    `pulumi:"maxServers,optional"`
}

// Annotate describes the fields.
func (a *Args) Annotate(n infer.Annotator) {
	n.SetToken("index", "ImageBootTest")
	n.Describe(a, "How an ImageCatalog tests a build before it publishes it.")
	n.Describe(&a.Flavor, "The name or ID of the test server's flavor. With one that has no disk, the server boots from a volume.")
	n.Describe(&a.Network, "The name or ID of a network. The server gets a port there that passes no traffic, "+
		"and its console must show the port's address. Default: the server has no port.")
	n.Describe(&a.Expect, "The text that the console must show, letter for letter. "+
		"Default: that cloud-init has finished without an error, or a login prompt.")
	n.Describe(&a.Timeout, "How long the guest may take to boot, such as `20s` or `10m`. "+
		"The cloud gets as long again to start the server, and to fill its volume.")
	n.SetDefault(&a.Timeout, "10m")
	n.Describe(&a.MaxServers, "How many test servers the catalog has at once.")
	n.SetDefault(&a.MaxServers, 3)
}

// Settings are [Args] as a series receives them.
type Settings struct {
	Flavor     string `pulumi:"flavor"`
	Network    string `pulumi:"network,optional"`
	Expect     string `pulumi:"expect,optional"`
	Timeout    string `pulumi:"timeout"`
	MaxServers int    `pulumi:"maxServers"`
}

// Check reports the mistakes that show without a cloud.
func (a *Args) Check(problems *problem.List) {
	// An empty one is more likely a setting that was not found than a wish for a weaker test.
	for _, text := range []*input.Value[string]{&a.Network, &a.Expect} {
		if text.V = strings.TrimSpace(text.V); text.Known() && text.V == "" {
			problems.Addf(text.Path, "is empty; give a value, or remove the input")
		}
	}
	a.Flavor.V, a.Timeout.V = strings.TrimSpace(a.Flavor.V), strings.TrimSpace(a.Timeout.V)
	server.ParseTimeout(a.Timeout, problems)
	if a.MaxServers.Known() && a.MaxServers.V < 1 {
		problems.Addf(a.MaxServers.Path, "must be at least 1")
	}
}

// LookUp reports what would keep any test from running in this cloud, and returns the flavor. It only reads.
func (a *Args) LookUp(c *component.Context, session *openstack.Session) input.Value[nova.Flavor] {
	component.LookUp(c, session, c.Problems, a.Network, findNetwork)
	return component.LookUp(c, session, c.Problems, a.Flavor, findFlavor)
}

func findFlavor(session *openstack.Session, ctx context.Context, reference string) (*nova.Flavor, error) {
	if _, err := session.Compute(); err != nil {
		return nil, fmt.Errorf("%w. A region that cannot run servers cannot test images; remove bootTest", err)
	}
	flavor, err := session.FindFlavor(ctx, reference)
	if err == nil && flavor.Disk == 0 {
		if _, err := session.Volume(); err != nil {
			return nil, fmt.Errorf("the flavor %q has no disk, and a boot volume cannot be made: %w. Choose a flavor with a disk", reference, err)
		}
	}
	return flavor, err
}

func findNetwork(session *openstack.Session, ctx context.Context, reference string) (*neutron.SecuredNetwork, error) {
	network, err := neutron.FindNetwork(session, ctx, reference)
	switch {
	case err != nil:
		return nil, err
	case network.Enabled != nil && !*network.Enabled:
		return nil, fmt.Errorf("the network %q has port security turned off, so an untested image would be open to it; "+
			"choose another network", reference)
	case len(network.Subnets) == 0:
		// As a thing that is not found, it passes a preview in which the subnet may still be made.
		return nil, fmt.Errorf("a subnet of the network %q was %w, so a server gets no address there; add one, or choose another network",
			reference, openstack.ErrNotFound)
	}
	return network, nil
}
