package serve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const maxRequestBytes = 256 << 10

// request is what an ApplicationSet asks for.
type request struct {
	applicationSet string
	opts           expand.Options
	// key is equal for requests that give the same reply at one commit.
	key string
}

// read fills in as much as it can, so that even a refusal is logged with its caller.
func (r *request) read(body io.Reader) error {
	data, err := io.ReadAll(body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d KiB", maxRequestBytes>>10)
	}
	var sent struct {
		ApplicationSetName string
		Input              struct{ Parameters json.RawMessage }
	}
	given := jsondoc.NewObject()
	if err == nil {
		err = json.Unmarshal(data, &sent)
	}
	if err == nil && bytes.HasPrefix(sent.Input.Parameters, []byte("{")) {
		given, err = jsondoc.FromJSON(sent.Input.Parameters)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, `cannot read the request as {"input": {"parameters": {…}}}: %v`, err)
	}
	r.applicationSet = sent.ApplicationSetName
	var findings diag.List
	if r.readParameters(given, &findings); findings.HasErrors() {
		return refuseFindings(http.StatusBadRequest, findings)
	}
	return nil
}

func (r *request) readParameters(given *jsondoc.Node, findings *diag.List) {
	r.key = given.JSON()
	text := func(name string) string { return scalar(name, given.Get(name), findings) }
	r.opts.RepoURL = text("repo")
	r.opts.Revision = cmp.Or(text("revision"), text("targetRevision"))
	if r.opts.RepoURL == "" {
		findings.Add(diag.BadParameter, diag.Pos{}, `the parameter "repo" is missing`).
			WithHint("give the repo's URL under input.parameters")
	}
	var values []params.Value
	// Nulls count: an allow list that was left blank allows nothing.
	for _, m := range given.Members {
		if m.Key != "repo" && m.Key != "revision" && m.Key != "targetRevision" {
			values = append(values, pluginValue(m.Key, m.Value, findings))
		}
	}
	params.Apply(values, &r.opts, findings)
	for _, revision := range []string{r.opts.Revision, r.opts.FleetRevision} {
		if err := gitrepo.CheckRevision(revision); err != nil && revision != "" {
			findings.Add(diag.BadParameter, diag.Pos{}, "%v", err).WithHint("give a branch, a tag or a commit")
		}
	}
}

// pluginValue puts a parameter into the form that a root Application would hold.
func pluginValue(name string, n *jsondoc.Node, findings *diag.List) params.Value {
	value := params.Value{Name: name}
	switch n.Kind {
	case jsondoc.Array:
		for _, item := range n.All() {
			value.Array = append(value.Array, scalar(name, item, findings))
		}
	case jsondoc.Object:
		value.Map = map[string]string{}
		for key, item := range n.All() {
			value.Map[key] = scalar(name, item, findings)
		}
	default:
		value.String = new(scalar(name, n, findings))
	}
	return value
}

// scalar is a value as text. Of the numbers it takes only whole ones: YAML has made 1.1 of 1.10 by now.
func scalar(name string, n *jsondoc.Node, findings *diag.List) string {
	_, notWhole := strconv.ParseInt(n.Str(), 10, 64)
	if n.Is(jsondoc.Array) || n.Is(jsondoc.Object) || n.Is(jsondoc.Number) && notWhole != nil {
		findings.Add(diag.BadParameter, diag.Pos{}, "the parameter %q has %s where a string belongs", name, n.Kind).
			WithHint("write the value in quotes")
	}
	return n.Str()
}
