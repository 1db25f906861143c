package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
)

// addLive reads the Applications that each Argo CD holds. It passes over those that an app file gives already.
func (in *Input) addLive(ctx context.Context, options live.Options, namespace string) error {
	for _, zone := range options.Zones() {
		source, err := options.Open(zone, namespace)
		if err != nil {
			return err
		}
		from := provenance{Place{File: source.Name, Line: 1}, zone}
		before := len(in.applications)
		err = source.Each(ctx, live.Applications, func(object []byte) error { return in.addApplication(object, from) })
		if err != nil {
			return fmt.Errorf("cannot list the Applications of %s: %w", source.Name, err)
		}
		read := slices.DeleteFunc(in.applications[before:], func(a *application) bool { return a.ours })
		in.applications = in.applications[:before+len(read)]
	}
	return nil
}
