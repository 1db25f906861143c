package compare

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

const revisionField, imagesField = "chartRevision", "images"

// mayHoldSecret matches the fields that feed a chart or a plugin, and so may end up in a Secret.
var mayHoldSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(helm\.(values|valuesObject|parameters)|plugin\.(env|parameters)|kustomize\.patches|jsonnet)\b`)
})

func fieldsOf(before, after *object) []Field {
	var fields []Field
	switch latest := cmp.Or(after, before); {
	case before != nil && after != nil && latest.Placement != nil:
		fields = compareNodes("", before.settings(after), after.settings(before))
		if was, is := before.valuesListing(), after.valuesListing(); len(fields) == 0 && was != is {
			fields = []Field{{Name: "source.helm.valueFiles", From: was, To: is}}
		} else if len(fields) == 0 { // only the shape differs, such as a values source that is now spelt otherwise
			fields = compareNodes("", before.doc.Node(), after.doc.Node())
		}
	case before != nil && after != nil:
		fields = compareNodes("", before.doc.Node(), after.doc.Node())
	case latest.Placement != nil && !latest.Placement.IsEnvironment:
		fields = compareNodes(revisionField, before.revision(), after.revision())
		if after != nil && after.Placement.Held != "" {
			fields = append(fields, Field{Name: "held", To: after.Placement.Held})
		}
		if after != nil && len(after.Placement.Images) > 0 {
			fields = append(fields, compareNodes(imagesField, nil, after.tags())...)
		}
	}
	for i, f := range fields {
		if mayHoldSecret().MatchString(f.Name) {
			fields[i] = Field{Name: f.Name, Hidden: true}
		}
	}
	return fields
}

func (o *object) revision() *jsondoc.Node {
	if o == nil {
		return nil
	}
	return o.main.TargetRevision()
}

// settings is an Application in the words of an app file. What merely follows from another difference is left out.
func (o *object) settings(other *object) *jsondoc.Node {
	p, spec := o.Placement, o.doc.Spec()
	syncPolicy, annotations := spec.SyncPolicy(), o.doc.Metadata().Annotations().With(names.FileAnnotation, nil)
	if (p.Frozen != "") != (p.Held != "") && spec.Info().Len() == 1 { // that is the reason
		spec = spec.WithInfo(nil)
	}
	if (p.Held == "") != (other.Placement.Held == "") {
		syncPolicy = syncPolicy.WithAutomated(nil)
	}
	release := ""
	if p.Locked != nil {
		release = p.Locked.ID
	}
	settings := spec.WithSource(nil).WithSources(nil).Node().With(imagesField, o.tags())
	if p.Paused != other.Placement.Paused {
		syncPolicy, settings = syncPolicy.WithAutomated(nil), settings.With("paused", jsondoc.NewBool(p.Paused))
	}
	onlyConfirms := annotations.Get(names.SyncOptionsAnnotation).Str() == "Prune=confirm,Delete=confirm"
	if p.OnRemove != other.Placement.OnRemove && onlyConfirms {
		annotations = annotations.With(names.SyncOptionsAnnotation, nil)
	}
	for key, value := range map[string]string{
		"applicationName": o.Name, "zone": o.Zone, "file": p.File, "onRemove": p.OnRemove,
		"valuesRevision": p.ValuesRevision,
		"frozen":         p.Frozen, "held": p.Held, "release": release,
	} {
		if value != "" {
			settings = settings.With(key, jsondoc.NewString(value))
		}
	}
	labels := o.doc.Metadata().Labels().With(names.AppLabel, nil).With(names.ClusterLabel, nil)
	// Each side has these objects, so that an empty one is no difference.
	for key, value := range map[string]*jsondoc.Node{"syncPolicy": syncPolicy.Node(), "labels": labels,
		"annotations": annotations} {
		settings = settings.With(key, value.Or(jsondoc.NewObject()))
	}
	return o.withSources(settings, other)
}

func (o *object) withSources(settings *jsondoc.Node, other *object) *jsondoc.Node {
	for i, source := range o.sources {
		if source == o.main {
			settings = settings.With("source",
				o.readable(o.withoutTags(o.withoutDerivedValues(other), source, other).WithTargetRevision(nil)))
		} else {
			settings = settings.With(fmt.Sprintf("sources[%d]", i), o.readable(o.withoutTags(source, source, other)))
		}
	}
	if len(o.refs) > 0 && len(other.refs) > 0 {
		settings = settings.With("refs", jsondoc.NewList(o.refs...).Map(func(ref *argo.Source) *argo.Source {
			if ref.IsGuard() {
				ref = ref.WithPath(nil).WithDirectory(nil)
			}
			if len(o.refs) == 1 && ref.TargetRevision().Str() == o.Placement.ValuesRevision {
				return ref.WithTargetRevision(nil)
			}
			return ref
		}).Node())
	}
	return settings.With(revisionField, o.revision())
}

// withoutDerivedValues is the main source without the listing of every possible values file.
func (o *object) withoutDerivedValues(other *object) *argo.Source {
	files := o.valueFiles()
	if o.skipsMissingValues() && !other.skipsMissingValues() {
		files = without(files, without(files, other.valueFiles()))
	}
	helm := o.main.Helm().WithoutNeeds().WithIgnoreMissingValueFiles(nil)
	return o.main.WithHelm(helm.WithValueFiles(jsondoc.NewStrings(files...)))
}

// readable parses the documents that a source holds as text, so that a difference has a key.
func (o *object) readable(source *argo.Source) *jsondoc.Node {
	if values, err := o.Placement.ArgoCD.Version.ParseValues([]byte(source.Helm().Values().Str())); err == nil &&
		values.Len() > 0 {
		source = source.WithHelm(source.Helm().WithValues(values))
	}
	parsed := source.Node()
	for _, encoded := range source.OwnParameter(names.ManifestsParameter).Array().Strings() {
		if manifest, err := argo.Parse([]byte(encoded)); err == nil { // every kind has these two keys
			content := manifest.WithKindName(nil).WithAPIVersion(nil)
			parsed = parsed.With("plugin", nil).With(manifest.KindName().Str(), content.Node())
		}
	}
	return parsed
}

// DifferingKeys lists the keys in which two maps of values differ.
func DifferingKeys(before, after *jsondoc.Node) (keys []string) {
	for _, field := range compareNodes("", before, after) {
		keys = append(keys, field.Name)
	}
	return keys
}

func compareNodes(name string, before, after *jsondoc.Node) []Field {
	if before == after || before != nil && after != nil && before.JSON() == after.JSON() {
		return nil
	}
	if isStringList(before) && isStringList(after) {
		field := Field{Name: name, Adds: without(after.Strings(), before.Strings()),
			Drops: without(before.Strings(), after.Strings())}
		if len(field.Adds)+len(field.Drops) > 0 {
			return []Field{field}
		}
	} else if fields := compareChildren(name, before, after); len(fields) > 0 {
		return fields
	}
	return []Field{{Name: name, From: show(before), To: show(after)}}
}

func compareChildren(name string, before, after *jsondoc.Node) []Field {
	if before != nil && after != nil && before.Kind != after.Kind {
		return nil
	}
	earlier, later := children(name, before), children(name, after)
	all := maps.Clone(earlier)
	maps.Copy(all, later)
	var fields []Field
	for _, key := range slices.Sorted(maps.Keys(all)) {
		fields = append(fields, compareNodes(key, earlier[key], later[key])...)
	}
	return fields
}

// children names a list's items by their "name" if that tells them apart, so that an insertion does not shift the rest.
func children(name string, node *jsondoc.Node) map[string]*jsondoc.Node {
	found := map[string]*jsondoc.Node{}
	for i := range node.Len() {
		member := node.Members[i]
		key := strings.TrimPrefix(name+"."+member.Key, ".")
		if node.Is(jsondoc.Array) {
			key = name + "[" + cmp.Or((*argo.Metadata)(member.Value).Name().Str(), strconv.Itoa(i)) + "]"
		}
		for found[key] != nil {
			key += "'"
		}
		found[key] = member.Value
	}
	return found
}

func isStringList(node *jsondoc.Node) bool {
	isOther := func(m jsondoc.Member) bool { return !m.Value.Is(jsondoc.String) }
	return node == nil || node.Is(jsondoc.Array) && !slices.ContainsFunc(node.Members, isOther)
}

func show(node *jsondoc.Node) string {
	switch {
	case node == nil:
		return ""
	case node.Is(jsondoc.String) && node.Text != "":
		return repourl.Redact(node.Text)
	}
	return repourl.Redact(node.JSON())
}
