package config

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// FindFleet returns the fleet file for a scan of dir: the named one, else the outermost on the way to dir, else "".
func FindFleet(tree *repotree.Tree, dir, named string, findings *diag.List) string {
	way := []string{dir}
	for way[0] != "." {
		way = slices.Insert(way, 0, path.Dir(way[0]))
	}
	fleet := named
	for _, folder := range slices.DeleteFunc(way, func(folder string) bool { return !tree.Sees(folder) }) {
		entries, err := tree.Entries(folder)
		if err != nil {
			ReportUnreadable(folder, err, findings)
		}
		if candidate := path.Join(folder, names.FleetFile); fleet == "" && holds(entries, names.FleetFile) {
			fleet = candidate
		}
		checkFleetFiles(folder, entries, fleet, findings)
	}
	return fleet
}

func holds(entries []repotree.Entry, name string) bool {
	return slices.ContainsFunc(entries, func(e repotree.Entry) bool { return e.Name == name })
}

func checkFleetFiles(dir string, entries []repotree.Entry, fleet string, findings *diag.List) {
	if fleet == "" {
		reportNearMisses(dir, entries, names.FleetFile, findings)
	}
	if !holds(entries, names.FleetFile) {
		return
	}
	switch name := path.Join(dir, names.FleetFile); fleet {
	case name:
	case "":
		findings.Add(diag.ExtraFleet, diag.AtPath(name),
			"this fleet file lies under the scanned folder, so it would not apply").
			WithHint("scan %s (-C for an edit), or name the file with the parameter or flag `fleet`", dir)
	default:
		findings.Add(diag.ExtraFleet, diag.AtPath(name), "a second fleet file; the one in force is %s", fleet).
			WithHint("remove this one, or move its content there")
	}
}

// FindApps returns the app files under dir, sorted. Folders for which covered is false are passed over.
func FindApps(tree *repotree.Tree, dir, fleet string, covered func(dir string) bool, findings *diag.List) []string {
	var files []string
	for _, listing := range tree.Walk(dir) {
		if !covered(listing.Dir) {
			continue
		}
		if listing.Err != nil {
			ReportUnreadable(listing.Dir, listing.Err, findings)
		}
		// Argo CD checks submodules out, so the sidecar may find apps in one.
		if listing.Err == nil && len(listing.Entries) == 0 && slices.Contains(tree.Submodules(), listing.Dir) {
			findings.Add(diag.AbsentSubmodule, diag.AtPath(listing.Dir),
				"this submodule is not checked out, so any app file in it is not read").
				WithHint("run git submodule update --init")
		}
		checkFleetFiles(listing.Dir, listing.Entries, fleet, findings)
		reportLinkedApps(tree, listing, dir, findings)
		switch name := path.Join(listing.Dir, names.AppFile); {
		case !holds(listing.Entries, names.AppFile):
			reportNearMisses(listing.Dir, listing.Entries, names.AppFile, findings)
		case !utf8.ValidString(name):
			findings.Add(diag.Unreadable, diag.AtPath(name), "this file's path is not UTF-8").
				WithHint("rename its folder")
		default:
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return files
}

func reportNearMisses(dir string, entries []repotree.Entry, wanted string, findings *diag.List) {
	stem := strings.TrimSuffix(wanted, "json")
	for _, entry := range entries {
		name := strings.TrimSpace(entry.Name)
		if len(name) <= len(stem) || !strings.EqualFold(name[:len(stem)], stem) || entry.Name == wanted {
			continue
		}
		ending := strings.ToLower(name[len(stem):])
		hint := "rename it to %s, or delete it if it is not wanted"
		if isYAML := ending == "yaml" || ending == "yml"; isYAML {
			hint = "these files are JSON, with comments allowed, and not YAML: write it as JSON and name it %s"
		} else if !strings.HasPrefix(ending, "js") && ending != "josn" {
			continue
		}
		findings.Add(diag.NearMiss, diag.AtPath(path.Join(dir, entry.Name)),
			"%q is not read: only %q is", entry.Name, wanted).
			WithHint(hint, wanted)
	}
}

func reportLinkedApps(tree *repotree.Tree, listing repotree.Listing, scanned string, findings *diag.List) {
	for _, entry := range listing.Entries {
		if entry.Type&fs.ModeSymlink == 0 {
			continue
		}
		link := path.Join(listing.Dir, entry.Name)
		// A link that cannot be followed is not ours to complain of: nothing is read through it.
		if presence, _ := tree.Look(path.Join(link, names.AppFile)); presence != repotree.File {
			continue
		}
		if target, err := tree.Target(link); err == nil && !repotree.Within(target, scanned) {
			findings.Add(diag.LinkedFolder, diag.AtPath(link),
				"the app in %s is not read: symlinks to folders are not followed", target).
				WithHint("make this a real folder, and link the %s inside it", names.AppFile)
		}
	}
}
