package kustomize

import (
	"testing"
)

func TestSplitRemote(t *testing.T) {
	for entry, want := range map[string][3]string{
		"https://git.example.com/group/sub/repo//deploy/base?ref=v1": {"https://git.example.com/group/sub/repo", "deploy/base", "v1"},
		"https://git.example.com/org/repo.git/deploy?version=v2":     {"https://git.example.com/org/repo.git", "/deploy", "v2"},
		"github.com/org/repo/deploy/base?timeout=9&ref=a/b":          {"https://github.com/org/repo", "deploy/base", "a/b"},
		"git@git.example.com:org/repo":                               {"git@git.example.com:org/repo", "", ""},
		"git::ssh://git@git.example.com:2222/org/repo//deploy":       {"ssh://git@git.example.com:2222/org/repo", "deploy", ""},
		"https://git.example.com/org/project/_git/repo/deploy":       {"https://git.example.com/org/project/_git/repo", "deploy", ""},
	} {
		if repo, folder, revision := splitRemote(entry); [3]string{repo, folder, revision} != want {
			t.Errorf("%s = %q %q %q, want %q", entry, repo, folder, revision, want)
		}
	}
}
