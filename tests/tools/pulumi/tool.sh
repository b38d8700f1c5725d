# shellcheck shell=bash disable=SC2034
programs=(pulumi)
users_copy() { users_pulumi; }
install() {
  local version
  version=$(go list -m -f '{{.Version}}' github.com/pulumi/pulumi/pkg/v3)
  go_program "$1/bin/pulumi" github.com/pulumi/pulumi/pkg/v3/cmd/pulumi \
    "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$version"
}
