package config

import (
	"path"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// FolderBelow is a folder's path from dir if it lies there, else from the repo's root.
func FolderBelow(folder, dir string) string {
	if repotree.Within(folder, dir) {
		return repotree.Relative(folder, dir)
	}
	return folder
}

// FolderVars are the vars that each.directories sets for a folder, in an app file that lies in dir.
func FolderVars(folder, dir string) *jsondoc.Node {
	vars := []jsondoc.Member{jsondoc.T("path", folder), jsondoc.T("basename", path.Base(folder))}
	for i, segment := range strings.Split(FolderBelow(folder, dir), "/") {
		vars = append(vars, jsondoc.T("segment"+strconv.Itoa(i), segment))
	}
	return jsondoc.NewObject(vars...)
}
