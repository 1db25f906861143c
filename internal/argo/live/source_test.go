package live

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const oneApplication = `{"kind": "List", "items": [{"kind": "Application", "metadata": {"name": "api"}}]}`

// isolate keeps every default away from this machine's own settings, and returns the home folder.
func isolate(t *testing.T) string {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "KUBECONFIG": filepath.Join(home, "kubeconfig"), "ARGOCD_CONFIG_DIR": home,
		serverVariable: "", tokenVariable: "", "ARGOCD_OPTS": "",
	} {
		t.Setenv(name, value)
	}
	return home
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func listed(t *testing.T, o Options, zone string) (string, error) {
	source, err := o.Open(zone, "")
	if err != nil {
		return "", err
	}
	apps, err := source.Applications(t.Context(), "")
	var all []string
	for _, app := range apps {
		all = append(all, app.Metadata.Name)
	}
	return strings.Join(all, ","), err
}

// echoServer lists one Application, named after the request's path and token.
func echoServer(t *testing.T) (server *httptest.Server, caFile string) {
	server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"items": [{"metadata": {"name": "%s %s"}}]}`, r.URL.Path, r.Header.Get("Authorization"))
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server, write(t, t.TempDir(), "ca.pem", string(ca))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	home := isolate(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oneApplication + "\r\n")
	for content, want := range map[string]string{
		oneApplication: "api", "\ufeff" + oneApplication: "api", utf16: "api",
		`[{"metadata": {"name": "api"}}]`:                                "api",
		`{"items": [{"kind": "AppProject", "metadata": {"name": "p"}}]}`: "",
		`{"items": null}`: "",
	} {
		if got, err := listed(t, Options{File: ByZone{"": write(t, home, "live.json", content)}}, ""); got != want || err != nil {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
	for _, content := range []string{"", "items: []", `{"kind": "Status"}`, oneApplication[:50], `{"items": [1]}`} {
		_, err := listed(t, Options{File: ByZone{"": write(t, home, "live.json", content)}}, "")
		if _, outOfReach := errors.AsType[*OutOfReach](err); err == nil || outOfReach || !strings.Contains(err.Error(), "live.json") {
			t.Errorf("%q gives %v", content, err)
		}
	}
}

func TestEachZoneGetsItsOwnSourceAndToken(t *testing.T) {
	home := isolate(t)
	server, ca := echoServer(t)
	host := strings.TrimPrefix(server.URL, "https://")
	write(t, home, "kubeconfig", fmt.Sprintf(`{current-context: a,
  contexts: [{name: a, context: {cluster: c, user: a}}, {name: b, context: {cluster: c, user: b}}],
  users: [{name: a, user: {token: of-a}}, {name: b, user: {token: of-b}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}]}`, server.URL, ca))
	write(t, home, "config", fmt.Sprintf(`{current-context: other,
  contexts: [{name: other, server: "127.0.0.1:1", user: other}, {name: ours, server: %q, user: ours}],
  users: [{name: other, auth-token: of-another-server}, {name: ours, auth-token: of-the-login}]}`, host))
	const kube, argo = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications Bearer ", "/api/v1/applications Bearer "
	o := Options{Context: ByZone{"b": "b"}, ArgoCD: ByZone{"eu-1": host}, ArgoCDCA: ByZone{"": ca},
		File: ByZone{"saved": write(t, home, "live.json", oneApplication)}}
	expect := func(zone, want string) {
		t.Helper()
		if got, err := listed(t, o, zone); got != want || err != nil {
			t.Errorf("zone %q gives %q, %v; want %q", zone, got, err, want)
		}
	}
	expect("", kube+"of-a")
	expect("saved", "api")
	expect("eu-1", argo+"of-the-login")
	t.Setenv(serverVariable, host)
	t.Setenv(tokenVariable, "of-all\n")
	t.Setenv(tokenVariable+"_EU_1", "of-the-zone")
	expect("", argo+"of-all")
	expect("eu-1", argo+"of-the-zone")
	expect("b", kube+"of-b")
	o.Context[""] = "a"
	expect("", kube+"of-a")
}

func TestAnswersThatAreNoList(t *testing.T) {
	isolate(t)
	const token = "s3cret"
	t.Setenv(tokenVariable, token)
	for _, c := range []struct {
		status     int
		body, want string
		lasting    bool
	}{
		{http.StatusUnauthorized, `{"message": "bad token ` + token + `"}`, "bad token ***", true},
		{http.StatusFound, "", "302", true},
		{http.StatusServiceUnavailable, "<html>", "503", false},
		{http.StatusOK, "<html>", "not JSON", false},
		{http.StatusOK, oneApplication[:len(oneApplication)-2], "cannot be read", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		_, err := listed(t, Options{ArgoCD: ByZone{"": server.URL}}, "")
		server.Close()
		if fault, is := errors.AsType[*OutOfReach](err); !is || fault.Lasting != c.lasting || !strings.Contains(fault.Reason, c.want) {
			t.Errorf("%d %s gives %#v", c.status, c.body, err)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	home := isolate(t)
	server, _ := echoServer(t)
	for want, o := range map[string]Options{
		"--argocd-ca":       {ArgoCD: ByZone{"": server.URL}},
		"no certificate":    {ArgoCD: ByZone{"": server.URL}, ArgoCDCA: ByZone{"": write(t, home, "ca", "text")}},
		"holds credentials": {ArgoCD: ByZone{"": "https://me:s3cret@127.0.0.1:1"}},
		"no context":        {Context: ByZone{"": "prod"}},
		"absent":            {Kubeconfig: ByZone{"": filepath.Join(home, "absent")}},
		"no live state":     {},
	} {
		if _, err := listed(t, o, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
