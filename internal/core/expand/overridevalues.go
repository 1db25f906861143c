package expand

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// boundValues are the Helm values that the overrides give in files or inline.
type boundValues struct {
	files []string
	// ofFiles is what those files hold, and all is that under the inline values.
	ofFiles, all *jsondoc.Node
	// written is a place in the overrides that stands for a value which has none.
	written *jsondoc.Node
}

// withValuesKept changes the sources in place, and reports whether it did.
func (o *overriding) withValuesKept(sources []*argo.Source) (changed bool) {
	set := o.set
	if set.Source() == nil && set.Sources() == nil && set.Values() == nil && set.Images() == nil &&
		set.ReleaseName() == nil {
		return false
	}
	bound := o.boundValues(argo.MainSource(sources))
	for i, s := range sources {
		if rendersNothing(s) {
			continue
		}
		if o.hidesChart(s) {
			o.refuse(s.Plugin().Node(), set.Source().Helm().Node().Or(bound.written), "a plugin gets no Helm options")
		}
		effective, file := o.withOverrideFiles(s)
		if file != nil {
			o.checkKept(o.withNullsKept(s).Node(), effective.Node(), file)
		}
		if !o.isChart(s) {
			if bound.ofFiles != nil && o.kindOf(s) == argo.UnseenFolder && s.Plugin() == nil && o.scope.Advice {
				o.today.findings.Add(diag.MaybeChart, s.Path().Pos(),
					"if %q is a chart, it misses the values of an override",
					s.Path().Str()).Citing(bound.written.At, "the override").
					WithHint(`set "values": {} for a chart, and "kustomize" or "directory" in any other source`)
			}
			continue
		}
		if bound.all != nil {
			inline := o.inlineValues(s.Helm())
			if file != nil && !holdsValues(bound.all, inline) ||
				!holdsValues(bound.all, o.underInline(s, bound, inline)) {
				sources[i] = s.WithHelm(s.Helm().WithValues(nil).WithValuesObject(jsondoc.Overlay(inline, bound.all)))
				effective, _ = o.withOverrideFiles(sources[i])
				changed = true
			}
			if file != nil && !holdsValues(bound.all, o.inlineValues(effective.Helm())) {
				o.refuse(file, bound.written, "it replaces Helm values")
			}
		}
		o.checkParameters(s.Helm(), effective.Helm(), bound, file)
	}
	return changed
}

func (o *overriding) inlineValues(helm *argo.Helm) *jsondoc.Node {
	text := helm.Values()
	if helm.ValuesObject() != nil || text == nil {
		return helm.ValuesObject()
	}
	return o.parseValues([]byte(text.Text), func(int) diag.Pos { return text.At }, diag.BadValues, new(diag.List))
}

// boundValues reads today's files, so that they apply at once, whatever revision the app's own values are at.
func (o *overriding) boundValues(main *argo.Source) (bound boundValues) {
	helm := o.set.Source().Helm()
	for _, written := range helm.ValueFiles().All() {
		if name, isRef := strings.CutPrefix(written.Text, valuesRefPrefix); isRef ||
			path.IsAbs(name) && o.inConfigRepo(main) {
			o.bind(&bound, "/"+name, written)
		}
	}
	for _, written := range slices.Concat(o.set.Values().Files().Items(), o.set.Values().MoreFiles().Items()) {
		o.bind(&bound, written.Text, written)
	}
	bound.all = jsondoc.Overlay(bound.ofFiles, o.inlineValues(helm))
	bound.written = bound.written.Or(helm.ValuesObject()).Or(helm.Values())
	return bound
}

func (o *overriding) bind(bound *boundValues, name string, written *jsondoc.Node) {
	today := o.today
	file, inside := repotree.Locate(today.app.Dir, name)
	repo, revision := nonEmpty(o.layer.Values().RepoURL()), o.layer.ValuesRevision()
	isElsewhere := func(repo *jsondoc.Node) bool { return o.isFleets(repo) && !o.sameRepo(repo.Text, o.opts.RepoURL) }
	switch {
	case !inside:
	case repotree.Within(file, today.app.Dir) && (today.app.Dir != "." || !path.IsAbs(name)):
		*bound = boundValues{} // the override puts the app's own file over those before it
	case repo != nil && isElsewhere(repo.Overrode) && repo.Text != repo.Overrode.Text:
		o.refuse(repo, written, "it reads %s from another repo", name)
	case isElsewhere(repo) || (revision == nil || o.isFleets(revision)) &&
		cmp.Or(revision.Str(), o.fleet.DefaultValuesRevision()) != o.opts.Revision:
		o.refuse(o.layer.Sources().Node(), written, "these sources do not read %s", name)
	case today.look(file, today.findings) == repotree.File:
		bound.files, bound.written = append(bound.files, file), written
		bound.ofFiles = jsondoc.Overlay(bound.ofFiles, today.parsedValues(file))
	}
}

// underInline adds the bound files to a source's inline values, if Helm is sure to read those files last.
func (o *overriding) underInline(s *argo.Source, bound boundValues, inline *jsondoc.Node) *jsondoc.Node {
	repo := nonEmpty(o.layer.Values().RepoURL())
	if o.layer.Sources() != nil || o.placement.Patched || o.placement.ValuesRevision != o.opts.Revision ||
		repo != nil && !o.sameRepo(repo.Text, o.opts.RepoURL) {
		return inline
	}
	var read []string
	for _, written := range s.Helm().ValueFiles().Strings() {
		file, _ := repotree.Locate(s.Path().Str(), strings.Replace(written, valuesRefPrefix, "/", 1))
		if presence, _ := o.today.tree.Look(file); presence != repotree.Absent && !slices.Contains(read, file) {
			read = append(read, file) // of a file that is named twice, Argo CD keeps the first place
		}
	}
	if len(read) < len(bound.files) || !slices.Equal(read[len(read)-len(bound.files):], bound.files) {
		return inline
	}
	return jsondoc.Overlay(bound.ofFiles, inline)
}

// holdsValues reports whether values have each one that is wanted.
func holdsValues(wanted, values *jsondoc.Node) bool {
	if !wanted.Is(jsondoc.Object) {
		return values != nil && (wanted.JSON() == values.JSON() || jsondoc.SameNumber(wanted, values))
	}
	return !slices.ContainsFunc(wanted.Members, func(m jsondoc.Member) bool {
		return !holdsValues(m.Value, values.Raw(m.Key))
	})
}

// withOverrideFiles is a source as Argo CD's own override files in its folder leave it, and the place of one of them.
func (o *overriding) withOverrideFiles(s *argo.Source) (_ *argo.Source, place *jsondoc.Node) {
	today := o.today
	if !o.inConfigRepo(s) { // at another revision, today's are the best guess
		return s, nil
	}
	for _, name := range argo.OverrideFiles(today.name.Text) {
		name = path.Join(s.Path().Str(), name)
		if presence, _ := today.tree.Look(name); presence != repotree.File {
			continue
		}
		if file := config.ReadText(today.tree, name, today.findings); file != nil {
			if overridden, err := o.withNullsKept(s).Overridden(file.Text); err == nil { // else Argo CD renders nothing
				s, place = overridden, &jsondoc.Node{At: diag.AtPath(name)}
			}
		}
	}
	return s, place
}

// checkKept refuses a file that changes what an override has put into a source.
func (o *overriding) checkKept(before, after, file *jsondoc.Node) {
	for _, m := range before.Members {
		isKept := func(item *jsondoc.Node) bool { return item.JSON() == m.Value.JSON() }
		switch {
		case !o.places.shaped(m.Value):
		case before.Is(jsondoc.Array):
			if !slices.ContainsFunc(after.Items(), isKept) {
				o.refuse(file, m.Value, "it replaces that list")
			}
		case m.Value.Len() > 0:
			o.checkKept(m.Value, after.Raw(m.Key), file)
		case after.Raw(m.Key) == nil || !isKept(after.Raw(m.Key)):
			o.refuse(file, m.Value, "it replaces %q", m.Key)
		}
	}
}

// checkParameters refuses those that reach a value of the overrides. They win over files and inline values, and
// among parameters Argo CD keeps no order.
func (o *overriding) checkParameters(printed, effective *argo.Helm, bound boundValues, file *jsondoc.Node) {
	both := func(helm *argo.Helm) []*jsondoc.Node {
		return slices.Concat(helm.Parameters().Node().Items(), helm.FileParameters().Node().Items())
	}
	pathsOf := func(n *jsondoc.Node) []argo.ValuePath {
		parameter := (*argo.HelmParameter)(n)
		return argo.ParameterPaths(parameter.Name().Str(), parameter.Value().Str())
	}
	wanted := slices.DeleteFunc(both(printed), func(p *jsondoc.Node) bool { return !o.places.shaped(p) })
	for _, rival := range both(effective) {
		if slices.ContainsFunc(wanted, func(p *jsondoc.Node) bool { return p.JSON() == rival.JSON() }) {
			continue
		}
		at := rival
		if rival.At.File == nil {
			at = file.Or(rival)
		}
		paths := pathsOf(rival)
		for _, reached := range paths {
			value, isSame := valueAt(bound.all, reached)
			if value != nil && (!isSame || len(paths) > 1 || value.Text == "" ||
				value.Text != (*argo.HelmParameter)(rival).Value().Str()) {
				o.refuse(at, cmp.Or(placed(value, o.fleet.At.File), bound.written),
					"it sets the Helm value %s", reached)
			}
			for _, p := range wanted {
				if slices.ContainsFunc(pathsOf(p), reached.Overlaps) {
					o.refuse(at, p, "it sets the Helm value %s", reached)
				}
			}
		}
	}
}

func placed(n *jsondoc.Node, file *diag.File) *jsondoc.Node {
	if n.At.File != file {
		return nil
	}
	return n
}

// valueAt finds a value that setting a path would change, and says whether it lies at that very path.
func valueAt(values *jsondoc.Node, at argo.ValuePath) (_ *jsondoc.Node, isSame bool) {
	for ; len(at) > 0 && values.Is(jsondoc.Object); at = at[1:] {
		if strings.HasPrefix(at[0], "[") {
			break
		}
		values = values.Raw(at[0])
	}
	if values.Is(jsondoc.Object) && values.Len() == 0 {
		return nil, false
	}
	return values, len(at) == 0
}
