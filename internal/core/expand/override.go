package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Merging lets an override win over the same key. But Argo CD, Helm and Kustomize have several keys for one thing,
// and their own order among those. These checks refuse an app that gets past an override by another key.

// overriding is the fleet's overrides on one Application. Its build is the one that made the sources.
type overriding struct {
	*build
	// today is the build of the Application, which differs on a locked cluster.
	today *build
	// set is what the overrides say, with placeholders filled.
	set    *view.Layer
	places overridePlaces
}

// overridden returns the finished spec, with the overrides' values where Helm would not let them win otherwise.
func (b *build) overridden(what *build, spec *argo.Spec) *argo.Spec {
	if len(b.target.Covering()) == 0 {
		return spec
	}
	o := &overriding{build: what, today: b, set: b.target.Overriding(), places: overridePlaces{}}
	if o.checkDestination(spec.Destination()); o.set == nil {
		return spec
	}
	if o.places.add(o.set.Node()); o.set.Braces {
		vars := jsondoc.Overlay(b.unfilled.Vars(), what.unfilled.Vars())
		o.checkVars(o.set.Node(), vars)
		quiet := *b.appRun
		quiet.findings = new(diag.List) // the merged layers have reported the same
		filled := &build{appRun: &quiet, target: b.target}
		filled.fill(o.set, vars)
		o.set = filled.layer
	}
	o.checkSyncAndMetadata()
	if patch := (*argo.Spec)(o.set.Patch()); patch.Source() != nil && patch.Sources() == nil {
		if spec.Sources().Len() > 0 {
			o.refuse(o.layer.Sources().Node().Or(&jsondoc.Node{At: b.target.At()}), patch.Source().Node(),
				`Argo CD ignores "source" beside the "sources" that this app needs`)
		}
		o.set = o.set.WithSource(patch.Source().Of(jsondoc.Overlay(o.set.Source().Node(), patch.Source().Node())))
	}
	isWrapped := what.wrapper != nil && spec.Source().Plugin() == what.wrapper
	sources := spec.AllSources()
	if isWrapped {
		sources = slices.Clone(what.wrapped)
	} else if b.placement.Patched {
		sources = spec.UnwrappedSources()
	}
	o.checkSources(sources)
	switch changed := o.withValuesKept(sources); {
	case !changed:
		return spec
	case isWrapped:
		return spec.WithSource(what.throughPlugin(sources[0], sources[1]))
	case spec.Sources().Len() > 0 || len(sources) > 1:
		return spec.WithSource(nil).WithSources(jsondoc.NewList(sources...))
	}
	return spec.WithSource(sources[0])
}

func (o *overriding) isFleets(n *jsondoc.Node) bool { return n != nil && n.At.File == o.fleet.At.File }

// refuse does nothing unless there are both places. A rival in the fleet file is the platform's own choice.
func (o *overriding) refuse(rival, wanted *jsondoc.Node, format string, args ...any) {
	if rival != nil && wanted != nil && !o.isFleets(rival) {
		o.today.findings.Add(diag.Refused, rival.KeyPos().Or(o.today.target.At()),
			"this would defeat an override of the fleet: "+format, args...).
			Citing(wanted.KeyPos(), "the override").
			WithHint("remove it, or ask the platform team to leave this app out of the override")
	}
}

func (o *overriding) checkDestination(destination *argo.Destination) {
	named := o.today.target.Cluster
	for _, cluster := range o.fleet.ClustersAt(destination, named) {
		for _, override := range o.today.target.Covering() {
			if override.Match.Has(cluster) && !override.Match.Has(named) {
				o.refuse(destination.Name().Or(destination.Server()), override.Match.Text,
					"it deploys to %q under the name %q", cluster.Name, named.Name)
			}
		}
	}
}

// checkVars leaves an app the vars that the inventory does not set, for which an override asks it on purpose.
func (o *overriding) checkVars(n, vars *jsondoc.Node) {
	if !n.Braces {
		return
	}
	for part := range placeholder.Split(n.Text) {
		if name, isVar := strings.CutPrefix(part.Name, "vars."); isVar && !part.Escaped {
			used, listed := vars.Get(name), o.today.target.Cluster.Layer.Vars().Get(name)
			if listed != nil && used.Pos().File != nil && used.Text != listed.Text { // the root's vars have no place
				o.refuse(used, n, "it reads the inventory's var %q", name)
			}
		}
	}
	for _, m := range n.Members {
		o.checkVars(m.Value, vars)
	}
}

func (o *overriding) checkSyncAndMetadata() {
	layer, set := o.today.layer, o.set
	annotations := layer.Annotations()
	if enabled := layer.SyncPolicy().Automated().Enabled(); set.Paused().IsFalse() && enabled.IsFalse() {
		o.refuse(enabled, set.Paused(), "it pauses the app")
	}
	spares := func(option string) bool {
		return strings.HasPrefix(option, "Prune=") || strings.HasPrefix(option, "Delete=")
	}
	options := annotations.Get(names.SyncOptionsAnnotation)
	if slices.ContainsFunc(argo.SplitSyncOptions(options.Str()), spares) {
		if set.OnRemove().Str() == "delete" {
			o.refuse(options, set.OnRemove(), "it stops the deletion")
		} else if layer.OnRemove().Str() == "confirm" && o.places[options.At] {
			o.refuse(layer.OnRemove(), options, "it replaces these sync options")
		}
	}
	if set.Node().Raw("syncWave").Is(jsondoc.Null) {
		o.refuse(annotations.Get(names.SyncWaveAnnotation), set.Node().Raw("syncWave"), "it sets the sync wave")
	}
	o.refuse(layer.SyncWave(), set.Annotations().Raw(names.SyncWaveAnnotation), "it sets the sync wave")
	o.refuse(annotations.Get(names.GeneratePathsAnnotation), set.GeneratePaths(), "it sets that annotation")
	for name, check := range set.Checks().All() {
		o.refuse(layer.Checks().Get(name).FailureLimit(), check.Node(), "it lets the check %q fail", name)
	}
}

func (o *overriding) checkSources(sources []*argo.Source) {
	set := o.set
	namespace := set.Destination().Namespace()
	for _, s := range sources {
		for _, own := range [...]*jsondoc.Node{s.Helm().Namespace(), s.Kustomize().Namespace()} {
			if own.Str() != namespace.Str() {
				o.refuse(own, namespace, "it moves the workloads to another namespace")
			}
		}
		if revision := s.TargetRevision(); revision != nil && o.places[revision.Overrode.Pos()] &&
			revision.Text != revision.Overrode.Text && revision.At.File != nil {
			o.refuse(revision, revision.Overrode, "it sets that source's revision")
		}
		o.refuse(s.Chart(), set.Source().Path(), `Argo CD ignores "path" beside it`)
		o.checkKustomizePatches(s.Kustomize())
		for _, parameter := range set.Source().Helm().FileParameters().All() {
			if file := parameter.Path(); path.IsAbs(file.Str()) && o.inConfigRepo(s) && o.isAtOtherRevision(s) &&
				s.TargetRevision().Pos().File != nil && !rendersNothing(s) {
				o.refuse(s.TargetRevision(), file, "it reads %s at another revision", file.Text)
			}
		}
		if name := nonEmpty(set.ReleaseName()); name != nil && o.isChart(s) &&
			s.Helm().ReleaseName().Str() != name.Text {
			rival := s.Helm().ReleaseName().Or(o.layer.Sources().Node()).Or(o.layer.Patch())
			o.refuse(rival, name, "the Helm release gets another name")
		}
	}
	if list := o.layer.Sources().Node(); list != nil {
		o.checkList(list, slices.DeleteFunc(slices.Clone(sources), rendersNothing))
	}
}

func rendersNothing(s *argo.Source) bool { return s.IsRefOnly() || s.IsGuard() }

// checkKustomizePatches goes by a patch's words. Kustomize sets replicas and images after it has patched.
func (o *overriding) checkKustomizePatches(kustomize *argo.Kustomize) {
	for _, patch := range o.set.Source().Kustomize().Patches().All() {
		text := patch.Patch()
		for key, word := range map[string]string{"replicas": "replicas", "images": "image"} {
			for _, rival := range kustomize.Node().Get(key).All() {
				if strings.Contains(text.Str(), word) {
					o.refuse(rival, text, "Kustomize sets %s after it has patched", key)
				}
			}
		}
	}
}

// checkList is for keys that go to one of several sources. An app could give them to one that deploys nothing.
func (o *overriding) checkList(list *jsondoc.Node, rendering []*argo.Source) {
	if revision := o.set.ChartRevision(); revision != nil {
		takes := func(s *argo.Source) bool { return s.TargetRevision().Str() == revision.Text }
		chartTakes := slices.ContainsFunc(rendering, func(s *argo.Source) bool { return takes(s) && s.Chart() != nil })
		for _, s := range rendering {
			if kind := o.kindOf(s); !takes(s) &&
				(!chartTakes || kind == argo.ChartFolder || kind == argo.UnseenFolder) {
				o.refuse(s.Node(), revision, "this source does not take its revision")
			}
		}
	}
	takers := slices.DeleteFunc(slices.Clone(rendering),
		func(s *argo.Source) bool { return o.kindOf(s) == argo.PlainFolder })
	for name, image := range o.set.Images().All() {
		if len(takers) > 1 && !o.isFleets(o.layer.Images().Get(name).Source()) {
			o.refuse(list, image.Node(),
				`only one of these sources takes the image %q, and the fleet names no "source"`, name)
		}
	}
}

// kindOf is how Argo CD will read a source. A plugin's is unseen.
func (o *overriding) kindOf(s *argo.Source) argo.FolderKind {
	switch {
	case s.Plugin() != nil:
		return argo.UnseenFolder
	case s.Kustomize() != nil:
		return argo.KustomizeFolder
	case s.Directory() != nil || s.IsRefOnly():
		return argo.PlainFolder
	case s.Chart() != nil || s.Helm() != nil:
		return argo.ChartFolder
	}
	return o.inspect(s)
}

func (o *overriding) isChart(s *argo.Source) bool { return o.kindOf(s) == argo.ChartFolder }

// hidesChart reports whether a plugin stands between a chart and the Helm options.
func (o *overriding) hidesChart(s *argo.Source) bool {
	return s.Plugin() != nil && (s.Chart() != nil || o.inConfigRepo(s) && o.holdsChart(path.Clean(s.Path().Str())))
}
