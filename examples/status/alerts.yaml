# Prometheus rules for the metrics of `status` and `serve`. In a PrometheusRule, they go under "spec".
# Scrape with honor_labels, so that a target's own "app" or "cluster" does not rename these.
groups:
  - name: argocd-fanout
    rules:
      - alert: RolloutStuck
        expr: argocd_fanout_rollout_stuck == 1
        # A commit may be much older than its push, and then looks stuck until Argo CD has polled.
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The rollout of {{ $labels.app }} is stuck; `argocd-fanout status {{ $labels.app }}` says why"
      - alert: ReleaseFailed
        expr: argocd_fanout_rollout_waiting{for="failure"}
        labels: {severity: critical}
        annotations:
          summary: "The release of {{ $labels.app }} has failed in {{ $labels.stage }}"
      - alert: RolloutNotRunning
        expr: argocd_fanout_rollout_waiting{for="rollout"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The next step of {{ $labels.app }} has been due for an hour; see whether the rollout job runs"
      - alert: ApprovalForgotten
        expr: argocd_fanout_rollout_waiting{for="approval"}
        for: 3d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.app }} has awaited approval for {{ $labels.stage }} for three days"
      - alert: ApplicationUnhealthy
        # Without the state, a change from one of these to another does not start the time again.
        expr: max without (state) (argocd_fanout_application_state{state=~"degraded|failed|missing"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }} is degraded, failed or missing"
      - alert: StatusOutOfDate
        expr: argocd_fanout_source_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "argocd-fanout cannot read its source {{ $labels.source }}, so the other alerts may be silent"
      - alert: StatusAbsent
        expr: absent(argocd_fanout_source_up)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No metrics of argocd-fanout status arrive
      - alert: RepoFailing
        expr: max by (repo, application_set) (argocd_fanout_repo_failing)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The generator refuses {{ $labels.repo }}, so none of its Applications change"
