package bastion

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
)

// BastionStack is the component, with its outputs.
type BastionStack struct {
	pulumi.ResourceState

	PublicIP       pulumi.StringOutput      `pulumi:"publicIp"`
	PrivateIP      pulumi.StringOutput      `pulumi:"privateIp"`
	IPv6Address    pulumi.StringOutput      `pulumi:"ipv6Address"`
	User           pulumi.StringOutput      `pulumi:"user"`
	SSHAlias       pulumi.StringOutput      `pulumi:"sshAlias"`
	SSHCommand     pulumi.StringOutput      `pulumi:"sshCommand"`
	SSHConfig      pulumi.StringOutput      `pulumi:"sshConfig"`
	KnownHosts     pulumi.StringOutput      `pulumi:"knownHosts"`
	AuthorizedKeys pulumi.StringArrayOutput `pulumi:"authorizedKeys"`
	TargetUserData pulumi.StringOutput      `pulumi:"targetUserData"`
	AnsibleSSHArgs pulumi.StringOutput      `pulumi:"ansibleSshArgs"`
	KeyPairName    pulumi.StringOutput      `pulumi:"keyPairName"`

	ServerID              pulumi.StringOutput `pulumi:"serverId"`
	PortID                pulumi.StringOutput `pulumi:"portId"`
	NetworkID             pulumi.StringOutput `pulumi:"networkId"`
	SubnetID              pulumi.StringOutput `pulumi:"subnetId"`
	RouterID              pulumi.StringOutput `pulumi:"routerId"`
	SecurityGroupID       pulumi.StringOutput `pulumi:"securityGroupId"`
	TargetSecurityGroupID pulumi.StringOutput `pulumi:"targetSecurityGroupId"`
}

// Annotate describes the component and its outputs.
func (b *BastionStack) Annotate(n infer.Annotator) {
	n.Describe(b, "A hardened SSH jump host with a known host key, and the private network behind it.")
	n.Describe(&b.PublicIP, "The floating IP, or empty if there is none. It stays when the server is replaced.")
	n.Describe(&b.PrivateIP, "The bastion's address in its subnet.")
	n.Describe(&b.IPv6Address, "The bastion's IPv6 address, or empty if its network gives it none.")
	n.Describe(&b.User, "The administrator's account, or else the first of `users` by name, those with `sudo` first.")
	n.Describe(&b.SSHAlias, "The host's name in `sshConfig`, for `ssh -J`. It differs between projects, stacks and bastions.")
	n.Describe(&b.SSHCommand, "The command that logs in as `user`.")
	n.Describe(&b.SSHConfig, "A `Host` block for `~/.ssh/config` or a file that it includes. It checks the host key strictly.")
	n.Describe(&b.KnownHosts, "The host key, as a line for `~/.ssh/known_hosts`.")
	n.Describe(&b.AuthorizedKeys, "The keys of all accounts, as lines of `authorized_keys`, for the servers behind the bastion.")
	n.Describe(&b.TargetUserData, "A cloud-config that gives a new server behind the bastion the same accounts, each with a shell.")
	n.Describe(&b.AnsibleSSHArgs, "The value for `ansible_ssh_common_args` that makes Ansible jump through the bastion.")
	n.Describe(&b.KeyPairName, "The Nova key pair, or empty without `createKeyPair`.")
	n.Describe(&b.ServerID, "The server's ID.")
	n.Describe(&b.PortID, "The ID of the server's port.")
	n.Describe(&b.NetworkID, "The private network's ID.")
	n.Describe(&b.SubnetID, "The private subnet's ID.")
	n.Describe(&b.RouterID, "The router's ID, or empty with `subnet`.")
	n.Describe(&b.SecurityGroupID, "The ID of the bastion's own security group. "+
		"Rules that others add to it count as drift: use `securityGroups`.")
	n.Describe(&b.TargetSecurityGroupID, "The ID of a security group for the servers behind the bastion. "+
		"It allows only `targetPorts`, and only from the bastion.")
}

func (b *BastionStack) fillAddresses(h *host) {
	first := func(addresses []string, isIPv6 bool) string {
		i := slices.IndexFunc(addresses, func(address string) bool { return strings.Contains(address, ":") == isIPv6 })
		if i < 0 {
			return ""
		}
		return addresses[i]
	}
	b.ServerID, b.PortID = h.instance.ID().ToStringOutput(), h.port.ID().ToStringOutput()
	b.IPv6Address = h.port.AllFixedIps.ApplyT(func(all []string) string { return first(all, true) }).(pulumi.StringOutput)
	b.PrivateIP = h.port.AllFixedIps.ApplyT(func(all []string) string {
		return cmp.Or(first(all, false), first(all, true))
	}).(pulumi.StringOutput)
}

// fillAccess sets the outputs that say who logs in and how. Whatever uses a client's waits until the bastion is ready.
func (b *builder) fillAccess(h *host, address pulumi.StringOutput) error {
	wanted, _ := b.guest(b.administrator.V)
	wanted.Accounts, _ = b.accounts.onGuest(b.administrator.V)
	wanted.UserCAKeys = b.userCAs.V
	g, err := b.deployedGuest(h, wanted)
	if err != nil {
		return err
	}
	if sent := b.sentRoster(h); sent.People != nil {
		sent.Fill(&g)
	}
	// What the program no longer has may have been given as a secret.
	earlier := func(deployed, wanted any) input.Meta { return input.Meta{Secret: !reflect.DeepEqual(deployed, wanted)} }
	_, people := b.accounts.onGuest("")
	keys := input.Derive(g.AuthorizedKeys(), people, earlier(g.AuthorizedKeys(), wanted.AuthorizedKeys()))
	targetUserData, err := g.TargetUserData()
	wantedUserData, _ := wanted.TargetUserData() // it fails only with the other
	b.out.AuthorizedKeys = input.Strings(keys).ToStringArrayOutput()
	b.out.TargetUserData = server.Output(input.Derive(targetUserData, people, b.userCAs, b.administrator, earlier(targetUserData, wantedUserData)))

	ready, alias := input.Meta{Deps: append([]pulumi.Resource{h.instance}, h.ready...)}, sshAlias(b.c)
	login := input.Derive(g.Primary(), b.administrator, b.accounts.primary(), ready, earlier(g.Primary(), wanted.Primary()))
	write := func(render func(guest.Client) string, from input.Origin) pulumi.StringOutput {
		known := input.Derive(true, from, b.SSHPort, ready, earlier(g.Port, wanted.Port))
		return pulumi.All(address, known.Output()).ApplyT(func(values []any) string {
			client := guest.Client{Alias: alias, Address: values[0].(string), Port: g.Port, HostKey: g.HostKey.Public}
			if b.accounts.hasAdministrator() || len(g.Accounts) == 1 {
				client.User = login.V
			}
			return render(client)
		}).(pulumi.StringOutput)
	}
	b.out.User = server.Output(login)
	b.out.SSHAlias = pulumi.String(alias).ToStringOutput()
	b.out.SSHCommand = write(func(client guest.Client) string { return client.Command(login.V) }, login)
	b.out.SSHConfig = write(guest.Client.Config, login)
	b.out.AnsibleSSHArgs = write(guest.Client.JumpOption, login)
	b.out.KnownHosts = write(guest.Client.KnownHosts, b.publicHostKey())
	return err
}

// deployedGuest returns what the server has. That differs from what is wanted if its replacement is not ready, or when
// --target, --exclude or a transform's ignoreChanges leaves out the server or one of its memories.
func (b *builder) deployedGuest(h *host, wanted guest.Guest) (guest.Guest, error) {
	if h.id == "" || !b.launchID.Known() || strings.Contains(cloudinit.Unpack(h.userData), b.launchID.V) {
		return wanted, nil
	}
	if h.slot == b.target && h.list == nil {
		b.c.Warnf("this run leaves out a part of the bastion, so the server keeps its accounts and keys, as the outputs show. "+
			"To apply the change, include all of it: `pulumi up --target '**::%s-*'`", b.c.Name)
	}
	deployed, err := guest.Parse(h.userData)
	if err != nil {
		return deployed, fmt.Errorf("cannot tell who has access to the running server: %w", err)
	}
	before, _ := b.savedGuest()
	after, _ := b.accounts.onGuest(theAdministrator)
	if missed := guest.Changes(before.Accounts, after); h.slot == b.target && len(deployed.Accounts) > 0 && len(missed) > 0 {
		b.c.Unmetf("the server was left as it is, so it lacks the change that %s. Run `pulumi up` without --target or --exclude, "+
			"and without a transform that ignores changes to the server's userData", strings.Join(missed, "; "))
	}
	return deployed, nil
}

func sshAlias(c *component.Context) string { return guest.Alias(c.Project(), c.Stack(), c.Name) }
