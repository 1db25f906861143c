package appfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Entry gives what a cluster's entry must say to turn the layers under it into wanted.
// fixed has the value of each placeholder but the vars.
func Entry(under, wanted *view.Layer, fixed map[string]string) *jsondoc.Node {
	f := fitter{fixed: fixed, inherited: under.Vars()}
	from, to := keys.Layer.Merge(builtIn(), under.WithVars(nil).Node()), wanted.Node()
	if revision := under.ChartRevision(); revision != nil && under.Source() != nil {
		layer := (*view.Layer)(from)
		from = layer.WithChartRevision(nil).WithSource(layer.Source().WithTargetRevision(revision)).Node()
	}
	to = pinSources([]*jsondoc.Node{from, to}, func(at int) bool { return at == 0 })[1]
	entry := withChartRevision((*view.Layer)(delta("", from, f.fitted(to, from))))
	return entry.WithVars(f.vars).Node()
}

// InTheWay lists the places in a base layer that wanted lacks, and that no later layer can take away:
// Helm parameters, and keys of a valuesObject or a patch, where a null is a value.
func InTheWay(base, wanted *view.Layer) (paths [][]string) {
	var walk func(path []string, base, wanted *jsondoc.Node)
	walk = func(path []string, base, wanted *jsondoc.Node) {
		if !base.Is(jsondoc.Object) || !wanted.Is(jsondoc.Object) {
			return
		}
		for _, m := range base.Members {
			if below := append(slices.Clip(path), m.Key); wanted.Raw(m.Key) == nil {
				paths = append(paths, below)
			} else {
				walk(below, m.Value, wanted.Raw(m.Key))
			}
		}
	}
	have, want := base.Source().Helm(), wanted.Source().Helm()
	walk([]string{"source", "helm", "valuesObject"}, have.ValuesObject(), want.ValuesObject())
	walk([]string{"patch"}, base.Patch(), wanted.Patch())
	isSurplus := func(p *argo.HelmParameter) bool {
		hasItsName := func(other *argo.HelmParameter) bool { return same(p.Name(), other.Name()) }
		return !slices.ContainsFunc(want.Parameters().Items(), hasItsName)
	}
	if want.Parameters() != nil && slices.ContainsFunc(have.Parameters().Items(), isSurplus) {
		paths = append(paths, []string{"source", "helm", "parameters"})
	}
	return paths
}

// fitter finds the vars with which a file's strings give the ones that are wanted.
type fitter struct {
	fixed           map[string]string
	inherited, vars *jsondoc.Node
}

// fitted is wanted, with each string of under in place of the one that it can be made to give.
func (f *fitter) fitted(wanted, under *jsondoc.Node) *jsondoc.Node {
	if under == nil || under.Kind != wanted.Kind {
		return wanted
	}
	if wanted.Is(jsondoc.String) && f.fit(under.Text, f.fill(wanted.Text, func(string) string { return "" })) {
		return under
	}
	return Zip(wanted, under, f.fitted)
}

func (f *fitter) fill(template string, valueOfVar func(name string) string) string {
	return placeholder.Fill(template, true, func(name string) string {
		if key, isVar := strings.CutPrefix(name, "vars."); isVar {
			return valueOfVar(key)
		}
		return f.fixed[name]
	})
}

func (f *fitter) fit(template, text string) bool {
	const gap = "\x00"
	var open []string
	pattern := f.fill(template, func(name string) string {
		if known := f.vars.Get(name); known != nil {
			return known.Text
		}
		open = append(open, name)
		return gap
	})
	if open == nil {
		return pattern == text
	}
	expression, err := regexp.Compile(`^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), gap, `(.*?)`) + `$`)
	if err != nil || expression.NumSubexp() != len(open) || !expression.MatchString(text) {
		return false
	}
	for i, value := range expression.FindStringSubmatch(text)[1:] {
		if inherited := f.inherited.Get(open[i]); inherited == nil || inherited.Text != value {
			f.vars = f.vars.With(open[i], jsondoc.NewString(value))
		}
	}
	return true
}
