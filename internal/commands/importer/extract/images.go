package extract

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
)

// image is one to name under "images".
type image struct {
	name  string
	slots []images.Slot
	// pins has an entry for each layer that decides the version, which is empty where the layer takes it away.
	pins map[*layer]pin
	// inValues picks its keys in the inline values. It is nil for a parameter or an entry of Kustomize.
	inValues *jsondoc.Node
}

// pin has a repository where the version is written together with one.
type pin struct{ repository, version string }

func (i *image) hasPin(test func(pin) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(i.pins)), test)
}

func (p pin) isTemplated() bool {
	text := p.repository + p.version
	return strings.ContainsAny(text, "{$*") || strings.Contains(text, tokenPrefix)
}

// goesWith reports whether one entry under "images" can stand for both.
func (i *image) goesWith(other *image) bool {
	return i.name == other.name && maps.Equal(i.pins, other.pins) && (i.inValues == nil) == (other.inValues == nil) &&
		len(i.slots[0].Digests) == len(other.slots[0].Digests)
}

// findImages lists the images whose versions the app file sets.
func (a *app) findImages(ctx context.Context) (found []*image) {
	for _, candidate := range slices.Concat(a.helmImages(ctx), a.kustomizeImages()) {
		if !candidate.hasPin(func(p pin) bool { return p != pin{} }) || candidate.hasPin(pin.isTemplated) {
			continue
		}
		if same := slices.IndexFunc(found, candidate.goesWith); same >= 0 {
			found[same].slots = append(found[same].slots, candidate.slots...)
			found[same].inValues = union(found[same].inValues, candidate.inValues)
			continue
		}
		isTaken := func() bool {
			return slices.ContainsFunc(found, func(i *image) bool { return i.name == candidate.name }) ||
				slices.ContainsFunc(a.layers, func(l *layer) bool { return l.own.Images().Get(candidate.name) != nil })
		}
		if isTaken() {
			owner, _, _ := strings.Cut(path.Base(candidate.slots[0].Name), ".")
			candidate.name += "-" + owner
		}
		if !isTaken() {
			found = append(found, candidate)
		}
	}
	return found
}

// helmSlots gives, by its name, each slot that any of the Applications has.
func (a *app) helmSlots(ctx context.Context) map[string]images.Slot {
	slots, surveyed := map[string]images.Slot{}, map[string]bool{}
	applications, apps := checkout.Applications(a.before.Objects)
	for i, application := range applications {
		source := application.Placement.Detail.Source
		if application.Placement.File != a.App.File || source.Helm() == nil || surveyed[source.Node().JSON()] {
			continue
		}
		surveyed[source.Node().JSON()] = true
		some, _ := images.Survey(ctx, a.renderer, apps[i], "") // the proof fails too
		for _, slot := range some {
			if len(slot.Digests) >= len(slots[slot.Name].Digests) {
				slots[slot.Name] = slot
			}
		}
	}
	return slots
}

func (a *app) helmImages(ctx context.Context) (found []*image) {
	slots := a.helmSlots(ctx)
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		slot := slots[name]
		i := &image{name: path.Base(slot.Repository), slots: []images.Slot{slot}, pins: map[*layer]pin{}}
		for _, l := range a.layers {
			if value, has := l.own.Source().ValueOf(slot.Setting()); has {
				i.pins[l] = pinOf(slot, value)
			}
		}
		if len(i.pins) > 0 && len(slot.Digests) == 0 || len(i.pins) == 0 && a.readPins(i) {
			found = append(found, i)
		}
	}
	return found
}

func pinOf(slot images.Slot, value string) (p pin) {
	if p.version = value; slot.Key != images.HelmTag {
		p.repository, p.version = versions.SplitImage(value)
	}
	return p
}

// readPins takes an image's versions from the inline values. It reports false if a tag under "images" could not
// stand for them.
func (a *app) readPins(i *image) bool {
	slot := i.slots[0]
	keys := strings.Split(slot.Name, ".")
	i.inValues = maskOf(keys...)
	for _, h := range a.holders {
		value := h.values.Get(keys...)
		i.pins[h.layer] = pinOf(slot, value.Str())
		isUsable := value.Is(jsondoc.String) && i.pins[h.layer].version != ""
		if within(h.values, i.inValues) != nil && !isUsable || len(slot.Digests) > 1 {
			return false
		}
		for _, name := range slot.Digests {
			digest := h.values.Get(strings.Split(name, ".")...)
			if (digest == nil) != (value == nil) {
				return false // the chart's own digest pins it
			}
			p := i.pins[h.layer]
			p.version = versions.JoinImage(p.version, "", digest.Str())
			i.pins[h.layer] = p
		}
	}
	for _, name := range slot.Digests {
		i.inValues = union(i.inValues, maskOf(strings.Split(name, ".")...))
	}
	return within(i.inValues, a.stays) == nil
}

func (a *app) kustomizeImages() (found []*image) {
	var names []string
	for _, l := range a.layers {
		for _, entry := range l.own.Source().Kustomize().Images().Strings() {
			names = append(names, argo.KustomizeImageName(entry))
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		slot := images.Slot{Key: images.KustomizeName, Name: name}
		i, hasVersions := &image{name: path.Base(name), slots: []images.Slot{slot}, pins: map[*layer]pin{}}, true
		for _, l := range a.layers {
			if source := l.own.Source(); source.Kustomize().Node().Raw("images") != nil {
				entry, has := source.ValueOf(slot.Setting())
				p := pinOf(slot, entry[strings.IndexByte(entry, '=')+1:])
				i.pins[l] = pin{strings.TrimSuffix(p.repository, "*"), p.version}
				hasVersions = hasVersions && has == (p.version != "")
			}
		}
		if hasVersions && !strings.Contains(name, "{") {
			found = append(found, i)
		}
	}
	return found
}

// nameImages writes the images, and takes their parameters and entries away.
func (a *app) nameImages(d *draft, all []*image) {
	for _, l := range a.layers {
		source := l.own.Source()
		for _, i := range all {
			for _, slot := range i.slots {
				source = source.WithoutSetting(slot.Setting())
			}
		}
		a.cutSettings(d, l, source)
	}
	for _, i := range all {
		a.nameImage(d, i)
	}
}

func (a *app) cutSettings(d *draft, l *layer, source *argo.Source) {
	if left := source.Helm().Parameters(); left != l.own.Source().Helm().Parameters() {
		if d.Set(l.path.Key("source", "helm", "parameters"), jsonedit.Of(left.Node())); left.Len() == 0 {
			d.remove(l, "source", "helm", "parameters")
		}
	}
	if left := source.Kustomize().Images(); left != l.own.Source().Kustomize().Images() {
		at := l.path.Key("source", "kustomize", "images")
		if d.Set(at, jsonedit.Of(left)); left.Len() > 0 {
			return
		}
		hidesAList := slices.ContainsFunc(a.layers[:slices.Index(a.layers, l)], func(earlier *layer) bool {
			return earlier.cluster == "" && d.Has(earlier.path.Key("source", "kustomize", "images"))
		})
		if !hidesAList {
			d.remove(l, "source", "kustomize", "images")
			d.Set(jsonedit.Key("source", "kustomize"), jsonedit.Object()) // it may be all that names the tool
		}
	}
}

func (a *app) nameImage(d *draft, i *image) {
	base, mapping := a.basePin(i), images.Mapping(i.slots).With("repository", nil)
	if name := mapping.Get(images.KustomizeName).Str(); name != "" && name == cmp.Or(base.repository, i.name) &&
		!i.hasPin(func(p pin) bool { return p.repository != base.repository }) {
		mapping = mapping.With(images.KustomizeName, nil)
	}
	if mapping.Get(images.HelmTag).Str() == "image.tag" && mapping.Get(images.HelmImage) == nil {
		mapping = mapping.With(images.HelmTag, nil)
	}
	write := func(l *layer, p, inherited pin, mapping *jsondoc.Node) {
		fields := jsonedit.Members(mapping.Members)
		if p.repository != inherited.repository && (p.version != "" || l.isBase()) {
			fields = slices.Insert(fields, 0, jsonedit.Field("repository", textOrNull(p.repository)))
		}
		value := jsonedit.Text(p.version)
		if p.version != "" || !l.isBase() {
			fields = append(fields, jsonedit.Field("tag", textOrNull(p.version)))
		}
		if len(fields) > 1 || p.version == "" {
			value = jsonedit.OptionalObject(fields...)
		}
		d.Set(l.path.Key("images").Name(i.name), value)
	}
	write(a.layers[0], base, pin{}, mapping)
	for _, l := range a.layers[1:] {
		inherited := base
		for _, earlier := range slices.Backward(l.under) {
			if p, decides := i.pins[earlier]; decides && !earlier.isBase() {
				inherited = p
			}
		}
		if p, decides := i.pins[l]; decides && (p != inherited || l.isSelector()) { // it may follow another selector
			write(l, p, inherited, jsondoc.NewObject())
		}
	}
}

// basePin is the base layer's own or, if every cluster has another, that of most.
func (a *app) basePin(i *image) pin {
	base, decides := i.pins[a.layers[0]]
	counts := map[pin]int{}
	for _, l := range a.layers {
		if p, has := i.pins[l]; has {
			counts[p]++
		}
	}
	coversAll := len(a.App.Selectors) == 0 && len(i.pins) == len(a.App.Entries)
	for _, l := range a.layers {
		if p := i.pins[l]; !decides && coversAll && counts[p] > counts[base] {
			base = p
		}
	}
	if i.slots[0].Key == images.HelmImage { // it needs a repository wherever the app runs
		for _, l := range a.layers {
			base.repository = cmp.Or(base.repository, i.pins[l].repository)
		}
	}
	return base
}

func textOrNull(text string) jsonedit.Value {
	if text == "" {
		return jsonedit.Null()
	}
	return jsonedit.Text(text)
}
