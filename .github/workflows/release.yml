# Pushing the tag vX.Y.Z publishes that release. The SDKs fetch their plugin from this repository's releases, unless the
# repository's variable DOWNLOAD_URL names another place, to which you then copy the archives.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: write

concurrency: release-${{ github.ref }}

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          # What is released is built from the tag alone.
          cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: make check-generated
      - run: scripts/release
        env:
          GH_TOKEN: ${{ github.token }}
          DOWNLOAD_URL: ${{ vars.DOWNLOAD_URL }}
