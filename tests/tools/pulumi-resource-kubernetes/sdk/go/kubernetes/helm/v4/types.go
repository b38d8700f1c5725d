// Package v4 lets the provider's Helm component compile. Its repository and post-renderer options do not work.
package v4

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

type (
	RepositoryOptsInput interface{ pulumi.Input }
	PostRendererInput   interface{ pulumi.Input }
)

type RepositoryOpts struct {
	CaFile, CertFile, KeyFile pulumi.AssetOrArchive
	Password, Repo, Username  *string
}

type PostRenderer struct {
	Args    []string
	Command string
}
