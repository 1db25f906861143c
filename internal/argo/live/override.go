package live

import (
	"path"
	"regexp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// override is one of Argo CD's files that win over a source's options, without the spec showing it.
type override struct {
	file          string
	text          []byte
	before, after *argo.Source
	// isOwn says that it is for this Application alone.
	isOwn bool
}

func (w Wanted) findOverride(matters func(override) bool) (file string) {
	for _, source := range w.Spec().AllSources() {
		if w.Read == nil || !source.IsGit() || source.IsRefOnly() || source.IsGuard() {
			continue
		}
		for i, name := range argo.OverrideFiles(w.Metadata().Name().Str()) {
			o := override{file: path.Join(source.Path().Str(), name), before: source, isOwn: i > 0}
			if o.text = w.Read(source, o.file); o.text == nil {
				continue
			}
			o.after, _ = source.Overridden(o.text) // Argo CD reports a file that cannot be read
			if o.after != nil && matters(o) {
				return o.file
			}
		}
	}
	return ""
}

// undoingOverride names a file that changes or drops something that the spec sets, such as an image's tag, or is "".
func (w Wanted) undoingOverride() string {
	return w.findOverride(func(o override) bool { return !keeps(o.after.Node(), o.before.Node()) })
}

var aboutImages = regexp.MustCompile(`(?i)image|\btag\b`)

// ImageOverride names a file that gives this Application alone another image, as Image Updater writes it, or is "".
// The Application then runs what git asks for, and still proves nothing of what another cluster would get.
func (w Wanted) ImageOverride() string {
	return w.findOverride(func(o override) bool {
		return o.isOwn && aboutImages.Match(o.text) && !keeps(o.before.Node(), o.after.Node())
	})
}

// keeps reports whether whole has all that part has. A list's items may stand anywhere.
func keeps(whole, part *jsondoc.Node) bool {
	if !part.Is(jsondoc.Object) && !part.Is(jsondoc.Array) {
		return differ(part, whole, false) == nil
	}
	return !slices.ContainsFunc(part.Members, func(m jsondoc.Member) bool {
		if part.Is(jsondoc.Object) {
			return !keeps(whole.Get(m.Key), m.Value)
		}
		return !slices.ContainsFunc(whole.Items(), func(item *jsondoc.Node) bool { return keeps(item, m.Value) })
	})
}
