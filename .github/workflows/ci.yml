name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: setup.cfg
      - name: Keep the compiled torch_scatter and torch_sparse
        uses: actions/cache@v4
        with:
          path: ~/.cache/pyg_hyper
          key: sparse-${{ runner.os }}-${{ hashFiles('Makefile', '.ci/sparse-extensions') }}
      - run: bash .ci/run

  versions:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.10", torch: "torch==2.11.0" }
          - { python: "3.13", torch: "torch==2.15.*" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make demo test TORCH="${{ matrix.torch }}"
