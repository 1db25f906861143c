package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

const (
	chartConfig = "application/vnd.cncf.helm.config.v1+json"
	chartLayer  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	// oldChartLayer is from before Helm 3.7. Helm still pulls it.
	oldChartLayer = "application/tar+gzip"
	maxLayers     = 10
)

// allowedLayers are those that Argo CD's repo-server takes by default.
var allowedLayers = map[string]packing{
	ocispec.MediaTypeImageLayer: plainTar, ocispec.MediaTypeImageLayerGzip: zippedTar, chartLayer: chartTar,
}

// Artifact returns the files of an "oci://" source at a tag, a digest or a version range.
func (s *Store) Artifact(url, revision string) (*Tree, error) {
	return s.trees.Do(treeKey{"oci", url, "", revision}, func() (*Tree, error) {
		if dir, ok := lookUp(s.options.RepoMap, url); ok {
			return s.mapped(dir, revision)
		}
		tree, err := s.artifact(strings.TrimPrefix(url, "oci://"), revision)
		if err != nil {
			return nil, fmt.Errorf("%s at %s: %w", url, revision, err)
		}
		return tree, nil
	})
}

func (s *Store) artifact(name, revision string) (*Tree, error) {
	tag, err := s.pickTag(name, revision)
	if err != nil {
		return nil, err
	}
	if strings.Contains(tag, "+") {
		return nil, fmt.Errorf(`no tag can hold "+", and Argo CD asks for %s as it stands; name the tag, with its "_"`,
			tag)
	}
	data, err := s.cached("manifest "+name+" "+tag, lifetime(strings.Contains(tag, ":")), func() ([]byte, error) {
		return s.pullManifest(name, tag)
	})
	if err != nil {
		return nil, err
	}
	layer, err := onlyLayer(data, isContent)
	if err != nil {
		return nil, err
	}
	form, allowed := allowedLayers[layer.MediaType]
	if !allowed {
		return nil, fmt.Errorf("its layer is of the type %s, which Argo CD refuses by default", layer.MediaType)
	}
	key := fmt.Sprint("layer ", layer.MediaType, layer.Digest)
	files, err := s.archive(key, form, func() ([]byte, error) { return s.pullLayer(name, layer) })
	return &Tree{FS: files, Revision: content.NewDescriptorFromBytes("", data).Digest.String()}, err
}

func (s *Store) registryChart(name, version string) (*Tree, error) {
	version, err := s.pickTag(name, version)
	if err != nil {
		return nil, err
	}
	if !versions.Parses(version) {
		return nil, errors.New("from a registry, Helm takes a version or a range, and no other tag")
	}
	key := "chart " + name + " " + version
	files, err := s.archive(key, chartTar, func() ([]byte, error) { return s.pullChart(name, version) })
	return &Tree{FS: files, Revision: version}, err
}

// pickTag resolves a version range.
func (s *Store) pickTag(name, revision string) (string, error) {
	if !versions.IsRange(revision) {
		return revision, nil
	}
	tags, err := s.tags(name)
	if err != nil {
		return "", err
	}
	return pickVersion(revision, tags)
}

// tags lists a registry's tags as versions. A tag cannot hold "+", so Helm stores it as "_".
func (s *Store) tags(name string) ([]string, error) {
	listing, err := s.files.Do("tags "+name, func() ([]byte, error) {
		return s.cached("tags "+name, changing, func() ([]byte, error) {
			repository, err := s.repository(name)
			if err != nil {
				return nil, err
			}
			tags, err := registry.Tags(s.ctx, repository)
			return []byte(strings.Join(tags, " ")), err
		})
	})
	return strings.Fields(strings.ReplaceAll(string(listing), "_", "+")), err
}

func (s *Store) pullChart(name, version string) ([]byte, error) {
	data, err := s.pullManifest(name, strings.ReplaceAll(version, "+", "_"))
	if err != nil {
		return nil, err
	}
	layer, err := onlyLayer(data, func(_, layer string) bool { return layer == chartLayer || layer == oldChartLayer })
	if err != nil {
		return nil, err
	}
	return s.pullLayer(name, layer)
}

func (s *Store) pullManifest(name, tag string) ([]byte, error) {
	repository, err := s.repository(name)
	if err != nil {
		return nil, err
	}
	descriptor, body, err := repository.FetchReference(s.ctx, cmp.Or(repository.Reference.Reference, tag))
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, errors.New("the registry has no such name or version")
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	if descriptor.Size > maxSize {
		return nil, fmt.Errorf("its manifest is larger than %d MiB", maxSize>>20)
	}
	return content.ReadAll(body, descriptor)
}

// isContent tells an artifact's files from its signatures and the like, as Argo CD does.
func isContent(config, layer string) bool {
	if config == chartConfig {
		return layer == chartLayer
	}
	return strings.HasSuffix(layer, "tar+gzip") || strings.HasSuffix(layer, "tar.gzip") ||
		strings.HasSuffix(layer, "tar")
}

// onlyLayer returns the one layer that is wanted, by its media type and that of the manifest's config.
func onlyLayer(manifestJSON []byte, wanted func(config, layer string) bool) (ocispec.Descriptor, error) {
	var manifest ocispec.Manifest
	if err := json.Unmarshal(manifestJSON, &manifest); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("reading its manifest: %w", err)
	}
	if len(manifest.Layers) > maxLayers {
		return ocispec.Descriptor{}, fmt.Errorf("it has more than %d layers", maxLayers)
	}
	layers := slices.DeleteFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return !wanted(manifest.Config.MediaType, layer.MediaType)
	})
	if len(layers) != 1 {
		return ocispec.Descriptor{}, fmt.Errorf("it has %d layers of files, and must have one", len(layers))
	}
	return layers[0], nil
}

func (s *Store) pullLayer(name string, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxSize {
		return nil, fmt.Errorf("larger than %d MiB", maxSize>>20)
	}
	repository, err := s.repository(name)
	if err != nil {
		return nil, err
	}
	return content.FetchAll(s.ctx, repository.Blobs(), layer) // checks the digest
}

func (s *Store) repository(name string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(name)
	if err != nil {
		return nil, err
	}
	repository.Client = &auth.Client{
		Client:     s.client(s.transport),
		Header:     http.Header{"User-Agent": {userAgent}},
		Cache:      s.tokens,
		Credential: registryCredential,
	}
	return repository, nil
}

// registryCredential looks where "helm registry login" and then "docker login" keep theirs.
func registryCredential(ctx context.Context, host string) (auth.Credential, error) {
	helm, err := credentials.NewStore(helmConfigFile("HELM_REGISTRY_CONFIG", "registry/config.json"),
		credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, err
	}
	var fallbacks []credentials.Store
	if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		fallbacks = append(fallbacks, docker)
	}
	return credentials.Credential(credentials.NewStoreWithFallbacks(helm, fallbacks...))(ctx, host)
}
