//go:build e2e

// Package image builds the Dockerfile with buildah, which needs no engine. The base images are made
// here from this machine's files, so it needs no registry either.
package image

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

type store struct {
	t   *testing.T
	dir string
}

func (s store) command(args ...string) *exec.Cmd {
	cmd := exec.Command("buildah", append([]string{"--root", s.dir + "/root", "--runroot", s.dir + "/run", "--storage-driver", "vfs"}, args...)...)
	cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
	return cmd
}

func (s store) buildah(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(fixture.Output(s.t, s.command(args...)))
}

// makeBase makes an image with a shell and an apk that installs nothing.
func (s store) makeBase(name string, env ...string) {
	s.t.Helper()
	root := s.t.TempDir()
	libraries := regexp.MustCompile(`/\S+`).FindAllString(fixture.Output(s.t, exec.Command("ldd", "/bin/sh")), -1)
	for _, file := range append(libraries, "/bin/sh") {
		fixture.Output(s.t, exec.Command("install", "-D", file, filepath.Join(root, file)))
	}
	fixture.Files{"bin/apk": "#!/bin/sh\n", "etc/passwd": "root:x:0:0::/:/bin/sh\n", "tmp/.keep": ""}.Write(s.t, root)
	fixture.Must(s.t, os.Chmod(root+"/bin/apk", 0o755))

	container := s.buildah("from", "scratch")
	s.buildah("copy", container, root, "/")
	for _, variable := range env {
		s.buildah("config", "--env", variable, container)
	}
	s.buildah("commit", "--rm", container, name)
}

func TestImageGeneratesAsUser999(t *testing.T) {
	s := store{t, t.TempDir()}
	t.Cleanup(func() { s.buildah("rm", "--all"); s.buildah("rmi", "--all", "--force") })
	fixture.Output(t, exec.Command("go", "-C", fixture.Path(), "mod", "download"))
	var host struct{ GOROOT, GOMODCACHE, GOCACHE string }
	fixture.Must(t, json.Unmarshal([]byte(fixture.Output(t, exec.Command("go", "env", "-json"))), &host))
	s.makeBase("localhost/go", "PATH=/bin:"+host.GOROOT+"/bin", "GOMODCACHE="+host.GOMODCACHE, "GOCACHE="+host.GOCACHE, "GOPROXY=off")
	s.makeBase("localhost/base", "PATH=/usr/local/bin:/bin")

	build := []string{"build", "--pull-never", "--tag", "localhost/argocd-fanout",
		"--build-arg", "GO_IMAGE=localhost/go", "--build-arg", "BASE_IMAGE=localhost/base", "--build-arg", "VERSION=v9.8.7"}
	for _, dir := range []string{host.GOROOT, host.GOMODCACHE, host.GOCACHE} {
		build = append(build, "--volume", dir+":"+dir)
	}
	s.buildah(append(build, fixture.Path())...)

	container := s.buildah("from", "--pull-never", "localhost/argocd-fanout")
	run := func(script string) string {
		return s.buildah("run", "--volume", fixture.Path("examples")+":/repo/examples:ro", "--workingdir", "/repo/examples/selective",
			"--env", "ARGOCD_APP_NAME=root", "--env", "ARGOCD_APP_SOURCE_PATH=examples/selective", "--env", "ARGOCD_APP_PARAMETERS=null",
			"--env", "ARGOCD_APP_SOURCE_REPO_URL=https://git.example.com/config.git", "--env", "ARGOCD_APP_SOURCE_TARGET_REVISION=main",
			container, "--", "/bin/sh", "-c", script)
	}
	for script, want := range map[string]string{
		"while read -r key id _; do [ $key != Uid: ] || echo uid=$id; done < /proc/self/status": "uid=999",
		"while read -r line; do echo $line; done < /home/argocd/cmp-server/config/plugin.yaml":  "kind: ConfigManagementPlugin",
		"argocd-fanout version": "v9.8.7",
	} {
		if got := run(script); !strings.Contains(got, want) {
			t.Errorf("%s printed %q, want %q", script, got, want)
		}
	}
	// User 999 can write nowhere in this image, as under a read-only root file system.
	objects := fixture.Objects(t, run("argocd-fanout generate"))
	if len(objects) != 2 || objects[1].GetName() != "web-staging" {
		t.Errorf("generate printed %v", objects)
	}
}
