# shellcheck shell=bash disable=SC2034
# A part of the lab is a folder with up.sh and down.sh. It keeps its state, and the `env` file that it
# contributes to .lab/env, in LAB_DIR. Checkouts that set the same LAB_STATE share one lab.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
STATE=${LAB_STATE:-$ROOT/.lab}
PARTS=(openstack kubernetes)
