package compare

import (
	"cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Image is a container whose image changes, or a new one, which has no From.
type Image struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Container string `json:"container,omitempty"`
	From      string `json:"from,omitempty"`
	To        string `json:"to"`
}

// Repository is the new image without its version.
func (i Image) Repository() string {
	repository, _ := versions.SplitImage(i.To)
	return repository
}

// move names the repository once, if it stays.
func (i Image) move() string {
	switch repository, _ := versions.SplitImage(i.From); {
	case i.From == "":
		return i.To + " (new)"
	case repository == i.Repository():
		_, version := versions.SplitImage(i.To)
		return i.From + " → " + cmp.Or(version, i.To)
	}
	return i.From + " → " + i.To
}

// imageMove is one app's move of an image, on the clusters where it is alike.
type imageMove struct {
	Move, Subject string
	Clusters      []string
}

func (r *Report) imageMoves() []*imageMove {
	var moves []*imageMove
	known := map[[2]string]*imageMove{}
	for _, c := range r.Changes() {
		if c.Workloads == nil {
			continue
		}
		for _, image := range c.Workloads.Images {
			key := [2]string{image.move(), c.Subject()}
			if known[key] == nil {
				known[key] = &imageMove{Move: key[0], Subject: key[1]}
				moves = append(moves, known[key])
			}
			if m := known[key]; len(m.Clusters) == 0 || m.Clusters[len(m.Clusters)-1] != c.Cluster {
				m.Clusters = append(m.Clusters, c.Cluster)
			}
		}
	}
	return moves
}

// Where names the app and its clusters.
func (m *imageMove) Where() string { return m.Subject + " on " + text.Some(m.Clusters, maxNamed) }
