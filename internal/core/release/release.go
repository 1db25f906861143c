// Package release has the rules for releases: what one is, the lock that says which cluster runs which, what a
// rejection bars, and the next step of a rollout. It uses no git, clock or network.
package release

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Release is an app as it was at one commit, with all that a render must know of that commit.
type Release struct {
	// ID is a hash of the content, so that a revert gives the earlier one.
	ID string `json:"id"`
	// Title is the versions that a person knows it by. It may be "".
	Title string `json:"title,omitempty"`
	// Commit brought it to Branch, the root's. It is "" for files that are not pushed.
	Commit string `json:"commit"`
	Branch string `json:"branch"`
	// Passed are the stages that found it healthy, and Approved the manual ones that it may enter.
	Passed   []string `json:"passed,omitempty"`
	Approved []string `json:"approved,omitempty"`

	// Dir is the app's folder at the commit.
	Dir      string   `json:"dir"`
	Settings Settings `json:"app"`
	// Files are the paths that the settings name and that existed. A folder ends in a slash.
	Files []string `json:"files,omitempty"`
	// Inlined has the text of the values files that go into the Application itself.
	Inlined  map[string]string `json:"inlined,omitempty"`
	Resolved []Resolution      `json:"resolved,omitempty"`
	// Like gives a cluster that was added as the copy of another the name under which the release has its files.
	Like map[string]string `json:"like,omitempty"`
}

// Resolution is what a branch or a range of versions stood for when the release was made.
type Resolution struct {
	RepoURL  string `json:"repoURL"`
	Chart    string `json:"chart,omitempty"`
	Revision string `json:"revision"`
	To       string `json:"to"`
}

// String leads with what a person knows, as in "image api=1.10 at 1a2b3c4d".
func (r *Release) String() string {
	switch commit := versions.Short(r.Commit); {
	case commit == "" && r.Title == "":
		return "today's files"
	case commit == "":
		return r.Title
	case r.Title == "":
		return "commit " + commit
	default:
		return r.Title + " at " + commit
	}
}

// Resolve gives what a revision stood for, or "" if it was fixed already.
func (r *Release) Resolve(repoURL, chart, revision string) string {
	for _, resolved := range r.Resolved {
		if resolved.Revision == revision && resolved.Chart == chart && repourl.Same(resolved.RepoURL, repoURL) {
			return resolved.To
		}
	}
	return ""
}

// Identify sets the id, from the settings and from digests of all else that the clusters read.
// A digest counts once, so that one more cluster like the others makes no new release.
func (r *Release) Identify(digests []string) {
	digests = slices.Compact(slices.Sorted(slices.Values(digests)))
	r.ID = Digest(append(digests, r.Settings.node.JSON())...)[:idLength]
}

const idLength = 8

// IsID reports whether a text has the form of a release's id.
func IsID(text string) bool {
	return len(text) == idLength && strings.Trim(text, "0123456789abcdef") == ""
}

// Digest is a short hash of some texts.
func Digest(texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(sum, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// Content is what a release gives one cluster. Two releases with equal content give it the same workloads.
type Content struct {
	// Versions are its image tags and chart versions, sorted, such as "image api=1.10".
	Versions []string `json:"versions,omitempty"`
	// Files and Settings are digests of all else. In doubt Files is "", which equals nothing.
	Files    string `json:"files,omitempty"`
	Settings string `json:"settings,omitempty"`
}

// Equal reports whether the two are known to be the same.
func (c Content) Equal(other Content) bool {
	return c.Files != "" && c.Files == other.Files && c.Settings == other.Settings &&
		slices.Equal(c.Versions, other.Versions)
}

// Has reports whether the content has all that a part of some content names. A part that names nothing is in none.
func (c Content) Has(part Content) bool {
	lacks := func(version string) bool { return !slices.Contains(c.Versions, version) }
	return (len(part.Versions) > 0 || part.Files != "") && !slices.ContainsFunc(part.Versions, lacks) &&
		(part.Files == "" || part.Files == c.Files) && (part.Settings == "" || part.Settings == c.Settings)
}

// Fixed leaves out the ranges and branches, which stand for other versions at other times.
func (c Content) Fixed() Content {
	c.Versions = slices.DeleteFunc(slices.Clone(c.Versions), func(version string) bool {
		_, revision, _ := strings.Cut(version, "=")
		return !strings.HasPrefix(version, "image ") && !versions.LooksFixed(revision)
	})
	return c
}
