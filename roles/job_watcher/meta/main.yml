---
galaxy_info:
  author: poolops maintainers
  description: Run poolops watch as a systemd service beside a schedd
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
