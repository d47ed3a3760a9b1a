#!/bin/sh
# Runs those tests of `ansible-test sanity` that download nothing, or the tests that are named.
# It wants the collection under ansible_collections, and takes no link for that, so it gets a copy.
set -eu
[ $# -gt 0 ] || set -- action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception \
  no-illegal-filenames no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
copy=$root/ansible_collections/poolops/htcondor
mkdir -p "$copy"
tar -c --exclude=__pycache__ README.md galaxy.yml extensions/eda meta playbooks plugins roles | tar -x -C "$copy"
cd "$copy"
# shellcheck disable=SC2046
ansible-test sanity --local --color no --python "$(python -c 'import sys; print(*sys.version_info[:2], sep=".")')" \
  $(printf -- '--test %s ' "$@")
