---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: renew_tokens
description: Keep a token on each host fresh, signed on the central manager
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_token_identity
    type: text
    required: true
    question_name: Identity
    min: 0
    max: 100000
  - variable: poolops_token_path
    type: text
    required: true
    question_name: The token's file, such as /etc/condor/tokens.d/pool
    min: 0
    max: 100000
  - variable: poolops_token_scopes
    type: text
    required: false
    question_name: Scopes (all for no limit; empty to keep them)
    min: 0
    max: 100000
  - variable: poolops_token_lifetime
    type: text
    required: false
    question_name: Lifetime
    min: 0
    max: 100000
  - variable: poolops_token_owner
    type: text
    required: false
    question_name: Owner
    min: 0
    max: 100000
  - variable: poolops_token_signer
    type: text
    required: false
    question_name: The host with the signing key (empty for the central manager)
    min: 0
    max: 100000
