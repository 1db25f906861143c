package importer

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// nameClusters keeps Argo CD's names where there are any. A zone's own cluster is named after the zone.
// Of clusters known only by URL, those that get "api-prod" and "api-dev" are "prod" and "dev"; else the host decides.
func nameClusters(clusters []*cluster, applications []*application) {
	taken := nameClaims{}
	for _, c := range clusters {
		taken[c.name] = true
	}
	for _, c := range clusters {
		if c.name != "" {
			continue
		}
		if c.zone != "" && c.argoName == names.InCluster {
			c.name = taken.claim(c.zone)
		} else if c.argoName != "" {
			c.name = taken.claim(c.argoName, c.zone+"-"+c.argoName)
		}
	}
	votes := nameVotes(applications)
	for _, c := range clusters {
		if c.name == "" {
			ranked := slices.Sorted(maps.Keys(votes[c]))
			slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(votes[c][b], votes[c][a]) })
			c.name = taken.claim(append(ranked[:min(1, len(ranked))], hostNames(c.server)...)...)
		}
	}
}

// nameVotes counts, per cluster, the ends of names that are left when what other clusters' copies share is taken off.
func nameVotes(applications []*application) map[*cluster]map[string]int {
	sharing := map[guess]map[*cluster]bool{}
	for _, a := range applications {
		for _, s := range a.splits() {
			if sharing[s.shared] == nil {
				sharing[s.shared] = map[*cluster]bool{}
			}
			sharing[s.shared][a.cluster] = true
		}
	}
	votes := map[*cluster]map[string]int{}
	for _, a := range applications {
		var best split
		for _, s := range a.splits() {
			moreShared := len(sharing[s.shared]) - len(sharing[best.shared])
			if cmp.Or(moreShared, len(best.own)-len(s.own)) > 0 {
				best = s
			}
		}
		if votes[a.cluster] == nil {
			votes[a.cluster] = map[string]int{}
		}
		if len(sharing[best.shared]) > 1 {
			votes[a.cluster][best.own]++
		}
	}
	return votes
}

type split struct {
	shared guess
	own    string
}

func (a *application) splits() (splits []split) {
	source := a.source().RepoURL().Str() + " " + a.chart()
	for at, c := range a.name {
		if c == '-' {
			head, tail := a.name[:at], a.name[at+1:]
			splits = append(splits, split{guess{head, "", source}, tail}, split{guess{"", tail, source}, head})
		}
	}
	return splits
}

// hostNames lists names for a server, the shortest first.
func hostNames(server string) []string {
	address, err := url.Parse(server)
	if err != nil || address.Host == "" {
		return []string{"cluster"}
	}
	whole := names.Object(address.Host + address.Path)
	if net.ParseIP(address.Hostname()) != nil {
		return []string{whole}
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(address.Hostname(), "api."), ".")
	return []string{names.Object(first), whole}
}
