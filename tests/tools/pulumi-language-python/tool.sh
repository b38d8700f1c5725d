# shellcheck shell=bash disable=SC2034
programs=(pulumi-language-python pulumi-language-python-exec)
users_copy() { users_language_host "$1"; }
install() { conda_packages "$1" --no-deps pulumi-sdk-python=3.125.0; }
