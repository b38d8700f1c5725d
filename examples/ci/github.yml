# Copy to .github/workflows/infrastructure.yml. Each GitHub environment has the secrets CLOUDS_YAML and
# PULUMI_CONFIG_PASSPHRASE, and each stack has a passphrase of its own:
#
#   dev, staging, prod            credentials that write; limited to the branch main
#   dev-read                      read-only credentials; open to pull requests
#   staging-read, prod-read       read-only credentials; limited to the branch main
#   staging-review, prod-review   read-only credentials; with required reviewers
name: infrastructure

on:
  pull_request:
  pull_request_review:
    types: [submitted]
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

# A deployment is never cancelled half way, and never runs beside another or the nightly check.
concurrency: infrastructure-${{ github.ref }}${{ github.event.review && '-review' || '' }}

env:
  OPENSTACKX_ARCHIVE: ${{ vars.OPENSTACKX_ARCHIVE }}
  OPENSTACKX_SHA256: ${{ vars.OPENSTACKX_SHA256 }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}

jobs:
  pulumi:
    if: github.event_name != 'pull_request_review' || github.event.review.state == 'approved'
    runs-on: ubuntu-latest
    strategy:
      # One stack after the other, and a deployment stops at the first that fails.
      max-parallel: 1
      fail-fast: ${{ github.event_name == 'push' }}
      matrix:
        # A preview runs its author's code with the stack's passphrase, so only dev's needs no approval.
        stack: >-
          ${{ fromJSON(github.event_name == 'pull_request' && '["dev"]'
          || github.event_name == 'pull_request_review' && '["staging", "prod"]'
          || '["dev", "staging", "prod"]') }}
    environment: ${{ matrix.stack }}${{ github.event.review && '-review' || github.event_name != 'push' && '-read' || '' }}
    env:
      STACK: ${{ matrix.stack }}
      CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v5
      - uses: pulumi/actions@v7
      - run: ci/ci.sh install
      - if: startsWith(github.event_name, 'pull_request')
        run: ci/ci.sh preview "$STACK"
      - if: github.event_name == 'push'
        run: ci/ci.sh deploy "$STACK"
      - if: github.event_name == 'schedule'
        run: ci/ci.sh nightly "$STACK"
