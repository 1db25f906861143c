package keys

// The keys by which a release is set, rejected and held back.

var oneOrMore = identifier.or(listOf(identifier))

var images = mapOf(object(
	key("tag", revision,
		"The tag, always as text: `1.4`, `1.4@sha256:…` or only `sha256:…`. Default: the chart's or the kustomization's."),
	key("repository", identifier, "The image without its tag, such as `registry.example.com/shop/api`."),
	key("helmTag", oneOrMore, "The Helm values that take the tag. Default: `image.tag`, unless `helmImage` is set."),
	key("helmDigest", oneOrMore,
		"The Helm values that take the digest, and are emptied by a tag without one. Default: none; for a digest alone, `digest` beside `helmTag`."),
	key("helmRepository", oneOrMore, "The Helm values that take `repository`. Default: none."),
	key("helmImage", oneOrMore, "The Helm values that take `repository:tag`. Default: none."),
	key("kustomizeName", oneOrMore, "The image's names in the manifests. Default: `repository`, else the image's key."),
	key("source", identifier,
		"Under `sources`: the `name`, `chart` or `path` of the one that takes the image. Default: the first that the keys above fit. Without them, the one named like the image, else the first chart or kustomization."),
).named("image").or(revision))

var rejection = object(
	key("chartRevision", revision, "The chart revision. Default: any."),
	key("valuesRevision", revision, "The values revision. A commit stands for the app's files in it. Default: any."),
	key("images", mapOf(revision), "Image name to tag. An image that is left out may have any tag."),
	key("goodRevision", revision, "If only files were rolled back, the commit with the good ones. "+
		"The bad ones are then rejected with any image, and only for the clusters that read them."),
	key("reason", text.withBraces(foreign), "Why, for whoever tries to promote it."),
).named("rejection").withBraces(literal)

var freeze = object(
	matchKey, optionalKey,
	required("reason", text.withBraces(foreign), "Why. Each frozen Application shows it under `info`."),
	key("teams", listOf(identifier), "Only these teams' apps. Default: all."),
	key("apps", listOf(identifier), "Only these apps, by name or glob. Default: all."),
	key("folders", mapOf(identifier),
		"The folder of each of `apps`, to its name. The app there is held under any name, and it is an error if it goes."),
	key("except", listOf(object(
		matchKey,
		key("app", identifier, "Only this app, by name or glob. Default: all."),
		key("team", identifier,
			"Only this team's. Without it, where there are several teams, `app` lets only the Application `APP-CLUSTER` through."),
	).named("freezeException")), "What the freeze lets through."),
).named("freeze")
