# shellcheck shell=bash disable=SC2034
programs=(pulumi-language-nodejs)
users_copy() { users_language_host "$1"; }
install() { go_program "$1/bin/pulumi-language-nodejs" github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs; }
