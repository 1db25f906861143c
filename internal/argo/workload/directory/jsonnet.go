package directory

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// importer searches as Jsonnet's own does, but only in one repo's files.
type importer struct {
	files *repofs.FS
	// libraries are searched last first, after the importing file's folder.
	libraries []string
	// tried has each place where it looked, and nil where it found nothing.
	tried map[string]*jsonnet.Contents
}

func (i *importer) Import(from, written string) (jsonnet.Contents, string, error) {
	if path.IsAbs(written) {
		return jsonnet.Contents{}, "", fmt.Errorf("%s %w", written, repofs.ErrOutside)
	}
	for _, dir := range slices.Backward(append(slices.Clone(i.libraries), path.Dir(from))) {
		name := path.Join(dir, written)
		if _, isTried := i.tried[name]; !isTried {
			data, err := i.files.ReadFile(name)
			// A path that climbs out of the repo from one folder may be meant for another.
			if i.tried[name] = nil; err == nil {
				i.tried[name] = new(jsonnet.MakeContentsRaw(data))
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, repofs.ErrOutside) {
				return jsonnet.Contents{}, "", err
			}
		}
		if contents := i.tried[name]; contents != nil {
			return *contents, name, nil
		}
	}
	return jsonnet.Contents{}, "", fmt.Errorf("the repo has no %s beside the file or in a library", written)
}

func newVM(files *repofs.FS, dir string, options *argo.DirectoryJsonnet) (*jsonnet.VM, *importer, error) {
	imports := &importer{files: files, libraries: []string{dir}, tried: map[string]*jsonnet.Contents{}}
	for _, written := range options.Libs().Strings() {
		library, err := repofs.Join(".", written)
		if err != nil {
			return nil, nil, fmt.Errorf("directory.jsonnet.libs: %w", err)
		}
		imports.libraries = append(imports.libraries, library)
	}
	vm := jsonnet.MakeVM()
	vm.Importer(imports)
	define := func(variables *jsondoc.List[*argo.JsonnetVar], asText, asCode func(name, value string)) {
		for _, variable := range variables.All() {
			if variable.Code().IsTrue() {
				asCode(variable.Name().Str(), variable.Value().Str())
			} else {
				asText(variable.Name().Str(), variable.Value().Str())
			}
		}
	}
	define(options.Tlas(), vm.TLAVar, vm.TLACode)
	define(options.ExtVars(), vm.ExtVar, vm.ExtCode)
	return vm, imports, nil
}

// evaluate gives the objects of a Jsonnet file, which must be one object or a list of them.
func evaluate(files *repofs.FS, dir, name string, options *argo.DirectoryJsonnet) ([]manifest.Resource, error) {
	vm, _, err := newVM(files, dir, options)
	if err != nil {
		return nil, err
	}
	output, err := vm.EvaluateFile(name)
	if err != nil {
		return nil, errors.New(withoutSource(err.Error()))
	}
	value, err := jsondoc.FromJSON([]byte(output))
	if err != nil {
		return nil, err
	}
	objects := value.Items()
	if !value.Is(jsondoc.Array) && !value.Is(jsondoc.Null) {
		objects = []*jsondoc.Node{value}
	}
	resources := make([]manifest.Resource, len(objects))
	for i, object := range objects {
		if resources[i], err = manifest.FromJSON(object.AppendJSON(nil)); err != nil {
			return nil, err
		}
	}
	return resources, nil
}

// withoutSource keeps an error's first line and the top of its trace. It drops the quoted line of the file, which may
// hold a secret.
func withoutSource(message string) string {
	first, rest, _ := strings.Cut(message, "\n")
	if trace, isTrace := strings.CutPrefix(rest, "\t"); isTrace {
		place, _, _ := strings.Cut(trace, "\t")
		return first + " " + strings.TrimSpace(place)
	}
	return first
}

// Imports lists the other places that the Jsonnet files in dir can read, whether or not a file is there.
// It gives the whole repo where it cannot tell.
func Imports(files *repofs.FS, dir string, options *argo.Directory) []string {
	var programs []string
	_ = walk(files, dir, options, func(name string) error { // rendering reports a fault
		if path.Ext(name) == ".jsonnet" {
			programs = append(programs, name)
		}
		return nil
	})
	if len(programs) == 0 {
		return nil
	}
	vm, imports, err := newVM(files, dir, options.Jsonnet())
	if err == nil {
		_, err = vm.FindDependencies("", programs)
	}
	mayImport := func(v *argo.JsonnetVar) bool {
		return v.Code().IsTrue() && strings.Contains(v.Value().Str(), "import")
	}
	variables := append(options.Jsonnet().Tlas().Items(), options.Jsonnet().ExtVars().Items()...)
	if err != nil || slices.ContainsFunc(variables, mayImport) {
		return []string{"."}
	}
	isLeftOut := func(name string) bool { return !fs.ValidPath(name) || slices.Contains(programs, name) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(imports.tried)), isLeftOut)
}
