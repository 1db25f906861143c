package live

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
)

// savedFile is the name of a list that kubectl or argocd printed. It may hold several kinds.
type savedFile string

func (f savedFile) each(ctx context.Context, kind Kind, _ string, yield func([]byte) error) error {
	file, err := os.Open(string(f))
	if err != nil {
		return fmt.Errorf("--live: %w", err)
	}
	defer file.Close()
	err = eachItem(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), func(object []byte) error {
		var head struct {
			Kind Kind `json:"kind"`
		}
		if err := cmp.Or(ctx.Err(), json.Unmarshal(object, &head)); err != nil ||
			cmp.Or(head.Kind, Applications) != kind {
			return err
		}
		return yield(object)
	})
	if err != nil {
		return fmt.Errorf("--live %s: %w; save it with `kubectl get applications -o json`", f, err)
	}
	return nil
}

func (f savedFile) clusters(ctx context.Context) ([]appset.Cluster, error) {
	return clustersInSecrets(ctx, f)
}

func (savedFile) refresh(context.Context, Kind, Metadata) error { return ErrCannotRefresh }

// now is the last comparison in the file, since a file knows no later time.
func (savedFile) now(listed []*Application) (last time.Time) {
	for _, app := range listed {
		if app.Status.ReconciledAt.After(last) {
			last = app.Status.ReconciledAt
		}
	}
	return last
}
