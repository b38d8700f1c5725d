# shellcheck shell=bash disable=SC2034
# The broker's scripts need the erl beside them, so tests run them from .lab/tools/rabbitmq.
programs=(rabbitmq-server)
install() { conda_packages "$1" rabbitmq-server=4.2.5; }
