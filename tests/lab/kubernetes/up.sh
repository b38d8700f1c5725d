#!/usr/bin/env bash
# Starts an empty Kubernetes cluster in LAB_DIR, unless one is already running there.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../../..")
# shellcheck source=tests/lab/kubernetes/common.sh
source "$here/common.sh"

run=$LAB_DIR/cluster
bin=$root/.lab/bin

all_alive() {
  local service
  for service in "${SERVICES[@]}"; do
    alive "$service" || return
  done
}

# Gives pods the images' launchers and the programs that those call. A running cluster takes them up too.
publish_images() {
  mkdir -p "$LAB_DIR/images" "$LAB_DIR/programs"
  cp --remove-destination "$here"/images/* "$LAB_DIR/images/"
  ln -sf "$(realpath "$bin/kubectl")" "$(realpath "$bin/orc-manager")" "$LAB_DIR/images/shell-operator" "$LAB_DIR/programs/"
}

write_credentials() {
  local token
  token=$(openssl rand -hex 24)
  echo "$token,lab-admin,lab-admin,system:masters" >tokens.csv
  printf %s "$token" >token
  openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=lab -addext subjectAltName=IP:127.0.0.1,DNS:localhost \
    -keyout server.key -out server.crt 2>log/openssl.log
  cat >"$LAB_DIR/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab-admin}}]
clusters: [{name: lab, cluster: {server: "$API_URL", certificate-authority-data: $(base64 -w0 server.crt)}}]
users: [{name: lab-admin, user: {token: "$token"}}]
END
}

# start SERVICE PROGRAM ARGUMENT... A clean environment keeps the caller's proxy variables away.
start() {
  setsid env -i PATH=/usr/bin:/bin HOME="$run" "${@:2}" </dev/null >"log/$1.log" 2>&1 9>&- &
  identify $! >"$LAB_DIR/$1.pid"
  disown
}

# await SERVICE PATH waits until the API server answers at PATH.
await() {
  until "$bin/kubectl" --kubeconfig "$LAB_DIR/kubeconfig" get --raw "$2" >/dev/null 2>&1; do
    if ! alive "$1" || ((SECONDS > 300)); then
      echo "$1 did not start; the end of $run/log/$1.log:" >&2
      tail -n 20 "log/$1.log" >&2
      exit 1
    fi
    sleep 0.5
  done
}

"$root/tests/tools/ensure" kubernetes bubblewrap orc-manager pulumi-resource-kubernetes
lock
publish_images
if [[ -f $LAB_DIR/env ]] && all_alive; then
  echo "Kubernetes is already up"
  exit
fi

"$bin/bwrap" --unshare-user --unshare-pid --ro-bind / / --proc /proc true || {
  echo "the pod runner needs unprivileged user namespaces, which this system does not allow" >&2
  exit 1
}
stop_all
# A pod may have made a folder read-only, which only root could empty.
[[ ! -d $run ]] || chmod -R u+rwX "$run"
rm -rf "$run"
mkdir -p "$run/log"
chmod 700 "$LAB_DIR"
go -C "$root" build -o "$run/podrunner" ./tests/lab/kubernetes/podrunner

SECONDS=0
trap stop_all EXIT # a failed start leaves nothing running
cd "$run"
write_credentials
start etcd "$bin/etcd" --data-dir=etcd --unsafe-no-fsync \
  --listen-client-urls="$ETCD_URL" --advertise-client-urls="$ETCD_URL" \
  --listen-peer-urls="$ETCD_PEER_URL" --initial-advertise-peer-urls="$ETCD_PEER_URL" --initial-cluster="default=$ETCD_PEER_URL"
start kube-apiserver "$bin/kube-apiserver" --etcd-servers="$ETCD_URL" \
  --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port="$API_PORT" --endpoint-reconciler-type=none \
  --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
  --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=server.key \
  --service-account-signing-key-file=server.key --service-cluster-ip-range=192.0.2.0/24 \
  --kubelet-preferred-address-types=InternalIP
await kube-apiserver /readyz

# The one node sends no heartbeats, so nothing may evict its pods for that.
start kube-controller-manager "$bin/kube-controller-manager" --kubeconfig="$LAB_DIR/kubeconfig" \
  --controllers='*,-nodelifecycle' --leader-elect=false --secure-port=0 --root-ca-file=server.crt \
  --service-account-private-key-file=server.key --kube-api-qps=200 --kube-api-burst=400 --flex-volume-plugin-dir=volume-plugins
start podrunner "$run/podrunner" -server="$API_URL" -ca="$run/server.crt" -token="$run/token" -dir="$run/pods" \
  -images="$LAB_DIR/images" -programs="$LAB_DIR/programs" -bwrap="$(realpath "$bin/bwrap")" \
  -tools="$(dirname "$(realpath "$root/.lab/tools/orc-manager")")"
await podrunner /api/v1/nodes/lab
await kube-controller-manager /api/v1/namespaces/default/serviceaccounts/default
trap - EXIT

printf 'export KUBECONFIG=%q\n' "$LAB_DIR/kubeconfig" >"$LAB_DIR/env"
echo "Kubernetes is up after $SECONDS s"
