# shellcheck shell=bash disable=SC2034
programs=(tsc)
install() {
  mkdir -p "$1/bin"
  cp package.json package-lock.json "$1"
  npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --silent
  ln -s ../node_modules/.bin/tsc "$1/bin/tsc"
}
