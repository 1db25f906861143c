package kustomize

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// remoteEntry matches all that Kustomize would hand to git, and splits it into host and path.
var remoteEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(?:git::)?((?:https?|ssh|file)://[^/]*/?|[a-z][a-z0-9-]*@[^/:]*[/:]?|github\.com[/:])(.*)$`)
})

// localise replaces each URL that may be a repo by a path to what we fetched for it. Kustomize would
// run git itself, on any repo of this machine, with no cache and no regard for --offline.
func (d *virtualDisk) localise(dir string, k *types.Kustomization) error {
	for _, entry := range folderFields(k) {
		if !remoteEntry().MatchString(*entry) {
			continue
		}
		local, err := d.localiseEntry(dir, *entry)
		if err != nil {
			return err
		}
		*entry = local
	}
	return nil
}

func (d *virtualDisk) localiseEntry(dir, entry string) (string, error) {
	if d.Exists(path.Join(dir, entry)) {
		return "./" + entry, nil // a file with "@" in its name
	}
	var asFile error
	if fetch.IsHTTP(entry) { // as in Kustomize, a URL is a file if it gives objects, and else a repo
		data, err := d.Fetcher.File(entry)
		if err == nil {
			_, err = manifest.Parse(data)
		}
		if asFile = err; err == nil {
			address, _, _ := strings.Cut(entry, "?")
			return d.addFile(dir, path.Base(address), data), nil
		}
	}
	repo, folder, revision := splitRemote(entry)
	tree, err := d.Fetcher.Git(repo, revision, "")
	if err != nil {
		return "", errors.Join(err, asFile)
	}
	if folder, err = repofs.Join(".", folder); err != nil {
		return "", err
	}
	mount := "/argocd-fanout." + url.PathEscape(repo+" "+tree.Revision)
	d.mounts[mount] = tree.FS
	return path.Join(strings.Repeat("../", strings.Count(dir, "/")), mount[1:], folder), nil
}

// splitRemote takes apart a remote base such as https://host/org/repo//folder?ref=v1.
func splitRemote(entry string) (repo, folder, revision string) {
	entry, rawQuery, _ := strings.Cut(entry, "?")
	query, _ := url.ParseQuery(rawQuery)
	revision = cmp.Or(query.Get("ref"), query.Get("version"))
	parts := remoteEntry().FindStringSubmatch(entry)
	host, rest := parts[1], parts[2]
	if strings.HasPrefix(strings.ToLower(host), "github.com") {
		host = "https://github.com/"
	}
	if project, after, found := strings.Cut(rest, "_git/"); found {
		name, folder, _ := strings.Cut(after, "/")
		return host + project + "_git/" + name, folder, revision
	}
	if name, folder, found := strings.Cut(rest, "//"); found {
		return host + name, folder, revision
	}
	if name, folder, found := strings.Cut(rest, ".git"); found {
		return host + name + ".git", folder, revision
	}
	owner, rest, _ := strings.Cut(rest, "/")
	name, folder, _ := strings.Cut(rest, "/")
	return host + path.Join(owner, name), folder, revision
}

// folderFields are the entries that may name another kustomization, once FixKustomization has moved "bases".
func folderFields(k *types.Kustomization) []*string {
	var all []*string
	for _, list := range [][]string{k.Resources, k.Components, k.Generators, k.Transformers, k.Validators} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}
