#!/bin/sh
# usage: boot.sh TREE NAME, in a folder with upper/, work/ and root/, and in a mount namespace of its own
set -eu
mount -t overlay overlay -o "lowerdir=$1,upperdir=upper,workdir=work" root
mount -t tmpfs tmpfs /run
# A cgroup of its own, so that several hosts can run at once
hierarchy=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
group=$hierarchy/$(basename "$PWD")
mkdir "$group"
echo "$group" > cgroup
echo 0 > "$group/cgroup.procs"
export LD_LIBRARY_PATH="$NSPAWN_LIBRARIES" SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1
# 133 is how it tells of a reboot.
while
    status=0
    unshare --cgroup --mount sh -c 'umount -R /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup; exec "$@"' sh \
        systemd-nspawn --boot --directory root --machine "$2" --register=no --keep-unit --private-network \
        --resolv-conf=off --console=passive || status=$?
    [ "$status" = 133 ]
do :; done
