// Package config finds the app files and the fleet file, and reads them into checked layers.
package config

import (
	"errors"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// ReadText reads a file of the repo as text. It reports a failure and returns nil.
func ReadText(tree *repotree.Tree, name string, findings *diag.List) *diag.File {
	data, err := tree.Read(name, jsondoc.MaxBytes)
	if err == nil {
		data, err = jsondoc.Decode(data)
	}
	switch {
	case errors.Is(err, repotree.ErrTooLarge):
		findings.Add(diag.Limit, diag.AtPath(name), "the file is larger than 1 MiB").
			WithHint("split it, or move large data into the chart")
	case err != nil:
		ReportUnreadable(name, err, findings)
	default:
		return &diag.File{Path: name, Text: data}
	}
	return nil
}

// ReportUnreadable reports a path that cannot be read. It is never taken as absent, since absence deletes.
func ReportUnreadable(name string, err error, findings *diag.List) {
	findings.Add(diag.Unreadable, diag.AtPath(name), "cannot read %s: %v", name, err).
		WithHint("make it a readable file or folder inside the repo")
}

func readChecked(tree *repotree.Tree, name string, t *keys.Type, findings *diag.List) *jsondoc.Node {
	file := ReadText(tree, name, findings)
	if file == nil {
		return nil
	}
	parsed := jsondoc.Parse(file, findings)
	if parsed == nil {
		return nil
	}
	return t.Check(parsed, findings)
}
