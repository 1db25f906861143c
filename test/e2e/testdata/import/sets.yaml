# Each generator in each dialect. The test fills in REPO, and registers the clusters adopt-eu, adopt-us and adopt-lab.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-plain-list}
spec:
  generators:
    - list:
        elements:
          - {cluster: adopt-eu, tier: gold, values: {size: large}}
          - {cluster: adopt-us, tier: silver, values: {size: small}}
          - {cluster: adopt-lab, tier: none, values: {size: tiny}}
      selector:
        matchExpressions: [{key: values.size, operator: NotIn, values: [tiny]}]
    - list:
        elements: []
        elementsYaml: "[{cluster: adopt-lab, tier: bronze}]"
        template:
          metadata: {labels: {own: "yes", tier: fixed}}
          spec:
            project: ""
            destination: {namespace: lab}
            source: {repoURL: "", targetRevision: lab, helm: {valuesObject: {only: this}}}
  template:
    metadata:
      name: "adopt-plain-list-{{ cluster }}"
      labels: {tier: "{{tier}}"}
      annotations: {"example.com/{{tier}}": "{{ not.a.parameter }} {{app}} \\{{dir}} {{vars.x}}"}
    spec:
      project: default
      destination: {name: "{{cluster}}", namespace: default}
      info: [{name: legend, value: "{{instance}} of {{tier}}"}]
      source:
        repoURL: REPO
        path: chart
        targetRevision: main
        helm:
          valuesObject: {size: "{{values.size}}", lost: null, replicas: 3, tpl: "{{ .Release.Name }}"}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-plain-clusters}
spec:
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators:
    - clusters:
        selector:
          matchLabels: {adopt: "yes"}
          matchExpressions: [{key: adopt-lab, operator: DoesNotExist}]
        values: {bucket: "{{metadata.labels.region}}-{{name}}", second: "{{values.bucket}}"}
    - clusters: {}
      selector: {matchLabels: {server: "https://kubernetes.default.svc"}}
  template:
    metadata: {name: "adopt-plain-clusters-{{nameNormalized}}"}
    spec:
      project: default
      destination: {server: "{{server}}", namespace: default}
      source:
        repoURL: REPO
        path: chart
        helm:
          values: |
            account: "{{metadata.annotations.account}}"
            bucket: "{{values.bucket}}"
            second: "{{values.second}}"
            project: "{{project}}"
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-plain-matrix}
spec:
  generators:
    - matrix:
        generators:
          - list: {elements: [{service: api, stage: prod}, {service: worker, stage: prod}]}
          - clusters: {selector: {matchLabels: {adopt: "yes", env: "{{stage}}"}}}
  template:
    metadata: {name: "adopt-plain-matrix-{{service}}-{{name}}"}
    spec:
      project: default
      destination: {name: "{{name}}", namespace: "{{service}}"}
      source: {repoURL: REPO, path: chart, targetRevision: main, helm: {releaseName: "{{service}}"}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-plain-merge}
spec:
  generators:
    - merge:
        mergeKeys: [name]
        generators:
          - clusters: {selector: {matchLabels: {adopt: "yes"}}, values: {revision: v1, colour: red}}
          - clusters: {selector: {matchLabels: {adopt: "yes", env: prod}}, values: {revision: v2}}
          - list: {elements: [{name: adopt-us, values.revision: v3}, {name: adopt-nowhere, values.revision: v4}]}
  template:
    metadata: {name: "adopt-plain-merge-{{name}}"}
    spec:
      project: default
      destination: {name: "{{name}}", namespace: "{{values.colour}}"}
      sources:
        - {repoURL: REPO, targetRevision: "{{values.revision}}", ref: values}
        - {repoURL: REPO, path: chart, targetRevision: "{{values.revision}}", helm: {valueFiles: ["$values/{{metadata.labels.env}}.yaml"]}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-go-list}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - {cluster: adopt-eu, branch: "Feature/A_very.long-branch-name", retry: true, big: 12000000, files: [a.yaml, b.yaml], nested: {keep: "yes"}}
          - {cluster: adopt-us, branch: unbreakablelongword, retry: false, big: 7, files: [], nested: {keep: "yes"}}
          - {cluster: adopt-lab, branch: x, retry: false, big: 1, files: [], nested: {keep: "no"}}
      selector: {matchLabels: {nested.keep: "yes"}}
  template:
    metadata:
      name: "adopt-go-list-{{ .cluster }}"
      annotations:
        normal: "{{ normalize .branch }}"
        slugs: "{{ slugify .branch }} {{ .branch | slugify 14 }} {{ .branch | slugify 12 false }} {{ .branch | slugify 9 }}"
        edges: '{{ slugify 7 false "_A__b.c--défg" }} {{ slugify 6 "ab-cd-ef gh" }} {{ slugify 2 "abcd-e" }}'
        number: "{{ .big }}"
        yaml: '{{ toYaml .nested }} {{ (fromYaml "a: b").a }} {{ index (fromYamlArray "[x, z]") 1 }}'
        sprig: '{{ dig "nested" "absent" "fallback" . | upper }} {{ "{{cluster}}" }}'
    spec:
      project: default
      destination: {name: "{{ .cluster }}", namespace: default}
      source: {repoURL: REPO, path: chart, targetRevision: main, helm: {releaseName: kept, valueFiles: [replaced.yaml]}}
  templatePatch: |
    metadata:
      annotations: {patched: "{{ .cluster }}", number: {{ if .retry }}"{{ .big }}"{{ else }}null{{ end }}}
    spec:
      project: ignored
      source:
        helm:
          valueFiles: {{ toJson .files }}
      {{- if .retry }}
      syncPolicy:
        retry: {limit: 3}
      {{- end }}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-go-clusters}
spec:
  goTemplate: true
  generators:
    - clusters:
        selector: {matchExpressions: [{key: adopt, operator: Exists}]}
        values: {home: '{{ index .metadata.labels "region" }}/{{ .name }}'}
      selector: {matchExpressions: [{key: values.home, operator: NotIn, values: [us/adopt-us]}]}
  template:
    metadata:
      name: "adopt-go-clusters-{{ .nameNormalized }}"
      annotations: {home: "{{ .values.home }}", account: '{{ default "none" .metadata.annotations.account }}', absent: "{{ .absent }}"}
    spec:
      project: default
      destination: {server: "{{ .server }}", namespace: default}
      source: {repoURL: REPO, path: chart, targetRevision: main}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-go-flat}
spec:
  goTemplate: true
  generators:
    - clusters: {flatList: true, selector: {matchLabels: {adopt: "yes"}}}
  template:
    metadata:
      name: adopt-go-flat
      # The controller lists clusters in no fixed order.
      annotations: {all: '{{ $names := list }}{{ range .clusters }}{{ $names = append $names .name }}{{ end }}{{ sortAlpha $names | join "," }}'}
    spec:
      project: default
      destination: {name: in-cluster, namespace: default}
      source: {repoURL: REPO, path: chart, targetRevision: main}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-go-matrix}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list: {elements: [{winner: first, deep: {a: "1"}, services: [{service: api}, {service: cron}]}]}
          - matrix:
              generators:
                - list: {elements: [], elementsYaml: "{{ toJson .services }}"}
                - list: {elements: [{cluster: adopt-eu, winner: second, deep: {a: "2", b: "3"}}]}
        template:
          metadata: {labels: {from: matrix}}
          spec: {project: "", destination: {}}
  template:
    metadata:
      name: "adopt-go-matrix-{{ .service }}"
      annotations: {seen: "{{ .winner }} {{ toJson .deep }}"}
    spec:
      project: default
      destination: {name: "{{ .cluster }}", namespace: default}
      source: {repoURL: REPO, path: chart, targetRevision: main}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: adopt-go-merge}
spec:
  goTemplate: true
  generators:
    - merge:
        mergeKeys: [server]
        generators:
          - clusters: {selector: {matchLabels: {adopt: "yes"}}, values: {revision: v1, colour: red}}
          - matrix:
              generators:
                - list: {elements: [{region: eu}]}
                - clusters: {selector: {matchLabels: {adopt: "yes", region: "{{ .region }}"}}, values: {revision: v2}}
  template:
    metadata: {name: "adopt-go-merge-{{ .name }}"}
    spec:
      project: default
      destination: {name: "{{ .name }}", namespace: "{{ .values.colour }}"}
      source: {repoURL: REPO, path: chart, targetRevision: "{{ .values.revision }}"}
