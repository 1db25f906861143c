package plain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// settingsFile takes the place of a root's parameters. Without it, the next clone would write the same apps
// with its own spelling of the URL, and an edit would not know which folder was scanned.
const settingsFile = ".rendered-with"

type settings struct {
	RepoURL    string         `json:"repoURL"`
	Revision   string         `json:"revision"`
	Parameters []params.Value `json:"parameters,omitempty"`
}

// recordedIn gives the options that a folder was written with, which are empty for a new one.
func (d Folder) recordedIn(files map[string]*file) (options expand.Options, _ error) {
	f := files[settingsFile]
	if f == nil {
		return options, nil
	}
	var s settings
	var faults diag.List
	err := json.Unmarshal(bytes.TrimPrefix(f.content, []byte(firstLine(settingsFile))), &s)
	if params.Apply(s.Parameters, &options, &faults); err != nil || len(faults) > 0 {
		return options, fmt.Errorf(
			"%s is damaged; restore it, or delete it and run `render --out` with your root's flags",
			path.Join(d.Name, settingsFile))
	}
	options.RepoURL, options.Revision, options.Dir = s.RepoURL, s.Revision, path.Clean(options.Dir)
	return options, nil
}

// Recorded gives the options that the folder was written with.
func (d Folder) Recorded() (expand.Options, error) {
	files, err := d.read()
	if err != nil {
		return expand.Options{}, err
	} else if files[settingsFile] == nil {
		return expand.Options{}, fmt.Errorf("%s holds no rendered files; write them with `render --out %[1]s`", d.Name)
	}
	return d.recordedIn(files)
}

// settle joins the request's options with the recorded ones, and gives the file that records the result.
func (r *renewal) settle(c *checkout.Checkout) (*file, error) {
	if c.Options.Platform != nil {
		return nil, fmt.Errorf("a listed repo's files are written in the checkout of %s", c.Options.FleetRepo)
	}
	recorded, err := r.Folder.recordedIn(r.present)
	if err != nil {
		return nil, err
	}
	given, o := r.Options, recorded
	if r.present[settingsFile] == nil {
		o = r.First
	}
	params.Apply(params.Of(given), &o, new(diag.List)) // they were applied once already
	o.RootName = given.RootName
	o.Revision = cmp.Or(given.Revision, recorded.Revision, c.Options.Revision)
	o.RepoURL = cmp.Or(given.RepoURL, recorded.RepoURL, c.Options.RepoURL)
	lacksOrigin := slices.ContainsFunc(c.Findings, func(f *diag.Finding) bool { return f.Code == diag.NoOrigin })
	switch {
	case lacksOrigin && o.RepoURL == c.Options.RepoURL:
		return nil, ErrNoURL
	case !lacksOrigin && !repourl.Same(o.RepoURL, c.Options.RepoURL):
		r.plan.Notes = append(r.plan.Notes,
			fmt.Sprintf("the files name the repo %s, as before; --repo-url changes that", repourl.Redact(o.RepoURL)))
	}
	o.Dir, _ = repotree.Locate(".", o.Dir)
	kept := o
	kept.Apps, kept.Clusters, kept.Selector, kept.Team, kept.Zone, kept.Kinds = nil, nil, "", "", "", nil
	kept.Strict, kept.AllowEmpty = false, false
	switch {
	case recorded.Dir == "" || repotree.Within(recorded.Dir, o.Dir):
	case repotree.Within(o.Dir, recorded.Dir):
		kept.Dir = recorded.Dir
	default:
		return nil, fmt.Errorf("%s holds the apps under %s; scan a folder that has those too, or name another for %s",
			r.Folder.Name, recorded.Dir, o.Dir)
	}
	r.Options = o
	r.reach.filtered = len(o.Apps)+len(o.Clusters)+len(o.Kinds) > 0 || o.Selector+o.Team != "" || kept.Dir != o.Dir
	content := bytes.NewBufferString(firstLine(settingsFile))
	err = diag.WriteIndented(content, settings{o.RepoURL, o.Revision, params.Of(kept)})
	return &file{path: settingsFile, content: content.Bytes()}, err
}
