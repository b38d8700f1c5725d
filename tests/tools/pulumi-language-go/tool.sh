# shellcheck shell=bash disable=SC2034
programs=(pulumi-language-go)
users_copy() { users_language_host "$1"; }
install() { go_program "$1/bin/pulumi-language-go" github.com/pulumi/pulumi/sdk/v3/go/pulumi-language-go; }
