# Copy to .gitlab-ci.yml, and add a nightly pipeline schedule. It suits a project in Python, Go or YAML. Set
# PULUMI_BACKEND_URL and, for the summary, GITLAB_TOKEN as CI/CD variables. Set CLOUDS_YAML, PULUMI_CONFIG_PASSPHRASE and,
# for a cluster, KUBECONFIG_YAML for each environment, and give each stack a passphrase of its own:
#
#   dev, staging, prod            credentials that write; protected variables
#   dev-read                      read-only credentials
#   staging-read, prod-read       read-only credentials; protected variables
#   staging-review, prod-review   read-only credentials; only as protected environments, which reviewers alone may run
default:
  image:
    # It has every language. A smaller one needs your language, bash, curl, git and python3.
    name: pulumi/pulumi:3.277.0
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
      # The pipeline waits for them. With true it would not, but it would also pass after a failed preview.
      allow_failure: false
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
