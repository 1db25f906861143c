package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// edit makes the changes for which Argo CD runs "kustomize edit".
func edit(k *types.Kustomization, options *argo.Kustomize, files *repofs.FS, dir string) error {
	k.NamePrefix = cmp.Or(options.NamePrefix().Str(), k.NamePrefix)
	k.NameSuffix = cmp.Or(options.NameSuffix().Str(), k.NameSuffix)
	k.Namespace = cmp.Or(options.Namespace().Str(), k.Namespace)
	force := options.ForceCommonAnnotations().IsTrue()
	return errors.Join(
		setImages(k, options.Images().Strings()),
		setReplicas(k, options.Replicas().Items()),
		addLabels(k, options),
		addPairs(&k.CommonAnnotations, options.CommonAnnotations(), force, "forceCommonAnnotations"),
		addPatches(k, options.Patches()),
		addComponents(k, options, files, dir),
	)
}

func setImages(k *types.Kustomization, overrides []string) error {
	if len(overrides) == 0 {
		return nil
	}
	written := map[string]types.Image{}
	for _, image := range slices.Backward(k.Images) {
		written[image.Name] = image
	}
	images := maps.Clone(written)
	for _, override := range overrides {
		image, err := parseImage(override)
		if err != nil {
			return err
		}
		old := written[image.Name]
		image.NewName = orKept(image.NewName, old.NewName)
		image.NewTag, image.Digest = orKept(image.NewTag, old.NewTag), orKept(image.Digest, old.Digest)
		images[image.Name] = image
	}
	k.Images = slices.SortedFunc(maps.Values(images), func(a, b types.Image) int {
		return strings.Compare(a.Name, b.Name)
	})
	return nil
}

// orKept gives "*" its meaning: what the kustomization already says.
func orKept(given, old string) string {
	if given == "*" {
		return old
	}
	return given
}

func parseImage(override string) (types.Image, error) {
	from, to, renames := strings.Cut(override, "=")
	if !renames {
		from, to = "", override
	}
	name, tag, digest := util.SplitImageName(to)
	if name == override {
		return types.Image{}, fmt.Errorf("kustomize.images: %q gives no new name, tag or digest", override)
	}
	if from == "" {
		return types.Image{Name: name, NewTag: tag, Digest: digest}, nil
	}
	return types.Image{Name: from, NewName: name, NewTag: tag, Digest: digest}, nil
}

func setReplicas(k *types.Kustomization, replicas []*argo.KustomizeReplica) error {
	for _, replica := range replicas {
		name := replica.Name().Str()
		count, err := strconv.ParseInt(replica.Count().Str(), 10, 64)
		if err != nil {
			return fmt.Errorf("kustomize.replicas: the count of %s is not a whole number", name)
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(r types.Replica) bool { return r.Name == name })
		k.Replicas = append(k.Replicas, types.Replica{Name: name, Count: count})
	}
	return nil
}

func addLabels(k *types.Kustomization, options *argo.Kustomize) error {
	if options.CommonLabels().Len() == 0 {
		return nil
	}
	pairs := &k.CommonLabels //nolint:staticcheck // the field that "kustomize edit" writes
	inTemplates := options.LabelIncludeTemplates().IsTrue()
	if options.LabelWithoutSelector().IsTrue() {
		i := slices.IndexFunc(k.Labels, func(l types.Label) bool {
			return !l.IncludeSelectors && l.IncludeTemplates == inTemplates
		})
		if i < 0 {
			i, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: inTemplates})
		}
		pairs = &k.Labels[i].Pairs
	} else if inTemplates {
		return errors.New("kustomize.labelIncludeTemplates needs labelWithoutSelector")
	}
	return addPairs(pairs, options.CommonLabels(), options.ForceCommonLabels().IsTrue(), "forceCommonLabels")
}

func addPairs(to *map[string]string, pairs *jsondoc.Node, force bool, forceOption string) error {
	for key, pair := range pairs.All() {
		if _, taken := (*to)[key]; taken && !force {
			return fmt.Errorf("it already sets %s; set kustomize.%s to replace that", key, forceOption)
		}
		if *to == nil {
			*to = map[string]string{}
		}
		value := pair.Str()
		if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		(*to)[key] = value
	}
	return nil
}

func addPatches(k *types.Kustomization, patches *jsondoc.List[*argo.KustomizePatch]) error {
	var converted []types.Patch
	err := json.Unmarshal(patches.Node().Or(jsondoc.NewArray()).AppendJSON(nil), &converted)
	k.Patches = append(k.Patches, converted...)
	return err
}

func addComponents(k *types.Kustomization, options *argo.Kustomize, files *repofs.FS, dir string) error {
	for _, component := range options.Components().Strings() {
		found := findComponents(files, dir, []string{component})
		if options.IgnoreMissingComponents().IsTrue() && !files.IsDir(path.Join(dir, component)) {
			continue
		}
		if len(found) == 0 && !remoteEntry().MatchString(component) {
			return fmt.Errorf("kustomize.components: there is no %s", component)
		} else if len(found) == 0 {
			found = []string{component}
		}
		for _, name := range found {
			if !slices.Contains(k.Components, name) {
				k.Components = append(k.Components, name)
			}
		}
	}
	return nil
}

// findComponents expands patterns written in dir, as "kustomize edit add component" does.
func findComponents(files *repofs.FS, dir string, patterns []string) []string {
	var found []string
	up := ""
	if dir != "." {
		up = strings.Repeat("../", strings.Count(dir, "/")+1)
	}
	for _, pattern := range patterns {
		if files.IsDir(path.Join(dir, pattern)) {
			found = append(found, pattern)
			continue
		}
		matches, _ := fs.Glob(files, path.Join(dir, pattern)) // a broken pattern finds nothing
		for _, match := range matches {
			found = append(found, up+match)
		}
	}
	return found
}
