package bastion

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// expiryNotice is how long before its end an account is warned of.
const expiryNotice = 14 * 24 * time.Hour

func (c *config) checkAccounts(problems *problem.List) {
	c.userCAs = parseUserCAs(c.TrustedUserCAKeys, problems)
	hasCA := len(input.Items(c.TrustedUserCAKeys)) > 0
	switch administrator := c.Administrator(); {
	case administrator.HasSources() || hasCA && c.User.Set:
		c.accounts = accounts{{Account: administrator}}
	case len(c.Users) == 0:
		problems.Addf("sshPublicKeys", "nobody could log in; give sshPublicKeys, sshPublicKeyFiles, githubUsers or users")
	case c.User.Set:
		problems.Addf(c.User.Path, "the administrator has no key; give sshPublicKeys, sshPublicKeyFiles or githubUsers, "+
			"or remove `user`")
	}
	if err := guest.CheckName(c.User.V); err != nil && c.User.Known() {
		if c.User.Secret {
			err = guest.ErrInvalidName // the others quote the name
		}
		problems.Add(c.User.Path, err)
	}

	for i, user := range c.Users {
		place := fmt.Sprintf("users[%d]", i)
		person := account{
			Account: &access.Account{
				Name: user.Name, Sudo: user.Sudo,
				PublicKeys: user.SSHPublicKeys, Files: user.SSHPublicKeyFiles, FilesPath: place + ".sshPublicKeyFiles",
			},
			permitOpen: parseDestinations(user.PermitOpen, problems), expires: parseDate(user.Expires, problems),
		}
		if user.GithubUser.Unknown || user.GithubUser.V != "" {
			person.GithubUsers = []input.Value[string]{user.GithubUser}
		}
		if err := guest.CheckName(user.Name); err != nil {
			problems.Add(place+".name", err)
			person.Name = place // it may be a key, and names show in previews
		} else if c.accounts.has(user.Name) || user.Name == c.User.V {
			problems.Addf(place+".name", "there is another account %q; give each person one entry with all their keys", user.Name)
		}
		if !person.HasSources() && !hasCA {
			problems.Addf(place, "this account has no key; give sshPublicKeys, sshPublicKeyFiles or githubUser, or set trustedUserCaKeys")
		}
		c.warnings = append(c.warnings, person.warnings(time.Now())...)
		c.accounts = append(c.accounts, person)
	}
	slices.SortStableFunc(c.accounts, func(a, b account) int { return strings.Compare(a.Name, b.Name) })
}

func (a account) warnings(now time.Time) (all []string) {
	if a.Sudo.V && a.permitOpen.Set {
		all = append(all, fmt.Sprintf("%s: this limits the jumps of %s, who has sudo and can still go anywhere from a shell",
			a.permitOpen.Path, a.Name))
	}
	end, err := time.Parse(time.DateOnly, guest.Account{Expires: a.expires.V}.DisabledOn())
	switch {
	case err != nil:
	case !now.Before(end):
		all = append(all, fmt.Sprintf("%s: the last day of access for %s was %s; remove the entry, or give a later date",
			a.expires.Path, a.Name, a.expires))
	case end.Sub(now) <= expiryNotice:
		all = append(all, fmt.Sprintf("%s: the last day of access for %s is %s, until midnight UTC", a.expires.Path, a.Name, a.expires))
	}
	return all
}

// parseDate also takes the midnight that some YAML readers make of an unquoted date.
func parseDate(text input.Value[string], problems *problem.List) input.Value[string] {
	server.UnsetIfEmpty(&text)
	for _, midnight := range []string{"T00:00:00Z", "T00:00:00.000Z", " 00:00:00 +0000 UTC"} {
		text.V = strings.TrimSuffix(text.V, midnight)
	}
	if date, err := time.Parse(time.DateOnly, text.V); text.Known() && (err != nil || date.Year() < 2000 || date.Year() > 2999) {
		problems.Addf(text.Path, "%q is not a date; write the last day of access as year, month and day, like 2027-03-31", text)
		text.V = ""
	}
	return text
}

var hostName = regexp.MustCompile(`^(\*|[a-z0-9_]([a-z0-9_.-]{0,251}[a-z0-9])?)$`)

// parseDestinations returns the words of sshd's PermitOpen.
func parseDestinations(texts input.Value[[]string], problems *problem.List) input.Value[[]string] {
	var words []string
	for _, text := range input.Items(texts) {
		host, port, _ := net.SplitHostPort(strings.ToLower(strings.TrimSpace(text.V)))
		address, err := netip.ParseAddr(host)
		number, _ := strconv.ParseUint(port, 10, 17)
		switch {
		case text.Unknown:
		case strings.Contains(text.V, "/") || host != "*" && strings.Contains(host, "*"):
			problems.Addf(text.Path, "%q is a range or a pattern, and sshd matches only whole hosts; list each one, or write *:PORT", text)
		case !hostName.MatchString(host) && (err != nil || address.Zone() != "") || port != "*" && (number < 1 || number > 65535):
			problems.Addf(text.Path, "%q is not a host and port; write it like 192.168.0.17:22, db.internal:5432, "+
				"[2001:db8::7]:22 or 192.168.0.17:*", text)
		default:
			words = append(words, net.JoinHostPort(host, port))
		}
	}
	texts.V = server.Sorted(words)
	if texts.Known() && len(words) == 0 {
		texts.V = []string{guest.Nowhere}
	}
	return texts
}

func parseUserCAs(texts input.Value[[]string], problems *problem.List) input.Value[[]sshkeys.Key] {
	var authorities []sshkeys.Key
	for _, text := range input.Items(texts) {
		keys, err := sshkeys.Parse([]byte(text.V))
		if text.Known() {
			problems.Add(text.Path, err)
		}
		for _, key := range keys {
			if key != key.Bare() && key != key.Bare().With("cert-authority") {
				problems.Addf(text.Path, "sshd ignores options before a CA's key here; give the key alone, "+
					"or put the line into the sshPublicKeys of one account")
			}
			authorities = append(authorities, key.Bare())
		}
	}
	return input.Derive(sshkeys.Merge(authorities), texts)
}
