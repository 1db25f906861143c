package cli

import (
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

// serveGit is the script command "gitserver DIR…": it makes each folder a checkout with one commit, served at
// $GIT/DIR, which is also its origin.
func serveGit(ts *testscript.TestScript, _ bool, dirs []string) {
	server := httptest.NewServer(gittest.Backend(ts.MkAbs("."), "/"))
	ts.Defer(server.Close)
	ts.Setenv("GIT", server.URL)
	for _, dir := range dirs {
		ts.Check(ts.Exec("git", "-C", dir, "init", "--quiet", "--initial-branch=main"))
		ts.Check(ts.Exec("git", "-C", dir, "remote", "add", "origin", server.URL+"/"+dir))
		ts.Check(ts.Exec("git", "-C", dir, "add", "--all"))
		ts.Check(ts.Exec("git", "-C", dir, "commit", "--quiet", "--allow-empty", "--message=first"))
	}
}
