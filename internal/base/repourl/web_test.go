package repourl

import "testing"

func TestCommitPages(t *testing.T) {
	for repo, want := range map[string]string{
		"https://me:secret@git.example.com/Team/config.git/": "https://git.example.com/Team/config/commit/",
		"git@git.example.com:team/config.git":                "https://git.example.com/team/config/commit/",
		"ssh://git@git.example.com:2222/team/config":         "https://git.example.com/team/config/commit/",
		"http://127.0.0.1:3000/config?token=secret":          "http://127.0.0.1:3000/config/commit/",
		"git@bitbucket.org:team/config.git":                  "https://bitbucket.org/team/config/commits/",
		"file:///srv/config":                                 "",
		"javascript://host/%0aalert(1)":                      "",
	} {
		if got := CommitPages(repo); got != want {
			t.Errorf("%s gives %q, want %q", repo, got, want)
		}
	}
}
