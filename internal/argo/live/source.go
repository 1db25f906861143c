// Package live reads what Argo CD holds, from a saved file, Argo CD's API or the Kubernetes API, and judges whether an
// Application runs what the files ask for. It stores nothing, and its only write is the request for a refresh.
package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
)

// Kind is a kind of object.
type Kind string

// The kinds that a Source lists.
const (
	Applications    Kind = "Application"
	ApplicationSets Kind = "ApplicationSet"
	AppProjects     Kind = "AppProject"
)

// Source is one Argo CD, or a file saved from one.
type Source struct {
	// Name says where the state comes from, for messages.
	Name string
	// ui is Argo CD's own URL, or "".
	ui      string
	backend backend
}

type backend interface {
	// each yields the JSON of the objects. It may ignore the label selector.
	each(ctx context.Context, kind Kind, selector string, yield func([]byte) error) error
	clusters(ctx context.Context) ([]appset.Cluster, error)
	refresh(ctx context.Context, kind Kind, object Metadata) error
	now(listed []*Application) time.Time
}

// OutOfReach is the error of an Argo CD that gave no answer to go by. Any other error is one of the user's input.
type OutOfReach struct {
	Reason string
	// Lasting says that asking again will not help, as with a refused token.
	Lasting bool
	// Forbidden says that the caller is known, and lacks the right.
	Forbidden bool
}

func (e *OutOfReach) Error() string { return e.Reason }

// ErrCannotRefresh is the error of a source that has no way to ask for a refresh.
var ErrCannotRefresh = errors.New("this source cannot ask for a refresh")

// Each calls yield with the JSON of each object of a kind, from one request. The bytes last only for the call.
// Argo CD's API leaves out "kind" and "apiVersion".
func (s *Source) Each(ctx context.Context, kind Kind, yield func(object []byte) error) error {
	return s.backend.each(ctx, kind, "", yield)
}

// Applications lists those that match a label selector, and perhaps others, in one request.
func (s *Source) Applications(ctx context.Context, selector string) (apps []*Application, _ error) {
	err := s.backend.each(ctx, Applications, selector, func(object []byte) error {
		app, err := ParseApplication(object)
		apps = append(apps, app)
		return err
	})
	return apps, err
}

// Now is the time by Argo CD's clock, after a list. This machine's may be far off.
func (s *Source) Now(listed []*Application) time.Time { return s.backend.now(listed) }

// Sets lists the ApplicationSets.
func (s *Source) Sets(ctx context.Context) (sets []*Set, _ error) {
	err := s.Each(ctx, ApplicationSets, func(object []byte) error {
		sets = append(sets, new(Set))
		return json.Unmarshal(object, sets[len(sets)-1])
	})
	return sets, err
}

// Clusters lists the clusters that Argo CD knows, without their credentials.
// Only its API lists its own cluster when that has no Secret, and only the Secrets have the label
// appset.SecretTypeLabel.
func (s *Source) Clusters(ctx context.Context) ([]appset.Cluster, error) {
	return s.backend.clusters(ctx)
}

// Refresh has Argo CD look at git again. For an Application it waits until that is done.
func (s *Source) Refresh(ctx context.Context, kind Kind, object Metadata) error {
	return s.backend.refresh(ctx, kind, object)
}

// Filters reports whether a list silently leaves out what the caller may not see, as Argo CD's API does.
func (s *Source) Filters() bool {
	_, is := s.backend.(*argoAPI)
	return is
}

// WithResourceHealth reads an Application again with the health of each resource. It is nil if the source cannot.
func (s *Source) WithResourceHealth(ctx context.Context, app *Application) *Application {
	api, is := s.backend.(*argoAPI)
	if !is || !app.HidesResourceHealth() {
		return nil
	}
	detailed, _ := api.application(ctx, app.Metadata, url.Values{}) // the list's answer stands
	return detailed
}

// Link is the URL of an Application's page in Argo CD, or "" if that is not known.
func (s *Source) Link(app *Application) string {
	if s.ui == "" || app == nil {
		return ""
	}
	link, _ := url.JoinPath(s.ui, "applications", app.Metadata.Namespace, app.Metadata.Name) // ui has been parsed
	return link
}

// eachItem streams a list, so that one object at a time is in memory: Kubernetes' {"items": […]}, or the bare array
// that "argocd app list" prints.
func eachItem(from io.Reader, yield func([]byte) error) error {
	d := jsontext.NewDecoder(from)
	if d.PeekKind() == '[' {
		return eachElement(d, yield)
	}
	errNoList := errors.New(`it is not a list with "items"`)
	if token, err := d.ReadToken(); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	} else if token.Kind() != '{' {
		return errNoList
	}
	result := errNoList
	for {
		key, err := d.ReadToken()
		if err != nil {
			return err
		} else if key.Kind() == '}' {
			return result
		}
		isItems := key.String() == "items"
		if isItems && d.PeekKind() == '[' {
			result, err = nil, eachElement(d, yield)
		} else {
			if isItems && d.PeekKind() == 'n' { // Argo CD's empty list
				result = nil
			}
			err = d.SkipValue()
		}
		if err != nil {
			return err
		}
	}
}

func eachElement(d *jsontext.Decoder, yield func([]byte) error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		var item jsontext.Value
		if item, err = d.ReadValue(); err == nil {
			err = yield(item)
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}
