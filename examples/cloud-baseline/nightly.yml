# Replaces the image manager's cron job. Copy to .github/workflows/nightly.yml, and examples/ci to ci/.
# The GitHub environment "prod" has the secrets CLOUDS_YAML and PULUMI_CONFIG_PASSPHRASE.
name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# In one group with other deployments, this run could take a waiting one's place. Pulumi's lock keeps two from running at once.
concurrency: nightly-${{ github.ref }}

jobs:
  rotate:
    runs-on: ubuntu-latest
    environment: prod
    env:
      OPENSTACKX_ARCHIVE: ${{ vars.OPENSTACKX_ARCHIVE }}
      OPENSTACKX_SHA256: ${{ vars.OPENSTACKX_SHA256 }}
      PULUMI_BACKEND_URL: ${{ secrets.PULUMI_BACKEND_URL || vars.PULUMI_BACKEND_URL }}
      CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v5
      - uses: pulumi/actions@v7
      - run: ci/ci.sh install
      - run: ci/ci.sh deploy prod
      - run: ci/ci.sh conformance prod
