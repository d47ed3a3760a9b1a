#!/bin/sh
# usage: make_venv.sh PYTHON FOLDER
# Debian and Ubuntu ship Python without the part that puts pip into a new environment. Then pip's
# wheel is taken from the distribution's own package, which needs no root.
set -eu
python=$1
venv=$2

if "$python" -c 'import ensurepip; ensurepip.version()' 2>/dev/null && "$python" -m venv "$venv"; then
    exit 0
fi

"$python" -m venv --clear --without-pip "$venv"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
sh "$(dirname "$0")/unpack_debs.sh" "$scratch" python3-pip-whl
wheel=$(echo "$scratch"/usr/share/python-wheels/pip-*.whl)
"$venv/bin/python" "$wheel/pip" install --quiet --no-index "$wheel"
