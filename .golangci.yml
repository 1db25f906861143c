version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      # The floors of docs/architecture.md. Each rule keeps one floor from those below it.
      rules:
        below-repo:
          files: ["**/internal/base/**"]
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/repo, desc: it is on a higher floor }
        below-argo:
          files: ["**/internal/base/**", "**/internal/repo/**"]
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/argo, desc: it is on a higher floor }
        below-core:
          files: ["**/internal/base/**", "**/internal/repo/**", "**/internal/argo/**"]
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/core, desc: it is on a higher floor }
        below-checkout:
          files: ["**/internal/base/**", "**/internal/repo/**", "**/internal/argo/**", "**/internal/core/**"]
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/checkout, desc: it is on a higher floor }
        below-commands:
          files: ["**/internal/base/**", "**/internal/repo/**", "**/internal/argo/**", "**/internal/core/**", "**/internal/checkout/**"]
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/commands, desc: it is on a higher floor }
        below-cli:
          files: ["**/internal/base/**", "**/internal/repo/**", "**/internal/argo/**", "**/internal/core/**", "**/internal/checkout/**", "**/internal/commands/**"]
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/cli, desc: it is on a higher floor }
        commands-apart:
          files: ["**/internal/commands/*/**"]
          list-mode: lax
          allow:
            - github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile
            - github.com/argocd-fanout/argocd-fanout/internal/commands/importer/extract
          deny:
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/commands, desc: what two commands share belongs on a lower floor }
        pure:
          files: ["**/internal/base/**", "**/internal/core/**", "**/render/**", "!$test"]
          deny:
            - { pkg: os/exec, desc: this floor starts no process }
            - { pkg: net/http, desc: this floor uses no network }
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo, desc: this floor starts no process }
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/argo/workload, desc: render stays free of Helm and Kustomize }
            - { pkg: github.com/argocd-fanout/argocd-fanout/internal/argo/live, desc: render stays free of client-go }
            - { pkg: helm.sh, desc: render stays free of Helm }
            - { pkg: sigs.k8s.io/kustomize, desc: render stays free of Kustomize }
            - { pkg: k8s.io/client-go, desc: render stays free of client-go }
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
