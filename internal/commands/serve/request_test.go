package serve

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRevisions(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp(`"name": "first",`)), startService(t, nil)
	first := h.Git("rev-parse", "HEAD")
	h.Git("tag", "--annotate", "--message=v1", "v1.0.0")
	h.Git("branch", "2024")
	h.Commit(webApp(`"name": "second",`))
	for _, c := range []struct {
		given inputs
		want  string
	}{
		{inputs{}, "second"},
		{inputs{"revision": "HEAD"}, "second"},
		{inputs{"revision": "v1.0.0"}, "first"},
		{inputs{"revision": "v1.*"}, "first"},
		{inputs{"targetRevision": 2024}, "first"},
		{inputs{"revision": "main", "targetRevision": "v1.0.0"}, "second"},
		{inputs{"revision": first}, "first"},
		{inputs{"revision": first[:10]}, "first"},
	} {
		c.given["repo"] = h.url
		s.call(c.given).want(t, http.StatusOK, `"applicationName":"`+c.want+`-prod"`)
	}
	s.call(inputs{"repo": h.url, "revision": "gone"}).want(t, http.StatusNotFound, `"gone": no such revision`)
	s.call(inputs{"repo": h.url, "revision": strings.Repeat("a", 40)}).want(t, http.StatusNotFound, "no such revision")
}

func TestPluginParameters(t *testing.T) {
	content := webApp(`"applicationName": "web-{{vars.pr}}",`)
	content["other/.argocd.json"] = "broken"
	callOn(t, content, inputs{"dir": "apps", "vars": inputs{"pr": 12}, "namespace": "cd", "cluster": []string{"pr*"}, "strict": true}).
		want(t, http.StatusOK, `"name":"web-12","namespace":"cd"`)
	callOn(t, webApp(`"project": "shop",`), inputs{"allow-projects": nil}).want(t, http.StatusUnprocessableEntity, "allow-projects is []")
}

func TestBadRequestsReachNoServer(t *testing.T) {
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	for want, given := range map[string]inputs{
		`"repo" is missing`:             {"repo": nil},
		`"repo" has a list`:             {"repo": []string{h.url}},
		"is not the URL":                {"repo": "--upload-pack=false"},
		"is not a git revision":         {"revision": "--upload-pack=false"},
		`"revision" has a number`:       {"revision": 1.1},
		`did you mean "allow-projects"`: {"allow-project": "shop"},
		`"dir" has a value`:             {"dir": []string{"a"}},
		`"vars" has an object`:          {"vars": inputs{"a": inputs{}}},
	} {
		all := inputs{"repo": h.url}
		maps.Copy(all, given)
		s.call(all).want(t, http.StatusBadRequest, want)
	}
	s.call(inputs{"repo": h.url, "dir": strings.Repeat("a", maxRequestBytes)}).want(t, http.StatusRequestEntityTooLarge, "256 KiB")
	const path, bearer = "/api/v1/getparams.execute", "Bearer " + authToken
	for _, body := range []string{"", "{", "[]", "{}", `{"input": {"parameters": 1}}`, strings.Repeat("[", 100_000)} {
		s.send(http.MethodPost, path, bearer, body).want(t, http.StatusBadRequest, `"message"`)
	}
	s.send(http.MethodGet, path, bearer, "").want(t, http.StatusMethodNotAllowed)
	s.send(http.MethodPost, "/healthz", bearer, "{}").want(t, http.StatusMethodNotAllowed)
	s.send(http.MethodPost, "/healthz"+path, bearer, "{}").want(t, http.StatusNotFound)
	if asked := h.contacts.Load(); asked != 0 {
		t.Errorf("the git server was asked %d times", asked)
	}
}
