name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_TERM_COLOR: always

jobs:
  xtask:
    name: ${{ matrix.task }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        task: [ci, python, mpi, package, cross, fuzz --seconds 20]
    steps:
      - uses: actions/checkout@v5
        with:
          # `package` installs from the checkout as a git source, which must not be shallow.
          fetch-depth: 0
          persist-credentials: false
      - run: rustup toolchain install
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ strategy.job-index }}
      - if: matrix.task == 'python' || matrix.task == 'package'
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: matrix.task == 'mpi'
        run: sudo apt-get update && sudo apt-get install --yes libopenmpi-dev openmpi-bin libclang-dev
      - if: startsWith(matrix.task, 'fuzz')
        run: cargo install --locked cargo-fuzz
      - run: cargo xtask ${{ matrix.task }}
      - if: matrix.task == 'ci'
        run: cargo run -p recognizer --profile quick

  wheels:
    name: wheel for ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --manifest-path crates/trainyard-py/Cargo.toml --out dist
          manylinux: "2_28"
      - run: |
          pip install dist/*.whl
          trainyard score samples/ref.txt samples/hyp.txt
          python -c "import trainyard; trainyard.Regressor().fit([[0], [1]], [0, 1])"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist
