# For GitLab CI. A job that extends .argocd-fanout has the program on PATH.
# Set the project's variable FANOUT_VERSION to the tag or commit that Argo CD runs.
.argocd-fanout:
  image: golang:1.26
  variables:
    FANOUT_RELEASES: https://github.com/argocd-fanout/argocd-fanout/releases/download
    GIT_DEPTH: "0" # the merge base, earlier releases, and the tags and branches that apps pin
  cache:
    key: argocd-fanout-$FANOUT_VERSION
    paths: [.argocd-fanout-bin]
    when: always
  before_script:
    # A release has an archive. Anything else is compiled, once.
    - |
      bin=$CI_PROJECT_DIR/.argocd-fanout-bin
      archive="argocd-fanout_${FANOUT_VERSION:?set it to a tag or a commit}_linux_$(go env GOARCH).tar.gz"
      get() { curl --fail --silent --location --retry 3 --output "$bin/$1" "$FANOUT_RELEASES/$FANOUT_VERSION/$1"; }
      mkdir -p "$bin" .git/info
      echo /.argocd-fanout-bin/ >>.git/info/exclude
      if [ -x "$bin/argocd-fanout" ]; then
        echo "argocd-fanout comes from the cache"
      elif get checksums.txt && get "$archive"; then
        (cd "$bin" && grep -F "  $archive" checksums.txt | sha256sum --check && tar -xzf "$archive" argocd-fanout && rm "$archive") || exit 1
      else
        GOBIN=$bin go install "github.com/argocd-fanout/argocd-fanout/cmd/argocd-fanout@$FANOUT_VERSION"
      fi
      export PATH=$bin:$PATH
