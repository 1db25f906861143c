package argo

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// OwnParameter is a parameter that the source passes to this program as its plugin, or nil.
func (s *Source) OwnParameter(name string) *PluginParameter {
	for _, parameter := range s.Plugin().Parameters().All() {
		if parameter.Name().Str() == name && s.Plugin().Name().Str() == names.Plugin {
			return parameter
		}
	}
	return nil
}

// UnwrappedSources is AllSources, with those inside our plugin's parameter in place of the source that carries them.
func (s *Spec) UnwrappedSources() []*Source {
	sources := s.AllSources()
	if len(sources) == 1 {
		if wrapped := sources[0].OwnParameter(names.SourcesParameter).String(); wrapped != nil {
			list, _ := jsondoc.FromJSON([]byte(wrapped.Str())) // the plugin refuses what is no JSON
			return (*jsondoc.List[*Source])(list).Items()
		}
	}
	return sources
}

// MaxMessageBytes is the longest error text for Argo CD, with room to spare under 16 KiB.
// Argo CD copies the text into an object's status, and shows nothing if that fails.
const MaxMessageBytes = 15 << 10
