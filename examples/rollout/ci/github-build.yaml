# The start of the pipeline. Save a copy for each app as .github/workflows/build-APP.yaml.
# github-rollout.yaml goes on from here, or on a protected branch github-pull-request.yaml.
name: build

on:
  push:
    branches: [main]
    paths: [src/cart/**]

permissions:
  contents: write
  packages: write
  pull-requests: write

env:
  APP: cart
  FIRST_STAGE: dev
  IMAGE: ghcr.io/example/cart

# So that an older build cannot finish last.
concurrency: build-cart

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - name: Build
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker build --push --tag "$IMAGE:$GITHUB_SHA" "src/$APP"

      - name: Set
        env:
          PROTECTED: ${{ github.ref_protected }}
        run: .ci/submit "Release $APP ${GITHUB_SHA:0:7}" set "$APP" "$FIRST_STAGE" --image "$GITHUB_SHA"
