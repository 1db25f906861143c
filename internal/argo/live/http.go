package live

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

const requestTimeout = time.Minute

// endpoint is a JSON API. Both of ours answer an error with {"message": …}.
type endpoint struct {
	client *http.Client
	base   *url.URL
	// token is sent as the bearer. It is "" where the client signs in by itself.
	token string
	// headers are for a proxy on the way.
	headers http.Header
	// lead is how far the server's clock is ahead of ours.
	lead atomic.Int64
	// refusedHint and certificateHint say what to do about those two faults.
	refusedHint, certificateHint string
}

type request struct {
	path  []string
	query url.Values
	// patch is a JSON merge patch, which makes the request a PATCH.
	patch string
}

func (e *endpoint) call(ctx context.Context, r request, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address := e.base.JoinPath(r.path...)
	address.RawQuery = r.query.Encode()
	method := http.MethodGet
	if r.patch != "" {
		method = http.MethodPatch
	}
	req, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(r.patch))
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "argocd-fanout")
	if r.patch != "" {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	maps.Copy(req.Header, e.headers.Clone())
	if e.token != "" && req.Header.Get("Authorization") != "" {
		req.AddCookie(&http.Cookie{Name: "argocd.token", Value: e.token}) // the header is the proxy's
	} else if e.token != "" {
		req.Header.Set("Authorization", "Bearer "+e.token)
	}
	client := *e.client
	// A redirect leads to a login page, or would take the token elsewhere.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(req)
	if err != nil {
		return e.unanswered(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return e.refusal(response)
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		e.lead.Store(int64(time.Until(date)))
	}
	if err := read(response.Body); err != nil {
		return e.fault(false, "gave an answer that cannot be read: %v", err)
	}
	return nil
}

func (e *endpoint) now([]*Application) time.Time { return time.Now().Add(time.Duration(e.lead.Load())) }

func (e *endpoint) unanswered(err error) error {
	if failed, is := errors.AsType[*url.Error](err); is {
		err = failed.Err
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return e.fault(true, "is not trusted: %v; %s", err, e.certificateHint)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return e.fault(true, "speaks plain HTTP; if that is meant, write http:// before it")
	}
	// The local port differs at each try, and would make one fault read as many.
	if failed, is := errors.AsType[*net.OpError](err); is && failed.Source != nil {
		err = failed.Err
	}
	// That is how Argo CD's server answers TLS when it runs with --insecure.
	if e.base.Scheme == "https" && errors.Is(err, syscall.ECONNRESET) {
		return e.fault(false, "is out of reach: %v; if it speaks plain HTTP, write http:// before it", err)
	}
	return e.fault(false, "is out of reach: %v", err)
}

func (e *endpoint) refusal(response *http.Response) error {
	var body struct {
		Message string `json:"message"`
	}
	_ = json.UnmarshalRead(io.LimitReader(response.Body, 1<<16), &body) // a proxy's page has no message
	code := response.StatusCode
	said := cmp.Or(body.Message, http.StatusText(code))
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		fault := e.fault(true, "refused the request (%d: %s); %s", code, said, e.refusedHint)
		fault.Forbidden = code == http.StatusForbidden
		return fault
	}
	// An ingress answers 404 while the server behind it restarts, and has no message for it.
	passing := code >= 500 || code == http.StatusTooManyRequests || code == http.StatusNotFound && body.Message == ""
	return e.fault(!passing, "answered %d: %s", code, said)
}

func (e *endpoint) fault(lasting bool, format string, args ...any) *OutOfReach {
	reason := e.base.Host + " " + fmt.Sprintf(format, args...)
	for _, secret := range append(slices.Concat(slices.Collect(maps.Values(e.headers))...), e.token) {
		if secret != "" {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	return &OutOfReach{Reason: reason, Lasting: lasting}
}

func (e *endpoint) list(ctx context.Context, r request, yield func([]byte) error) error {
	return e.call(ctx, r, func(body io.Reader) error { return eachItem(body, yield) })
}

func (e *endpoint) application(ctx context.Context, r request) (app *Application, _ error) {
	err := e.call(ctx, r, func(body io.Reader) error {
		data, err := io.ReadAll(body)
		if err == nil {
			app, err = ParseApplication(data)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return app, nil
}

// plural is a kind's name in a URL.
func (k Kind) plural() string { return strings.ToLower(string(k)) + "s" }
