package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// How many names of a list are spelt out, and how many of a change's fields and files.
const (
	maxNamed   = 8
	maxDetails = 12
)

// Sign is the mark of an action in a list of changes.
func (a Action) Sign() string {
	return map[Action]string{Added: "+", Changed: "~", Renamed: ">", Removed: "-"}[a]
}

// Subject names the app, or the object of the fleet.
func (c *Change) Subject() string {
	switch {
	case c.App == "" && c.Zone != "":
		return fmt.Sprintf("%s %s in the zone %s", c.Kind, c.Name, c.Zone)
	case c.App == "":
		return c.Kind + " " + c.Name
	case c.Item != "":
		return fmt.Sprintf("%s (%s)", c.App, c.Item)
	}
	return c.App
}

// Headline is the move of the chart's revision, if there is one.
func (c *Change) Headline() string {
	for _, f := range c.Fields {
		if f.Name == revisionField && (c.Action == Added || c.Action == Removed) {
			return versions.Short(f.From + f.To)
		} else if f.Name == revisionField {
			return f.move()
		}
	}
	return ""
}

func (f Field) move() string {
	return cmp.Or(brief(versions.Short(f.From)), "(none)") + " → " + cmp.Or(brief(versions.Short(f.To)), "(none)")
}

func brief(value string) string { return text.Cut(value, 120) }

func (f Field) String() string {
	var parts []string
	if len(f.Adds) > 0 {
		parts = append(parts, "adds "+text.Some(f.Adds, maxNamed))
	}
	if len(f.Drops) > 0 {
		parts = append(parts, "drops "+text.Some(f.Drops, maxNamed))
	}
	if f.Hidden {
		parts = append(parts, "changed")
	}
	return f.Name + ": " + cmp.Or(strings.Join(parts, "; "), f.move())
}

func (f File) String() string {
	if len(f.Keys) > 0 {
		return fmt.Sprintf("%s %s: %s", f.Path, f.Action, text.Some(f.Keys, maxNamed))
	}
	return fmt.Sprintf("%s %s", f.Path, f.Action)
}

// Details are the fields and files in words, without the headline.
func (c *Change) Details() []string {
	var lines []string
	for _, f := range c.Fields {
		if f.Name != revisionField {
			lines = append(lines, f.String())
		}
	}
	for _, f := range c.Files {
		lines = append(lines, f.String())
	}
	return lines
}

func (c *Change) someDetails() []string {
	lines := c.Details()
	if len(lines) <= maxDetails+1 {
		return lines
	}
	return append(lines[:maxDetails], fmt.Sprintf("and %d more", len(lines)-maxDetails))
}

// Problems say why the objects shown are not all that there is to see.
func (w *Workloads) Problems() []string {
	if w == nil {
		return nil
	}
	var lines []string
	if w.Error != "" {
		lines = append(lines, "FAILS TO RENDER: "+w.Error)
	}
	if w.BaseError != "" {
		lines = append(lines, "not compared, since it fails to render at the base: "+w.BaseError)
	}
	for _, part := range w.NotRendered {
		lines = append(lines, "not rendered, so not compared: "+part)
	}
	if len(w.NotRendered) > 0 &&
		slices.ContainsFunc(w.Resources, func(r Resource) bool { return r.Action != Changed }) {
		lines = append(lines, "what is not rendered may also make an object that is shown as added or removed")
	}
	return lines
}

// Tally counts the objects that differ. It is "" where nothing is known of them.
func (w *Workloads) Tally() string {
	if w == nil || len(w.Resources) == 0 && len(w.Problems()) > 0 {
		return ""
	}
	counts := map[string]int{}
	for _, r := range w.Resources {
		counts[r.Verdict()]++
	}
	var parts []string
	for _, verdict := range []string{string(Added), string(Changed), string(Deleted), string(Unpruned),
		string(LeftRunning), string(NoLongerRun)} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	tally := "objects: " + cmp.Or(strings.Join(parts, ", "), "none differ")
	if w.Random > 0 {
		tally += fmt.Sprintf(" (%s not compared)", diag.Plural(w.Random, "random value"))
	}
	return tally
}

// Verdict is the action, or the fate of an object that is removed.
func (r Resource) Verdict() string { return cmp.Or(string(r.Fate), string(r.Action)) }

// Title names the object.
func (r Resource) Title() string { return manifest.Title(r.Kind, r.Namespace, r.Name) }
