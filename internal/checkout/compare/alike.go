package compare

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// entry is an object of a report for people, with those that change in the same way.
type entry struct {
	Resource
	alike []string
}

// Entries folds a change that repeats on many objects, such as a chart's version in a label, into its first object.
func (w *Workloads) Entries() (entries []entry) {
	const many = 3
	keys, titles := make([]string, len(w.Resources)), map[string][]string{}
	for i, r := range w.Resources {
		keys[i] = r.changedLines()
		titles[keys[i]] = append(titles[keys[i]], r.Title())
	}
	shown := map[string]bool{}
	for i, r := range w.Resources {
		if key := keys[i]; key == "" || len(titles[key]) < many {
			entries = append(entries, entry{Resource: r})
		} else if !shown[key] {
			entries, shown[key] = append(entries, entry{r, titles[key][1:]}), true
		}
	}
	return entries
}

// changedLines is the diff of a changed object without its context, and "" for any other.
func (r Resource) changedLines() string {
	if r.Action != Changed || r.Replaces != "" {
		return ""
	}
	var kept strings.Builder
	above := ""
	for line := range strings.Lines(r.Diff) {
		if line[0] == ' ' {
			above = line
			continue
		}
		if strings.HasPrefix(strings.TrimLeft(line, "+- "), "value:") { // only the line above says of what
			kept.WriteString(above)
		}
		kept.WriteString(line)
	}
	return digest().ReplaceAllString(kept.String(), "$1")
}

// Remark says what else the entry stands for, or is "".
func (e entry) Remark() string {
	switch {
	case len(e.alike) > 0:
		return fmt.Sprintf("alike in %d more: %s", len(e.alike), text.Some(e.alike, maxNamed))
	case e.Replaces != "":
		return "replaces " + e.Replaces
	}
	return ""
}

// heading is the line above the entry's diff.
func (e entry) heading() string {
	return strings.TrimSuffix(fmt.Sprintf("# %s: %s; %s", e.Title(), e.Verdict(), e.Remark()), "; ")
}
