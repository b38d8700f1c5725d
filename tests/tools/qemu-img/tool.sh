# shellcheck shell=bash disable=SC2034
programs=(qemu-img)
users_copy() { on_path "$1"; }

# Unpacks the distribution's package, with the libraries that this system lacks. Needs no root.
install() {
  command -v apt-get >/dev/null || {
    echo "qemu-img is missing: install your system's qemu-img or qemu-utils package" >&2
    return 1
  }
  local package work=$1/apt
  local apt=(apt-get -qq -o Debug::NoLocking=1 -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work")
  mkdir -p "$work/lists/partial" "$work/archives/partial" "$1/bin"
  "${apt[@]}" update
  "${apt[@]}" install --download-only --reinstall --no-install-recommends qemu-utils
  for package in "$work"/archives/*.deb; do
    dpkg --extract "$package" "$1/root"
  done
  rm -rf "$work"

  local libraries
  libraries=$(find "$1/root" -name 'lib*.so*' -printf '%h\n' | sort -u | paste -sd :)
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$1/root/usr/bin/qemu-img" >"$1/bin/qemu-img"
  chmod +x "$1/bin/qemu-img"
  "$1/bin/qemu-img" --version
}
