package live

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// proxy lists one Application, named after all that the request proved.
func proxy(t *testing.T) (host string, certificate, key []byte) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"items": [{"metadata": {"name": "%s|%s|%s|%s|%d"}}]}`, strings.TrimSuffix(r.URL.Path, "/api/v1/applications"),
			r.Header.Get("Authorization"), r.Header.Get("Cookie"), r.Header.Get("X-Pass"), len(r.TLS.PeerCertificates))
	}))
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return server.Listener.Addr().String(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
}

func TestConnectsAsTheArgoCDProgramDoes(t *testing.T) {
	host, certificate, key := proxy(t)
	files := t.TempDir()
	fill := strings.NewReplacer("HOST", host, "CRT_FILE", write(t, files, "my crt", string(certificate)),
		"KEY_FILE", write(t, files, "key", string(key)),
		"CRT", base64.StdEncoding.EncodeToString(certificate), "KEY", base64.StdEncoding.EncodeToString(key)).Replace
	saved := func(settings string) string {
		return `{current-context: a, contexts: [{name: a, server: "HOST", user: a}], users: [{name: a, auth-token: saved}],
			servers: [{server: "HOST", ` + settings + `}]}`
	}
	for _, c := range []struct{ flag, options, config, want string }{
		{"HOST", "--grpc-web", saved(""), "is not trusted"},
		{"HOST", "--insecure=false", "", "is not trusted"},
		{"", "", saved("insecure: true, grpc-web-root-path: cd"), "/cd|Bearer saved|||0"},
		{"", "", saved("insecure: true, core: true"), "no live state"},
		{"HOST", "", saved("certificate-authority-data: CRT, client-certificate-data: CRT, client-certificate-key-data: KEY"), "|Bearer saved|||1"},
		{"", "--grpc-web --server HOST --insecure --grpc-web-root-path=/cd/ --auth-token given --loglevel warn", saved(""), "/cd|Bearer given|||0"},
		{"HOST", `--server-crt "CRT_FILE" --client-crt 'CRT_FILE' --client-crt-key KEY_FILE`, "", "||||1"},
		{"HOST", `--insecure --header "X-Pass: a:b,Authorization: Basic c"`, saved(""), "|Basic c|argocd.token=saved|a:b|0"},
		{"HOST", `--server 127.0.0.1:1 --auth-token theirs --header X-Pass:theirs`, saved("insecure: true"), "|Bearer saved|||0"},
		{"HOST", `--client-crt-key KEY_FILE`, "", "are no pair"},
		{"HOST", `--header s3cret`, "", `"Name: value"`},
		{"HOST", `--auth-token "s3cret`, "", "a quote is not closed"},
	} {
		write(t, isolate(t), "config", fill(c.config))
		t.Setenv(optionsVariable, fill(c.options))
		var o Options
		if c.flag != "" {
			o.ArgoCD = ByZone{"": host}
		}
		got, err := listed(t, o, "")
		if err == nil && got != c.want || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%q with %s gives %q, %v; want %q", c.options, c.config, got, err, c.want)
		}
	}
}

func TestKubeconfigWithOIDC(t *testing.T) {
	home := isolate(t)
	server, ca := echoServer(t)
	claims := fmt.Sprintf(`{"exp": %d}`, time.Now().Add(time.Hour).Unix())
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	write(t, home, "kubeconfig", fmt.Sprintf(`{current-context: a, contexts: [{name: a, context: {cluster: c, user: a}}],
  users: [{name: a, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: ci, id-token: %q}}}}],
  clusters: [{name: c, cluster: {server: %[1]q, certificate-authority: %[3]q}}]}`, server.URL, token, ca))
	if got, err := listed(t, Options{}, ""); !strings.HasSuffix(got, "Bearer "+token) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheTimeIsArgoCDs(t *testing.T) {
	home := isolate(t)
	theirs := time.Now().Add(-time.Hour).UTC().Truncate(time.Second)
	list := fmt.Sprintf(`{"items": [{"status": {"reconciledAt": %q}}, {}]}`, theirs.Format(time.RFC3339))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", theirs.Format(http.TimeFormat))
		fmt.Fprint(w, list)
	}))
	defer server.Close()
	for _, o := range []Options{{ArgoCD: ByZone{"": server.URL}}, {File: ByZone{"": write(t, home, "live.json", list)}}} {
		source, err := o.Open("", "")
		if err != nil {
			t.Fatal(err)
		}
		apps, err := source.Applications(t.Context(), "")
		if off := source.Now(apps).Sub(theirs); err != nil || off.Abs() > 10*time.Minute {
			t.Errorf("%s is %s off: %v", source.Name, off, err)
		}
	}
}
