# shellcheck shell=bash disable=SC2034
programs=(pulumi-language-dotnet)
users_copy() { users_language_host "$1"; }
install() { go_program "$1/bin/pulumi-language-dotnet" github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3; }
