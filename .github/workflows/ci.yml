name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # The minimum supported Rust version, on the Debian release whose packages .ci/run installs.
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v7
      - run: git config --global safe.directory "$PWD"
      - run: apt-get update && apt-get install --yes python3-venv
      - run: .ci/run
      - run: .ci/rebuilds
