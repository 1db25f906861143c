// Package versions tells what the text of a git revision or a chart version says by itself.
package versions

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

// IsCommitID reports whether a revision is a whole SHA-1 or SHA-256 object name.
func IsCommitID(revision string) bool {
	return (len(revision) == 40 || len(revision) == 64) && IsAbbreviatedID(revision)
}

// IsAbbreviatedID reports whether a revision could be the start of an object name, by Argo CD's rule.
func IsAbbreviatedID(revision string) bool {
	return len(revision) >= 7 && strings.Trim(revision, "0123456789abcdefABCDEF") == ""
}

// Short is a revision for people to read: of a commit, only the start.
func Short(revision string) string {
	if IsCommitID(revision) {
		return revision[:8]
	}
	return revision
}

// Version is a revision's place in an order, or nil for a branch or a commit, which may be all digits.
func Version(revision string) *semver.Version {
	if !strings.Contains(revision, ".") {
		return nil
	}
	version, _ := semver.NewVersion(revision)
	return version
}

// IsExact reports whether a chart's version names one release. To Helm, "1.0" is a range too.
func IsExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// Parses reports whether semver reads a text as one version. Unlike Version, it takes "7" too.
func Parses(text string) bool {
	_, err := semver.NewVersion(text)
	return err == nil
}

// IsRange reports whether a revision is a range of versions, such as "1.2.*", and not one version.
func IsRange(revision string) bool {
	if Parses(revision) {
		return false
	}
	_, err := semver.NewConstraint(revision)
	return err == nil
}

// Highest returns the highest of the versions that lies in the range.
func Highest(versionRange string, versions []string) (string, bool) {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return "", false
	}
	var best *semver.Version
	for _, text := range versions {
		if v, err := semver.NewVersion(text); err == nil && constraint.Check(v) &&
			(best == nil || v.GreaterThan(best)) {
			best = v
		}
	}
	if best == nil {
		return "", false
	}
	return best.Original(), true
}

// InRange reports whether a version lies in a range.
func InRange(versionRange, version string) bool {
	_, found := Highest(versionRange, []string{version})
	return found
}

// OfTag is Version for what may be an image's tag, whose digest does not count.
func OfTag(tag string) *semver.Version {
	tag, _, _ = strings.Cut(tag, "@")
	return Version(tag)
}

// IsLower reports whether two revisions or tags are versions, and the first is the lower.
func IsLower(a, b string) bool {
	if a == b {
		return false
	}
	low, high := OfTag(a), OfTag(b)
	return low != nil && high != nil && low.LessThan(high)
}

// SplitImage cuts a reference before its tag or, if it has none, its digest. The version keeps no leading colon.
func SplitImage(image string) (repository, version string) {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		return image[:colon], image[colon+1:]
	}
	return name, image[len(name):]
}
