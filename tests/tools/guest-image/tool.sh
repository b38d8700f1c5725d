# shellcheck shell=bash disable=SC2034,SC2154
# PREFIX/lab-guest.qcow2: a bootable Debian 12 disk with what Debian's own cloud images have, less AppArmor.
# It is built without root and without subordinate user IDs: one user namespace, and fakeroot for file owners.
programs=()

SUITE=bookworm
PACKAGES=(
  linux-image-cloud-amd64 grub-pc-bin init udev dbus libpam-systemd systemd-resolved libnss-myhostname netplan.io
  netbase apt cloud-init unattended-upgrades openssh-server sudo iproute2 iptables e2fsprogs fdisk zstd mawk fakeroot
)

# download WORK leaves the packages, with all that they need, in WORK/archives.
download() {
  local mirror
  # shellcheck disable=SC2016
  mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | sed -n '\#/debian/$#{p;q}')}
  [[ -n $mirror ]] || {
    echo "apt has no Debian source on this system; set DEBIAN_MIRROR to the URL of a Debian mirror" >&2
    return 1
  }
  debian_packages "$1/keyring" debian-archive-keyring
  echo "deb [signed-by=$1/keyring/root/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $SUITE main" >"$1/sources.list"
  : >"$1/status"
  debian_download "$1" -o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::status="$1/status" -o APT::Architecture=amd64 '?essential' usr-is-merged "${PACKAGES[@]}"
}

install() {
  local work=$1/work folder package
  mkdir -p "$work/root/usr" "$work/out"
  download "$work"

  # Unpacked once from outside, the packages are enough of a system to install themselves.
  for folder in bin sbin lib lib64; do
    mkdir "$work/root/usr/$folder"
    ln -s "usr/$folder" "$work/root/$folder"
  done
  for package in "$work"/archives/*.deb; do
    [[ $package == */linux-image-* ]] || dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --no-same-owner -C "$work/root"
  done
  "$lab/bin/bwrap" --unshare-all --uid 0 --gid 0 --cap-add CAP_DAC_OVERRIDE --die-with-parent --bind "$work/root" / --proc /proc --dev /dev \
    --tmpfs /mnt --bind "$work" /mnt/work --ro-bind "$PWD" /mnt/recipe --chdir / \
    --clearenv --setenv PATH /usr/sbin:/usr/bin --setenv FAKEROOTDONTTRYCHOWN 1 \
    fakeroot-sysv bash /mnt/recipe/assemble.sh >"$work/log" 2>&1 || {
    tail -n 30 "$work/log" >&2
    return 1
  }
  "$lab/bin/qemu-img" convert -c -f raw -O qcow2 "$work/out/disk.raw" "$1/lab-guest.qcow2"
  rm -rf "$work"
}
