package expand

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
)

const bufferBytes = 256 << 10

// WriteJSON writes one object a line.
func WriteJSON(w io.Writer, objects []Object) error {
	buffered := bufio.NewWriterSize(w, bufferBytes)
	for _, o := range objects {
		_, _ = buffered.Write(o.JSON) // Flush reports the first error
		_ = buffered.WriteByte('\n')
	}
	return buffered.Flush()
}

// WriteYAML writes one document an object. It converts a batch at a time, in parallel, to bound memory.
func WriteYAML(w io.Writer, objects []Object) error {
	const batchSize = 256
	buffered := bufio.NewWriterSize(w, bufferBytes)
	for batch := range slices.Chunk(objects, batchSize) {
		documents, errs := make([][]byte, len(batch)), make([]error, len(batch))
		parallel.Each(len(batch), func(i int) { documents[i], errs[i] = yamlout.FromJSON(batch[i].JSON) })
		if err := errors.Join(errs...); err != nil {
			return err
		}
		for _, document := range documents {
			_, _ = buffered.WriteString("---\n") // the next write reports it
			if _, err := buffered.Write(document); err != nil {
				return err
			}
		}
	}
	return buffered.Flush()
}

// Parsed reads the object's JSON again. Every kind has an Application's metadata.
func (o Object) Parsed() *argo.Application {
	parsed, _ := argo.Parse(o.JSON) // this program encoded it
	return parsed
}

// ForRoot is the object's JSON for a root to apply. An Application without finalizers says so with a null, on which
// the root takes off, once, those that it never applied. Otherwise one that it adopts would delete what it should keep.
func (o Object) ForRoot() []byte {
	if o.Placement == nil || o.Placement.Cascades() {
		return o.JSON
	}
	const start = `"metadata":{` // only apiVersion and kind come before it
	return bytes.Replace(o.JSON, []byte(start), []byte(start+`"finalizers":null,`), 1)
}
