# shellcheck shell=bash disable=SC2034
programs=(ssh sshd ssh-keygen)
# Either all three are the user's or none is: sshd finds its helpers by its own version.
users_copy() { PATH=$PATH:/usr/sbin on_path "$1"; }
install() {
  conda_packages "$1" openssh=10.2p1
  [[ -e $1/bin/sshd ]] || ln -s ../sbin/sshd "$1/bin/sshd"
}
