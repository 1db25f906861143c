package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
)

// zonedFlag takes VALUE or ZONE=VALUE, once for each zone.
type zonedFlag struct{ values *live.ByZone }

func (f zonedFlag) Type() string { return "value" }

func (f zonedFlag) String() string { return strings.Join(slices.Sorted(maps.Values(*f.values)), ",") }

func (f zonedFlag) Set(text string) error {
	zone, value, found := strings.Cut(text, "=")
	if !found || strings.ContainsAny(zone, `/\:`) {
		zone, value = "", text
	}
	switch {
	case value == "":
		return errors.New("it is empty")
	case (*f.values)[zone] != "":
		return errors.New("give it once for each zone, as ZONE=VALUE")
	case *f.values == nil:
		*f.values = live.ByZone{}
	}
	(*f.values)[zone] = value
	return nil
}

// addLiveFlags adds the flags that say where live state comes from. withFile adds --live.
func addLiveFlags(cmd *cobra.Command, withFile bool) *live.Options {
	defer groupFlags(cmd, "Live state, from the first that is given; each also takes ZONE=VALUE")()
	o, flags := &live.Options{}, cmd.Flags()
	if withFile {
		flags.Var(zonedFlag{&o.File}, "live", "A `FILE` saved from \"kubectl get applications -o json\".")
	}
	flags.Var(zonedFlag{&o.ArgoCD}, "argocd", "Argo CD's `URL`. Default: $ARGOCD_SERVER. "+
		"The token is $ARGOCD_AUTH_TOKEN_ZONE, $ARGOCD_AUTH_TOKEN or that of \"argocd login\". "+
		"That login and $ARGOCD_OPTS may give TLS settings, a root path and headers.")
	flags.Var(zonedFlag{&o.ArgoCDCA}, "argocd-ca", "A `FILE` with the CA of Argo CD's certificate.")
	flags.Var(zonedFlag{&o.Kubeconfig}, "kubeconfig",
		"The kubeconfig `FILE` for Argo CD's cluster. Default: kubectl's.")
	flags.Var(zonedFlag{&o.Context}, "context", "The `NAME` of a context in it. Default: the current one.")
	return o
}
