# shellcheck shell=bash disable=SC2034
programs=(pulumi-language-yaml)
users_copy() { users_language_host "$1"; }
install() { go_program "$1/bin/pulumi-language-yaml" github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml; }
