#!/bin/sh
# Makes sshd obey our settings: apply-sshd.sh SSHD_CONFIG OUR_SETTINGS PORT
config=$1 ours=$2 port=$3

# OpenSSH before 8.5 logs where a jump leads only at a debug level.
if sshd -t -f /dev/null -o LogVerbose=none 2>&1 | grep -qi 'bad configuration option'; then
  sed -i '/^LogVerbose /d; s/^LogLevel .*/LogLevel DEBUG1/' "$ours"
fi

# OpenSSH before 8.2 reads no sshd_config.d. The first value of a setting holds, and a Match block must come last.
if [ -f "$config" ] && ! grep -qi '^Include[[:space:]].*sshd_config\.d/' "$config"; then
  joined=$(sed '/^Match /,$d' "$ours" && cat "$config" && echo && sed -n '/^Match /,$p' "$ours") &&
    printf '%s\n' "$joined" >"$config"
fi

label_port() {
  command -v semanage >/dev/null &&
    { semanage port -a -t ssh_port_t -p tcp "$port" || semanage port -m -t ssh_port_t -p tcp "$port"; }
}
# Many images enforce SELinux and lack semanage. A module cannot relabel a port that the policy already names, such as
# 443, so this one allows any port. It is named after its file, and a module's name must start with a letter.
if [ "$port" != 22 ] && ! label_port && command -v semodule >/dev/null; then
  module=${ours%/*}/openstackx_sshd.cil
  echo '(allow sshd_t port_type (tcp_socket (name_bind)))' >"$module" && semodule -i "$module"
fi
if [ "$port" != 22 ] && systemctl is-active --quiet firewalld; then
  firewall-cmd --permanent --add-port="$port/tcp" && firewall-cmd --add-port="$port/tcp"
fi

# Where systemd listens for sshd, it learns the port at a reload.
if systemctl is-active --quiet ssh.socket; then
  systemctl daemon-reload
  systemctl restart ssh.socket
fi
systemctl restart ssh 2>/dev/null || systemctl restart sshd
