package plain

import (
	"context"
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskwrite"
)

// Given is the checkout's options without the defaults, which must not win over what a folder has recorded.
func Given(c *checkout.Checkout, typed checkout.Request) expand.Options {
	o := c.Options
	if !c.FromRoot {
		o.RepoURL, o.Revision = typed.RepoURL, typed.Revision
		if typed.Dir == "" && c.Start == "." {
			o.Dir = ""
		}
	}
	return o
}

// Render makes a plan and, unless only checking, writes it. Edits of the checkout wait meanwhile.
func Render(ctx context.Context, c *checkout.Checkout, request Request, check bool) (*Plan, error) {
	if !check {
		lock, err := diskwrite.Lock(ctx, c.Dir)
		if err != nil {
			return nil, err
		}
		defer lock.Close()
	}
	plan, err := Make(ctx, c, request)
	if err != nil || check || plan.Failed {
		return plan, err
	}
	if in := request.Folder.InRepo; in != "" && plan.Rendered == "" && plan.Unchanged == 0 {
		plan.Notes = append(plan.Notes,
			fmt.Sprintf(`with "rendered": %q in the fleet file, every edit and rollout renews these files`, in))
	}
	if err := plan.Write(); err != nil {
		return nil, err
	}
	plan.reportIgnored(ctx, c)
	return plan, nil
}

// reportIgnored is for the fleet's own folder. Any other may be ignored on purpose.
func (p *Plan) reportIgnored(ctx context.Context, c *checkout.Checkout) {
	if c.Git == nil || p.Rendered == "" || p.Rendered != p.folder.InRepo {
		return
	}
	if ignored, _ := c.Git.Ignored(ctx, p.Rendered+"/**/*.yaml"); len(ignored) > 0 { // git may be missing
		p.Faults.Add(diag.Unreadable, diag.AtPath(ignored[0]), "git ignores %s here, so Argo CD would go without",
			diag.Plural(len(ignored), "rendered file")).
			WithHint("`git check-ignore -v` names the rule; take it out")
	}
}

// Verb says what becomes of the file, or under check what is wrong with it.
func (c Change) Verb(check bool) string {
	verbs := [...]string{"Created", "Changed", "Removed"}
	if check {
		verbs = [...]string{"Missing", "Stale", "Left over"}
	}
	switch {
	case c.Old == nil:
		return verbs[0]
	case c.New == nil:
		return verbs[2]
	}
	return verbs[1]
}

// Summary is one line on the whole folder.
func (p *Plan) Summary(check bool) string {
	changed := diag.Plural(len(p.Changes), "file")
	switch {
	case len(p.Changes) == 0:
		return p.folder.Name + " is up to date"
	case check:
		return fmt.Sprintf("%s is stale in %s; run this again without --check", p.folder.Name, changed)
	}
	return fmt.Sprintf("Renewed %s in %s, and left %d alone", changed, p.folder.Name, p.Unchanged)
}
