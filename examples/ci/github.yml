# Copy to .github/workflows/infrastructure.yml. Each stack needs two GitHub environments with the secrets
# CLOUDS_YAML and PULUMI_CONFIG_PASSPHRASE: "dev", limited to main, and "dev-read", with read-only credentials.
name: infrastructure

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

# A deployment is never cancelled half way, and never runs beside another or the nightly check.
concurrency: infrastructure-${{ github.ref }}

env:
  OPENSTACKX_ARCHIVE: ${{ vars.OPENSTACKX_ARCHIVE }}
  OPENSTACKX_SHA256: ${{ vars.OPENSTACKX_SHA256 }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}

jobs:
  pulumi:
    runs-on: ubuntu-latest
    strategy:
      # One stack after the other, and a deployment stops at the first that fails.
      max-parallel: 1
      fail-fast: ${{ github.event_name == 'push' }}
      matrix:
        stack: [dev, staging, prod]
    environment: ${{ matrix.stack }}${{ github.event_name != 'push' && '-read' || '' }}
    env:
      STACK: ${{ matrix.stack }}
      CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v5
      - uses: pulumi/actions@v7
      - run: ci/ci.sh install
      - if: github.event_name == 'pull_request'
        run: ci/ci.sh preview "$STACK"
      - if: github.event_name == 'push'
        run: ci/ci.sh deploy "$STACK"
      - if: github.event_name == 'schedule'
        run: ci/ci.sh nightly "$STACK"
