package inputs

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// readByChart drops the notes and values files in a chart's folder that no template reads. Helm itself makes no use
// of them, and they are often other clusters' values.
func (r *Reader) readByChart(chart workload.Place, files []file) ([]file, error) {
	isSpare := func(f file) bool { return spareKindOf(repotree.Relative(f.path, chart.Path)) != notSpare }
	if !slices.ContainsFunc(files, isSpare) {
		return files, nil
	}
	var use fileUse
	for _, folder := range chart.Charts { // a library's templates read the files of the chart that includes them
		w := &walk{files: chart.Files, top: folder, deep: true, wanted: mayUseFiles}
		if err := w.visit(folder, nil); err != nil {
			return nil, err
		}
		for _, template := range w.found {
			more, err := r.useBy(chart.Files, template)
			if err != nil {
				return nil, err
			}
			use.patterns = append(use.patterns, more.patterns...)
			use.anyFile, use.unseen = use.anyFile || more.anyFile, use.unseen || more.unseen
		}
	}
	return slices.DeleteFunc(files, func(f file) bool {
		name := repotree.Relative(f.path, chart.Path)
		kind := spareKindOf(name)
		return (kind == surelySpare || kind == likelySpare && !use.unseen) && !use.reads(name)
	}), nil
}

type spareKind int

const (
	notSpare spareKind = iota
	// likelySpare is other YAML, which templates that cannot be seen might well read.
	likelySpare
	// surelySpare is a note or a values file by its name.
	surelySpare
)

// spareKindOf goes by a file's path in its chart.
func spareKindOf(name string) spareKind {
	first, _, _ := strings.Cut(name, "/")
	helms := []string{"templates", "charts", "crds", "Chart.yaml", "values.yaml", "requirements.yaml"}
	switch ext := path.Ext(name); {
	case slices.Contains(helms, first), ext != ".md" && ext != ".yaml" && ext != ".yml":
		return notSpare
	case ext == ".md", strings.HasPrefix(first, "values"), strings.HasPrefix(path.Base(name), "values"):
		return surelySpare
	}
	return likelySpare
}

// mayUseFiles picks the templates, the default values that "tpl" can run, and what names or holds other charts.
func mayUseFiles(name string) bool {
	return strings.Contains("/"+name, "/templates/") || path.Ext(name) == ".tgz" ||
		slices.Contains([]string{"values.yaml", "Chart.yaml", "requirements.yaml"}, path.Base(name))
}

// fileUse is what templates read through .Files.
type fileUse struct {
	// patterns are the names and globs that are written out.
	patterns []string
	// anyFile says that a name is computed.
	anyFile bool
	// unseen says that more templates run: those of an archive or a download, or values under "tpl".
	unseen bool
}

func (u fileUse) reads(name string) bool {
	return u.anyFile || slices.ContainsFunc(u.patterns, func(pattern string) bool {
		compiled, err := glob.Compile(pattern, '/')
		return err != nil || pattern == name || compiled.Match(name) // to Helm, a broken glob matches all
	})
}

var (
	// filesCall matches each mention of Files, with its argument if that is a whole text or a variable.
	filesCall = regexp.MustCompile(`\bFiles\b(?:\.(?:Get|GetBytes|GetString|Lines|Glob)\s+(?:"([^"\\]*)"|(\$\w+)))?`)
	// globLoop matches a variable that runs through the names which a written-out glob finds.
	globLoop   = regexp.MustCompile(`range\s+(\$\w+)\s*,\s*\$\w+\s*:=[\s($]*\.Files\.Glob\s+"`)
	action     = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	unseenText = regexp.MustCompile(`\btpl\b`)
	download   = regexp.MustCompile(`repository"?\s*:\s*["']?(?:https?:|oci:|@|alias:)`)
)

func (r *Reader) useBy(files *repofs.FS, template file) (fileUse, error) {
	if path.Ext(template.path) == ".tgz" || !files.IsFile(template.path) {
		return fileUse{unseen: true}, nil
	}
	return r.uses.Do(template.sum, func() (fileUse, error) {
		text, err := files.ReadFile(template.path)
		use := fileUse{unseen: unseenText.Match(text) || download.Match(text)}
		if !bytes.Contains(text, []byte("Files")) {
			return use, err
		}
		var loops []string
		for _, match := range globLoop.FindAllSubmatch(text, -1) {
			loops = append(loops, string(match[1]))
		}
		for _, match := range filesCall.FindAllSubmatch(bytes.Join(action.FindAll(text, -1), nil), -1) {
			if written, variable := match[1], string(match[2]); written != nil {
				use.patterns = append(use.patterns, string(written))
			} else if !slices.Contains(loops, variable) {
				use.anyFile = true
			}
		}
		return use, err
	})
}

// readByKustomize drops the notes in a folder whose kustomizations cannot read them.
func readByKustomize(folder workload.Place, files []file) ([]file, error) {
	isNote := func(f file) bool { return path.Ext(f.path) == ".md" && f.path != folder.Path }
	if !slices.ContainsFunc(files, isNote) {
		return files, nil
	}
	var text []byte
	for _, file := range files {
		if path.Base(file.path) == "Chart.yaml" {
			return files, nil
		} else if argo.IsKustomization(path.Base(file.path)) && folder.Files.IsFile(file.path) {
			more, err := folder.Files.ReadFile(file.path)
			if err != nil {
				return nil, err
			}
			text = append(text, more...)
		}
	}
	if bytes.Contains(text, []byte("generators")) { // their own files name what they read
		return files, nil
	}
	return slices.DeleteFunc(files, func(f file) bool {
		return isNote(f) && !bytes.Contains(text, []byte(path.Base(f.path)))
	}), nil
}
