#!/bin/sh
# Runs before the user data's commands. It does what the maker of a prepared image would have done, but needs a kernel for.
set -eu
echo ', +' | sfdisk --quiet --force --no-reread -N 1 /dev/vda
partx --update /dev/vda
resize2fs /dev/vda1
ctr --namespace k8s.io images import /opt/lab/every-node.tar
if [ -d /etc/openstackx/pki ]; then ctr --namespace k8s.io images import /opt/lab/control-plane.tar; fi
# It has the pod network's manifest, and no image: a pull would fail.
busybox httpd -p 127.0.0.1:5000 -h /opt/lab/www
