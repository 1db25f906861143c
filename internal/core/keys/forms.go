package keys

import (
	"strconv"
	"time"

	"github.com/robfig/cron/v3"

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
