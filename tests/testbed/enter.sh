#!/bin/sh
# usage: enter.sh PID COMMAND...: runs the command in the host whose systemd descends from that process
pid=$1
shift
until [ "$(cat "/proc/$pid/comm" 2>/dev/null)" = systemd ]; do
    pid=$(cut -d ' ' -f 1 "/proc/$pid/task/$pid/children" 2>/dev/null)
    [ -n "$pid" ] || { echo "the host is down" >&2; exit 255; }
done
# A shutdown stops all processes of the host for a moment. nsenter then stops itself, and would never collect its child,
# without which the host cannot end.
while sleep 1 && kill -CONT $$; do :; done < /dev/null > /dev/null 2>&1 &
exec nsenter --target "$pid" --all --root --wd env -i HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin "$@"
