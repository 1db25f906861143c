package workload

import "github.com/argocd-fanout/argocd-fanout/internal/base/diag"

// redacted hides the credentials in any URL that an error quotes, and quoted input, which may be a secret.
type redacted struct{ error }

func (e redacted) Error() string { return diag.HideQuoted(e.error) }

func (e redacted) Unwrap() error { return e.error }
