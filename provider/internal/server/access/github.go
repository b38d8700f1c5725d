package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/errgroup"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const concurrentRequests = 8

type keysByUser map[string][]sshkeys.Key

// AddGithubKeys adds the keys of the accounts' GitHub users. The stack remembers them until the generation or the list
// of accounts and users changes, so that no unattended run grants access. A key that GitHub no longer lists goes at once.
// See [remember.Once] for when to call it, and [remember.Decision] for usedBy.
func (a *Args) AddGithubKeys(c *component.Context, generation input.Value[int], usedBy string, accounts ...*Account) {
	namesByAccount, users := map[string][]string{}, map[string]input.Value[string]{}
	origins := []input.Origin{a.GithubURL}
	for _, account := range accounts {
		var names []string
		for _, user := range account.GithubUsers {
			name, err := sshkeys.GithubUser(user.V)
			if user.Known() && err != nil {
				c.Problems.Add(user.Path, err)
				user.Unknown = true
			}
			if user.Known() {
				user.V = name
				users[name] = user
				names = append(names, name)
			}
			origins = append(origins, user)
		}
		namesByAccount[account.label()] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	if len(origins) == 1 {
		return
	}

	var server string
	var current keysByUser
	var failures map[string]error
	github, err := sshkeys.NewGithub(a.GithubURL.V)
	if err == nil {
		server = github.String()
		current, failures = fetchKeys(c.Context.Context(), github, users)
	} else if a.GithubURL.Known() {
		c.Problems.Add(a.GithubURL.Path, err)
		origins = append(origins, input.Unknown[string]())
	}
	key := remember.Key{"server": server, "accounts": namesByAccount, "generation": fmt.Sprint(generation.V)}
	kept := remember.Once(c, remember.Decision[keysByUser]{
		Name: "github-keys", Key: input.Derive(key, append(origins, generation)...), Fresh: input.Derive(current, origins...),
		Amends: toleratedUnder(key, current, failures), Narrows: true, UsedBy: usedBy,
		// It goes with the last GitHub user, which must not take lifting a protection.
		Options: []pulumi.ResourceOption{pulumi.Protect(false)},
	})

	for _, name := range slices.Sorted(maps.Keys(users)) {
		user, err := users[name], failures[name]
		switch {
		case !kept.Known():
			c.Problems.Add(user.Path, err)
		case err != nil && len(kept.V[name]) == 0:
			c.Warnf("%s: no key of this user logs in: %v", user.Path, err)
		case err != nil:
			c.Warnf("%s: the keys fetched earlier stay in use: %v", user.Path, err)
		case !slices.Equal(current[name], kept.V[name]):
			c.Warnf("%s: %q has keys at %s that do not log in yet; change `generation` to admit them",
				user.Path, user, server)
		}
	}
	kept.Unknown = !kept.Known()
	for _, account := range accounts {
		for _, name := range namesByAccount[account.label()] {
			account.add(kept.V[name], kept)
			if kept.Unknown {
				account.add(current[name], kept)
			}
		}
		for _, user := range account.GithubUsers {
			account.add(nil, input.Derive(0, user, kept))
		}
	}
}

// toleratedUnder keeps one person's trouble from blocking a change to the others, such as a removal. It returns the
// fields of the key that must be as they were for the failures to pass, and only users whom the stack knows may fail.
// Earlier keys do not stand in under a new generation, which promises the current ones.
func toleratedUnder(key remember.Key, current keysByUser, failures map[string]error) remember.Key {
	if len(failures) == 0 {
		return nil
	}
	unchanged := remember.Key{"server": key["server"]}
	for name := range failures {
		if current[name] == nil {
			unchanged["generation"] = key["generation"]
		}
	}
	return unchanged
}

func (a *Account) label() string { return cmp.Or(a.Name, "(administrator)") }

// fetchKeys has an entry for every user: an empty list if they have no keys, and nil if that could not be learnt.
func fetchKeys(ctx context.Context, github sshkeys.Github, users map[string]input.Value[string]) (keysByUser, map[string]error) {
	found, failures := keysByUser{}, map[string]error{}
	var results sync.Mutex
	var requests errgroup.Group
	requests.SetLimit(concurrentRequests)
	for name, user := range users {
		requests.Go(func() error {
			keys, err := github.Keys(ctx, name)
			results.Lock()
			defer results.Unlock()
			found[name] = keys
			if errors.As(err, &sshkeys.NoKeysError{}) {
				found[name] = []sshkeys.Key{}
			}
			switch {
			case err == nil:
			case user.Secret:
				failures[name] = errors.New(strings.ReplaceAll(err.Error(), name, "[secret]"))
			default:
				failures[name] = err
			}
			return nil
		})
	}
	_ = requests.Wait() // each failure is in failures
	return found, failures
}
