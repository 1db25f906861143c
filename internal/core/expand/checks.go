package expand

import (
	"math"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Checks are what a release must keep in bounds here. They need Scope.Details.
func (p *Placement) Checks() []verdict.Check { return readChecks(p.Detail.Layer, new(diag.List)) }

// readChecks takes the merged layers, of which one may give the query and another the bound.
func readChecks(layer *view.Layer, findings *diag.List) (checks []verdict.Check) {
	for name, n := range layer.Checks().All() {
		check := verdict.Check{Name: name, Query: n.Query().Str(),
			Min: numberOr(n.Min(), math.Inf(-1)), Max: numberOr(n.Max(), math.Inf(1)),
			FailureLimit: int(numberOr(n.FailureLimit(), 0))}
		switch at := n.Node().KeyPos(); {
		case strings.TrimSpace(check.Query) == "":
			findings.Add(diag.MissingKey, at, "the check %q has no query", name).WithHint(`add "query", in PromQL`)
		case math.IsInf(check.Min, -1) && math.IsInf(check.Max, 1):
			findings.Add(diag.MissingKey, at, "the check %q has no bound, so it could never fail", name).
				WithHint(`add "min" or "max"`)
		case check.Min > check.Max:
			findings.Add(diag.BadValue, at, "the check %q has its min above its max, so it could never pass", name).
				WithHint("swap them")
		case check.FailureLimit < 0:
			findings.Add(diag.BadValue, n.FailureLimit().At, `"failureLimit" cannot be negative`).
				WithHint("write how many samples may be out of bounds")
		}
		checks = append(checks, check)
	}
	return checks
}

func numberOr(n *jsondoc.Node, absent float64) float64 {
	if n == nil {
		return absent
	}
	number, _ := strconv.ParseFloat(n.Text, 64) // JSON's numbers parse, and one too large is infinite
	return number
}
