---
name: Test
"on":
  push: {branches: [main]}
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        target: [test, acceptance, test-matrix]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # As root, for the tests on hosts with systemd
      - name: Run make
        run: sudo env "PATH=$PATH" make ${{ matrix.target }}
