name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # One abi3 wheel a platform serves Python 3.15 and later.
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: universal2-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --locked --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: dist
      - uses: astral-sh/setup-uv@v7
      - name: Install the wheel with the locked dependencies
        run: |
          uv sync --locked --no-install-project --python 3.15
          uv pip install --no-deps dist/*.whl
      - run: uv run --no-sync dumpcore triage fixtures
      - run: uv run --no-sync pytest

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  cdb:
    # The windows-2025 image has no Debugging Tools for Windows.
    runs-on: windows-2022
    timeout-minutes: 30
    env:
      DUMP_MCP_CDB_PATH: C:\Program Files (x86)\Windows Kits\10\Debuggers\x64\cdb.exe
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - name: Fail, rather than skip the test, if cdb is missing
        run: test -f "$DUMP_MCP_CDB_PATH"
      - run: uv run --locked pytest tests/cdb -k real_cdb -rs
