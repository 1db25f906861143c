package diag

// Severity says whether a finding stops a run.
type Severity int

// An error stops a run, a warning stops it under strict, and a note never does.
const (
	Error Severity = iota
	Warning
	Note
)

func (s Severity) String() string { return [...]string{"error", "warning", "note"}[s] }

// Code is a kind of finding. Its ID is a promise: scripts and SARIF viewers match on it.
type Code struct {
	ID       string
	Severity Severity
	Summary  string
}

// Codes lists every code, in the order of docs/findings.md.
var Codes []*Code

func define(id string, severity Severity, summary string) *Code {
	code := &Code{id, severity, summary}
	Codes = append(Codes, code)
	return code
}

// Finding the files.
var (
	Unreadable = define("unreadable", Error,
		"A file or folder cannot be read, or lies behind a symlink that leaves the repo.")
	NoApps       = define("no-apps", Error, "There is no app file under the scanned folder.")
	NearMiss     = define("near-miss", Error, "A file is named almost like an app file or a fleet file.")
	LinkedFolder = define("linked-folder", Warning,
		"An app file lies behind a symlink to a folder, which the scan does not follow.")
	AbsentSubmodule = define("absent-submodule", Warning,
		"A git submodule under the scanned folder is not checked out.")
	ExtraFleet = define("extra-fleet", Error,
		"A second fleet file lies on the way to the scanned folder, or under it.")
	BadParameter = define("bad-parameter", Error, "A plugin parameter or its flag cannot be used.")
	NoMatch      = define("no-match", Error, "A filter, a selector or a glob matches nothing.")
	NoOrigin     = define("no-origin", Warning, "The config repo's URL is not known.")
	PluginFailed = define("plugin-failed", Error, "`generate` cannot do what Argo CD asks of it.")
)

// Reading one file.
var (
	Syntax      = define("syntax", Error, "A file is empty, or is not valid JSON.")
	RepeatedKey = define("repeated-key", Error, "A key stands twice in one object.")
	UnknownKey  = define("unknown-key", Error, "A key is not part of the format, or not in this place.")
	KeyCase     = define("key-case", Warning, "A key is in the wrong case. It is read as the right one.")
	WrongType   = define("wrong-type", Error, "A value is of the wrong JSON type.")
	Quoting     = define("quoting", Warning,
		"A boolean or a number is in quotes, or a revision is not. It is read as meant.")
	MissingKey      = define("missing-key", Error, "A required key is missing.")
	BadValue        = define("bad-value", Error, "A value is not one that its key takes.")
	Conflict        = define("conflict", Error, "Two keys exclude each other.")
	Ignored         = define("ignored", Warning, "A value has no effect.")
	RetiredCluster  = define("retired-cluster", Warning, "An entry or a selector names only a cluster that is retired.")
	BrokenElsewhere = define("broken-elsewhere", Warning, "An app that the command is not about has errors.")
	Credentials     = define("credentials", Error, "A URL holds a password or a token.")
	Placeholder     = define("placeholder", Error, "A placeholder is unknown, or names a label or a var that is not set.")
	Limit           = define("limit", Error, "A file, an Application or the whole run is over a limit.")
	MoreFindings    = define("more-findings", Note, "One file has more findings than are shown.")
)

// Making Applications.
var (
	NotEnabled = define("not-enabled", Warning, "A cluster is listed, and nothing says whether it is enabled.")
	BadName    = define("bad-name", Error,
		"An Application, a project, a namespace or a Helm release cannot have this name.")
	LongName         = define("long-name", Warning, "An Application's name is too long for label tracking.")
	DuplicateName    = define("duplicate-name", Error, "Two objects in one zone have the same name.")
	ReservedMetadata = define("reserved-metadata", Error,
		"A label or an annotation is ours, or would steer the root Application.")
	MissingPath    = define("missing-path", Warning, "A source's path is not in the config repo.")
	SourcesRefused = define("sources-refused", Warning,
		"Argo CD would refuse a reference between an app's `sources`.")
	DefaultRevision = define("default-revision", Warning,
		"`main` is taken by default, where another revision may be meant.")
	BadValues = define("bad-values", Error,
		"A values file that is required or inlined is missing or is not YAML, or one has a path that Argo CD would misread.")
	NoValues      = define("no-values", Warning, "An app asks for values, and none of its values files exists.")
	BrokenValues  = define("broken-values", Warning, "A values file that Argo CD will read is not YAML.")
	MissingValues = define("missing-values", Warning, "A values file that is named outright does not exist.")
	StrayValues   = define("stray-values", Warning,
		"Nothing reads a values file, since it has the wrong name or lies in the wrong place.")
	MaybeChart = define("maybe-chart", Warning,
		"It cannot be seen whether a source's path is a chart, and the files point both ways.")
	AllPinned = define("all-pinned", Note,
		"Every cluster pins its own revision, so a bump of the base revision does nothing.")
)

// Rendering workloads.
var (
	RenderFailed = define("render-failed", Error,
		"An Application's chart, kustomization or manifests cannot be fetched or rendered.")
	NotRendered = define("not-rendered", Warning,
		"An Application needs a plugin, a submodule or a scheme for values, so its workloads are not all shown.")
	RepeatedResource = define("repeated-resource", Warning, "An Application renders one object more than once.")
	SharedResource   = define("shared-resource", Warning, "Two Applications render the same object on one cluster.")
	UnreachedTag     = define("unreached-tag", Warning,
		"An image's tag is in no rendered object, so the chart or the kustomization does not read its place.")
	DefeatedTag = define("defeated-tag", Error,
		"An image is rendered with another digest than the one that is set, so its tag decides nothing.")
	OverriddenTag = define("overridden-tag", Warning,
		"An `.argocd-source*.yaml`, as Image Updater writes, wins over an image's tag.")
	InvalidField = define("invalid-field", Warning,
		"An object of a built-in kind has a field that is unknown or of the wrong type.")
	UnservedAPI = define("unserved-api", Warning,
		"An object is of a kind or API version that its cluster does not serve.")
	BuildOption = define("build-option", Warning,
		"A kustomization needs a build option that the fleet file does not say Argo CD has.")
	PinnedSide = define("pinned-side", Error,
		"A chart and its values are at two revisions of one repo, and the sidecar could not read them.")
	LostRelease = define("lost-release", Error, "A lock names a commit that the root's branch lacks.")
	LostCommit  = define("lost-commit", Error,
		"A pin names a commit that is on no tag, and on no branch that the root or a cluster follows.")
	PinnedUnseen = define("pinned-unseen", Warning,
		"A shallow clone lacks a tag or commit that the sidecar will need.")
)

// The fleet.
var (
	NeedsInventory = define("needs-inventory", Error, "A selector is used, and no fleet file lists the clusters.")
	UnknownCluster = define("unknown-cluster", Error, "An app names a cluster that the inventory lacks.")
	Ownership      = define("ownership", Error, "An app file belongs to no team, or to two.")
	Refused        = define("refused", Error, "A policy does not allow this value.")
	ProjectRefuses = define("project-refuses", Warning, "Argo CD would refuse this Application under its AppProject.")
	IdleWindow     = define("idle-window", Warning, "A sync window matches no Application of its project.")
	LargeRoot      = define("large-root", Warning, "One root for all these objects would near etcd's size limit.")
)

// Importing.
var (
	NotImported = define("not-imported", Error, "Something in the input of import is in no app file.")
	NotEqual    = define("not-equal", Error,
		"An imported Application would render differently, so it is written disabled.")
	NotExtracted = define("not-extracted", Warning,
		"`import --extract` cannot show that an app's workloads would stay the same, so it leaves the app as it is.")
	ImportCaveat = define("import-caveat", Warning,
		"Something in the input of import needs a look before the handover.")
)

// NotForApplicationSet is a finding of `serve` alone.
var NotForApplicationSet = define("not-for-applicationset", Error,
	"Under `serve`, an ApplicationSet would drop, change or ignore this.")
