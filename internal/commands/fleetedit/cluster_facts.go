package fleetedit

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// versionLabel is set by Argo CD on a Secret that asks for it, and kubeVersion takes the numbers of "v1.31.4-eks".
const versionLabel = "argocd.argoproj.io/kubernetes-version"

var kubeVersion = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

func (z *clusterSync) update(cluster *config.Cluster, known appset.Cluster) {
	if changed := z.copyFacts(cluster, known); len(changed) > 0 {
		z.Note("updated %s: %s", cluster.Name, strings.Join(changed, ", "))
	}
}

// copyFacts gives a cluster Argo CD's labels, vars and version, and names those that change. It removes a label or a
// var only if an earlier sync brought it.
func (z *clusterSync) copyFacts(cluster *config.Cluster, known appset.Cluster) (changed []string) {
	at := edit.EntryPath(cluster.Name)
	has, wanted := factsOf(cluster), map[string]string{}
	if cluster.Credentials == nil { // else its Secret takes its labels from this file
		for label, value := range labelsOf(known) {
			wanted["labels."+label] = value
		}
	}
	for name, annotation := range z.vars {
		if value, found := known.Annotations[annotation]; found {
			wanted["vars."+name] = value
		}
	}
	synced := slices.Sorted(maps.Keys(wanted))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(synced, cluster.Synced)))) {
		group, name, _ := strings.Cut(key, ".")
		old, had := has[key]
		isCopied := group == "labels" && cluster.Credentials == nil || group == "vars" && z.vars[name] != ""
		switch value, stays := wanted[key]; {
		case stays && (!had || old != value):
			z.document.Set(at.Key(group).Name(name), jsonedit.Text(value))
			changed = append(changed, key)
		case !stays && had && isCopied:
			z.document.Delete(at.Key(group).Name(name))
			z.document.DeleteIfEmpty(at.Key(group))
			changed = append(changed, key+" (removed)")
		}
	}
	// Argo CD may know only the first two numbers, and a third that the file has then stays.
	version := kubeVersion.FindString(cmp.Or(known.KubeVersion, known.Labels[versionLabel]))
	if version != "" && !strings.HasPrefix(kubeVersion.FindString(cluster.KubeVersion)+".", version+".") {
		z.document.Set(at.Key("kubeVersion"), jsonedit.Text(version))
		changed = append(changed, "kubeVersion")
	}
	if !slices.Equal(synced, cluster.Synced) {
		z.document.Replace(at.Key("synced"), jsonedit.OptionalTexts(synced))
	}
	return changed
}

// factsOf gives the labels and vars that the file has for a cluster, by keys such as "labels.env".
func factsOf(cluster *config.Cluster) map[string]string {
	facts := map[string]string{}
	for label, value := range cluster.OwnLabels() {
		if label != config.NameLabel {
			facts["labels."+label] = value
		}
	}
	for name, value := range cluster.Layer.Vars().All() {
		facts["vars."+name] = value.Str()
	}
	return facts
}

// labelsOf leaves out those by which tools keep track of the cluster's Secret.
func labelsOf(known appset.Cluster) map[string]string {
	labels := maps.Clone(known.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		owner, _, _ := strings.Cut(key, "/")
		return key == config.NameLabel || key == "app.kubernetes.io/instance" ||
			key == "app.kubernetes.io/managed-by" ||
			slices.Contains([]string{names.Plugin, "reconcile.external-secrets.io", "secrets.hashicorp.com"}, owner) ||
			key == appset.SecretTypeLabel || key == "argocd.argoproj.io/instance"
	})
	return labels
}
