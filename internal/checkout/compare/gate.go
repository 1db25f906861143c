package compare

import "github.com/argocd-fanout/argocd-fanout/internal/base/text"

// Meets says why the report meets a level of --fail-on, and is "" if it does not.
// Each of "delete", "remove" and "change" includes those before it, and what follows once the change is promoted.
func (r *Report) Meets(level string) string {
	if level != "" && r.Base != nil && r.Base.Unknown {
		return "the base is broken, so it cannot be ruled out"
	}
	if level != "" && r.Base != nil && r.Base.Partial {
		return "not all that changed is checked out, so it cannot be ruled out"
	}
	if level != "" && len(r.unknownRepos) > 0 {
		return "the base of " + text.Some(r.unknownRepos, maxNamed) + " is broken, so it cannot be ruled out"
	}
	names := r.UngatedNames
	if level != "ungated" {
		names = r.meeting(level)
		if later := r.later(); later != nil {
			for _, name := range later.meeting(level) {
				names = append(names, name+" (when promoted)")
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "met by " + text.Some(names, maxNamed)
}

func (r *Report) meeting(level string) (names []string) {
	for _, c := range r.Changes() {
		removes := c.Deletes() || c.Action == Removed || c.Action == Renamed
		if level == "change" || level == "remove" && removes || level == "delete" && c.Deletes() {
			names = append(names, c.Name)
		} else if level != "" && c.prunesUnseen() {
			names = append(names, c.Name+" (it prunes, and fails to render at the base)")
		}
	}
	return names
}

// prunesUnseen reports whether Argo CD will prune against objects that could not be compared.
func (c *Change) prunesUnseen() bool {
	return c.Action == Changed && c.Workloads != nil && c.Workloads.BaseError != "" && c.Prunes() && !c.LeavesCluster()
}
