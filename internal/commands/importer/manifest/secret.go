package manifest

import (
	"encoding/base64"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// addSecret takes what the cluster generator sees of a cluster Secret. It never reads the key "config".
func (in *Input) addSecret(secret *jsondoc.Node, place Place) {
	labels := secret.Get("metadata", "labels")
	if labels.Get(appset.SecretTypeLabel).Str() != "cluster" {
		return
	}
	cluster := appset.Cluster{
		Name:        secretValue(secret, "name"),
		Server:      repourl.WithoutCredentials(secretValue(secret, "server")),
		Project:     secretValue(secret, "project"),
		Labels:      map[string]string{},
		Annotations: map[string]string{},
	}
	if cluster.Server == "" {
		in.Findings.Add(diag.NotImported, place.At(), "the cluster Secret %q has no readable server", secret.Get("metadata", "name").Str()).
			WithHint("give it as text in stringData.server, or as base64 in data.server")
		return
	}
	for key, value := range labels.All() {
		cluster.Labels[key] = value.Text
	}
	for key, value := range secret.Get("metadata", "annotations").All() {
		if !copiesSecret(key, value.Text) {
			cluster.Annotations[key] = value.Text
		}
	}
	in.Clusters = append(in.Clusters, cluster)
}

func secretValue(secret *jsondoc.Node, key string) string {
	if text := secret.Get("stringData", key); text != nil {
		return text.Text
	}
	decoded, err := base64.StdEncoding.DecodeString(secret.Get("data", key).Str())
	if err != nil {
		return ""
	}
	return string(decoded)
}

// copiesSecret spots the annotations in which kubectl, kapp and the like keep the whole object
// as JSON, and Rancher keeps it compressed. A template that ranges over annotations would print them.
func copiesSecret(key, value string) bool {
	return strings.Contains(value, `"config"`) || strings.HasSuffix(key, "/applied")
}
