# shellcheck shell=bash disable=SC2034
# ORC's controller, and its installer as PREFIX/install.yaml. Upgrades start from v2.4.0, whose installer is
# PREFIX/install-v2.4.0.yaml. Versions and flags follow ../pulumi-resource-kubernetes.
programs=(orc-manager)
install() {
  local tree unoptimised=() orc=github.com/k-orc/openstack-resource-controller/v2
  for tree in k8s.io/{api,apiserver,apiextensions-apiserver} \
    k8s.io/client-go/{applyconfigurations,informers,kubernetes,listers} sigs.k8s.io/controller-runtime \
    github.com/google/cel-go "$orc"; do
    unoptimised+=("-gcflags=$tree/...=-N -l -dwarf=false")
  done
  go_program "$1/bin/manager" "$orc/cmd/manager" "" "${unoptimised[@]}"
  go_program "$1/bin/manager-v2.4.0" "$orc/cmd/manager" "" "${unoptimised[@]}" -modfile=v2.4.0.mod
  cat "$(go list -m -f '{{.Dir}}' "$orc")/dist/install.yaml" >"$1/install.yaml"
  cat "$(go list -modfile=v2.4.0.mod -m -f '{{.Dir}}' "$orc")/dist/install.yaml" >"$1/install-v2.4.0.yaml"
  sed "s|@PREFIX@|$1|" orc-manager >"$1/bin/orc-manager"
  chmod +x "$1/bin/orc-manager"
}
