# shellcheck shell=bash disable=SC2034
programs=(node)
users_copy() {
  local path
  path=$(on_path node) && at_least 22.0.0 "$("$path" --version)" && echo "$path"
}
install() { conda_packages "$1" nodejs=22; }
