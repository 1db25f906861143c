package keys

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/robfig/cron/v3"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Argo CD stores these unchecked, and fails only when it comes to use them.
var (
	duration = &Type{Kind: jsondoc.String, form: isDuration}
	delay    = &Type{Kind: jsondoc.String, form: func(text string) error {
		if _, err := strconv.Atoi(text); err == nil {
			return nil // seconds
		}
		return isDuration(text)
	}}
	schedule = &Type{Kind: jsondoc.String, form: func(text string) error {
		// The library panics on a time zone that nothing follows.
		_, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(text + " ")
		return err
	}}
)

func isDuration(text string) error {
	_, err := time.ParseDuration(text)
	return err
}

// CheckRevision reports a revision that a program would take for an option, or a terminal for a command.
func CheckRevision(n *jsondoc.Node, findings *diag.List) {
	if strings.HasPrefix(n.Text, "-") || strings.ContainsFunc(n.Text, unicode.IsControl) {
		findings.Add(diag.BadValue, n.At, "%q cannot be a revision", n.Text).
			WithHint("write it with no control character, and no dash at its start")
	}
}
