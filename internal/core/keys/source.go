package keys

// Source is Argo CD's ApplicationSource, up to Argo CD 3.6.
var Source = object(
	key("repoURL", urlText, "Git repo, chart repository or OCI registry. Default under `source`: the config repo."),
	key("chart", identifier, "Name of a chart in a chart repository or registry."),
	key("path", identifier, "Folder in the repo, from its root."),
	key("targetRevision", revision,
		"Chart version, branch, tag or commit. Default under `source`: `valuesRevision` in the config repo, `HEAD` in another git repo. A chart or an `oci://` source needs one."),
	key("helm", helm, "Helm options."),
	key("kustomize", kustomize, "Kustomize options."),
	key("directory", directory, "Options for a folder of plain manifests."),
	key("plugin", plugin, "A config management plugin and its input.").evenIfZero(),
	key("ref", text, "Under `sources`: the name by which `$name/…` in `valueFiles` means this source."),
	key("name", text, "The source's name in Argo CD's UI. Argo CD 2.14 and later."),
	key("tagPrefix", text, "Prefix of the git tags that a version range picks from. Argo CD 3.5 and later."),
).named("source")

var helm = object(
	key("releaseName", text, "Helm release name. Default: the Application's name."),
	key("valueFiles", listOf(urlText),
		"Values files, from the chart's folder. They come before the app's own values files."),
	key("ignoreMissingValueFiles", boolean, "Skip values files that do not exist."),
	key("values", text, "Values as YAML text."),
	key("valuesObject", freeObject,
		"Values as an object. It replaces `values`. With a `null` inside, which to Helm removes a default, it is printed as `values` so that the `null` arrives.").evenIfZero(),
	key("parameters", listOf(object(
		required("name", text, "Path of the value, as for `helm --set`."),
		key("value", setting, "The value."),
		key("forceString", boolean, "Keep the value a string, as `--set-string` does."),
	)).merged(byName), "Single values. Layers merge them by name; `[]` clears them."),
	key("fileParameters", listOf(object(
		required("name", text, "Path of the value, as for `helm --set-file`."),
		key("path", urlText, "The file that holds it."),
	)), "Values read from files."),
	key("namespace", text, "Namespace to render with. Default: the destination's."),
	key("kubeVersion", revision, "Kubernetes version to render for. Default: the cluster's."),
	key("apiVersions", texts, "API versions to render for. Default: the cluster's."),
	key("passCredentials", boolean, "Send the repository's credentials to every domain."),
	key("skipCrds", boolean, "Leave out the chart's `crds` folder."),
	key("skipTests", boolean, "Leave out the chart's tests."),
	key("skipSchemaValidation", boolean, "Do not check values against `values.schema.json`."),
	key("version", text, "Helm version, such as `v3`."),
).withBraces(foreign).named("helm")

var kustomize = object(
	key("namePrefix", text, "Prefix for resource names."),
	key("nameSuffix", text, "Suffix for resource names."),
	key("namespace", text, "Namespace to set on every resource."),
	key("images", texts, "Image overrides, as `old=new:tag`."),
	key("replicas", listOf(object(
		required("name", text, "Name of the workload."),
		required("count", integer.or(text), "Number of replicas."),
	)), "Replica overrides."),
	key("commonLabels", textMap, "Labels for every resource."),
	key("forceCommonLabels", boolean, "Replace labels that the kustomization sets."),
	key("labelWithoutSelector", boolean, "Keep `commonLabels` out of selectors."),
	key("labelIncludeTemplates", boolean,
		"With `labelWithoutSelector`, still label pod templates. Argo CD 3.0 and later."),
	key("commonAnnotations", textMap, "Annotations for every resource."),
	key("forceCommonAnnotations", boolean, "Replace annotations that the kustomization sets."),
	key("commonAnnotationsEnvsubst", boolean, "Expand Argo CD's `$VAR` in `commonAnnotations`."),
	key("patches", listOf(object(
		key("patch", text, "The patch as YAML or JSON text."),
		key("path", text, "A file that holds the patch."),
		key("target", object(
			key("group", text, "API group."),
			key("version", text, "API version."),
			key("kind", text, "Kind."),
			key("name", text, "Name."),
			key("namespace", text, "Namespace."),
			key("labelSelector", text, "Label selector."),
			key("annotationSelector", text, "Annotation selector."),
		), "The resources to patch.").evenIfZero(),
		key("options", mapOf(boolean), "Options such as `allowNameChange`."),
	)), "Patches to add."),
	key("components", listOf(urlText), "Components to add."),
	key("ignoreMissingComponents", boolean, "Skip components that do not exist. Argo CD 3.0 and later."),
	key("kubeVersion", revision, "Kubernetes version for Helm charts in the kustomization."),
	key("apiVersions", texts, "API versions for Helm charts in the kustomization."),
	key("version", text, "A Kustomize version registered in Argo CD."),
).withBraces(foreign).named("kustomize")

var jsonnetVars = listOf(object(
	required("name", text, "Name."),
	required("value", text, "Value."),
	key("code", boolean, "Read the value as Jsonnet code."),
)).named("jsonnetVars")

var directory = object(
	key("recurse", boolean, "Read subfolders too."),
	key("include", text, "Glob of the files to read."),
	key("exclude", text, "Glob of the files to skip. App and fleet files are added to it."),
	key("disableExtensionFilter", boolean,
		"Read files of any extension, so that only `include` and `exclude` choose. Argo CD 3.6 and later."),
	key("jsonnet", object(
		key("extVars", jsonnetVars, "External variables."),
		key("tlas", jsonnetVars, "Top-level arguments."),
		key("libs", texts, "Library folders."),
	), "Jsonnet options."),
).named("directory")

var plugin = object(
	key("name", text, "The plugin's name. Without one, Argo CD discovers it."),
	key("env", listOf(object(
		required("name", text, "Name."),
		required("value", text, "Value."),
	)), "Environment variables."),
	key("parameters", listOf(object(
		required("name", text, "Name."),
		key("string", text, "A string value.").evenIfZero(),
		key("array", texts, "A list value.").evenIfZero(),
		key("map", textMap, "A map value.").evenIfZero(),
	)), "Parameters."),
).withBraces(foreign).named("plugin")
