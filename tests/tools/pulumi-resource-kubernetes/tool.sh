# shellcheck shell=bash disable=SC2034
# go.mod has the versions of ../pulumi and ../orc-manager wherever they overlap, and the two Kubernetes tools leave
# the same bulky packages unoptimised, so that the builds share what they compile. Only Pulumi itself is older:
# the provider does not compile against the current one.
programs=(pulumi-resource-kubernetes)
users_copy() { users_plugin kubernetes 4.25.0; }
install() {
  local tree module unoptimised=()
  for tree in k8s.io/{api,apiserver,apiextensions-apiserver,cli-runtime,kubectl} \
    k8s.io/client-go/{applyconfigurations,informers,kubernetes,listers} sigs.k8s.io/{controller-runtime,kustomize} \
    github.com/google/cel-go helm.sh oras.land github.com/pulumi/pulumi-kubernetes; do
    unoptimised+=("-gcflags=$tree/...=-N -l -dwarf=false")
  done
  go_program "$1/bin/pulumi-resource-kubernetes" . "" "${unoptimised[@]}"
  module=$(go list -m -f '{{.Dir}}' github.com/pulumi/pulumi-kubernetes/provider/v4)
  cat "$module/cmd/pulumi-resource-kubernetes/schema.json" >"$1/bin/schema.json"
}
