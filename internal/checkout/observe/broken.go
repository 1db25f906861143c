package observe

import (
	"context"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// LookPastErrors looks at the apps whose files are sound, so that one broken file does not hide an incident.
func (m *Monitor) LookPastErrors(ctx context.Context, sound *expand.Result) (*Report, error) {
	// With a pick, the Applications of the broken files are not taken for orphans.
	report, err := m.Look(ctx, sound, func(*expand.Placement) bool { return true })
	if err != nil {
		return nil, err
	}
	const mostNamed = 5
	report.Notes = append(report.Notes, "only the apps without errors are shown; a root that reads "+
		text.Printable(text.Some(sound.FaultyFiles(), mostNamed))+" applies no change until that is mended")
	return report, nil
}
