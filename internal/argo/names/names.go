// Package names makes valid Kubernetes names, and holds the names that this program prints.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// The files that we read.
const (
	AppFile   = ".argocd.json"
	FleetFile = ".argocd-fleet.json"
	// LockFile lies beside an app file. Commands write it.
	LockFile = ".argocd.lock"
)

// IsOwnFile reports whether a base name is that of an app file or a fleet file.
func IsOwnFile(name string) bool { return name == AppFile || name == FleetFile }

// Plugin is this program's name in Argo CD. A child Application that uses it passes one of the two parameters.
const (
	Plugin             = "argocd-fanout"
	SourcesParameter   = "sources"
	ManifestsParameter = "manifests"
	VersionParameter   = "argocd-version"
)

// Our labels and annotations.
const (
	Prefix         = "argocd-fanout/"
	AppLabel       = Prefix + "app"
	ClusterLabel   = Prefix + "cluster"
	TeamLabel      = Prefix + "team"
	FileAnnotation = Prefix + "file"
)

// Argo CD's own names.
const (
	ArgoAPIVersion          = "argoproj.io/v1alpha1"
	ArgoNamespace           = "argocd"
	DefaultProject          = "default"
	InCluster               = "in-cluster"
	InClusterServer         = "https://kubernetes.default.svc"
	CascadeFinalizer        = "resources-finalizer.argocd.argoproj.io"
	SyncWaveAnnotation      = "argocd.argoproj.io/sync-wave"
	GeneratePathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"
	SyncOptionsAnnotation   = "argocd.argoproj.io/sync-options"
)

// MaxLabelLength is the longest label value, and so the longest name under label tracking.
const MaxLabelLength = 63

// Object lower-cases a name and turns each run of forbidden characters into "-". It never shortens.
func Object(name string) string {
	name = dashed(strings.ToLower(name), "-.")
	if !strings.Contains(name, ".") {
		return name
	}
	// Each part between dots must start and end with a letter or a digit.
	valid := []byte(name)
	for i := 1; i < len(name)-1; i++ {
		if name[i] == '.' && (!isAlphanumeric(name[i-1]) || !isAlphanumeric(name[i+1])) {
			valid[i] = '-'
		}
	}
	return string(valid)
}

// FleetRoot names the root for the fleet's own objects, when roots are split.
func FleetRoot(prefix string) string { return root(prefix, "-fleet") }

// TeamRoot names a team's root.
func TeamRoot(prefix, team string) string { return root(prefix, "-team-"+team) }

// ClusterRoot names a cluster's root.
func ClusterRoot(prefix, cluster string) string { return root(prefix, "-cluster-"+cluster) }

// root shortens, since a root's name must fit its children's tracking label, and no --name makes room for an ARN.
// It never cuts into the prefix, from which a root works out its siblings' names.
func root(prefix, rest string) string {
	name := Object(prefix + rest)
	if short := Object(LabelValue(name)); strings.HasPrefix(short, Object(prefix)+"-") {
		return short
	}
	return name
}

// IsNamespace reports whether Kubernetes allows a namespace this name.
func IsNamespace(name string) bool {
	return name != "" && len(name) <= MaxLabelLength && dashed(strings.ToLower(name), "-") == name
}

// LabelValue makes text a valid label value. One that is too long ends in a hash of the whole.
func LabelValue(text string) string {
	value := dashed(text, "-._")
	if value != "" && len(value) <= MaxLabelLength {
		return value
	}
	sum := sha256.Sum256([]byte(text))
	hash := hex.EncodeToString(sum[:4])
	if value == "" {
		return hash
	}
	return value[:MaxLabelLength-len(hash)-1] + "-" + hash
}

// dashed replaces each run of other characters with "-", and trims punctuation from both ends.
func dashed(text, punctuation string) string {
	forbidden := func(r rune) bool {
		return r >= 0x80 || !isAlphanumeric(byte(r)) && strings.IndexByte(punctuation, byte(r)) < 0
	}
	if strings.ContainsFunc(text, forbidden) {
		text = strings.Join(strings.FieldsFunc(text, forbidden), "-")
	}
	return strings.Trim(text, punctuation)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
