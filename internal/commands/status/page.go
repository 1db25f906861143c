package status

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/page"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

//go:embed page
var pageFiles embed.FS

func pageFile(names ...string) (content string) {
	for _, name := range names {
		data, _ := pageFiles.ReadFile("page/" + name) // it is embedded
		content += string(data)
	}
	return content
}

// WriteHTML writes the page with this status in it, so that it needs no other file and no network.
func (s *Status) WriteHTML(w io.Writer) error { return writePage(w, s) }

// writePage takes nil for the page of a server, which asks for the status by itself.
func writePage(w io.Writer, s *Status) error {
	var data strings.Builder
	if err := json.NewEncoder(text.SafeJSON{To: &data}).Encode(s); err != nil { // it escapes each <
		return err
	}
	style, script := page.Style()+pageFile("page.css"), pageFile("dom.js", "views.js", "main.js")
	allow := func(content string) string {
		sum := sha256.Sum256([]byte(content))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; connect-src 'self'; img-src data:; style-src " + allow(style) + "; script-src " + allow(script)
	_, err := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script, "{{status}}", data.String()).
		WriteString(w, pageFile("page.html"))
	return err
}
