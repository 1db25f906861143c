package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// saveDeployed is the script command "deployed FILE [NAME=PATCH]…". It saves the Applications of the working tree as
// Argo CD would list them once they are Synced and Healthy, an hour ago or $AGO. A PATCH is a health, or a merge patch
// in which $NOW is the time. A NAME that the files lack is made of its patch alone. $RENDER has more flags for render,
// with ";" between those of several runs.
// The end-to-end tests prove the rule on the real Argo CD; this is for what the commands make of its answer.
func saveDeployed(ts *testscript.TestScript, _ bool, args []string) {
	ago, err := time.ParseDuration(cmp.Or(ts.Getenv("AGO"), "1h"))
	ts.Check(err)
	patches := map[string]string{}
	for _, arg := range args[1:] {
		name, patch, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(patch, "{") {
			patch = fmt.Sprintf(`{"status": {"health": {"status": %q}}}`, patch)
		}
		patches[name] = strings.ReplaceAll(patch, "$NOW", time.Now().UTC().Format(time.RFC3339))
	}
	parse := func(text string) *jsondoc.Node {
		n, err := jsondoc.FromJSON([]byte(text))
		ts.Check(err)
		return n
	}
	rendered := ""
	for flags := range strings.SplitSeq(ts.Getenv("RENDER"), ";") {
		ts.Check(ts.Exec("argocd-fanout", append([]string{"render", "-o", "json"}, strings.Fields(flags)...)...))
		rendered += ts.ReadFile("stdout")
	}
	var items []*jsondoc.Node
	for document, err := range manifest.Stream([]byte(rendered)) {
		ts.Check(err)
		app, err := argo.Parse(document)
		ts.Check(err)
		name := app.Metadata().Name().Str()
		synced := jsondoc.MergePatch(app.Node(), parse(syncedStatus(ts, app.Spec(), time.Now().Add(-ago))))
		items = append(items, jsondoc.MergePatch(synced, parse(cmp.Or(patches[name], "{}"))))
		delete(patches, name)
	}
	for name, patch := range patches {
		items = append(items, jsondoc.MergePatch(parse(fmt.Sprintf(`{"metadata": {"name": %q}}`, name)), parse(patch)))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(`{"items": `+jsondoc.NewArray(items...).JSON()+"}"), 0o600))
}

func syncedStatus(ts *testscript.TestScript, spec *argo.Spec, at time.Time) string {
	var revisions []string
	for _, source := range spec.AllSources() {
		revision := source.TargetRevision().Str()
		if source.IsGit() && !versions.IsCommitID(revision) {
			ts.Check(ts.Exec("git", "rev-parse", revision+"^{commit}"))
			revision = strings.TrimSpace(ts.ReadFile("stdout"))
		}
		revisions = append(revisions, revision)
	}
	list, err := json.Marshal(revisions)
	ts.Check(err)
	return fmt.Sprintf(`{"status": {"health": {"status": "Healthy", "lastTransitionTime": %[4]q}, "reconciledAt": %[5]q,
		"sync": {"status": "Synced", "comparedTo": %[1]s, "revision": %[2]q, "revisions": %[3]s},
		"operationState": {"phase": "Succeeded", "finishedAt": %[4]q,
			"syncResult": {"revision": %[2]q, "revisions": %[3]s}}}}`,
		spec.Node().JSON(), revisions[0], list, at.UTC().Format(time.RFC3339), time.Now().UTC().Format(time.RFC3339))
}

// serveAnswers is the script command "answers FILE…". It sets $SERVER to one on loopback that gives each list of
// Applications the next of the files, and then stays with the last. A number stands for that HTTP status, and "drop"
// for a connection that breaks. Other requests get 403. All are written to requests.log in $WORK.
// A POST to /hooks/s3cret is taken as by a webhook, and its body is written there too.
func serveAnswers(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.Getenv("WORK") + "/requests.log")
	ts.Check(err)
	answers, dir := slices.Clone(args), ts.MkAbs(".")
	var next atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(log, r.Method, r.URL)
		if r.Method == http.MethodPost && r.URL.Path == "/hooks/s3cret" {
			body, _ := io.ReadAll(r.Body) // the script finds what is missing
			fmt.Fprintf(log, "%s\n", body)
			return
		}
		answer := "403"
		if strings.HasSuffix(r.URL.Path, "/applications") {
			answer = answers[min(int(next.Add(1)), len(answers))-1]
		}
		var code int
		if _, err := fmt.Sscan(answer, &code); err == nil {
			http.Error(w, fmt.Sprintf(`{"message": "no, %s"}`, r.Header.Get("Authorization")), code)
		} else if answer == "drop" {
			panic(http.ErrAbortHandler)
		} else {
			http.ServeFile(w, r, dir+"/"+answer)
		}
	}))
	ts.Defer(func() {
		server.Close()
		log.Close()
	})
	ts.Setenv("SERVER", server.URL)
}
