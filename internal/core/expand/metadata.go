package expand

import (
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// Argo CD derives other names from an Application's, which must fit in 253 characters.
const maxNameLength = 235

// Projects and credentials come first, then environments, then every app.
const (
	projectWave     = -1000
	environmentWave = -999
)

var cascadeFinalizers = jsondoc.NewStrings(names.CascadeFinalizer)

func (b *build) applicationName() *jsondoc.Node {
	written := b.layer.ApplicationName()
	text := written.Str()
	if written == nil {
		text = b.app.Name + "-" + b.target.Cluster.Name
	}
	name := written.Derive(jsondoc.String, names.Object(text))
	b.checkApplicationName(name.Text, name.At.Or(b.target.At()), b.findings)
	return name
}

func (r *run) checkApplicationName(name string, at diag.Pos, findings *diag.List) {
	const shorten = `names are never shortened; set a shorter "name" or "applicationName"`
	switch {
	case name == "":
		findings.Add(diag.BadName, at, "the Application's name has no letter or digit that Kubernetes allows").
			WithHint(`set "name" or "applicationName"`)
	case name == r.opts.RootName:
		findings.Add(diag.BadName, at, "%q is the root Application's own name", name).
			WithHint(`set "applicationName", or the root would overwrite itself`)
	case r.siblingRoots[name]:
		findings.Add(diag.BadName, at, "%q is the name of another root", name).
			WithHint(`set "applicationName", or this root would overwrite that one`)
	case len(name) > maxNameLength:
		findings.Add(diag.BadName, at, "the name %q has %d characters; the limit is %d", name, len(name),
			maxNameLength).WithHint(shorten)
	case len(name) > names.MaxLabelLength:
		findings.Add(diag.LongName, at, "the name %q has %d characters; over %d fails where Argo CD tracks by label",
			name, len(name), names.MaxLabelLength).
			WithHint(shorten)
	}
}

// findSiblingRoots names the roots that bootstrap makes beside this one. No Application owns them,
// so Argo CD would let a child of this root replace one.
func (r *run) findSiblingRoots() map[string]bool {
	prefix, split := r.rootPrefix()
	if !split {
		return nil
	}
	roots := map[string]bool{names.FleetRoot(prefix): true}
	for _, team := range r.fleet.Teams {
		roots[names.TeamRoot(prefix, team.Name)] = true
	}
	for _, cluster := range r.fleet.Clusters {
		roots[names.ClusterRoot(prefix, cluster.Name)] = true
	}
	return roots
}

// rootPrefix is the start from which bootstrap would have made this root's name, whose end may be a hash.
func (r *run) rootPrefix() (prefix string, split bool) {
	name := r.opts.RootName
	for end := 1; end < len(name); end++ {
		prefix = name[:end]
		if r.opts.Team != "" && names.TeamRoot(prefix, r.opts.Team) == name ||
			r.opts.Team == "" && len(r.opts.Clusters) == 1 && names.ClusterRoot(prefix, r.opts.Clusters[0]) == name {
			return prefix, true
		}
	}
	return "", false
}

func checkNamespace(name string, at diag.Pos, findings *diag.List) {
	if !names.IsNamespace(name) {
		findings.Add(diag.BadName, at, "%q cannot be a namespace's name", name).
			WithHint(`set "namespace" to at most 63 lower-case letters, digits and '-'`)
	}
}

func (b *build) metadata(spec *argo.Spec) *jsondoc.Node {
	var finalizers *jsondoc.Node
	if b.placement.Cascades() {
		finalizers = cascadeFinalizers
		if onRemove := b.layer.OnRemove(); b.scope.Details {
			finalizers = onRemove.Rebuilt(jsondoc.Array,
				[]jsondoc.Member{{Value: onRemove.Derive(jsondoc.String, names.CascadeFinalizer)}})
		}
	}
	return jsondoc.NewObject(
		jsondoc.M("annotations", b.annotations(spec)), jsondoc.M("finalizers", finalizers),
		jsondoc.M("labels", b.labels()),
		jsondoc.M("name", b.name), jsondoc.M("namespace", b.namespace))
}

func (b *build) labels() *jsondoc.Node {
	labels := append(make([]jsondoc.Member, 0, 2+b.layer.Labels().Len()),
		jsondoc.M(names.AppLabel, b.appLabel),
		jsondoc.M(names.ClusterLabel, jsondoc.NewString(names.LabelValue(b.target.Cluster.Name))))
	for key, value := range b.layer.Labels().All() {
		if b.checkNotReserved(key, value) && config.CheckLabel(key, value, b.findings) {
			labels = append(labels, jsondoc.M(key, value))
		}
	}
	return jsondoc.NewObject(labels...)
}

func (b *build) annotations(spec *argo.Spec) *jsondoc.Node {
	var members []jsondoc.Member
	for key, value := range b.layer.Annotations().All() {
		if b.checkNotReserved(key, value) && config.CheckMetadataKey(key, value, b.findings) {
			members = append(members, jsondoc.M(key, value))
		}
	}
	annotations := b.fileAnnotation
	if members != nil {
		annotations = jsondoc.NewObject(append(members, annotations.Members...)...)
	}
	if wave := b.layer.SyncWave().Or(annotations.Get(names.SyncWaveAnnotation)); wave != nil {
		b.checkWave(wave)
		annotations = annotations.With(names.SyncWaveAnnotation, wave.Derive(jsondoc.String, wave.Text))
	}
	if paths := b.generatePaths(spec); paths != "" && annotations.Get(names.GeneratePathsAnnotation) == nil {
		annotations = annotations.With(names.GeneratePathsAnnotation,
			b.layer.GeneratePaths().Derive(jsondoc.String, paths))
	}
	if b.placement.OnRemove == "confirm" {
		if !b.argoCD.Version.ConfirmsDeletions() {
			b.findings.Add(diag.BadValue, b.layer.OnRemove().At,
				`Argo CD %s does not know "confirm", and would delete without asking`, b.argoCD.Version).
				WithHint(`use "keep", or Argo CD 2.14 or later`)
		}
		options := slices.DeleteFunc(argo.SplitSyncOptions(annotations.Get(names.SyncOptionsAnnotation).Str()),
			func(option string) bool {
				return option == "" || strings.HasPrefix(option, "Prune=") || strings.HasPrefix(option, "Delete=")
			})
		options = append(options, "Prune=confirm", "Delete=confirm")
		annotations = annotations.With(names.SyncOptionsAnnotation,
			b.layer.OnRemove().Derive(jsondoc.String, strings.Join(options, ",")))
	}
	return annotations
}

func (b *build) checkWave(wave *jsondoc.Node) {
	floor, first := projectWave, "projects"
	if len(b.fleet.Environments) > 0 {
		floor, first = environmentWave, "environments"
	}
	number, err := strconv.Atoi(wave.Text)
	if b.outcome.used.waves[number] = true; err != nil || number <= floor {
		b.findings.Add(diag.BadValue, wave.At, "the sync wave must be a whole number above %d", floor).
			WithHint("%s take that wave, and must come first", first)
	}
}

// checkNotReserved refuses metadata that we set, and metadata by which a child would steer its root.
func (b *build) checkNotReserved(key string, value *jsondoc.Node) bool {
	reason := reservedFor(key, value.Text)
	if reason != "" {
		b.findings.Add(diag.ReservedMetadata, value.KeyPos(), "%q cannot be set here: %s", key, reason).
			WithHint("remove it")
	}
	return reason == ""
}

func reservedFor(key, value string) string {
	argoKey, isArgos := strings.CutPrefix(key, "argocd.argoproj.io/")
	switch {
	case strings.HasPrefix(key, names.Prefix):
		return "this program sets the keys under " + names.Prefix
	case strings.HasPrefix(key, "helm.sh/hook"), isArgos && strings.HasPrefix(argoKey, "hook"):
		return "the root would run the Application as a hook"
	case key == "app.kubernetes.io/instance", key == "kubectl.kubernetes.io/last-applied-configuration",
		isArgos && slices.Contains([]string{"instance", "tracking-id", "installation-id"}, argoKey):
		return "the root tracks its children by it"
	case isArgos && argoKey == "deletion-approved":
		return "it would approve deletions that nobody has seen"
	case isArgos && (argoKey == "refresh" || argoKey == "hydrate"):
		return "Argo CD removes it once read, so the root would never be in sync"
	case key == names.SyncOptionsAnnotation && slices.ContainsFunc(argo.SplitSyncOptions(value), replacesObject):
		return "with Force or Replace the root would delete the Application and make it again"
	}
	return ""
}

func replacesObject(option string) bool {
	return strings.EqualFold(option, "Force=true") || strings.EqualFold(option, "Replace=true")
}
