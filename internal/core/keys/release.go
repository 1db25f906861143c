package keys

// The keys by which a release is set, rejected and held back.

var images = mapOf(object(
	key("tag", revision,
		"The tag. It is always text, and may end in `@sha256:…`. Default: the chart's or the kustomization's."),
	key("repository", identifier, "The image without its tag, such as `registry.example.com/shop/api`."),
	key("helmTag", identifier, "The Helm value that takes the tag. Default: `image.tag`, unless `helmImage` is set."),
	key("helmRepository", identifier, "The Helm value that takes `repository`. Default: none."),
	key("helmImage", identifier, "The Helm value that takes `repository:tag`. Default: none."),
	key("kustomizeName", identifier, "The image's name in the manifests. Default: `repository`, else the image's key."),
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
	key("except", listOf(object(
		matchKey,
		key("app", identifier, "Only this app, by name or glob. Default: all."),
	).named("freezeException")), "What the freeze lets through."),
).named("freeze")
