package live

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

const (
	serverVariable = "ARGOCD_SERVER"
	tokenVariable  = "ARGOCD_AUTH_TOKEN"
)

// ByZone is a setting for each zone. The value under "" is for the zones that have none of their own.
type ByZone map[string]string

// Options say where each zone's live state comes from.
type Options struct {
	File, ArgoCD, ArgoCDCA, Kubeconfig, Context ByZone
}

// Zones lists the zones that have a source of their own, with "" if one is given without a zone.
func (o Options) Zones() []string {
	var zones []string
	for _, setting := range []ByZone{o.File, o.ArgoCD, o.Kubeconfig, o.Context} {
		zones = slices.AppendSeq(zones, maps.Keys(setting))
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// Open returns a zone's source: the first of the file, Argo CD's API and the kubeconfig that the options name for the
// zone, else for none. Without any, it is $ARGOCD_SERVER, else the usual kubeconfig. It sends no request.
// The namespace is that of the Applications, or "" for Argo CD's usual one.
func (o Options) Open(zone, namespace string) (*Source, error) {
	key := ""
	if slices.Contains(o.Zones(), zone) {
		key = zone
	}
	server := o.ArgoCD[key]
	if key == "" && o.Kubeconfig[key] == "" && o.Context[key] == "" {
		server = cmp.Or(server, os.Getenv(serverVariable))
	}
	switch {
	case o.File[key] != "":
		source := &Source{Name: o.File[key], backend: savedFile(o.File[key])}
		if o.ArgoCD[key] == "" {
			return source, nil
		}
		base, _, err := locateArgoCD(server)
		if err != nil {
			return nil, err
		}
		source.ui = base.String()
		return source, nil
	case server != "":
		return openArgoCD(server, cmp.Or(o.ArgoCDCA[zone], o.ArgoCDCA[""]), tokenFor(key))
	}
	return openKubeconfig(cmp.Or(o.Kubeconfig[key], o.Kubeconfig[""]), o.Context[key],
		cmp.Or(namespace, names.ArgoNamespace))
}

// tokenFor prefers a variable of the zone's own, such as ARGOCD_AUTH_TOKEN_EU_WEST for eu-west.
func tokenFor(zone string) string {
	suffix := strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(zone))
	return cmp.Or(os.Getenv(tokenVariable+"_"+suffix), os.Getenv(tokenVariable))
}
