#!/usr/bin/env bash
# The steps of a pipeline. Run it in the Pulumi project's folder.
#
#   ci.sh install             install the plugin from OPENSTACKX_ARCHIVE, a URL, if it matches OPENSTACKX_SHA256
#   ci.sh preview STACK       show what a deployment would do
#   ci.sh deploy STACK        deploy, and undo changes made by hand
#   ci.sh drift STACK         fail if a deployment would do anything
#   ci.sh conformance STACK   fail if the stack's cloud breaks the SCS flavor or image standards
#   ci.sh nightly STACK       drift and conformance; SCS_CONFORMANCE=false leaves out the second
#
# Only deploy changes the cloud or the state. CLOUDS_YAML may hold the text of a clouds.yaml.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$1" >&2
  exit 1
}

install() {
  local name=${OPENSTACKX_ARCHIVE:?set it to the URL of a release archive}
  [[ $name =~ openstackx-v([^/]+)-linux-[a-z0-9]+\.tar\.gz ]] ||
    fail "OPENSTACKX_ARCHIVE must name a file like pulumi-resource-openstackx-v1.2.3-linux-amd64.tar.gz"
  local version=${BASH_REMATCH[1]} archive=$scratch/plugin.tar.gz
  curl --fail --silent --show-error --location --retry 3 --output "$archive" "$OPENSTACKX_ARCHIVE"
  sha256sum --check --status <<<"${OPENSTACKX_SHA256:?set it to the digest of the archive}  $archive" ||
    fail "the archive at OPENSTACKX_ARCHIVE does not match OPENSTACKX_SHA256"
  pulumi plugin install resource openstackx "$version" --file "$archive" --reinstall
}

preview() {
  pulumi preview --stack "$stack" --non-interactive --refresh --diff "$@"
}

deploy() {
  pulumi up --stack "$stack" --non-interactive --refresh --diff --yes
}

drift() {
  preview --expect-no-changes ||
    fail "$stack: the preview above failed or has changes: made by hand, a new upstream image, or not deployed yet"
}

# The check is a program of its own on a throwaway state, so that its findings never stand in a deployment's way.
conformance() {
  local setting variable value settings=()
  for setting in cloud:OS_CLOUD authUrl:OS_AUTH_URL region:OS_REGION_NAME endpointType:OS_ENDPOINT_TYPE; do
    variable=${setting#*:}
    value=$(pulumi config get "openstack:${setting%:*}" --stack "$stack" 2>/dev/null) || value=${!variable:-}
    [[ -z $value ]] || settings+=(--config "openstackx:${setting%:*}=$value")
  done
  cp -R "$here/conformance" "$scratch"
  export PULUMI_BACKEND_URL=file://$scratch PULUMI_CONFIG_PASSPHRASE=throwaway
  local check=(pulumi --cwd "$scratch/conformance" --non-interactive)
  "${check[@]}" stack init check >/dev/null
  "${check[@]}" preview --stack check "${settings[@]}" ||
    fail "$stack: the cloud does not conform to the SCS standards, or could not be checked; see above"
}

# Each check runs as a process of its own, so that one's failure does not hide the other's.
nightly() {
  local status=0
  "$0" drift "$stack" || status=1
  [[ ${SCS_CONFORMANCE:-true} == false ]] || "$0" conformance "$stack" || status=1
  return "$status"
}

if [[ -n ${CLOUDS_YAML:-} ]]; then
  export OS_CLIENT_CONFIG_FILE=$scratch/clouds.yaml
  printf '%s\n' "$CLOUDS_YAML" >"$OS_CLIENT_CONFIG_FILE"
  unset CLOUDS_YAML
fi

case $#:${1:-} in
  1:install) install ;;
  2:preview | 2:deploy | 2:drift | 2:conformance | 2:nightly)
    stack=$2
    "$1"
    ;;
  *) fail "usage: ci.sh install | ci.sh preview|deploy|drift|conformance|nightly STACK" ;;
esac
