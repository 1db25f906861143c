package config

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// NameLabel is the label that every cluster has: its name, made a valid label value.
const NameLabel = "name"

// Cluster is a cluster of the inventory, or one that only app files name.
type Cluster struct {
	Name   string
	At     diag.Pos
	Labels labels.Set
	// Layer sets the cluster's vars.
	Layer *view.Layer
	// Destination holds "name" or "server".
	Destination *argo.Destination
	Zone        string
	KubeVersion string
	APIVersions []string
	Credentials *view.ClusterCredentials
	// Synced are the labels and vars that came from Argo CD, as "labels.env".
	Synced []string

	// written is nil unless the stage has added to Labels. With alsoAsWritten, selectors may match it instead.
	written       labels.Set
	alsoAsWritten bool
}

// UnlistedCluster is a cluster of which only the name is known, from the place at.
func UnlistedCluster(name string, at diag.Pos) *Cluster {
	own := labels.Set{NameLabel: names.LabelValue(name)}
	return &Cluster{Name: name, At: at, Labels: own, Destination: destinationNamed(name, at)}
}

// NamedAt is an unlisted cluster as another place names it.
func (c Cluster) NamedAt(at diag.Pos) *Cluster {
	c.At, c.Destination = at, destinationNamed(c.Name, at)
	return &c
}

func destinationNamed(name string, at diag.Pos) *argo.Destination {
	return new(argo.Destination).WithName(&jsondoc.Node{Kind: jsondoc.String, Text: name, At: at})
}

// IsOwn reports whether this is the cluster that its zone's Argo CD runs in.
func (c *Cluster) IsOwn() bool {
	return c.Destination.Name().Str() == names.InCluster || c.Destination.Server().Str() == names.InClusterServer
}

func readCluster(name string, n *view.Cluster, findings *diag.List) *Cluster {
	c := UnlistedCluster(name, n.Node().KeyPos())
	c.Layer, c.Credentials, c.Synced = VarsLayer(n.Vars()), n.Credentials(), n.Synced().Strings()
	c.Zone, c.KubeVersion, c.APIVersions = n.Zone().Str(), n.KubeVersion().Str(), n.APIVersions().Strings()
	for label, value := range n.Labels().All() {
		if label == NameLabel && value.Text != name {
			findings.Add(diag.Conflict, value.At, `the label "name" is always the cluster's name`).
				WithHint("use another label")
		} else if label != NameLabel && CheckLabel(label, value, findings) {
			c.Labels[label] = value.Text
		}
	}
	destination := exclusive(n.Destination().Node(), "name", "server", findings)
	for key, value := range destination.All() {
		if value.Text != "" {
			c.Destination = (*argo.Destination)(jsondoc.NewObject(jsondoc.M(key, value)))
		}
	}
	if c.Credentials != nil {
		exclusive(c.Credentials.Node(), "vault", "externalSecret", findings)
		if c.Credentials.Vault() == nil && c.Credentials.ExternalSecret() == nil {
			findings.Add(diag.MissingKey, c.Credentials.At, `"credentials" needs "vault" or "externalSecret"`).
				WithHint("add one, or remove the key")
		}
		if c.IsOwn() {
			findings.Add(diag.Ignored, c.Credentials.Node().KeyPos(),
				"the zone's own cluster needs no credentials, so none are printed").WithHint("remove them")
			c.Credentials = nil
		}
	}
	return c
}

// CheckLabel reports a label that Kubernetes would refuse.
func CheckLabel(name string, value *jsondoc.Node, findings *diag.List) bool {
	if !CheckMetadataKey(name, value, findings) {
		return false
	}
	if value.Text != "" && names.LabelValue(value.Text) != value.Text {
		findings.Add(diag.BadValue, value.At, "%q is not a valid label value", value.Text).
			WithHint("use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end; an annotation takes any text")
		return false
	}
	return true
}

// CheckMetadataKey reports a key that Kubernetes would refuse for a label or an annotation.
func CheckMetadataKey(name string, value *jsondoc.Node, findings *diag.List) bool {
	if name != "" && names.LabelValue(name) == name {
		return true // the common case, without the library's regular expressions
	}
	problems := validation.IsQualifiedName(name)
	if len(problems) > 0 {
		findings.Add(diag.BadValue, value.KeyPos(), "%q is not a valid key for a label or an annotation", name).
			WithHint("%s", strings.SplitN(problems[0], " (", 2)[0])
	}
	return len(problems) == 0
}
