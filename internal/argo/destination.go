package argo

import (
	"cmp"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// Cluster is the destination's name or else its server, in one spelling. Only Argo CD knows which server a name has.
func (d *Destination) Cluster() string {
	cluster := cmp.Or(d.Name().Str(), strings.TrimSuffix(d.Server().Str(), "/"))
	if cluster == names.InClusterServer {
		return names.InCluster
	}
	return cluster
}
