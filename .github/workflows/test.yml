name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-24.04
    # Ubuntu's chromium is only a snap, so the checks run on Debian.
    container: python:3.11-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # A test that needs a tool which the runner lacks skips, and says so.
  systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, tests: tests }
          - { os: ubuntu-24.04-arm, tests: tests }
          - { os: macos-26, tests: tests }
          - { os: windows-2025, tests: "@.ci/windows-tests" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes clang lld llvm libclang-rt-dev libzstd-dev zlib1g-dev
      - if: runner.os == 'macOS'
        run: brew install lld pkgconf zstd
      - run: python -m pip install '.[test]'
      - run: aug-lsp --check --strict --format github examples
      - run: python -m pytest --numprocesses auto --dist loadfile --ignore tests/install --ignore tests/editors ${{ matrix.tests }}
