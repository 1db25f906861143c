package live

import (
	"cmp"
	"errors"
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
// zone, else for none. Without any, it is the server in the environment, else kubectl's context, else argocd's.
// It sends no request. The namespace is that of the Applications, or "" for Argo CD's usual one.
func (o Options) Open(zone, namespace string) (*Source, error) {
	key := ""
	if slices.Contains(o.Zones(), zone) {
		key = zone
	}
	ca, kubeconfig := cmp.Or(o.ArgoCDCA[zone], o.ArgoCDCA[""]), cmp.Or(o.Kubeconfig[key], o.Kubeconfig[""])
	namespace = cmp.Or(namespace, names.ArgoNamespace)
	switch {
	case o.File[key] != "":
		return openFile(o.File[key], o.ArgoCD[key], key)
	case o.ArgoCD[key] != "":
		return openArgoCD(o.ArgoCD[key], ca, key)
	case kubeconfig != "" || o.Context[key] != "":
		return openKubeconfig(kubeconfig, o.Context[key], namespace)
	}
	program, err := readProgramOptions("")
	if err != nil {
		return nil, err
	}
	if server := cmp.Or(program.server, os.Getenv(serverVariable)); server != "" {
		return openArgoCD(server, ca, "")
	}
	source, err := openKubeconfig("", "", namespace)
	if errors.Is(err, errNoContext) {
		if saved, _ := program.readLogins(); saved.currentServer() != "" { // else the error above says what to pass
			return openArgoCD(saved.currentServer(), ca, "")
		}
	}
	return source, err
}

// openFile takes Argo CD's address, which may be "", only for links.
func openFile(file, address, zone string) (*Source, error) {
	source := &Source{Name: file, backend: savedFile(file)}
	if address != "" {
		base, _, err := locateArgoCD(address, zone)
		if err != nil {
			return nil, err
		}
		source.ui = base.String()
	}
	return source, nil
}

// ZoneVariable reads the environment, and prefers a zone's own variable, such as ARGOCD_AUTH_TOKEN_EU_WEST for eu-west.
func ZoneVariable(name, zone string) string {
	suffix := strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(zone))
	return cmp.Or(os.Getenv(name+"_"+suffix), os.Getenv(name))
}
