package bastion

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const (
	defaultCidr = "192.168.0.0/24"
	// maxPrefixLength leaves room for the suffixes in names of 255 characters.
	maxPrefixLength = 200
)

// A config is the inputs, checked without the cloud and brought into one spelling.
type config struct {
	*Args
	accounts accounts
	userCAs  input.Value[[]sshkeys.Key]
	// rules are all those of the bastion's own security group.
	rules        input.Value[[]firewall.Rule]
	readyTimeout time.Duration
	warnings     []string
}

func check(args *Args, problems *problem.List) config {
	args.Normalise(server.MaxTags, problems)
	server.UnsetIfEmpty(&args.User, &args.FloatingIP, &args.BootVolumeType, &args.AvailabilityZone, &args.NamePrefix,
		&args.FloatingIPSubnet, &args.PrivateIP)
	server.CheckVolumeSize(args.BootVolumeSize, problems)
	// A gateway, DHCP servers and the bastion need the six hosts of a /29.
	args.Cidr = args.Cidr.Or(defaultCidr)
	server.ParseRange(&args.Cidr, 8, 29, problems)
	args.TargetPorts = args.TargetPorts.Or([]int{22})
	for _, port := range append(input.Items(args.TargetPorts), args.SSHPort) {
		if port.Known() && (port.V < 1 || port.V > 65535) {
			problems.Addf(port.Path, "%d is not a valid port; give one from 1 to 65535", port)
		}
	}
	server.CheckName(args.NamePrefix, maxPrefixLength, problems)
	server.CheckName(args.AvailabilityZone, 255, problems)

	clients, warnings := server.ParseAllowedCidrs(args.AllowedCidrs, "SSH", true, problems)
	rules := firewall.AllEgress()
	for _, from := range clients.V {
		rules = append(rules, firewall.FromRange(fmt.Sprint("tcp ", args.SSHPort.V), from))
	}
	c := config{Args: args, rules: input.Derive(firewall.Sorted(rules), clients, args.SSHPort), warnings: warnings}
	c.checkAccounts(problems)
	c.checkUpdates(problems)
	c.checkAddresses(problems)
	c.checkCreateBeforeDelete(problems)
	c.readyTimeout = server.ParseTimeout(args.ReadyTimeout, problems)
	return c
}

func (c *config) checkAddresses(problems *problem.List) {
	for _, address := range []input.Value[string]{c.FloatingIP, c.FloatingIPSubnet} {
		if address.Set && !c.AssignFloatingIP {
			problems.Addf(address.Path, "`assignFloatingIp` is false, so the address would not be used; remove one of the two")
		}
	}
	if c.FloatingIP.Set && c.FloatingIPSubnet.Set {
		problems.Addf(c.FloatingIPSubnet.Path, "this input is for a new address, but `floatingIp` names an existing one; remove one of the two")
	}
	switch address, err := netip.ParseAddr(c.PrivateIP.V); {
	case err == nil:
		c.PrivateIP.V = address.String()
	case c.PrivateIP.Known():
		problems.Addf(c.PrivateIP.Path, "%q is not an IP address; write it like 192.168.0.10", c.PrivateIP)
		problems.Mute(c.PrivateIP.Path)
	}
	// The children conceal their addresses where the range is secret.
	c.Cidr.Secret = c.Cidr.Secret || c.PrivateIP.Secret
}

func (c *config) checkCreateBeforeDelete(problems *problem.List) {
	refuseIf := func(conflict bool, reason string) {
		if c.CreateBeforeDelete && conflict {
			problems.Addf("createBeforeDelete", "%s; remove one of the two", reason)
		}
	}
	refuseIf(c.PrivateIP.Set, "a replacement has a port of its own, so it cannot keep `privateIp`")
	refuseIf(!c.AssignFloatingIP, "`assignFloatingIp` is false, so the address that people connect to would change with each server")
	refuseIf(c.WaitForReady.Known() && !c.WaitForReady.V, "`waitForReady` is false, so the address would move to a server that has not booted")
}

func (c *config) checkUpdates(problems *problem.List) {
	server.UnsetIfEmpty(&c.RebootTime)
	at, err := time.Parse("15:04", c.RebootTime.V)
	switch {
	case !c.RebootTime.Known():
	case err != nil:
		problems.Addf(c.RebootTime.Path, "%q is not a time of day; write it in UTC and in quotes, like \"03:30\"", c.RebootTime)
	case c.AutomaticUpdates.Known() && !c.AutomaticUpdates.V:
		problems.Addf(c.RebootTime.Path, "`automaticUpdates` is false, so no update would need a reboot; remove one of the two")
	default:
		c.RebootTime.V = at.Format("15:04")
	}
}
