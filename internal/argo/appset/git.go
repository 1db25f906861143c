package appset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"
)

// Read is a git generator as it was run.
type Read struct{ generator *gitGenerator }

// Repo is the repo and revision that it reads.
func (r Read) Repo() (url, revision string) { return r.generator.RepoURL, r.generator.Revision }

// Takes reports whether the generator would take a file, or a folder that the file lies in and that isNew.
func (r Read) Takes(file string, isNew func(folder string) bool) bool {
	if len(r.generator.Directories) == 0 {
		return takes(r.generator.Files, file, matchesPathspec)
	}
	for folder := path.Dir(file); folder != "." && isNew(folder); folder = path.Dir(folder) {
		if takes(r.generator.Directories, folder, matchesFolder) {
			return true
		}
	}
	return false
}

func (e *expander) git(g *gitGenerator) ([]row, error) {
	if len(g.Directories)+len(g.Files) == 0 {
		return nil, errors.New("a git generator needs directories or files")
	}
	repo, err := e.Repos.list(g.RepoURL, g.Revision)
	if err != nil {
		return nil, &RepoError{err}
	}
	e.reads = append(e.reads, Read{g})
	generate := e.fileRows
	if len(g.Directories) > 0 {
		generate = e.folderRows
	}
	rows, err := generate(g, repo)
	for _, r := range rows {
		err = cmp.Or(err, e.addValues(r.params, g.Values))
	}
	return rows, err
}

// takes applies a list of patterns, in which an exclude wins wherever it stands.
func takes(patterns []gitPattern, name string, matches func(pattern, name string) bool) (taken bool) {
	for _, p := range patterns {
		if matches(p.Path, name) {
			if p.Exclude {
				return false
			}
			taken = true
		}
	}
	return taken
}

// matchesFolder takes a malformed pattern to match nothing, as the controller does.
func matchesFolder(pattern, folder string) bool {
	matched, _ := path.Match(pattern, folder)
	return matched
}

// matchesPathspec is the rule of `git ls-files`: a folder stands for all below it, and a wildcard also matches "/".
func matchesPathspec(pattern, file string) bool {
	clean := path.Clean(pattern)
	if clean == "." || strings.HasPrefix(file, clean+"/") {
		return true
	}
	asGo := strings.NewReplacer("/", "\x00", "[!", "[^")
	matched, _ := path.Match(asGo.Replace(clean), strings.ReplaceAll(file, "/", "\x00"))
	return (matched || clean == file) && !strings.HasSuffix(pattern, "/")
}

func (e *expander) folderRows(g *gitGenerator, repo *listing) ([]row, error) {
	asked := &Folders{RepoURL: g.RepoURL, Revision: g.Revision}
	for _, p := range g.Directories {
		if p.Exclude {
			asked.Excludes = append(asked.Excludes, p.Path)
			continue
		}
		asked.Globs = append(asked.Globs, p.Path)
		for above := path.Dir(p.Path); above != "." && above != "/"; above = path.Dir(above) {
			i := slices.IndexFunc(repo.absent, func(module string) bool { return matchesFolder(above, module) })
			if i >= 0 {
				return nil, &RepoError{fmt.Errorf("%s reaches into the submodule %s, which is not checked out",
					p.Path, repo.absent[i])}
			}
		}
	}
	for _, exclude := range asked.Excludes {
		asked.IdleExclude = asked.IdleExclude || !slices.ContainsFunc(repo.folders, func(folder string) bool {
			isAsked := func(glob string) bool { return matchesFolder(glob, folder) }
			return matchesFolder(exclude, folder) && slices.ContainsFunc(asked.Globs, isAsked)
		})
	}
	var rows []row
	for _, folder := range repo.folders {
		if takes(g.Directories, folder, matchesFolder) {
			r := row{params{}, Origin{Folder: folder, Folders: asked}}
			e.addPath(r.params, g.PathParamPrefix, folder, "")
			rows = append(rows, r)
		}
	}
	return rows, nil
}

func (e *expander) fileRows(g *gitGenerator, repo *listing) ([]row, error) {
	for _, p := range g.Files {
		if strings.HasPrefix(p.Path, ":") || strings.Contains(p.Path, "[[:") || !fs.ValidPath(path.Clean(p.Path)) {
			return nil, fmt.Errorf("%q is not a plain pattern of files from the repo's root", p.Path)
		}
	}
	var rows []row
	for _, file := range repo.files {
		taken := takes(g.Files, file, matchesPathspec)
		if taken != takes(g.Files, file, doublestar.MatchUnvalidated) {
			e.doubt("with the controller's --enable-new-git-file-globbing, its patterns take other files")
		}
		if !taken {
			continue
		}
		objects, err := readObjects(repo, file)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			r := row{params: params{}}
			if e.goTemplate {
				maps.Copy(r.params, object)
			} else {
				for key, value := range flatten(object) {
					r.params[key] = value
				}
			}
			e.addPath(r.params, g.PathParamPrefix, path.Dir(file), path.Base(file))
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// readObjects reads one object, or a list of them.
func readObjects(repo *listing, file string) ([]params, error) {
	data, err := repo.fs.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var one params
	if yaml.Unmarshal(data, &one) == nil {
		return []params{one}, nil
	}
	var many []params
	if yaml.Unmarshal(data, &many) != nil { // its message may quote the file
		return nil, fmt.Errorf("%s holds neither an object nor a list of objects, in YAML or JSON", file)
	}
	return many, nil
}

// addPath adds the parameters of a folder, or of a file in it.
func (e *expander) addPath(to params, prefix, folder, file string) {
	base, segments := path.Base(folder), strings.Split(folder, "/")
	for i, segment := range segments {
		segments[i] = e.mark(MarkSegment+strconv.Itoa(i), segment)
	}
	parts := params{"basename": e.mark(MarkBasename, base), "basenameNormalized": e.mark(MarkBasename, normalize(base))}
	if file != "" {
		parts["filename"], parts["filenameNormalized"] = file, normalize(file)
	}
	if e.goTemplate {
		parts["path"], parts["segments"] = e.mark(MarkPath, folder), segments
		if prefix == "" {
			to["path"] = parts
		} else {
			to[prefix] = params{"path": parts}
		}
		return
	}
	name := "path"
	if prefix != "" {
		name = prefix + ".path"
	}
	to[name] = e.mark(MarkPath, folder)
	for key, value := range parts {
		to[name+"."+key] = value
	}
	for i, segment := range segments {
		to[name+"["+strconv.Itoa(i)+"]"] = segment
	}
}
