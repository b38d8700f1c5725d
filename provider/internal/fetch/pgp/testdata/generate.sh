#!/usr/bin/env bash
# Makes the keys and signatures in this folder with GnuPG. The keys date from 2024-01-01, the signatures from 2024-06-01.
set -euo pipefail
cd "$(dirname "$0")"
GNUPGHOME=$(mktemp -d)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT

at() { gpg --batch --yes --quiet --pinentry-mode loopback --passphrase '' --faked-system-time "$1T000000!" "${@:2}"; }
fingerprint() { gpg --with-colons --list-keys "=$1" | awk -F: '$1 == "fpr" { print $10; exit }'; }
public() { gpg --armor --export "=$1" >"${2:-$1}.key"; }
sign() { at 20240601 --local-user "=$1" --output "$2" "${@:3}" SUMS; }

printf '%064d *disk.img\n- a line that needs escaping\n' 1 >SUMS
at 20240101 --quick-generate-key rsa rsa2048 sign never
at 20240101 --quick-generate-key other ed25519 sign never
at 20240101 --quick-generate-key revoked ed25519 sign never
at 20240101 --quick-generate-key expiring ed25519 sign 1y
at 20240101 --quick-generate-key subkey ed25519 cert never
at 20240101 --quick-add-key "$(fingerprint subkey)" ed25519 sign never
for key in rsa other revoked expiring subkey; do
  public $key
  sign $key $key.asc --armor --detach-sign
done
gpg --export =rsa =other >keyring.gpg
sign rsa binary.sig --detach-sign
sign rsa text.asc --armor --textmode --detach-sign
sign rsa sha1.asc --armor --digest-algo SHA1 --detach-sign
sign rsa short-lived.asc --armor --default-sig-expire 1d --detach-sign
sign rsa clear.asc --clearsign
sign other both.asc --armor --local-user =rsa --detach-sign

sed 's/^:-----/-----/' "$GNUPGHOME/openpgp-revocs.d/$(fingerprint revoked).rev" | at 20240701 --import
public revoked revoked-after
at 20240701 --quick-set-expire "$(fingerprint expiring)" 10y
public expiring expiring-after
printf '%s\n' 'key 1' revkey y 0 '' y save | at 20240701 --no-tty --command-fd 0 --edit-key =subkey
public subkey subkey-after
