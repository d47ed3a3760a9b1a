#!/bin/sh
# usage: enter.sh PID COMMAND...: runs the command in the host whose systemd descends from that process
pid=$1
shift
until [ "$(cat "/proc/$pid/comm" 2>/dev/null)" = systemd ]; do
    pid=$(cut -d ' ' -f 1 "/proc/$pid/task/$pid/children" 2>/dev/null)
    [ -n "$pid" ] || { echo "the host is down" >&2; exit 255; }
done
exec nsenter --target "$pid" --all --root --wd env -i HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin "$@"
