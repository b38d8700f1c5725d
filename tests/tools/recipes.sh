# shellcheck shell=bash
# What the tool.sh files build on. Each runs in its tool's folder.

# go_program OUTPUT PACKAGE [LDFLAGS [BUILD_FLAG...]] builds PACKAGE at the version that ./go.mod pins.
go_program() {
  GOGC=400 GOWORK=off go build -ldflags "-s -w ${3:-}" "${@:4}" -o "$1" "$2"
}

# conda_packages PREFIX SPEC... installs from conda-forge.
conda_packages() {
  local manager
  manager=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "${*:2} must come from conda-forge, which needs micromamba, mamba or conda on PATH" >&2
    return 1
  }
  "$manager" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# python_packages PREFIX makes a virtual environment with ./requirements.txt.
python_packages() {
  python3 -m venv "$1"
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
}

# debian_download WORK [APT_OPTION...] PACKAGE... leaves the distribution's packages, with what they need and this
# system lacks, in WORK/archives. It keeps package lists of its own, so it needs no root.
debian_download() {
  command -v apt-get >/dev/null || {
    echo "install your system's equivalent of the Debian package ${*:2}" >&2
    return 1
  }
  local work=$1 apt=(apt-get -qq -o Debug::NoLocking=1 -o Dir::State::Lists="$1/lists" -o Dir::Cache="$1")
  shift
  while [[ $1 == -o ]]; do
    apt+=("$1" "$2")
    shift 2
  done
  mkdir -p "$work/lists/partial" "$work/archives/partial"
  "${apt[@]}" update
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@"
}

# debian_packages PREFIX PACKAGE... unpacks what debian_download gets into PREFIX/root.
debian_packages() {
  local package
  debian_download "$1/apt" "${@:2}"
  mkdir -p "$1/bin"
  for package in "$1"/apt/archives/*.deb; do
    dpkg --extract "$package" "$1/root"
  done
  rm -rf "$1/apt"
}

# debian_program PREFIX PATH [ARGUMENT...] makes a program that debian_packages unpacked run with the libraries beside it.
debian_program() {
  local libraries wrapper=$1/bin/${2##*/}
  libraries=$(find "$1/root" -name 'lib*.so*' -printf '%h\n' | sort -u | paste -sd :)
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %s"$@"\n' "$libraries" "$(printf '%q ' "$1/root$2" "${@:3}")" >"$wrapper"
  chmod +x "$wrapper"
  "$wrapper" --version
}

# on_path PROGRAM prints the user's copy, passing over those that a lab put on PATH.
on_path() {
  type -aP "$1" | grep -v -m1 '/\.lab/bin/'
}

# at_least MINIMUM VERSION compares versions, with or without a leading v.
at_least() {
  printf '%s\n' "${1#v}" "${2#v}" | sort -C -V
}

# users_pulumi prints the user's CLI if it is recent enough.
users_pulumi() {
  local path
  path=$(on_path pulumi) && at_least 3.277.0 "$(PULUMI_SKIP_UPDATE_CHECK=true "$path" version)" && echo "$path"
}

# users_language_host PROGRAM prints the host that came with the user's CLI.
users_language_host() {
  local path
  path=$(users_pulumi) && echo "$(dirname "$(realpath "$path")")/$1"
}

# users_plugin NAME MINIMUM prints the user's newest installed resource plugin if it is recent enough.
users_plugin() {
  local folder
  folder=$(find "$HOME/.pulumi/plugins" -maxdepth 1 -type d -name "resource-$1-v*" 2>/dev/null | sort -V | tail -n 1)
  [[ -n $folder ]] && at_least "$2" "${folder##*-v}" && echo "$folder/pulumi-resource-$1"
}
