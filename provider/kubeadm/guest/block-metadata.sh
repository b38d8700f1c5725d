#!/bin/sh
# The metadata service hands out the user data, so nothing on a node may reach it, not even root: a pod on the
# host's network can be root. cloud-init reads the config drive.
# These rules come before any CNI's, and hold for forwarded packets too. systemd-networkd removes all but the kernel's.
ip -6 rule add priority 1 to fe80::a9fe:a9fe protocol kernel prohibit
ip -4 rule add priority 1 to 169.254.169.254 protocol kernel prohibit
