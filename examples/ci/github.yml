# Copy to .github/workflows/infrastructure.yml. It suits a project in Python, Go or YAML. Each GitHub environment has the
# secrets CLOUDS_YAML, PULUMI_CONFIG_PASSPHRASE and, for a cluster, KUBECONFIG_YAML. Each stack has a passphrase of its own:
#
#   dev, staging, prod            credentials that write; limited to the branch main
#   dev-read                      read-only credentials; open to pull requests
#   staging-read, prod-read       read-only credentials; limited to the branch main
#   staging-review, prod-review   read-only credentials; with required reviewers
name: infrastructure

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read
  pull-requests: write # for the summary

# A new push to a pull request ends its earlier previews. A deployment is never cancelled half way, and never runs beside
# another. The nightly check has a group of its own, or it would take a waiting deployment's place.
concurrency:
  group: infrastructure-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # Only for an SDK that does not know where its plugin is, or to pin the plugin's digest. Each may be a list.
  OPENSTACKX_ARCHIVE: ${{ vars.OPENSTACKX_ARCHIVE }}
  OPENSTACKX_SHA256: ${{ vars.OPENSTACKX_SHA256 }}
  GOPRIVATE: ${{ vars.GOPRIVATE }}
  SCS_CONFORMANCE: ${{ vars.SCS_CONFORMANCE }}

jobs:
  pulumi:
    runs-on: ubuntu-latest
    strategy:
      # One stack after the other, and a deployment stops at the first that fails.
      max-parallel: 1
      fail-fast: ${{ github.event_name == 'push' }}
      matrix:
        # A preview runs its author's code with the stack's passphrase, so only dev's needs no approval.
        stack: ${{ fromJSON(github.event_name == 'pull_request' && '["dev"]' || '["dev", "staging", "prod"]') }}
    environment: ${{ matrix.stack }}${{ github.event_name != 'push' && '-read' || '' }}
    env:
      STACK: ${{ matrix.stack }}
      CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
      KUBECONFIG_YAML: ${{ secrets.KUBECONFIG_YAML }}
      # The log shows a variable, so a URL with a password must be a secret.
      PULUMI_BACKEND_URL: ${{ secrets.PULUMI_BACKEND_URL || vars.PULUMI_BACKEND_URL }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      GITHUB_TOKEN: ${{ github.token }}
      # For an SDK, and a plugin, from another private repository.
      GIT_CREDENTIALS: ${{ secrets.GIT_CREDENTIALS }}
      GH_RELEASES_TOKEN: ${{ secrets.GH_RELEASES_TOKEN }}
      GITLAB_RELEASES_TOKEN: ${{ secrets.GITLAB_RELEASES_TOKEN }}
    steps:
      - uses: actions/checkout@v5
      - if: hashFiles('requirements.txt', 'pyproject.toml') != ''
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: hashFiles('uv.lock') != ''
        run: pipx install uv
      - if: hashFiles('poetry.lock') != ''
        run: pipx install poetry
      - if: hashFiles('go.mod') != ''
        uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ^3.277.0
      - run: ci/ci.sh install
      - if: github.event_name == 'pull_request'
        run: ci/ci.sh preview "$STACK"
      - if: github.event_name == 'push'
        run: ci/ci.sh deploy "$STACK"
      - if: github.event_name == 'schedule'
        run: ci/ci.sh nightly "$STACK"

  # It waits until a reviewer lets it use the environment, so that its summary is there before the merge is approved.
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stack: [staging, prod]
    environment: ${{ matrix.stack }}-review
    env:
      STACK: ${{ matrix.stack }}
      CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
      KUBECONFIG_YAML: ${{ secrets.KUBECONFIG_YAML }}
      # The log shows a variable, so a URL with a password must be a secret.
      PULUMI_BACKEND_URL: ${{ secrets.PULUMI_BACKEND_URL || vars.PULUMI_BACKEND_URL }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      GITHUB_TOKEN: ${{ github.token }}
      # For an SDK, and a plugin, from another private repository.
      GIT_CREDENTIALS: ${{ secrets.GIT_CREDENTIALS }}
      GH_RELEASES_TOKEN: ${{ secrets.GH_RELEASES_TOKEN }}
      GITLAB_RELEASES_TOKEN: ${{ secrets.GITLAB_RELEASES_TOKEN }}
    steps:
      - uses: actions/checkout@v5
      - if: hashFiles('requirements.txt', 'pyproject.toml') != ''
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: hashFiles('uv.lock') != ''
        run: pipx install uv
      - if: hashFiles('poetry.lock') != ''
        run: pipx install poetry
      - if: hashFiles('go.mod') != ''
        uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ^3.277.0
      - run: ci/ci.sh install
      - run: ci/ci.sh preview "$STACK"
