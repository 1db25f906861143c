package serve

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAHostIsLeftAloneForAsLongAsItAsks(t *testing.T) {
	t.Parallel()
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for retryAfter, rests := range map[string]bool{"600": true, inAnHour: true, "": true, "0": false} {
		h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
		h.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			h.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
				if retryAfter == "" { // the listing is left to git
					w.WriteHeader(http.StatusTooManyRequests)
				}
				return retryAfter == ""
			})
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		first := s.call(inputs{"repo": h.url}).want(t, http.StatusServiceUnavailable, "limits its requests")
		asked := h.contacts.Load()
		if second := s.call(inputs{"repo": h.url}); !rests {
			second.want(t, http.StatusOK)
		} else if second.body != first.body || h.contacts.Load() != asked {
			t.Errorf("after Retry-After %q, the host was asked again or the reply changed: %s", retryAfter, second.body)
		}
	}
}

func TestOneFailureAlwaysGivesOneMessage(t *testing.T) {
	t.Parallel()
	h, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	h.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, fmt.Sprintf("Down for repair at %s. Request ID: id-7%s", time.Now().Format(time.RFC3339Nano), rand.Text()),
			http.StatusInternalServerError)
		return true
	})
	first := s.call(inputs{"repo": h.url}).want(t, http.StatusBadGateway, "Down for repair", h.url, "error: 500")
	if second := s.call(inputs{"repo": h.url}); second.body != first.body {
		t.Errorf("the replies differ:\n%s%s", first.body, second.body)
	}
	if !strings.Contains(s.logged(), "id-7") {
		t.Errorf("the log lacks the request's id: %s", s.logged())
	}
}
