# For a protected branch. Include from .gitlab-ci.yml with a copy of templates/argocd-fanout.yml, put submit and
# propose-promotions in .ci, and add a pipeline schedule. Each request holds one release, so merging it approves just that one.
# Set ARGOCD_SERVER, and the masked variables ARGOCD_AUTH_TOKEN and FANOUT_PUSH_TOKEN (scope "write_repository").
variables:
  PROTECTED: "true"

# One for each app, in a stage after the job that pushes its image.
set-cart:
  extends: .argocd-fanout
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == "main"
      changes: [src/cart/**/*]
  script:
    - .ci/submit "Release cart $CI_COMMIT_SHORT_SHA" set cart dev --image "$CI_COMMIT_SHA"

promote:
  extends: .argocd-fanout
  resource_group: promote
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - hash jq || { apt-get update -qq && apt-get install -y -qq jq; }
    - .ci/propose-promotions

# For these two, run a pipeline by hand with the variables ACTION, APP and STAGE.
approve:
  extends: .argocd-fanout
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" && $ACTION == "approve"
  script:
    - .ci/submit "Promote $APP to $STAGE" promote "$APP" --to "$STAGE" --release "${RELEASE:?name the release}" --if-healthy

rollback:
  extends: .argocd-fanout
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" && $ACTION == "rollback"
  script:
    - .ci/submit "Roll back $APP in $STAGE" rollback "$APP" "$STAGE"
