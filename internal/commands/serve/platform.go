package serve

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// keptPlatforms is how many fleet files stay in memory: the latest commits of a few fleets.
const keptPlatforms = 8

// joinFleet reads the fleet from its own repo, and makes the request that of a repo which it lists.
// Nothing has reached the team's repo yet, so one that is not listed is never asked.
func (c *call) joinFleet(ctx context.Context) error {
	opts := c.request.opts
	remote, err := c.admit(opts.FleetRepo)
	if err == nil {
		c.fleetCommit, opts.FleetRevision, err = c.resolve(ctx, remote, opts.FleetRevision)
	}
	if err == nil {
		opts.Platform, err = c.platform(ctx, version{remote, c.fleetCommit}, opts)
	}
	if err != nil {
		return fmt.Errorf("the fleet's repo %s: %w", opts.FleetRepo, err)
	}
	opts, refusals := expand.AsListed(opts)
	switch {
	case len(refusals) == 0:
		c.request.opts = opts
		return nil
	case refusals[0].Code == diag.Ownership && refusals[0].At.File == nil:
		return refuseFindings(http.StatusForbidden, refusals)
	}
	return refuseFindings(http.StatusUnprocessableEntity, refusals)
}

// platform reads one commit of a fleet once, however many repos ask.
func (c *call) platform(ctx context.Context, at version, opts expand.Options) (*expand.Platform, error) {
	key := fmt.Sprintf("fleet %s %q %q %q", at.key(), opts.FleetRevision, opts.Fleet, opts.Namespace)
	if known := c.platforms.get(key); known != nil {
		return known, nil
	}
	return share(ctx, c.generator, key, func(ctx context.Context) (platform *expand.Platform, err error) {
		if platform = c.platforms.get(key); platform != nil { // another call finished it just now
			return platform, nil
		}
		file, _ := repotree.Locate(".", cmp.Or(opts.Fleet, names.FleetFile))
		err = c.read(ctx, at, file, c.admit, func(files fs.FS) (err error) {
			if opts.Platform, err = expand.ReadPlatform(ctx, files, opts); err != nil {
				return err
			}
			if _, faults := expand.AsListed(opts); mayPass(faults) {
				return refuseFindings(http.StatusUnprocessableEntity, faults)
			}
			return nil
		})
		if err == nil {
			c.log.Info("read the fleet", "repo", at.url, "commit", at.commit)
			c.platforms.put(key, opts.Platform, 1)
		}
		return opts.Platform, err
	})
}
