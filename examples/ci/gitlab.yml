# Copy to .gitlab-ci.yml, and add a nightly pipeline schedule. Set OPENSTACKX_ARCHIVE, OPENSTACKX_SHA256 and
# PULUMI_BACKEND_URL as CI/CD variables. Set CLOUDS_YAML and PULUMI_CONFIG_PASSPHRASE for each environment, and give each
# stack a passphrase of its own:
#
#   dev, staging, prod            credentials that write; protected variables
#   dev-read                      read-only credentials
#   staging-read, prod-read       read-only credentials; protected variables
#   staging-review, prod-review   read-only credentials; only as protected environments, which reviewers alone may run
default:
  image:
    name: pulumi/pulumi-base:3.277.0
    entrypoint: [""]
  before_script:
    - ci/ci.sh install

preview:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  parallel:
    matrix:
      - STACK: [dev]
  environment: { name: $STACK-read, action: verify }
  script:
    - ci/ci.sh preview "$STACK"

# A preview runs its author's code with the stack's passphrase, so a reviewer starts these.
review:
  extends: preview
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true
  parallel:
    matrix:
      - STACK: [staging, prod]
  environment: { name: $STACK-review }

nightly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - STACK: [dev, staging, prod]
  environment: { name: $STACK-read, action: verify }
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
