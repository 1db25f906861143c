# For a protected branch. Include from .gitlab-ci.yml in the config repo, and run it from a pipeline schedule.
# Set ARGOCD_SERVER, and the masked variables ARGOCD_AUTH_TOKEN and FANOUT_PUSH_TOKEN (scope "write_repository").
# Each app whose gate is open gets a merge request for its next step. Merging it is the approval.
promote:
  extends: .argocd-fanout
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - APP: [cart]
  before_script:
    - !reference [.argocd-fanout, before_script]
    - git remote set-url origin "$CI_PROJECT_URL.git"
    - git config credential.helper '!f() { echo username=oauth2; echo "password=$FANOUT_PUSH_TOKEN"; }; f'
  script:
    - |
      effect=$(argocd-fanout promote "$APP" --if-healthy) || [ $? = 4 ]
      git diff --quiet && exit
      # The branch is named after the change, so that a step is proposed once.
      branch="promote/$APP-$(git diff | git hash-object --stdin | cut -c1-8)"
      git ls-remote --exit-code origin "refs/heads/$branch" && exit
      git -c user.name=argocd-fanout -c "user.email=noreply@$CI_SERVER_HOST" commit --all --message "Promote $APP" --message "$effect"
      git push -o merge_request.create -o merge_request.remove_source_branch origin "HEAD:refs/heads/$branch"
