package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// wantAgreement is the script command "agreement SEED". Each folder of the working directory holds one app and all that
// it reads. Commit by commit, it edits one file of each, in a random order: it changes each 7000 in it, or makes the
// file that is named beside it as FILE.later, or removes that again. Whenever an Application's workloads change,
// diff must report it, status must be pending, and history must have a release. A comment is none of these.
func wantAgreement(ts *testscript.TestScript, _ bool, args []string) {
	seed, err := strconv.ParseUint(args[0], 10, 64)
	ts.Check(err)
	edits, commits := plannedEdits(ts, rand.New(rand.NewPCG(seed, 0))), 0
	for _, planned := range edits {
		commits = max(commits, len(planned))
	}
	wantReleases, workloads := map[string]bool{}, workloadsByName(ts)
	for i := range commits {
		saveDeployed(ts, false, []string{"../live.json"})
		for _, planned := range edits {
			if i < len(planned) {
				planned[i].apply(ts)
			}
		}
		ts.Check(ts.Exec("git", "add", "--all"))
		ts.Check(ts.Exec("git", "commit", "--quiet", "--message", fmt.Sprint(i)))
		before := workloads
		workloads = workloadsByName(ts)
		reported, pending := reportedByDiff(ts), pendingInStatus(ts)
		for app, planned := range edits {
			if i >= len(planned) {
				continue
			}
			edit, mattered := planned[i], false
			for _, name := range []string{app + "-dev", app + "-prod"} {
				changed := workloads[name] != before[name]
				mattered = mattered || changed
				if (changed || edit.isComment) && (reported[name] != changed || pending[name] != changed) {
					ts.Fatalf("%+v: the workloads of %s changed: %t, diff: %t, status: %t", edit, name, changed,
						reported[name], pending[name])
				} else if changed || edit.isComment {
					wantReleases[fmt.Sprint(name, " ", i)] = changed
				}
			}
			if mattered == edit.isComment {
				ts.Fatalf("%+v tests nothing", edit)
			}
		}
	}
	releases := releasesInHistory(ts, slices.Collect(maps.Keys(edits)))
	for release, want := range wantReleases {
		if releases[release] != want {
			ts.Fatalf("history has a release for %s: %t, want %t", release, !want, want)
		}
	}
}

type plannedEdit struct {
	file      string
	isComment bool
}

func plannedEdits(ts *testscript.TestScript, random *rand.Rand) map[string][]plannedEdit {
	edits := map[string][]plannedEdit{}
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(".")), ".", func(name string, entry fs.DirEntry, err error) error {
		app, _, _ := strings.Cut(name, "/")
		if err != nil || app == ".git" || !entry.Type().IsRegular() {
			return err
		}
		if strings.HasSuffix(name, ".later") {
			edits[app] = append(edits[app], plannedEdit{file: name}, plannedEdit{file: name})
		} else if strings.Contains(ts.ReadFile(name), "7000") {
			edits[app] = append(edits[app], plannedEdit{file: name})
		}
		if entry.Name() == "values.yaml" {
			edits[app] = append(edits[app], plannedEdit{file: name, isComment: true})
		}
		return nil
	}))
	for _, app := range slices.Sorted(maps.Keys(edits)) {
		planned := edits[app]
		random.Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	}
	return edits
}

func (e plannedEdit) apply(ts *testscript.TestScript) {
	file, isLater := strings.CutSuffix(ts.MkAbs(e.file), ".later")
	content := ts.ReadFile(e.file)
	switch {
	case e.isComment:
		content = "# A note.\n" + content
	case !isLater:
		content = strings.ReplaceAll(content, "7000", "7001")
	case os.Remove(file) == nil:
		return
	}
	ts.Check(os.WriteFile(file, []byte(content), 0o600))
}

func workloadsByName(ts *testscript.TestScript) map[string]string {
	ts.Check(ts.Exec("argocd-fanout", "template", "--offline"))
	workloads := map[string]string{}
	for _, printed := range strings.Split(ts.ReadFile("stdout"), "---\n# Application: ")[1:] {
		name, objects, _ := strings.Cut(printed, "\n")
		workloads[name] = objects
	}
	return workloads
}

func runForJSON(ts *testscript.TestScript, into any, args ...string) {
	ts.Check(ts.Exec("argocd-fanout", append(args, "-o", "json")...))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), into))
}

func reportedByDiff(ts *testscript.TestScript) map[string]bool {
	var report struct{ Changes []struct{ Name string } }
	runForJSON(ts, &report, "diff", "--base", "HEAD~")
	reported := map[string]bool{}
	for _, change := range report.Changes {
		reported[change.Name] = true
	}
	return reported
}

func pendingInStatus(ts *testscript.TestScript) map[string]bool {
	var report struct {
		Applications []struct{ Name, State string }
	}
	runForJSON(ts, &report, "status", "--live", "../live.json")
	pending := map[string]bool{}
	for _, application := range report.Applications {
		pending[application.Name] = application.State == "pending"
	}
	return pending
}

// releasesInHistory has "APPLICATION SUBJECT" for each.
func releasesInHistory(ts *testscript.TestScript, apps []string) map[string]bool {
	releases := map[string]bool{}
	for _, app := range apps {
		var log struct {
			Releases []struct{ Cluster, Subject string }
		}
		runForJSON(ts, &log, "history", app, "--limit", "0")
		for _, release := range log.Releases {
			releases[app+"-"+release.Cluster+" "+release.Subject] = true
		}
	}
	return releases
}
