#!/usr/bin/env bash
# The steps of a pipeline, for a project in any language. Run it in the Pulumi project's folder.
#
#   ci.sh install             install the project's packages, the SDK among them, and their plugins
#   ci.sh preview STACK       show what a deployment would do, and post a summary to the pull request
#   ci.sh deploy STACK        deploy, and undo changes made by hand
#   ci.sh drift STACK         fail if a deployment would do anything
#   ci.sh conformance STACK   fail if the stack's cloud breaks the SCS flavor or image standards
#   ci.sh nightly STACK       drift and conformance; SCS_CONFORMANCE=false leaves out the second
#
# Only deploy changes the cloud or the state. CLOUDS_YAML, KUBECONFIG_YAML and GIT_CREDENTIALS may hold those files' text.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
temporary=("$scratch")
credentials=

# The exit codes. 10 is also Pulumi's, for a deployment that has done all it could.
readonly BROKEN=1 DRIFT=2 NONCONFORMING=3 UNMET=10

# Other programs use those codes too, so whatever fails without a verdict is a broken job.
verdict=
finish() {
  local status=$?
  rm -rf "${temporary[@]}"
  ((status == 0)) || [[ -n $verdict ]] || echo "the job is broken: a command failed; see above" >&2
  exit $((status == 0 ? 0 : ${verdict:-BROKEN}))
}
trap finish EXIT
# A cancelled job lets Pulumi end its step, with the credentials still in place.
trap 'exit 1' INT TERM

# conclude CODE MESSAGE
conclude() {
  echo "$2" >&2
  verdict=$1
  exit "$1"
}

broken() { conclude $BROKEN "${stack:+$stack: }the job is broken: $1"; }

# Any step may fetch a plugin from a release, and the token that posts the summary can read no other repository's.
# Each host has its own variable, because Pulumi also sends GITHUB_TOKEN to GitHub for the official plugins.
pulumi() {
  GITHUB_TOKEN=${GH_RELEASES_TOKEN:-${GITHUB_TOKEN:-}} GITLAB_TOKEN=${GITLAB_RELEASES_TOKEN:-${GITLAB_TOKEN:-}} command pulumi "$@"
}

install() {
  [[ -z ${OPENSTACKX_ARCHIVE:-}${OPENSTACKX_SHA256:-} ]] || install_archives
  pulumi install --non-interactive || broken "pulumi install failed; see above"
}

# An upgrade needs two versions: the program's, and the one that the state names.
install_archives() {
  local urls digests i
  IFS=$' \t\r\n' read -rd '' -a urls <<<"${OPENSTACKX_ARCHIVE:-}" || true
  ((${#urls[@]})) || broken "OPENSTACKX_SHA256 pins nothing by itself; set OPENSTACKX_ARCHIVE to the URL of the plugin's archive"
  mapfile -t digests < <(grep -owE '[0-9a-fA-F]{64}' <<<"${OPENSTACKX_SHA256:-}")
  ((${#urls[@]} == ${#digests[@]})) || broken "set OPENSTACKX_SHA256 to one digest for each archive in OPENSTACKX_ARCHIVE, in the same order"
  for i in "${!urls[@]}"; do
    install_archive "${urls[i]}" "${digests[i]}"
  done
}

# install_archive URL DIGEST
install_archive() {
  [[ $1 =~ openstackx-v([^/]+)-linux-[a-z0-9]+\.tar\.gz ]] ||
    broken "OPENSTACKX_ARCHIVE must name a file like pulumi-resource-openstackx-v1.2.3-linux-amd64.tar.gz"
  local version=${BASH_REMATCH[1]} archive=$scratch/plugin.tar.gz
  curl --fail --silent --show-error --location --retry 3 --output "$archive" "$1"
  sha256sum --check --status <<<"$2  $archive" ||
    broken "the archive at OPENSTACKX_ARCHIVE does not match OPENSTACKX_SHA256, for version $version"
  pulumi plugin install resource openstackx "$version" --file "$archive" --reinstall
}

# run_preview [FLAG...] sets status, and leaves the text in $scratch/log and the engine's events in $scratch/events.
# The variable unlocks --event-log, as it does for Pulumi's Automation API.
run_preview() {
  status=0
  : >"$scratch/events"
  PULUMI_DEBUG_COMMANDS=true pulumi preview --stack "$stack" --non-interactive --color never --refresh --diff \
    --event-log "$scratch/events" "$@" 2>&1 | tee "$scratch/log" || status=$?
}

# setting NAME prints a top-level setting of the project.
setting() { sed -nE "s/^$1: *[\"']?([^\"'#[:space:]]+).*/\1/p" Pulumi.y*ml 2>/dev/null | head -n 1 || true; }

preview() {
  run_preview
  # A failure is posted too, or the summary of an earlier commit would stand for this one.
  CREDENTIAL_FILES=$credentials python3 -B "$here/post.py" "$(setting name)/$stack" "$status" "$scratch/events" "$scratch/log" ||
    broken "the summary could not be posted; see above"
  ((status == 0)) || broken "the preview failed; see above"
}

deploy() {
  status=0
  pulumi up --stack "$stack" --non-interactive --refresh --diff --yes || status=$?
  case $status in
    0) ;;
    "$UNMET") conclude $UNMET "$stack: all that could be deployed is, but something cannot be made true; see the errors above" ;;
    *) broken "the deployment failed; see above" ;;
  esac
}

drift() {
  local unexpected_changes=7 unmet unchecked changes
  run_preview --expect-no-changes
  unmet=$(sed -n 's/.*the update will deploy everything else, and then fail: /\n  /p' "$scratch/log" | sort -u)
  unchecked=$(sed -n 's/.*warning: \(.*not checked for drift\)/\n  \1/p' "$scratch/log" | sort -u)
  # Pulumi also counts the steps that only record what is unmet.
  changes=$(python3 -B "$here/summary.py" "$scratch/events")
  if ((status == 0)); then
    echo "$stack: no drift${unchecked:+ in what could be checked:$unchecked}"
  elif ((status != unexpected_changes)); then
    broken "the preview failed, so drift was not checked; see above"
  elif [[ -n $unmet && $changes == 0 ]]; then
    conclude $UNMET "$stack: no drift, but something cannot be made true:$unmet"
  else
    conclude $DRIFT "$stack: drift: the changes above were made by hand, are a new upstream image, or are not deployed yet${unmet:+. Also, something cannot be made true:$unmet}"
  fi
}

# The check is a program of its own on a throwaway state, so that its findings never stand in a deployment's way.
conformance() {
  local file failed=() check=(pulumi --cwd "$scratch/conformance" --non-interactive --color never)
  cp -R "$here/conformance" "$scratch"
  python3 -B "$here/clouds.py" "$stack" "$scratch/conformance" || broken "the stack's clouds could not be found; see above"
  # The program names no source for the plugin, so it must use the one that is installed.
  export PULUMI_BACKEND_URL=file://$scratch PULUMI_CONFIG_PASSPHRASE=throwaway PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true
  for file in "$scratch"/conformance/Pulumi.*.yaml; do
    file=$(basename "$file" .yaml)
    "${check[@]}" stack init "${file#Pulumi.}" >/dev/null
    if ! "${check[@]}" preview --stack "${file#Pulumi.}" 2>&1 | tee "$scratch/log"; then
      grep -q 'the cloud at .* does not conform' "$scratch/log" || broken "conformance was not checked; see above"
      failed+=("$file")
    fi
  done
  ((${#failed[@]} == 0)) || conclude $NONCONFORMING "$stack: the cloud does not conform to the SCS standards; see above"
}

# Each check runs as a process of its own, so that one's failure does not hide the other's. The lower code wins.
nightly() {
  local first=0 second=0
  "$BASH" "$0" drift "$stack" || first=$?
  [[ ${SCS_CONFORMANCE:-true} == false ]] || "$BASH" "$0" conformance "$stack" || second=$?
  verdict=$((first == 0 || (second != 0 && second < first) ? second : first))
  exit "$verdict"
}

# save VARIABLE FILE moves a variable's text to a file that only this user can read. GitLab's file variables hold a path.
save() {
  local text=${!1}
  [[ $text != /* || ! -f $text ]] || text=$(<"$text")
  (umask 077 && printf '%s\n' "$text" >"$2")
  temporary+=("$2")
  credentials+=$text$'\n'
  unset "$1"
}

if [[ -n ${CLOUDS_YAML:-} ]]; then
  export OS_CLIENT_CONFIG_FILE=$scratch/clouds.yaml
  save CLOUDS_YAML "$OS_CLIENT_CONFIG_FILE"
fi
if [[ -n ${KUBECONFIG_YAML:-} ]]; then
  # An explicit kubernetes.Provider saves this path in the state, so it is the same in every job: relative to the program.
  export KUBECONFIG=.ci-kubeconfig
  program=$(setting main)
  [[ -d $program ]] || program=$(dirname "$program")
  save KUBECONFIG_YAML "$program/$KUBECONFIG"
fi
if [[ -n ${GIT_CREDENTIALS:-} ]]; then
  save GIT_CREDENTIALS "$scratch/git-credentials"
  count=${GIT_CONFIG_COUNT:-0}
  export GIT_CONFIG_COUNT=$((count + 1)) "GIT_CONFIG_KEY_$count=credential.helper" "GIT_CONFIG_VALUE_$count=store --file=$scratch/git-credentials"
fi

stack=${2:-}
case $#:${1:-} in
  1:install) install ;;
  2:preview) preview ;;
  2:deploy) deploy ;;
  2:drift) drift ;;
  2:conformance) conformance ;;
  2:nightly) nightly ;;
  *) conclude $BROKEN "usage: ci.sh install | ci.sh preview|deploy|drift|conformance|nightly STACK" ;;
esac
