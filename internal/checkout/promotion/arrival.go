package promotion

import (
	"bytes"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// arrival is a tag that has been written for some clusters, on its way to their workloads.
type arrival struct {
	edit.AppOnGroup
	image string
}

// ensureArrival renders some tags that have been pinned.
func (e Set) ensureArrival(g edit.AppOnGroup, tags []edit.Setting) {
	for _, tag := range tags {
		if e.Trial != nil {
			arrival{g, tag.Image}.ensure(e.Trial, e.Force)
		}
	}
}

// ensure renders the tag. If it would not run, this writes the one mapping that fits, or else makes the edit fail.
func (a arrival) ensure(trial *images.Trial, force bool) {
	image, applications := a.image, a.applications()
	if len(applications) == 0 {
		return
	}
	if slices.ContainsFunc(applications, func(o expand.Object) bool { return o.Placement.Locked != nil }) {
		outcome := trial.Try(applications, image)
		if outcome.Mapping != nil {
			outcome.Fault.Hint = "a locked cluster takes the image's places from its release; " +
				"set the image on the first stage, which finds them, and promote that"
		}
		a.report(outcome, force)
		return
	}
	if a.isNew() { // the default place may well be another image's
		if mapping := trial.Named(applications[0], image); mapping != nil {
			a.write(mapping)
		}
	}
	const mappings = 2 // one for the place, and one for the digest there
	outcome := trial.Try(a.applications(), image)
	for i := 0; i < mappings && outcome.Mapping != nil; i++ {
		a.write(outcome.Mapping)
		outcome = trial.Try(a.applications(), image)
	}
	a.report(outcome, force)
}

func (a arrival) report(outcome images.Outcome, force bool) {
	for _, note := range outcome.Notes {
		a.Note("%s", note)
	}
	if fault := outcome.Fault; fault != nil && force {
		a.Note("%s", fault.Message)
	} else if fault != nil {
		if fault.Code == diag.UnreachedTag && a.isNew() && outcome.Mapping == nil {
			fault.Hint = "give the image its rendered name, as api for registry/api, or " + fault.Hint
		}
		// A check, so that a glob does not take it for an app to pass over.
		a.Checks = append(a.Checks, func(*expand.Result, *compare.Report) error {
			return edit.Refuse("%s: %s", a.App.Name, fault.Message).
				WithHint("%s; --force sets it all the same", fault.Hint)
		})
	}
}

func (a arrival) isNew() bool {
	return !slices.ContainsFunc(a.AllApplications(a.Before), func(p *expand.Placement) bool {
		return p.Images[a.image] != ""
	})
}

// applications are those of the clusters, as edited so far. There are none if the edit is not valid, which its own
// check reports.
func (a arrival) applications() []expand.Object {
	return edit.Only(a.expand(a.Document), func(o expand.Object) bool {
		waits := o.Placement.Follows && o.Placement.Restored // until the cluster follows its files again
		return a.covers(o) && o.Placement.Images[a.image] != "" && !waits
	})
}

func (a arrival) covers(o expand.Object) bool {
	return slices.Contains(edit.ClusterNames(a.Clusters), o.Placement.Cluster)
}

// expand gives the app's Applications with a document as its file.
func (a arrival) expand(document *jsonedit.Document) []expand.Object {
	content, _ := document.Bytes()         // an empty file gives none
	target, _ := a.Tree.Target(a.App.File) // it has been opened
	_ = a.EncodeDrafts()                   // for the lock; the edit's own check reports a failure
	files := append(a.ChangedFiles(), edit.File{Path: target, New: content})
	result := a.ExpandOnly(a.With(files), []string{a.App.File})
	return edit.Only(result.Objects, func(o expand.Object) bool {
		return o.Placement != nil && o.Placement.File == a.App.File
	})
}

// write puts a mapping into the base layer, unless it would then move other clusters to tags that have lain idle.
// In that case it goes beside the pins.
func (a arrival) write(mapping *jsondoc.Node) {
	defer a.Reread()
	var keys []string
	for key, value := range mapping.All() {
		keys = append(keys, jsondoc.NewString(key).JSON()+": "+value.JSON())
	}
	if a.leavesOthers(mapping) {
		a.put(a.Document, nil, mapping)
		a.Note("the image %q gets %s", a.image, strings.Join(keys, ", "))
		return
	}
	for _, p := range a.Clusters {
		a.put(a.Document, a.layerOfPin(p), mapping)
	}
	a.Note("the image %q gets %s only on %s, since that would change what other clusters run",
		a.image, strings.Join(keys, ", "), edit.NamesOf(a.Clusters))
}

func (a arrival) leavesOthers(mapping *jsondoc.Node) bool {
	content, _ := a.Document.Bytes()
	changed, err := jsonedit.Parse(content)
	if err != nil {
		return false
	}
	a.put(changed, nil, mapping)
	return slices.EqualFunc(a.expand(a.Document), a.expand(changed), func(before, after expand.Object) bool {
		return a.covers(before) || before.Placement.Held != "" || bytes.Equal(before.JSON, after.JSON)
	})
}

func (a arrival) layerOfPin(p edit.AppOnCluster) jsonedit.Path {
	pin := edit.TagOf(a.image)
	for i, selector := range slices.Backward(a.App.Selectors) {
		layer := jsonedit.Key("selectors").Item(i)
		if !pin.IsIn(a.Document, p.Entry()) && selector.Match.Has(p.Cluster) && pin.IsIn(a.Document, layer) {
			return layer
		}
	}
	return p.Entry()
}

func (a arrival) put(document *jsonedit.Document, layer jsonedit.Path, mapping *jsondoc.Node) {
	at := layer.Key("images").Name(a.image)
	if !document.HasObject(at) {
		document.Set(at, jsonedit.Object(jsonedit.Field("tag", document.Value().At(at))))
	}
	for key, value := range mapping.All() {
		document.Set(at.Key(key), jsonedit.Of(value))
	}
}
