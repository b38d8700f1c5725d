// Package access turns the inputs that say who may log in into SSH keys.
package access

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// Args is embedded in the inputs of a component whose servers have an administrator.
type Args struct {
	SSHPublicKeys     input.Value[[]string] `pulumi:"sshPublicKeys,optional"`
	SSHPublicKeyFiles []string              `pulumi:"sshPublicKeyFiles,optional"`
	GithubUsers       input.Value[[]string] `pulumi:"githubUsers,optional"`
	GithubURL         input.Value[string]   `pulumi:"githubUrl,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.SSHPublicKeys, "The administrator's public keys, as lines of `authorized_keys`.")
	n.Describe(&a.SSHPublicKeyFiles, "Files with the administrator's public keys: `.pub` or `authorized_keys` files. "+
		"A path may start with `~`.")
	n.Describe(&a.GithubUsers, "GitHub users whose keys log in as the administrator. "+
		"A key that is removed there goes with the next update; one that is added waits until `generation` or the list of users changes.")
	n.Describe(&a.GithubURL, "The server that publishes users' keys at `/<user>.keys`, such as GitHub Enterprise, GitLab or Forgejo.")
	n.SetDefault(&a.GithubURL, sshkeys.DefaultGithubURL)
}

// Administrator returns the administrator's account.
func (a *Args) Administrator() *Account {
	return &Account{
		PublicKeys: a.SSHPublicKeys, Files: a.SSHPublicKeyFiles, FilesPath: "sshPublicKeyFiles",
		GithubUsers: input.Items(a.GithubUsers), Sudo: input.Of(true),
	}
}
