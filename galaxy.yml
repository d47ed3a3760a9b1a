---
namespace: poolops
name: htcondor
version: 0.3.0
readme: README.md
authors:
  - poolops maintainers
description: Operate HTCondor pools from Ansible, with check mode and every write read back
license:
  - GPL-3.0-or-later
tags:
  - htcondor
  - infrastructure
  - monitoring
  - linux
# Galaxy requires an address; this reserved one stands until the project has a public home.
repository: https://example.org/poolops/htcondor
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - build
  - cli
  - dist
  - extensions/molecule
  - pyproject.toml
  - tests
  - tools
