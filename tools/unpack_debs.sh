#!/bin/sh
# usage: unpack_debs.sh FOLDER PACKAGE...
# Unpacks packages of this machine's distribution into FOLDER. It needs no root and leaves apt's state alone.
set -eu
target=$1
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
mkdir -p "$scratch/lists/partial"
cd "$scratch"
apt() { apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" "$@"; }

# A third party's source that fails does not matter; a missing package fails the download.
apt update >/dev/null 2>&1 || true
apt download "$@"
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$target"
done
