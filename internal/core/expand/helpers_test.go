package expand

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

const (
	configRepo = "https://git.example.com/config.git"
	appFile    = "apps/web/.argocd.json"
	fleetFile  = ".argocd-fleet.json"
	chart      = `"source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"}`
	onProd     = `"clusters": {"prod": {"enabled": true}}`
)

type files map[string]string

// object joins members into a JSON object.
func object(members ...string) string { return "{" + strings.Join(members, ",\n") + "}" }

// app is a repo with one app file.
func app(members ...string) files { return files{appFile: object(members...)} }

func (f files) with(name, content string) files { f[name] = content; return f }
func (f files) fleet(members ...string) files   { return f.with(fleetFile, object(members...)) }

// fs takes content that starts with "-> " as a symlink.
func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

func (f files) run(opts Options) *Result { return f.runIn(Scope{}, opts) }

func (f files) runIn(scope Scope, opts Options) *Result {
	if opts.RepoURL == "" {
		opts.RepoURL = configRepo
	}
	return Run(f.fs(), opts, scope)
}

// scenario is a repo and what it must give.
type scenario struct {
	name  string
	files files
	opts  Options
	scope Scope
	// names lists every object, if set. want maps "NAME path/in/the/object" to JSON, or to "" for absent.
	names string
	want  map[string]string
	// findings lists the code of every finding, in order. says is text that they must hold.
	findings string
	says     string
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			result := s.files.runIn(s.scope, s.opts)
			var codes, names []string
			for _, f := range result.Findings {
				if codes = append(codes, f.Code.ID); f.Hint == "" {
					t.Errorf("no hint for %q", f.Message)
				}
			}
			text := result.Findings.Text(false)
			if got := strings.Join(codes, " "); got != s.findings || !strings.Contains(text, s.says) {
				t.Fatalf("findings %q, want %q saying %q\n%s", got, s.findings, s.says, text)
			}
			for _, o := range result.Objects {
				names = append(names, o.Name)
			}
			if got := strings.Join(names, " "); result.Failed() && got != "" || s.names != "" && got != strings.TrimPrefix(s.names, "none") {
				t.Errorf("objects %q, want %q", got, s.names)
			}
			for where, want := range s.want {
				if want != "" {
					want = mustParse(t, []byte(want)).JSON()
				}
				if got := field(t, result, where); got != want {
					t.Errorf("%s\n got %s\nwant %s", where, got, want)
				}
			}
		})
	}
}

func mustParse(t *testing.T, data []byte) *jsondoc.Node {
	t.Helper()
	n, err := jsondoc.FromJSON(data)
	if err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return n
}

func field(t *testing.T, result *Result, where string) string {
	t.Helper()
	name, path, _ := strings.Cut(where, " ")
	i := slices.IndexFunc(result.Objects, func(o Object) bool { return o.Name == name })
	if i < 0 {
		t.Fatalf("there is no object %q", name)
	}
	n := mustParse(t, result.Objects[i].JSON)
	for step := range strings.SplitSeq(path, "/") {
		var index int
		if _, err := fmt.Sscan(step, &index); err == nil && index < n.Len() {
			n = n.Members[index].Value
		} else {
			n = n.Raw(strings.ReplaceAll(step, "~", "/"))
		}
	}
	if n == nil {
		return ""
	}
	return n.JSON()
}
