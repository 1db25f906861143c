package diag

// What an Application renders to.
var (
	InvalidField = define("invalid-field", Warning, "An object of a built-in kind has a field that is unknown or of the wrong type.")
	UnservedAPI  = define("unserved-api", Warning, "An object is of a kind or API version that its cluster does not serve.")
	BuildOption  = define("build-option", Warning, "A kustomization needs a build option that the fleet file does not say Argo CD has.")
)
