package kubeadm

import (
	"net/netip"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

const (
	defaultCidr = "10.0.0.0/24"
	// nodeMask is the share of the pod range that Kubernetes gives each node.
	nodeMask = 24
	// reservedAddresses are a subnet's first ones: the network's, the gateway's and up to three DHCP servers'.
	reservedAddresses = 5
)

// addresses are the parsed inputs. One that is absent, unknown or was refused is not valid.
type addresses struct {
	nodeRange, podRange, serviceRange input.Value[netip.Prefix]
	apiClients, nodePortClients       input.Value[[]netip.Prefix]
	// endpointAddress is not valid for a DNS name.
	endpointAddress netip.Addr
	// endpointInSubnet is decided with the network.
	endpointInSubnet bool
}

func (c *config) checkAddresses(problems *problem.List) {
	if !c.Subnet.Set {
		c.Cidr = c.Cidr.Or(defaultCidr)
		c.nodeRange = server.ParseRange(&c.Cidr, 8, 28, problems)
	}
	c.podRange = server.ParseRange(&c.PodCidr, 8, nodeMask, problems)
	c.serviceRange = server.ParseRange(&c.ServiceCidr, 12, 28, problems)
	checkNoOverlap(c.serviceRange, c.podRange, problems)
	if pods := c.podRange; pods.V.IsValid() && 1<<(nodeMask-pods.V.Bits()) < c.nodeCount() {
		problems.Addf(pods.Path, "each node takes a /%d, so %s is too small for %d nodes; give a wider range",
			nodeMask, pods, c.nodeCount())
	}
	c.checkEndpoint(problems)
	c.checkNodeRange(problems)

	var warnings []string
	c.apiClients, warnings = server.ParseAllowedCidrs(c.AllowedCidrs, "the API", false, problems)
	c.warnings = append(c.warnings, warnings...)
	c.nodePortClients = server.ParseClients(c.NodePortCidrs, false, problems)
	c.checkResolvers(c.DNSNameservers, problems)
}

// checkResolvers refuses one that a node would look for among its own pods or services.
func (c *config) checkResolvers(resolvers input.Value[[]string], problems *problem.List) {
	for _, text := range resolvers.V {
		address, _ := netip.ParseAddr(text)
		for _, inner := range []input.Value[netip.Prefix]{c.podRange, c.serviceRange} {
			if inner.V.Contains(address) {
				problems.Addf(resolvers.Path, "the DNS server %s is in %s, which is `%s`, so the cluster could not reach it; change one of the two",
					input.Derive(text, resolvers), inner, inner.Path)
			}
		}
	}
}

func checkNoOverlap(one, other input.Value[netip.Prefix], problems *problem.List) {
	if one.V.Overlaps(other.V) {
		problems.Addf(one.Path, "%s overlaps %s, which is `%s`; nodes, pods and services each need a range of their own",
			one, other, other.Path)
	}
}

// checkNodeRange runs again for an existing subnet, once its range is known.
func (c *config) checkNodeRange(problems *problem.List) {
	nodes := c.nodeRange
	if !nodes.V.IsValid() {
		return
	}
	checkNoOverlap(c.podRange, nodes, problems)
	checkNoOverlap(c.serviceRange, nodes, problems)
	size := 1 << (32 - nodes.V.Bits())
	// The API's address and the broadcast address take two more.
	if room := size - reservedAddresses - 2; room < c.nodeCount() {
		problems.Addf(nodes.Path, "%s has room for %d nodes, not %d; the cluster needs a wider subnet",
			nodes, max(0, room), c.nodeCount())
	}
	if !nodes.V.Contains(c.endpointAddress) {
		return
	}
	firstFree := nodes.V.Addr()
	for range reservedAddresses {
		firstFree = firstFree.Next()
	}
	if c.endpointAddress.Less(firstFree) || !nodes.V.Contains(c.endpointAddress.Next()) {
		problems.Addf(c.Endpoint.Path, "%s is reserved for the subnet's gateway, DHCP or broadcast; choose an address from %s on",
			c.Endpoint, input.Derive(firstFree, nodes))
	}
}

const mustOutliveNodes = "the endpoint must outlive every node. " +
	"Leave it out, or give a DNS name, an unused floating IP or a free address of the subnet"

var controlPlaneHost = regexp.MustCompile(`^[^.]+-` + controlPlanePool + `-\d+(\.|$)`)

func (c *config) checkEndpoint(problems *problem.List) {
	var names []string
	for _, name := range input.Items(c.CertSans) {
		parseHost(&name, problems)
		if name.Known() {
			names = append(names, name.V)
		}
	}
	c.CertSans.V = server.Sorted(names)

	endpoint := &c.Endpoint
	address := parseHost(endpoint, problems)
	switch {
	case !endpoint.Known():
	case endpoint.V == "localhost" || address.IsValid() && !address.IsGlobalUnicast():
		problems.Addf(endpoint.Path, "%s cannot be reached from other machines; for a tunnel, set `apiUrl`", *endpoint)
	case address.Is6():
		problems.Addf(endpoint.Path, "%s is IPv6, and the cluster has only IPv4 addresses; give an IPv4 address or a DNS name", *endpoint)
	case controlPlaneHost.MatchString(endpoint.V):
		problems.Addf(endpoint.Path, "%s is the name of a single node, and %s", *endpoint, mustOutliveNodes)
	case c.podRange.V.Contains(address) || c.serviceRange.V.Contains(address):
		problems.Addf(endpoint.Path, "%s is in the range of pods or services; choose an address outside them", *endpoint)
	default:
		c.endpointAddress = address
	}
}

// parseHost brings a DNS name or an address into one spelling, and returns the address if it is one.
func parseHost(host *input.Value[string], problems *problem.List) netip.Addr {
	host.V = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host.V)), ".")
	if address, err := netip.ParseAddr(host.V); err == nil && address.Zone() == "" {
		host.V = address.Unmap().String()
		return address.Unmap()
	}
	if host.Known() && (validation.IsDNS1123Subdomain(host.V) != nil || strings.Trim(host.V, "0123456789.") == "") {
		problems.Addf(host.Path, "%q is neither a DNS name nor an IP address; give it without https:// and a port", *host)
		host.Unknown = true
	}
	return netip.Addr{}
}
