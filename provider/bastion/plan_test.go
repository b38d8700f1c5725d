package bastion

import (
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const someKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq"

// checked plans as much of a bastion as needs no cloud. The YAML is laid over a valid one's inputs.
func checked(t *testing.T, text string) (c config, warnings []string, err error) {
	inputs := map[string]any{"flavor": "f", "image": "i", "allowedCidrs": []any{"192.0.2.1"}, "githubUsers": []any{"octocat"}}
	require.NoError(t, yaml.Unmarshal([]byte(text), &inputs))
	var problems problem.List
	var args Args
	input.Decoder{Problems: &problems}.Decode(resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(inputs)), &args)
	c = check(&args, &problems)
	return c, c.warnings, problems.Err()
}

func TestMistakesHaveTheirPlaceAndFix(t *testing.T) {
	for text, want := range map[string]string{
		`allowedCidrs: []`:                             "allowedCidrs: the list is empty, so nobody could reach SSH",
		`allowedCidrs: [10.0.0.0/8, office]`:           `allowedCidrs[1]: "office" is not an IP address or range`,
		`githubUsers: []`:                              "sshPublicKeys: nobody could log in",
		`user: root`:                                   `user: "root" is a system account`,
		`user: "zoë: \"a\"\nb"`:                        "user: this is not a valid account name",
		`users: [{name: a}]`:                           "users[0]: this account has no key",
		`{user: a, users: [{name: a, githubUser: x}]}`: `users[0].name: there is another account "a"`,
		`users: [&a {name: a, githubUser: x}, *a]`:     `users[1].name: there is another account "a"`,
		`{githubUsers: [], user: b, users: [{name: a, githubUser: x}]}`: "user: the administrator has no key",
		`{subnet: s, router: r}`:                                             "router: this input is for a new subnet",
		`{subnet: s, cidr: 10.0.0.0/24}`:                                     "cidr: this input is for a new subnet",
		`{subnet: s, dnsNameservers: [192.0.2.1]}`:                           "dnsNameservers: this input is for a new subnet",
		`{floatingIp: 192.0.2.1, assignFloatingIp: false}`:                   "floatingIp: `assignFloatingIp` is false",
		`cidr: 10.0.0.1`:                                                     `cidr: "10.0.0.1" is not an IPv4 range from /8 to /29`,
		`cidr: "fd00::/24"`:                                                  `cidr: "fd00::/24" is not an IPv4 range`,
		`dnsNameservers: [dns.example]`:                                      `dnsNameservers[0]: "dns.example" is not an IPv4 address`,
		`dnsNameservers: ["2001:db8::53"]`:                                   `dnsNameservers[0]: "2001:db8::53" is not an IPv4 address`,
		`users: [{name: a, githubUser: x, permitOpen: [db]}]`:                `users[0].permitOpen[0]: "db" is not a host and port`,
		`users: [{name: a, githubUser: x, permitOpen: ["a:1 b:2"]}]`:         "is not a host and port",
		`users: [{name: a, githubUser: x, permitOpen: ["a\nMatch:1"]}]`:      "is not a host and port",
		`users: [{name: a, githubUser: x, permitOpen: ["a:65536"]}]`:         "is not a host and port",
		`users: [{name: a, githubUser: x, permitOpen: ["10.0.0.0/8:22"]}]`:   "is a range or a pattern",
		`users: [{name: a, githubUser: x, permitOpen: ["*.internal:22"]}]`:   "is a range or a pattern",
		`users: [{name: a, githubUser: x, expires: "2027-02-30"}]`:           `users[0].expires: "2027-02-30" is not a date`,
		`users: [{name: a, githubUser: x, expires: "2027-02-03T12:00:00Z"}]`: "is not a date",
		`trustedUserCaKeys: [ssh-ed25519]`:                                   "trustedUserCaKeys[0]: line 1 is not a complete public key",
		`trustedUserCaKeys: ['from="a" ` + someKey + `']`:                    "trustedUserCaKeys[0]: sshd ignores options",
		`rebootTime: "25:00"`:                                                `rebootTime: "25:00" is not a time of day`,
		`{rebootTime: "3:00", automaticUpdates: false}`:                      "rebootTime: `automaticUpdates` is false",
		`targetPorts: [22, 70000]`:                                           "targetPorts[1]: 70000 is not a valid port",
		`readyTimeout: 20`:                                                   `readyTimeout: "20" is not a duration`,
		`privateIp: 192.168.0.7/24`:                                          `privateIp: "192.168.0.7/24" is not an IP address`,
		`{floatingIpSubnet: a, floatingIp: 192.0.2.1}`:                       "floatingIpSubnet: this input is for a new address",
		`{floatingIpSubnet: a, assignFloatingIp: false}`:                     "floatingIpSubnet: `assignFloatingIp` is false",
		`{createBeforeDelete: true, privateIp: 192.168.0.7}`:                 "createBeforeDelete: a replacement has a port of its own",
		`{createBeforeDelete: true, assignFloatingIp: false}`:                "createBeforeDelete: `assignFloatingIp` is false",
		`{createBeforeDelete: true, waitForReady: false}`:                    "createBeforeDelete: `waitForReady` is false",
		`sshPort: 0`:                   "sshPort: 0 is not a valid port",
		`bootVolumeSize: -1`:           "bootVolumeSize: give at least 1 GiB",
		`bootVolumeSize: 10737418240`:  "bootVolumeSize: 10737418240 is more than Nova accepts",
		`namePrefix: "gate 🚪"`:         `namePrefix: "gate 🚪" is not a valid name for Nova`,
		`namePrefix: "a\tb"`:           `namePrefix: "a\tb" is not a valid name for Nova`,
		`availabilityZone: "az\u200b"`: `availabilityZone: "az\u200b" is not a valid name for Nova`,
		`tags: ["🚪"]`:                  `tags[0]: "🚪" has an emoji`,
		`tags: [prod, prod, Prod]`:     `tags[2]: "prod" and "Prod" are one tag`,
		`tags: [a, a/b]`:               `tags[1]: "a/b" is not a valid Nova tag`,
	} {
		_, _, err := checked(t, text)
		if assert.ErrorContains(t, err, want, text) {
			assert.Len(t, err, 1, text)
		}
	}
}

func TestEmptySettingsMeanNone(t *testing.T) {
	p, _, err := checked(t, `{subnet: s, router: "", cidr: "", floatingIp: " ", user: "", dnsNameservers: []}`)
	require.NoError(t, err)
	assert.False(t, p.Router.Set || p.FloatingIP.Set || p.User.Set)
}

func TestRangesBecomeRulesInOneSpelling(t *testing.T) {
	p, warnings, err := checked(t, `{sshPort: "2222", allowedCidrs: ["2001:DB8::1", 192.0.2.1, 192.0.2.1/32, 10.0.0.0/8]}`)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"egress IPv4 any any any", "egress IPv6 any any any",
		"ingress IPv4 tcp 2222 10.0.0.0/8", "ingress IPv4 tcp 2222 192.0.2.1/32", "ingress IPv6 tcp 2222 2001:db8::1/128",
	}, p.rules.V)
	assert.Empty(t, warnings)

	_, warnings, _ = checked(t, `allowedCidrs: ["::/0"]`)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "whole internet")
}

func TestTheOrderOfUsersChangesNothing(t *testing.T) {
	const a, b, c = `{name: a, githubUser: x}`, `{name: b, githubUser: x, sudo: true}`, `{name: c, githubUser: x, sudo: true}`
	for _, users := range []string{a + "," + b + "," + c, c + "," + a + "," + b} {
		p, _, err := checked(t, `{githubUsers: [], users: [`+users+`]}`)
		require.NoError(t, err)
		accounts, _ := p.accounts.onGuest("unused")
		assert.Equal(t, "a b c", accounts[0].Name+" "+accounts[1].Name+" "+accounts[2].Name)
		assert.Equal(t, "b", p.accounts.primary().V.Name)
	}
}

func TestTheKeyPairTakesAKeyThatNovaImports(t *testing.T) {
	of := func(keys ...sshkeys.Key) accounts {
		return accounts{{Account: &access.Account{Sudo: input.Of(true), Files: []string{"f"}, Keys: input.Of(keys)}}}
	}
	var problems problem.List
	assert.Equal(t, "ssh-rsa B", of("sk-ssh-ed25519@openssh.com A", "no-pty ssh-rsa B").keyPairKey(&problems).V)
	require.NoError(t, problems.Err())
	of("sk-ssh-ed25519@openssh.com A").keyPairKey(&problems)
	assert.ErrorContains(t, problems.Err(), "createKeyPair: Nova cannot import a security key")
}

func TestALaunchKeepsItsName(t *testing.T) {
	assert.Equal(t, "9dac2c6ef8125e50", boot{ImageID: "i", VolumeSize: 10}.launchID(1, "digest"), "a new name replaces every running bastion")
}

func TestLimitsComeInOneSpelling(t *testing.T) {
	p, _, err := checked(t, `{githubUsers: [], rebootTime: "3:05", trustedUserCaKeys: ["cert-authority `+someKey+` ca", "`+someKey+`"], users: [
		{name: a, permitOpen: ["DB:5432", " [2001:db8::7]:22", "*:80", "db:5432"], expires: "2999-01-31T00:00:00Z"},
		{name: b, permitOpen: []}, {name: c, expires: ""}]}`)
	require.NoError(t, err)
	people, _ := p.accounts.onGuest("")
	assert.Equal(t, []guest.Account{
		{Name: "a", PermitOpen: []string{"*:80", "[2001:db8::7]:22", "db:5432"}, Expires: "2999-01-31"},
		{Name: "b", PermitOpen: []string{"none"}}, {Name: "c"},
	}, people)
	assert.Equal(t, []sshkeys.Key{someKey}, p.userCAs.V)
	assert.Equal(t, "03:05", p.RebootTime.V)
}

func TestAnAccountsEndIsWarnedOfBeforehand(t *testing.T) {
	ann := account{Account: &access.Account{Name: "ann"}, expires: input.Of("2027-03-31")}
	on := func(month time.Month, day int) []string {
		return ann.warnings(time.Date(2027, month, day, 23, 59, 0, 0, time.UTC))
	}
	assert.Empty(t, on(3, 17))
	assert.Contains(t, on(3, 18)[0], "the last day of access for ann is 2027-03-31")
	assert.Contains(t, on(3, 31)[0], "for ann is")
	assert.Contains(t, on(4, 1)[0], "for ann was 2027-03-31; remove the entry")
}

func TestAQuotedConsoleHasNoKeyOrPassword(t *testing.T) {
	key, err := sshkeys.NewHostKey()
	require.NoError(t, err)
	body := strings.Split(key.Private, "\n")
	console := "\x1b[0;31m[FAILED]\x1b[0m ssh\r\n" + strings.ReplaceAll(key.Private, "\n", "\r\n") + "+ echo " + body[4] + "\r\nroot:Xk3mPq9sLw2v\r\n"
	assert.Equal(t, "  | [FAILED] ssh\n  | [...]\n  | + echo [...]\n  | [...]", endOfConsole(console))
	assert.Equal(t, 39, strings.Count(endOfConsole(strings.Repeat("line\n", 99)), "\n"))
}
