package gittest

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
)

// Backend serves a git folder, or a folder of checkouts, over smart HTTP at a URL's path.
func Backend(dir, at string) http.Handler {
	git, _ := exec.LookPath("git") // without it, every request fails
	return &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: at, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
}
