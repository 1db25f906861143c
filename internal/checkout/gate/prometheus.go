package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

const (
	addressVariable = "PROMETHEUS_URL"
	tokenVariable   = "PROMETHEUS_TOKEN"
	queryTimeout    = 30 * time.Second
)

// metrics is one zone's Prometheus.
type metrics struct {
	api         prometheus.API
	host, token string
}

// openMetrics prefers what is set for the zone. It sends no request.
func openMetrics(flags live.ByZone, zone string) (*metrics, error) {
	address := live.ZoneVariable(addressVariable, zone)
	if address == live.ZoneVariable(addressVariable, "") {
		address = cmp.Or(flags[""], address)
	}
	address = cmp.Or(flags[zone], address)
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		return nil, errors.New("there is no Prometheus to ask; pass --prometheus URL, or set " + addressVariable)
	case repourl.HasCredentials(address):
		return nil, errors.New("the URL of Prometheus holds credentials; put the token in " + tokenVariable)
	case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return nil, fmt.Errorf("%q is not the URL of a Prometheus, such as https://prometheus.example.com", address)
	}
	m := &metrics{host: parsed.Host, token: strings.TrimSpace(live.ZoneVariable(tokenVariable, zone))}
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{Transport: m,
		// A redirect leads to a login page, or would take the token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}})
	m.api = prometheus.NewAPI(client)
	return m, err
}

// RoundTrip adds the token.
func (m *metrics) RoundTrip(request *http.Request) (*http.Response, error) {
	if m.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+m.token)
	}
	return api.DefaultRoundTripper.RoundTrip(request)
}

// measure asks for a check's samples from the start of a deployment until now, in one range query.
func (m *metrics) measure(
	ctx context.Context, check verdict.Check, rules verdict.Rules, deployed, now time.Time,
) verdict.Measured {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	step, count := verdict.Sampling(rules, deployed, now)
	measured := verdict.Measured{Check: check, Step: step, Samples: make([]verdict.Sample, count)}
	for i := range count {
		measured.Samples[i].At = deployed.Add(time.Duration(i) * step)
	}
	value, warnings, err := m.api.QueryRange(ctx, check.Query,
		prometheus.Range{Start: deployed, End: measured.Samples[count-1].At, Step: step})
	// Prometheus marks its own remarks on a query so. Any other warning is of a store that did not answer.
	for _, warning := range warnings {
		if err == nil && !strings.HasPrefix(warning, "PromQL ") {
			err = errors.New("its answer may lack series: " + warning)
		}
	}
	if err != nil {
		measured.Fault = m.describe(err)
	}
	all, _ := value.(model.Matrix) // a range query gives nothing else
	for _, series := range all {
		for _, point := range series.Values {
			// A cache in front of Prometheus may move the samples to multiples of the step.
			if i := int(point.Timestamp.Time().Sub(deployed).Round(step) / step); i >= 0 && i < count {
				measured.Samples[i].Values = append(measured.Samples[i].Values, float64(point.Value))
			}
		}
	}
	return measured
}

func (m *metrics) describe(err error) string {
	const longest = 300
	if failed, is := errors.AsType[*net.OpError](err); is {
		err = failed.Err // without the local port, which would make one fault read as many
	}
	said := diag.OneLine(err)
	if m.token != "" {
		said = strings.ReplaceAll(said, m.token, "***")
	}
	return "Prometheus at " + m.host + ": " + text.Printable(text.CutMiddle(said, longest))
}
