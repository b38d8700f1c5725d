# shellcheck shell=bash disable=SC2034
# Settings shared by up.sh and down.sh. The process bookkeeping is that of the OpenStack part.

# shellcheck source=tests/lab/openstack/common.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../openstack/common.sh"

# In the order in which they are stopped. Pods die with their runner.
SERVICES=(podrunner kube-controller-manager kube-apiserver etcd)
ETCD_URL=http://127.0.0.1:$((LAB_PORT + 10))
ETCD_PEER_URL=http://127.0.0.1:$((LAB_PORT + 11))
API_PORT=$((LAB_PORT + 12))
API_URL=https://127.0.0.1:$API_PORT
