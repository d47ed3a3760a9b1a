---
# What the latest release offered and today's product breaks on purpose. Empty this file when a release is frozen.
# Each key is the start of a loss, as a failing test prints it. Its value is some words of the entry in CHANGELOG.md
# that tells users what to do, such as:
#
#   "module job/options/max_jobs/default was 1000": "`max_jobs` is now 500"
"module token/options/key/default is gone": "keeps the scopes, lifetime, key and owner"
"commands/token/--key/default is gone": "keeps the scopes, lifetime, key and owner"
"sets/apel is gone": "only the sets `pool` and `selection`"
"sets/edits is gone": "only the sets `pool` and `selection`"
"sets/export is gone": "only the sets `pool` and `selection`"
"sets/glidein is gone": "only the sets `pool` and `selection`"
"sets/node is gone": "only the sets `pool` and `selection`"
"sets/resubmission is gone": "only the sets `pool` and `selection`"
"sets/search is gone": "only the sets `pool` and `selection`"
"sets/watcher is gone": "only the sets `pool` and `selection`"
