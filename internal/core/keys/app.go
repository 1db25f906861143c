package keys

// Layer is the set of keys that every layer may hold.
var Layer = object(
	key("source", Source, "Any Argo CD source. Needs `chart` or `path`."),
	key("sources", listOf(Source), "In place of `source`: Argo CD's list, as written. No values source is added."),
	key("chartRevision", revision,
		"Short for `source.targetRevision`, and wins over it within a layer. Under `sources`: for the first source without `ref`, and the others without `ref` that share its repo and revision."),
	key("valuesRevision", revision,
		"Git revision of the values. Default: `main`, or `master` if the root follows that. Under `sources`: for each source with `ref`."),
	key("values", values.or(boolean), "Where the Helm values files lie, or `false` for none."),
	key("images", images,
		"Container images, by a name of your choice. A string is short for `{\"tag\": …}`. For a Helm or Kustomize source."),
	key("releaseName", text,
		"Fills an unset `helm.releaseName` of a Helm `source`. Default: unset, so Argo CD uses the Application's name."),
	key("applicationName", text, "The Application's name. Default: `{{app}}-{{cluster}}`."),
	key("project", identifier, "The Argo CD project. Default: `default`."),
	key("destination", destination, "Where the workloads go."),
	key("syncPolicy", syncPolicy, "When and how Argo CD syncs."),
	key("ignoreDifferences", ignoreDifferences, "Fields that Argo CD leaves out when it compares."),
	key("info", info, "Links and notes for Argo CD's UI."),
	key("revisionHistoryLimit", integer, "How many past syncs Argo CD keeps.").evenIfZero(),
	key("labels", textMap, "Labels of the Application."),
	key("annotations", textMap.withBraces(foreign), "Annotations of the Application."),
	key("syncWave", integer, "The Application's sync wave under its root. Must be above -1000.").evenIfZero(),
	key("paused", boolean, "Keep the Application and leave out `automated`. Default: `false`."),
	key("follow", boolean,
		"Run today's files in a later stage too, as the first stage does. Default: `false`, so a later stage runs only what is promoted to it."),
	key("dependsOn", listOf(identifier).merged(appended),
		"Apps of any repo that must be healthy on the same cluster first. Every layer's list is appended; `null` clears them."),
	key("onRemove", oneOf("keep", "delete", "confirm"),
		"What becomes of the workloads when the Application leaves the output. `confirm` needs Argo CD 2.14. Default: `keep`."),
	key("generatePaths", boolean,
		"Give the Application the annotation `manifest-generate-paths` for what it reads, so that other commits do not render it again. Left out where it could hold a change back. Default: `false`."),
	key("checks", mapOf(check),
		"Prometheus queries, by a name of your choice, that must stay in bounds for a release to pass in a rollout."),
	key("vars", vars, "Strings for `{{vars.KEY}}`."),
	key("patch", freeObject.withBraces(foreign),
		"A JSON merge patch on the finished `spec`, for a field newer than this program. The fleet's overrides win over it. An error in an app file to which a policy applies."),
).withBraces(strict).named("layer")

// Spec is the part of an Application's spec that the layer keys can give.
var Spec = Layer.only("source", "sources", "project", "destination", "syncPolicy", "ignoreDifferences", "info",
	"revisionHistoryLimit").named("spec")

// Application is the object that this program prints.
var Application = object(
	key("apiVersion", text, ""),
	key("kind", text, ""),
	key("metadata", object(
		key("name", text, ""),
		key("namespace", text, ""),
		key("labels", textMap, ""),
		key("annotations", textMap, ""),
		key("finalizers", texts, ""),
	).named("metadata"), ""),
	key("spec", Spec, ""),
)

var vars = textMap.withBraces(literal)

var values = object(
	key("repoURL", urlText, "The git repo that holds the values. Default: the config repo."),
	key("files", listOf(identifier),
		"Files from the app's folder, or from the repo's root if they start with `/`. Default: `values.yaml`, `values.{{cluster}}.yaml`."),
	key("moreFiles", listOf(identifier).merged(appended),
		"Files after `files`. Every layer's list is appended, so an app adds to the fleet's; `null` clears them."),
	key("inline", boolean,
		"Put the merged files into `helm.values`, so that chart version and values change in one step. Needs the values at the revision being rendered. Default: `false`."),
	key("required", boolean, "Every file must exist. Default: `false`."),
).named("values")

var check = object(
	key("query", promQL, "PromQL. What fills a placeholder is escaped, so that it stays text."),
	key("min", number, "The lowest value that any series may have. A check needs `min` or `max`.").evenIfZero(),
	key("max", number, "The highest.").evenIfZero(),
	key("failureLimit", integer, "How many samples may be out of bounds. Default: 0.").evenIfZero(),
).named("check")

var destination = object(
	key("namespace", identifier, "Namespace of the workloads."),
	key("name", identifier, "Argo CD's name for the cluster. Only without an inventory. Default: the cluster."),
	key("server", urlText, "The cluster's API URL, in place of `name`. Only without an inventory."),
).named("destination")

var syncPolicy = object(
	key("automated", object(
		key("prune", boolean, "Delete resources that left git."),
		key("selfHeal", boolean, "Undo changes made in the cluster."),
		key("allowEmpty", boolean, "Prune even when nothing would be left."),
		key("enabled", boolean, "`false` is the same as `paused`.").evenIfZero(),
	).merged(whole), "Sync without being asked. A later layer replaces it whole, so that nobody inherits `prune` unawares.").evenIfZero(),
	key("syncOptions", texts.or(mapOf(boolean.or(text))).
		merged(byOption), "A list of `Name=value`, or a map. Layers merge them by option; `[]` clears them."),
	key("retry", object(
		key("limit", integer, "Number of tries; negative for no limit."),
		key("refresh", boolean, "Retry with the newest revision. Argo CD 3.2 and later."),
		key("backoff", object(
			key("duration", delay, "First delay, such as `5s`."),
			key("factor", integer, "Growth of the delay.").evenIfZero(),
			key("maxDuration", delay, "Longest delay."),
		), "Delay between tries."),
	), "Retries of a failed sync.").evenIfZero(),
	key("managedNamespaceMetadata", object(
		key("labels", textMap, "Labels."),
		key("annotations", textMap.withBraces(foreign), "Annotations."),
	), "Metadata for a namespace that `CreateNamespace=true` makes.").evenIfZero(),
).named("syncPolicy")

var ignoreDifferences = listOf(object(
	key("group", text, "API group."),
	required("kind", text, "Kind."),
	key("name", text, "Name."),
	key("namespace", text, "Namespace."),
	key("jsonPointers", texts, "Fields, as JSON pointers."),
	key("jqPathExpressions", texts, "Fields, as jq paths."),
	key("managedFieldsManagers", texts, "Managers whose fields to leave out."),
)).named("ignoreDifferences")

var info = listOf(object(
	required("name", text, "Title."),
	required("value", text, "Text or URL."),
)).named("info")

var (
	schemaKey  = key("$schema", fixedText, "For editors. Ignored.")
	enabledKey = key("enabled", boolean,
		"Whether the app runs there. False unless a selector or the cluster's entry sets it; the entry wins.")
	optionalKey = key("optional", boolean, "It is no error if nothing matches.")
	matchKey    = required("match", fixedText,
		"A Kubernetes label selector over the fleet's clusters, such as `env in (dev, staging)`. An empty one is all.")
)

// App is the app file.
var App = layerPlus(
	schemaKey,
	key("format", integer, "`2` once a command has moved pins into the lock. It stops a sidecar that does not know the lock."),
	key("name", fixedText,
		"The app's name. Default: the folder's. At the repo's root: the chart's name, else the last element of `source.path`, else the repo's name."),
	key("clusters", mapOf(layerPlus(enabledKey).named("clusterEntry")), "Cluster name to that cluster's layer."),
	key("selectors", listOf(layerPlus(matchKey, optionalKey, enabledKey).named("selector")),
		"Layers for the clusters that match, applied in order. Needs the fleet's inventory."),
	key("rejected", listOf(rejection),
		"Releases that `promote` refuses. `lock` moves them into the lock, where `rollback` writes its own."),
	key("each", listOf(vars).or(object(
		required("directories", fixedText,
			"A glob of folders, from the file's folder. Sets the vars `path`, `basename`, `segment0`, `segment1`…"),
		key("exclude", listOf(fixedText), "Globs of folders to leave out, written in the same way."),
		optionalKey,
	)), "One Application per item and cluster. Each item is a set of vars. Needs an `applicationName` that tells them apart."),
)
