---
version: 3
images:
  base_image:
    # Put an image of AlmaLinux, Rocky or CentOS Stream 9 here.
    name: registry.example.org/almalinux:9
dependencies:
  python_interpreter: {package_system: python3.12, python_path: /usr/bin/python3.12}
  ansible_core: {package_pip: ansible-core>=2.16}
  ansible_runner: {package_pip: ansible-runner}
  # The collection brings its own list of Python packages.
  galaxy: collections/requirements.yml
  system: [openssh-clients]
additional_build_steps:
  prepend_galaxy: ["RUN $PKGMGR install -y git-core"]
