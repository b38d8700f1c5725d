#!/bin/sh
# Lists who asked to jump where, from sshd's log. Arguments go to journalctl, such as --since yesterday.
journalctl -q -o short-iso -t sshd -t sshd-session "$@" | awk '
  $4 == "Accepted" { who[$3] = $7 }
  / User child is on pid / { child = $3; sub(/\[.*/, "[" $NF "]:", child); who[child] = who[$3] }
  /server_request_direct_tcpip.*: originator / { print $1, who[$3], $(NF - 2) ":" $NF }'
