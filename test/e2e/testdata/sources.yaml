# App files, without "clusters", for the files in sources.txtar. The test fills in the words in capitals.
# The test's Argo CD client is older than its repo-server, so newer options are in .argocd-source.yaml files.

# Where a chart and its values come from.
repository: {source: {repoURL: CHARTS, chart: probe, targetRevision: 1.0.0}}
repository-range:
  values: false
  source: {repoURL: CHARTS/, chart: probe, targetRevision: ">=1.0.0", helm: {valueFiles: [profiles/large.yaml]}}
registry: {source: {repoURL: REGISTRY/charts, chart: probe, targetRevision: 1.0.0}, valuesRevision: develop, values: {files: [/values/common.yaml]}}
registry-range: {source: {repoURL: REGISTRY/charts, chart: probe, targetRevision: 1.x}}
artifact: {source: {repoURL: "oci://REGISTRY/bundle", path: manifests, targetRevision: 1.*, directory: {recurse: true}}}
artifact-tar: {source: {repoURL: "oci://REGISTRY/tar", path: manifests, targetRevision: 1.4.0, directory: {recurse: true}}}
artifact-build: {source: {repoURL: "oci://REGISTRY/charts/probe", path: ., targetRevision: 1.3.0_build.7}}
artifact-latest: {source: {repoURL: "oci://REGISTRY/charts/probe", path: ., targetRevision: latest}}
artifact-chart: {source: {repoURL: "oci://REGISTRY/charts/probe", path: ., targetRevision: 1.0.0}}
git-head: {source: {repoURL: OTHER, path: charts/probe}}
git-range: {source: {repoURL: OTHER, path: charts/probe, targetRevision: 1.0.*}, values: {files: [/values/common.yaml]}}
git-commit: {source: {repoURL: OTHER, path: plain, targetRevision: "COMMIT"}}
own-branch: {source: {path: charts/probe}, valuesRevision: develop, values: {files: [/values/common.yaml]}}
own-tag-inlined: {source: {path: charts/probe, targetRevision: v1.0.0}, values: {files: [/values/common.yaml, /values/env/a.yaml]}}
several:
  sources:
    - repoURL: CHARTS
      chart: probe
      targetRevision: 1.2.0
      helm:
        valueFiles: [$other/values/common.yaml, $config/values/env/*.yaml]
        fileParameters: [{name: fromRef, path: $other/values/common.yaml}]
    - {repoURL: OTHER, targetRevision: develop, ref: other}
    - {repoURL: CONFIG, targetRevision: main, path: plain, ref: config}

# Helm's options.
values:
  source:
    path: charts/probe
    helm:
      valueFiles: [/values/env/b.yaml, ../../values/env/*.yaml, "/values/$ARGOCD_APP_NAME.yaml", gone.yaml, gone/*.yaml, FILES/values.yaml]
      ignoreMissingValueFiles: true
      values: "nested: {inline: yes, removed: null}\nbig: 12345678901\nfloat: 1.50"
values-object:
  source: {path: charts/probe, helm: {values: "lost: true", valuesObject: {nested: {kept: null}, list: [{a: 1}], text: "010"}}}
parameters:
  source:
    path: charts/probe
    helm:
      parameters:
        - {name: count, value: "3"}
        - {name: text, value: "3", forceString: true}
        - {name: commas, value: 'a,b\,c'}
        - {name: list, value: "{a,b}"}
        - {name: 'nested.dotted\.key', value: "true"}
        - {name: nested.removed, value: "null"}
        - {name: "items[1].name", value: second}
        - name: variables
          value: $ARGOCD_APP_NAME $ARGOCD_APP_NAMESPACE $ARGOCD_APP_PROJECT_NAME $ARGOCD_APP_REVISION ${ARGOCD_APP_REVISION_SHORT}
            $ARGOCD_APP_REVISION_SHORT_8 $ARGOCD_APP_SOURCE_REPO_URL $ARGOCD_APP_SOURCE_PATH $ARGOCD_APP_SOURCE_TARGET_REVISION $HOME $$HOME
      fileParameters: [{name: nested.file, path: files/a.txt}]
release:
  source: {path: charts/probe, helm: {releaseName: own, namespace: elsewhere, version: v3, passCredentials: true, kubeVersion: "1.29", apiVersions: [other.example.com/v1]}}
no-namespace: {source: {path: charts/probe}, destination: {namespace: null}}
skips: {source: {path: charts/probe, helm: {skipCrds: true, skipTests: true, skipSchemaValidation: true, values: "message: 5"}}}
overridden: {source: {path: charts/overridden, helm: {releaseName: kept, values: "a: 1", parameters: [{name: replaced, value: x}]}}}
null-over-null: {values: false, source: {path: charts/nulls, helm: {valueFiles: [over.yaml]}}}
dependencies: {source: {path: charts/umbrella, helm: {values: "global: {region: eu}\nspare: {enabled: false}\ndb: {message: set}"}}}
dependencies-by-tag: {source: {path: charts/umbrella, helm: {values: "tags: {extras: false}"}}}
dependencies-locked: {source: {path: charts/locked}}
dependencies-vendored: {source: {path: charts/vendored}}

# Kustomize's options.
kustomize: {source: {path: kustomize/overlay}}
kustomize-names: {source: {path: kustomize/overlay, kustomize: {namePrefix: a-, nameSuffix: -z, namespace: other, kubeVersion: "1.30", apiVersions: [a/v1]}}}
kustomize-images:
  source:
    path: kustomize/overlay
    kustomize:
      images: ["web=*:$ARGOCD_APP_NAME", "localhost:5000/proxy@sha256:0a1b", "init=registry.example.com/init"]
      replicas: [{name: web, count: 7}]
kustomize-metadata:
  source:
    path: kustomize/overlay
    kustomize:
      commonLabels: {team: $ARGOCD_APP_NAME, tier: replaced}
      forceCommonLabels: true
      commonAnnotations: {owner: '"quoted: $ARGOCD_APP_NAME"'}
      forceCommonAnnotations: true
kustomize-bare-labels:
  source: {path: kustomize/overlay, kustomize: {commonLabels: {a: b}, labelWithoutSelector: true, commonAnnotations: {c: $ARGOCD_APP_NAMESPACE}, commonAnnotationsEnvsubst: true}}
kustomize-patches:
  source:
    path: kustomize/overlay
    kustomize:
      components: [../components/*]
      patches:
        - {path: grace.yaml}
        - {target: {kind: Service, labelSelector: app=web}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "renamed"}]', options: {allowNameChange: true}}
kustomize-newer-options: {source: {path: kustomize/newer}}
kustomize-remote: {source: {path: kustomize/remote}}
kustomize-charts: {source: {path: kustomize/charts}}
kustomize-annotations: {source: {path: annotated/kustomize}}
kustomize-wins-over-chart: {source: {path: kustomize/both}, values: false}

# A directory's options.
directory: {source: {path: plain}}
directory-recurse: {source: {path: plain, directory: {recurse: true}}}
directory-filters: {source: {path: plain, directory: {recurse: true, include: "{*.json,deep/*}", exclude: "*/c.yml"}}}
directory-untracked-crd: {source: {path: annotated/crd}}
jsonnet:
  source:
    path: jsonnet/app
    directory:
      recurse: true
      jsonnet:
        libs: [jsonnet/first, jsonnet/second]
        tlas: [{name: replicas, value: "2", code: true}, {name: name, value: $ARGOCD_APP_NAMESPACE}]
        extVars: [{name: app, value: $ARGOCD_APP_NAME}, {name: settings, value: "{a: 1 + 1}", code: true}]
overridden-list: {source: {path: overridden/list, directory: {jsonnet: {extVars: [{name: a, value: kept}]}}}}

# What Argo CD refuses.
bad-annotation-number: {source: {path: annotated}}
bad-annotation-true: {source: {path: charts/annotated, helm: {values: "text: true"}}}
bad-annotation-null: {source: {path: charts/annotated}}
bad-flux-layer: {source: {repoURL: "oci://REGISTRY/flux", path: manifests, targetRevision: 1.4.0, directory: {recurse: true}}}
bad-artifact-plus: {source: {repoURL: "oci://REGISTRY/charts/probe", path: ., targetRevision: 1.3.0+build.7}}
bad-artifact-range-plus: {source: {repoURL: "oci://REGISTRY/charts/probe", path: ., targetRevision: 1.3.*}}
bad-registry-latest: {source: {repoURL: REGISTRY/charts, chart: probe, targetRevision: latest}}
bad-helm-version: {source: {path: charts/probe, helm: {version: v4}}}
bad-override: {source: {path: overridden/mistyped}}
bad-jsonnet: {source: {path: jsonnet/kindless}}
bad-kustomize-dependency: {source: {path: kustomize/unbuilt}}
bad-version: {source: {repoURL: CHARTS, chart: probe, targetRevision: 9.9.9}}
bad-registry-version: {source: {repoURL: REGISTRY/charts, chart: probe, targetRevision: 9.9.9}}
bad-revision: {source: {repoURL: OTHER, path: plain, targetRevision: gone}}
bad-path: {source: {repoURL: OTHER, path: gone}}
bad-schema: {source: {path: charts/probe, helm: {values: "message: 5"}}}
bad-kube-version: {source: {path: charts/probe, helm: {kubeVersion: "1.20"}}}
bad-values-file: {values: false, source: {path: charts/probe, helm: {valueFiles: [gone.yaml]}}}
bad-values-outside: {source: {path: charts/probe, helm: {valueFiles: [../../../outside.yaml], ignoreMissingValueFiles: true}}}
bad-two-revisions:
  sources:
    - {repoURL: OTHER, path: charts/probe, targetRevision: v1.0.0, helm: {valueFiles: [$values/values/common.yaml]}}
    - {repoURL: OTHER, targetRevision: develop, ref: values}
bad-label: {source: {path: kustomize/overlay, kustomize: {commonLabels: {tier: taken}}}}
bad-component: {source: {path: kustomize/overlay, kustomize: {components: [../gone]}}}
bad-manifest: {source: {path: broken}}
