# Copy to .gitlab-ci.yml, and add a nightly pipeline schedule. Set OPENSTACKX_ARCHIVE, OPENSTACKX_SHA256,
# PULUMI_BACKEND_URL and PULUMI_CONFIG_PASSPHRASE as CI/CD variables, and CLOUDS_YAML twice for each stack: protected,
# for the environment "dev", and with read-only credentials for "dev-read".
default:
  image:
    name: pulumi/pulumi-base:3.277.0
    entrypoint: [""]
  before_script:
    - ci/ci.sh install

.check:
  parallel:
    matrix:
      - STACK: [dev, staging, prod]
  environment:
    name: $STACK-read
    action: verify

preview:
  extends: .check
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - ci/ci.sh preview "$STACK"

nightly:
  extends: .check
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - ci/ci.sh nightly "$STACK"

.deploy:
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: $STACK
  resource_group: $STACK
  script:
    - ci/ci.sh deploy "$STACK"

deploy-dev:
  extends: .deploy
  variables: { STACK: dev }

deploy-staging:
  extends: .deploy
  needs: [deploy-dev]
  variables: { STACK: staging }

deploy-prod:
  extends: .deploy
  needs: [deploy-staging]
  variables: { STACK: prod }
