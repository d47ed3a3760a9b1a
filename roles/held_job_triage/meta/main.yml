---
galaxy_info:
  author: poolops maintainers
  description: Release, resubmit, remove or leave held HTCondor jobs by rules
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
