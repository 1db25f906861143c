package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// Closest returns the candidate that typed is probably a slip for, or "".
func Closest(typed string, candidates []string) string {
	best, bestDistance := "", min(len(typed)/3+1, 3)+1
	for _, candidate := range candidates {
		if len(typed) > len(candidate)+bestDistance {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Suggest is a hint for a name that does not exist: the closest candidate, or else the candidates.
func Suggest(typed string, candidates []string) string {
	const maxListed = 24
	candidates = slices.Compact(slices.Sorted(slices.Values(candidates)))
	if closest := Closest(typed, candidates); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	if len(candidates) == 0 {
		return "there are none to choose from"
	}
	return "choose from " + text.Some(candidates, maxListed)
}
