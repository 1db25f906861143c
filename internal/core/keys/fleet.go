package keys

// Fleet is the fleet file.
var Fleet = object(
	schemaKey,
	key("clusters", mapOf(cluster),
		"The inventory, by cluster name. Once it is present, an app that names another cluster is an error."),
	key("retired", mapOf(object(key("labels", textMap, "The labels that it had."))),
		"Clusters that `cluster remove` took out while other files still named them. Naming one is only a warning."),
	key("clusterSync", object(
		key("vars", textMap, "For each var, the annotation of Argo CD's clusters that gives it."),
	), "What `cluster sync` copies besides addresses, labels and versions."),
	key("argocd", object(
		key("version", revision,
			"Argo CD's version. It picks the Helm that previews, inlined values and the sidecar follow: 3.19 up to `3.4`, and 4.2 from `3.5`. Default: `3.4`."),
		key("kustomizeBuildOptions", text,
			"`kustomize.buildOptions` of `argocd-cm`. Previews heed `--enable-helm` and `--load-restrictor`.").evenIfZero(),
	), "What rendering must know of Argo CD."),
	key("rendered", identifier,
		"The folder of `render --out`, from the repo's root. Every edit and `rollout` then renews it, and no scan enters it."),
	key("defaults", Layer, "A layer under every app."),
	key("overrides", listOf(layerPlus(
		matchKey, optionalKey,
		key("paths", listOf(fixedText),
			"Globs from the repo's root. Only app files under them are covered, and none in a listed repo. Default: all."),
		key("teams", listOf(fixedText), "Only these teams' apps are covered, in whichever repo. Default: all."),
	).named("override")), "Layers over every app, applied in order."),
	key("stages", listOf(object(
		required("name", text, "The stage's name."), matchKey, optionalKey,
		key("soak", text, "How long the stage must have been healthy before `rollout` and `promote --if-healthy` go on, such as `30m`."),
		key("batch", integer.or(text),
			"How many of its clusters they move at once: a number, or a share such as `25%`, rounded down. Default: all."),
		key("manual", boolean, "`rollout` stops before this stage unless it is given `--approve`."),
		key("grace", text, "How long a release must stay Degraded there before it fails. Default: `2m`."),
		key("deadline", text, "A release that is not healthy this long after its deployment fails. Default: no limit."),
		key("defaults", Layer, "A layer under the apps on its clusters, over the fleet's `defaults` and under the team's."),
	)), "The order of `promote` and of the columns of `list`. A cluster is in the first stage that matches it."),
	key("freezes", listOf(freeze),
		"Pauses that no app file or override can undo, and that stop `promote`. `freeze` writes them."),
	key("projects", mapOf(Project), "AppProjects, by name."),
	key("teams", mapOf(team), "Teams, by name. Once it is present, each app file must belong to exactly one."),
	key("generator", object(
		key("configMapRef", identifier, "The plugin's ConfigMap. Default: `argocd-fanout-generator`."),
		key("requeueAfterSeconds", integer, "How often each asks. Default: 180."),
	), "How the ApplicationSets of the teams' `repos` call `serve`."),
	key("environments", listOf(Environment), "A project and a namespace for a team on each matching cluster."),
	key("environmentProject", text,
		"The project of the Applications that deliver environments. It must allow Namespaces. Default: `default`."),
	key("onRemove", oneOf("keep", "delete"),
		"What becomes of projects, namespaces, cluster credentials and repos' Applications that leave this file. Default: `keep`."),
).withBraces(literal)

var cluster = object(
	key("labels", textMap,
		"Labels for selectors and `{{labels.KEY}}`. Each cluster also has the label `name`, and unless it sets that itself, `stage`."),
	key("vars", vars, "Strings for `{{vars.KEY}}`. They win over an app's base layer."),
	key("destination", object(
		key("name", identifier, "Argo CD's name for the cluster. Default: the cluster's name here."),
		key("server", urlText, "The cluster's API URL, in place of `name`."),
	), "How Argo CD knows the cluster."),
	key("zone", identifier, "The Argo CD that manages the cluster. Default: none."),
	key("kubeVersion", revision, "Kubernetes version that `template` and `diff` render for."),
	key("apiVersions", texts, "API versions that `template` and `diff` render for."),
	key("synced", texts,
		"What `cluster sync` took from Argo CD, such as `labels.env`. It removes these once Argo CD lacks them."),
	key("credentials", object(
		key("vault", object(
			required("mount", text, "Mount of a KV version 2 engine."),
			required("path", text, "The secret, with the keys `server` and `config`."),
			key("authRef", text, "A VaultAuth in Argo CD's namespace. Default: the operator's own."),
		), "Prints a VaultStaticSecret."),
		key("externalSecret", object(
			required("storeRef", object(
				required("name", text, "The store's name."),
				key("kind", oneOf("SecretStore", "ClusterSecretStore"), "Default: `SecretStore`."),
			).or(text), "The secret store, or the name of a SecretStore."),
			required("key", text, "The secret, with the keys `server` and `config`."),
		), "Prints an ExternalSecret."),
	), "Registers the cluster with Argo CD from a secret store."),
).named("cluster")

var team = object(
	key("paths", listOf(identifier), "Globs from the repo's root. The team owns what they match, and all below it."),
	key("repos", listOf(object(
		required("url", urlText, "The git repo."),
		key("revision", revision, "What is deployed, and the default `valuesRevision` there. Default: `main`, or `master` if it has only that."),
		key("dir", identifier, "The folder to scan. Default: the whole repo."),
	).named("repo").or(urlText)), "Repos of its own, each an object or a URL. A team has `paths`, `repos` or both."),
	key("defaults", Layer, "A layer under the team's apps, over the fleet's."),
	required("allow", object(
		required("projects", texts, "Projects. `default` is allowed only by that exact name."),
		key("clusters", texts, "Clusters."),
		key("namespaces", texts, "Namespaces. Argo CD's own is allowed only by its exact name."),
		key("repos", listOf(urlText),
			"Repos of every source, the config repo included, and URLs of values files. The team's own `repos` count as allowed."),
		key("names", texts, "Application names. Required with `repos`."),
	), "What the team's Applications may use. Globs as in an AppProject. A value must match a plain entry, if there is one, and no `!` entry. A list left out does not restrict."),
).named("team")

// Environment is an item of the fleet's environments.
var Environment = object(
	required("team", text, "The team, from `teams`."),
	matchKey, optionalKey,
	key("namespace", text.withBraces(ofEnvironment),
		"The namespace. Takes `{{team}}`, `{{cluster}}`, `{{labels.KEY}}` and `{{vars.KEY}}`. Default: `{{team}}`."),
	key("project", text.withBraces(ofEnvironment),
		"The AppProject's name, with the same placeholders. Default: `{{team}}-{{cluster}}`."),
	key("labels", textMap.withBraces(ofEnvironment), "Labels of the namespace, with the same placeholders."),
	key("quota", mapOf(quantity), "The `hard` map of the namespace's ResourceQuota."),
	key("roles", object(
		key("readOnly", texts, "Groups that may see the project's Applications and logs."),
		key("readWrite", texts, "Groups that may also sync and change them."),
	), "SSO groups for the project's two roles."),
	key("vault", object(
		required("address", urlText, "Vault's URL."),
		required("auth", freeObject, "The spec of a VaultAuth."),
		key("pullSecret", object(
			required("mount", text, "Mount of a KV version 2 engine."),
			required("path", text, "The secret, with the key `.dockerconfigjson`."),
		), "Makes the Secret `registry-pull-secret`."),
	).withBraces(ofEnvironment), "Connects the namespace to Vault. Its strings take the same placeholders."),
).named("environment")

var resourceKinds = listOf(object(
	key("group", text, "API group; empty for the core group.").evenIfZero(),
	required("kind", text, "Kind."),
	key("name", text, "Glob of names, for cluster resources. Argo CD 3.3 and later."),
)).named("resourceKinds")

// Project is Argo CD's AppProjectSpec, in which a destination may give match.
var Project = object(
	key("description", text, "Description."),
	key("sourceRepos", listOf(urlText), "Globs of the repos that Applications may use."),
	key("sourceNamespaces", texts, "Other namespaces in which the project's Applications may lie."),
	key("destinations", listOf(object(
		key("match", text, "In place of `name` and `server`: a label selector over the fleet's clusters.").evenIfZero(),
		optionalKey,
		key("name", text, "Glob of cluster names."),
		key("server", urlText, "Glob of API URLs."),
		key("namespace", text, "Glob of namespaces."),
	)), "Where Applications may deploy."),
	key("destinationServiceAccounts", listOf(object(
		required("server", urlText, "Glob of API URLs."),
		key("namespace", text, "Glob of namespaces."),
		required("defaultServiceAccount", text, "The service account."),
	)), "Service accounts to sync as."),
	key("permitOnlyProjectScopedClusters", boolean, "Allow only clusters that belong to the project."),
	key("clusterResourceWhitelist", resourceKinds, "Cluster-scoped kinds that are allowed."),
	key("clusterResourceBlacklist", resourceKinds, "Cluster-scoped kinds that are denied."),
	key("namespaceResourceWhitelist", resourceKinds,
		"Namespaced kinds that are allowed. Default: all; `[]` is none.").evenIfZero(),
	key("namespaceResourceBlacklist", resourceKinds, "Namespaced kinds that are denied."),
	key("roles", listOf(object(
		required("name", text, "Name."),
		key("description", text, "Description."),
		key("policies", texts, "RBAC policy lines."),
		key("groups", texts, "SSO groups."),
		key("jwtTokens", listOf(freeObject), "Issued tokens, as Argo CD records them."),
	)), "Roles."),
	key("syncWindows", listOf(object(
		required("kind", oneOf("allow", "deny"), "Whether the window allows or denies syncs."),
		required("schedule", schedule, "Start, as a cron expression."),
		required("duration", duration, "Length, such as `8h`."),
		key("timeZone", text, "Time zone of the schedule."),
		key("applications", texts, "Globs of Application names."),
		key("namespaces", texts, "Globs of namespaces."),
		key("clusters", texts, "Globs of cluster names or API URLs."),
		key("andOperator", boolean, "All three lists must match. Argo CD 3.0 and later."),
		key("manualSync", boolean, "Still allow manual syncs."),
		key("syncOverrun", boolean, "Let a running sync finish. Argo CD 3.5 and later."),
		key("description", text, "Description. Argo CD 3.1 and later."),
	)), "When syncs may run."),
	key("orphanedResources", object(
		key("warn", boolean, "Warn about them.").evenIfZero(),
		key("ignore", listOf(object(
			key("group", text, "API group."),
			key("kind", text, "Kind."),
			key("name", text, "Name."),
		)), "Resources to leave out."),
	), "Watch for resources that no Application owns.").evenIfZero(),
	key("signatureKeys", listOf(object(required("keyID", text, "GnuPG key ID."))),
		"Keys that must have signed a commit."),
	key("sourceIntegrity", freeObject, "Checks on sources, as written. Argo CD 3.5 and later."),
).named("project")
