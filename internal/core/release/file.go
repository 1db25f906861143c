package release

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// MaxBytes is the largest lock. It holds several releases, each with the values files that are inlined.
const MaxBytes = 16 << 20

// RestoreHint is the way out of a lock that cannot be read.
const RestoreHint = "restore it from git, or delete it, which holds the later stages until their next promotion"

// lockFile is a Lock as it is stored.
type lockFile struct {
	Format int `json:"format"`
	// Sum changes with every write, so that git never merges two changes that did not know of each other.
	Sum      string      `json:"sum"`
	Adopted  bool        `json:"adopted,omitzero"`
	Clusters []group     `json:"clusters,omitempty"`
	Without  []string    `json:"without,omitempty"`
	Started  []string    `json:"started,omitempty"`
	Releases []*Release  `json:"releases,omitempty"`
	Rejected []Rejection `json:"rejected,omitempty"`
}

// group is the clusters that have one entry.
type group struct {
	Names []string `json:"names"`
	Entry
}

// Settings is the part of the app file that belongs to a release. In a lock that was read it is still text, since a
// render needs few of them.
type Settings struct {
	node *jsondoc.Node
	text jsontext.Value
	// offset is where the text starts in file.
	offset int
	file   *diag.File
}

// SettingsOf takes a value that fits keys.ReleasedApp.
func SettingsOf(checked *jsondoc.Node) Settings { return Settings{node: checked} }

// Read checks the settings as those of an app file are checked. It returns nil if they are no object.
func (s Settings) Read(findings *diag.List) *jsondoc.Node {
	if s.node != nil {
		return s.node
	}
	if parsed := jsondoc.ParsePart(s.file, s.offset, s.offset+len(s.text), findings); parsed != nil {
		return keys.ReleasedApp.Check(parsed, findings)
	}
	return nil
}

// UnmarshalJSONFrom notes where the settings stand.
func (s *Settings) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	s.text, s.offset = value.Clone(), int(decoder.InputOffset())-len(value)
	return err
}

// MarshalJSON writes the settings as they were read, or made.
func (s Settings) MarshalJSON() ([]byte, error) {
	if s.node != nil {
		return s.node.AppendJSON(nil), nil
	}
	return s.text, nil
}

// Parse reads a lock. It returns nil after reporting one that is damaged.
func Parse(file *diag.File, findings *diag.List) *Lock {
	var stored lockFile
	err := json.Unmarshal(file.Text, &stored, json.RejectUnknownMembers(true))
	at := func(offset int) diag.Pos { return diag.Pos{File: file, Offset: min(max(0, offset), len(file.Text))} }
	switch {
	case stored.Format > keys.Format:
		findings.Add(diag.BadLock, at(0), "this lock has format %d, and this program reads up to %d", stored.Format,
			keys.Format).WithHint("upgrade argocd-fanout")
		return nil
	case err != nil && bytes.Contains(file.Text, []byte("\n=======")):
		findings.Add(diag.BadLock, at(bytes.Index(file.Text, []byte("<<<<<<<"))), "the lock has a merge conflict").
			WithHint("take the whole lock of the branch that Argo CD follows, and run the command of the other side again")
		return nil
	case err != nil:
		findings.Add(diag.BadLock, at(offsetOf(err)), "the lock is damaged here").WithHint(RestoreHint)
		return nil
	}
	lock, fault := stored.lock(file)
	if fault != nil {
		findings.Add(diag.BadLock, at(bytes.Index(file.Text, []byte(`"`+fault.value+`"`))), "the lock is damaged: "+
			fault.format, fault.value).WithHint(RestoreHint)
	}
	return lock
}

// offsetOf says where decoding stopped. The error's own text may quote a secret among the inlined values.
func offsetOf(err error) int {
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		return int(syntax.ByteOffset)
	} else if semantic, is := errors.AsType[*json.SemanticError](err); is {
		return int(semantic.ByteOffset)
	}
	return 0
}

// damage is a value of the lock that cannot be, with a message that names it.
type damage struct{ format, value string }

func (f *lockFile) lock(file *diag.File) (*Lock, *damage) {
	l := &Lock{Entries: map[string]Entry{}, Without: union(f.Without), Started: union(f.Started),
		Rejected: f.Rejected, Adopted: f.Adopted, File: file, sum: f.Sum}
	if f.Format != keys.Format {
		return nil, &damage{"it has no valid %q", "format"}
	}
	for _, r := range f.Releases {
		if fault := r.damage(); fault != nil {
			return nil, fault
		} else if l.Find(r.ID) != nil {
			return nil, &damage{"it has the release %q twice", r.ID}
		}
		r.Settings.file, l.Releases = file, append(l.Releases, r)
	}
	for _, g := range f.Clusters {
		for _, id := range [...]string{g.Release, cmp.Or(g.Previous, g.Release)} {
			if l.Find(id) == nil {
				return nil, &damage{"it names the release %q, and does not have it", id}
			}
		}
		for _, name := range g.Names {
			if _, repeated := l.Entries[name]; repeated {
				return nil, &damage{"it has the cluster %q twice", name}
			}
			l.Entries[name] = g.Entry
		}
	}
	return l, nil
}

func (r *Release) damage() *damage {
	switch {
	case r == nil || r.Settings.text == nil:
		return &damage{"one of its %q is not whole", "releases"}
	case !IsID(r.ID):
		return &damage{"%q is not the id of a release", r.ID}
	case !versions.IsCommitID(r.Commit):
		return &damage{"%q is not the id of a commit", r.Commit}
	}
	for _, name := range slices.Concat([]string{r.Dir}, r.Files, slices.Collect(maps.Keys(r.Inlined))) {
		if !fs.ValidPath(strings.TrimSuffix(name, "/")) {
			return &damage{"%q is not a path in the repo", name}
		}
	}
	for _, resolved := range r.Resolved {
		if !resolved.IsSound() {
			return &damage{"%q is not what a branch or a range can have stood for", resolved.To}
		}
	}
	return nil
}

// IsSound reports whether a range has a version that lies in it, and all else a commit or a digest.
func (r Resolution) IsSound() bool {
	return versions.IsRange(r.Revision) && versions.InRange(r.Revision, r.To) ||
		r.Chart == "" && versions.IsCommitID(strings.TrimPrefix(r.To, "sha256:"))
}

// Encode gives the text of the lock's file.
func (l *Lock) Encode() []byte {
	stored := l.stored()
	stored.Sum = stored.sum()
	return append(text.AppendSafeJSON(nil, stored.encode(jsontext.WithIndent("  "))), '\n')
}

// WasEdited reports whether a lock that was read is not as a command wrote it.
func (l *Lock) WasEdited() bool { return l.stored().sum() != l.sum }

func (l *Lock) stored() *lockFile {
	stored := &lockFile{Format: keys.Format, Without: l.Without, Started: l.Started, Releases: l.Releases,
		Rejected: l.Rejected, Adopted: l.Adopted}
	groups := map[Entry]int{}
	for _, name := range slices.Sorted(maps.Keys(l.Entries)) {
		entry := l.Entries[name]
		if _, known := groups[entry]; !known {
			groups[entry], stored.Clusters = len(stored.Clusters), append(stored.Clusters, group{Entry: entry})
		}
		g := &stored.Clusters[groups[entry]]
		g.Names = append(g.Names, name)
	}
	return stored
}

func (f *lockFile) sum() string { return Digest(string(f.encode())) }

func (f *lockFile) encode(options ...json.Options) []byte {
	encoded, err := json.Marshal(f, append(options, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))...)
	if err != nil {
		panic(fmt.Sprintf("a lock holds only texts and JSON, which always encode: %v", err))
	}
	return encoded
}

// MayReject is false for the text of a lock that has no rejection. It spares most edits from reading one.
func MayReject(text []byte) bool { return bytes.Contains(text, []byte(`"rejected"`)) }
