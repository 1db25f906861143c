# For a fleet with "rendered". Save as .github/workflows/render.yaml in the config repo.
# Only this job's token may change the folder on main; see docs/security.md. It brings in what people edited by hand,
# what the listed repos pushed, and values on other branches.
name: render

on:
  push:
    branches: [main]
  schedule:
    - cron: "*/10 * * * *"

permissions:
  contents: write

concurrency: render

jobs:
  render:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT

      - name: Renew
        # A listed repo with a fault keeps its files. The others' are pushed, and then the job fails.
        run: |
          status=0
          argocd-fanout render --out rendered || status=$?
          git add --all rendered
          if ! git diff --cached --quiet; then
            git -c user.name=argocd-fanout -c user.email=argocd-fanout@users.noreply.github.com \
              commit --message "Renew the rendered files"
            git push origin HEAD:main # if main has moved, this fails and the next run starts from there
          fi
          exit "$status"
