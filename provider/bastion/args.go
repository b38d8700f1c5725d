package bastion

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
)

// Args are BastionStack's inputs.
type Args struct {
	Flavor       input.Value[string]   `pulumi:"flavor"`
	Image        input.Value[string]   `pulumi:"image"`
	AllowedCidrs input.Value[[]string] `pulumi:"allowedCidrs"`

	access.Args
	User              input.Value[string]   `pulumi:"user,optional"`
	Users             []BastionUser         `pulumi:"users,optional"`
	TrustedUserCAKeys input.Value[[]string] `pulumi:"trustedUserCaKeys,optional"`
	LiveAccess        bool                  `pulumi:"liveAccess,optional"`
	CreateKeyPair     bool                  `pulumi:"createKeyPair,optional"`

	Generation         input.Value[int]    `pulumi:"generation,optional"`
	HostKeyGeneration  input.Value[int]    `pulumi:"hostKeyGeneration,optional"`
	CreateBeforeDelete bool                `pulumi:"createBeforeDelete,optional"`
	WaitForReady       input.Value[bool]   `pulumi:"waitForReady,optional"`
	ReadyTimeout       input.Value[string] `pulumi:"readyTimeout,optional"`

	server.CommonArgs
	FloatingIP       input.Value[string] `pulumi:"floatingIp,optional"`
	FloatingIPSubnet input.Value[string] `pulumi:"floatingIpSubnet,optional"`
	PrivateIP        input.Value[string] `pulumi:"privateIp,optional"`
	MovedFrom        string              `pulumi:"movedFrom,optional"`
	SSHPort          input.Value[int]    `pulumi:"sshPort,optional"`
	TargetPorts      input.Value[[]int]  `pulumi:"targetPorts,optional"`

	AutomaticUpdates input.Value[bool]   `pulumi:"automaticUpdates,optional"`
	RebootTime       input.Value[string] `pulumi:"rebootTime,optional"`

	UserData         input.Value[string] `pulumi:"userData,optional"`
	ConfigDrive      input.Value[bool]   `pulumi:"configDrive,optional"`
	BootVolumeSize   input.Value[int]    `pulumi:"bootVolumeSize,optional"`
	BootVolumeType   input.Value[string] `pulumi:"bootVolumeType,optional"`
	AvailabilityZone input.Value[string] `pulumi:"availabilityZone,optional"`
	NamePrefix       input.Value[string] `pulumi:"namePrefix,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Flavor, "The server's flavor, by name or ID. Changing it resizes the server.")
	n.Describe(&a.Image, "The server's image, by name or ID. It must run cloud-init. "+
		"Changing it replaces the server; a new build under the same name does not.")
	n.Describe(&a.AllowedCidrs, "Who may connect, as IPv4 or IPv6 ranges or single addresses. `0.0.0.0/0` is the whole internet.")
	n.Describe(&a.User, "The administrator's account. Default: the image's `image_original_user`, or else `bastion`.")
	n.Describe(&a.Users, "An account for each person, in addition to the administrator's or instead of it.")
	n.Describe(&a.TrustedUserCAKeys, "The public keys of SSH certificate authorities. A certificate logs in to the accounts "+
		"that it names as principals, which then need no key of their own.")
	n.Describe(&a.LiveAccess, "Change accounts, keys and limits on the running server, so that other people's sessions stay open. "+
		"Taking away sudo, or a key that has it, still replaces the server, and so does turning this on or off. "+
		"It needs the metadata service and the console log, and waits for the server whatever `waitForReady` says.")
	n.Describe(&a.CreateKeyPair, "Also register the first of `user`'s keys as a Nova key pair, for other servers. "+
		"A key pair belongs to one OpenStack user, so a colleague's refresh cannot see it.")
	n.Describe(&a.Generation, "Change this number to replace the server, on the image's current build and with "+
		"the keys that were added on GitHub.")
	n.Describe(&a.HostKeyGeneration, "Change this number to replace the server and its host key.")
	n.Describe(&a.CreateBeforeDelete, "Boot a replacement beside the old server, and move the floating IP only when it is ready. "+
		"The private address then changes.")
	n.Describe(&a.WaitForReady, "Wait until a new server reports on its console that sshd serves the host key, and fail otherwise.")
	n.SetDefault(&a.WaitForReady, true)
	n.Describe(&a.ReadyTimeout, "How long to wait for that report, including the time that `userData` takes.")
	n.SetDefault(&a.ReadyTimeout, "20m")
	n.Describe(&a.ExternalNetwork, "The network that has the floating IPs, by name or ID. "+
		"Default: that of `router` or `floatingIp`, or else the only one.")
	n.Describe(&a.Cidr, "The IPv4 range of the new subnet. Default: `192.168.0.0/24`.")
	n.Describe(&a.Router, "Attach the new subnet to this router, by name or ID, instead of creating a router.")
	n.Describe(&a.Subnet, "Join this subnet, by name or ID, instead of creating a network and router.")
	n.Describe(&a.FloatingIP, "A floating IP that the project already has, by address or ID. "+
		"Destroying the bastion does not release it.")
	n.Describe(&a.FloatingIPSubnet, "The external network's subnet to allocate the floating IP from, by name or ID. "+
		"An address from another subnet is replaced. Default: Neutron chooses.")
	n.Describe(&a.PrivateIP, "The bastion's address in its subnet. Another address replaces the server. Default: Neutron chooses.")
	n.Describe(&a.MovedFrom, "The Pulumi name or URN of the hand-written `openstack.compute.Instance` that this bastion takes the place of. "+
		"Its floating IP, network, subnet and router become the bastion's, except those that `floatingIp`, `subnet` or `router` name. "+
		"It does nothing once that server has left the stack.")
	n.Describe(&a.TargetPorts, "The TCP ports that `targetSecurityGroupId` admits from the bastion. Default: `[22]`.")
	n.Describe(&a.ConfigDrive, "Give the server its user data on a config drive. Setting or changing it replaces the server. "+
		"Default: only for a new server in a `subnet` that may have no metadata service.")
	n.Describe(&a.AssignFloatingIP, "Whether the bastion has a floating IP. Without one, the SSH outputs use its private address.")
	n.Describe(&a.SSHPort, "The port that the bastion's SSH server listens on.")
	n.SetDefault(&a.SSHPort, 22)
	n.Describe(&a.SecurityGroups, "Additional security groups for the bastion, by name or ID.")
	n.Describe(&a.AutomaticUpdates, "Install security updates twice a day, on the Debian and Red Hat families. "+
		"Default: true for a new server. Setting or changing it replaces the server.")
	n.Describe(&a.RebootTime, "The time of day in UTC, such as `03:30`, at which the server reboots if an update needs that. Default: never.")
	n.Describe(&a.UserData, "A script (`#!`) or a cloud-config (`#cloud-config`) that runs in addition to the "+
		"bastion's own setup. Changing it replaces the server.")
	n.Describe(&a.BootVolumeSize, "Boot from a new volume of this many GiB, which is deleted with the server. "+
		"Default: none, or for a flavor without a disk, what the image needs and at least 10.")
	n.Describe(&a.BootVolumeType, "Boot from a new volume of this type. Default: the cloud's default type.")
	n.Describe(&a.AvailabilityZone, "The server's availability zone. Default: Nova chooses.")
	n.Describe(&a.NamePrefix, "The server's name in OpenStack, and the start of the other resources' names. "+
		"Default: `<project>-<stack>-<name>`.")
}

// A BastionUser is an entry of users.
type BastionUser struct {
	Name              string                `pulumi:"name"`
	SSHPublicKeys     input.Value[[]string] `pulumi:"sshPublicKeys,optional"`
	SSHPublicKeyFiles []string              `pulumi:"sshPublicKeyFiles,optional"`
	GithubUser        input.Value[string]   `pulumi:"githubUser,optional"`
	Sudo              input.Value[bool]     `pulumi:"sudo,optional"`
	PermitOpen        input.Value[[]string] `pulumi:"permitOpen,optional"`
	Expires           input.Value[string]   `pulumi:"expires,optional"`
}

// Annotate describes the fields.
func (u *BastionUser) Annotate(n infer.Annotator) {
	n.Describe(u, "One person's account on a bastion.")
	n.Describe(&u.Name, "The account's name.")
	n.Describe(&u.SSHPublicKeys, "Public keys, as lines of `authorized_keys`.")
	n.Describe(&u.SSHPublicKeyFiles, "Files with public keys: `.pub` or `authorized_keys` files. A path may start with `~`.")
	n.Describe(&u.GithubUser, "The GitHub user whose keys log in to this account.")
	n.Describe(&u.Sudo, "Give the account a shell and sudo. Without it, the account can only jump.")
	n.Describe(&u.PermitOpen, "Where the account may jump to, as `HOST:PORT` in the client's spelling; either may be `*`. "+
		"An empty list is nowhere. Default: anywhere.")
	n.Describe(&u.Expires, "The last day of access, such as `2027-03-31`. At midnight UTC the server locks the account and ends its sessions.")
}
