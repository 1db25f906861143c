package bench

import (
	"bytes"
	"io"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkRender times whole processes, side by side and in turns, and reports ratios of medians.
// The baseline is "helm template" of a chart that prints the same objects. It needs helm and GNU time on PATH.
func BenchmarkRender(b *testing.B) {
	tiny, plain, fleet, huge := newRenderRepo(b, 1, false), newRenderRepo(b, 1000, false), newRenderRepo(b, 1000, true), newRenderRepo(b, 10_000, false)
	assertSameObjects(b, 10_000, plain.helm(), plain.render(b, "json"), plain.render(b, "yaml"), fleet.render(b, "json"))
	if lines := strings.Count(fixture.Output(b, huge.render(b, "json")), "\n"); lines != 100_000 {
		b.Fatalf("%d Applications, want 100,000", lines)
	}
	asJSON := func(r renderRepo) func() *exec.Cmd { return func() *exec.Cmd { return r.render(b, "json") } }

	b.Run("10k", func(b *testing.B) {
		times := medianTimes(b, plain.helm, asJSON(plain), func() *exec.Cmd { return plain.render(b, "yaml") }, asJSON(fleet), plain.floor)
		helm, json, yaml, throughFleet, floor := times[0], times[1], times[2], times[3], times[4]
		b.ReportMetric(helm/json, "helm/json")
		b.ReportMetric(helm/yaml, "helm/yaml")
		b.ReportMetric(json/floor, "json/floor")
		b.ReportMetric(throughFleet/json, "fleet/json")
		b.ReportMetric(json*1000, "json-ms")
		ours, theirs := peakMiB(b, plain.render(b, "json")), peakMiB(b, plain.helm())
		b.ReportMetric(ours, "MiB")
		b.ReportMetric(ours/theirs, "MiB/helm-MiB")
		b.ReportMetric(peakMiB(b, plain.render(b, "yaml"))/theirs, "yaml-MiB/helm-MiB")
	})
	b.Run("10", func(b *testing.B) {
		times := medianTimes(b, tiny.helm, asJSON(tiny))
		b.ReportMetric(times[0]/times[1], "helm/json")
		b.ReportMetric(times[1]*1000, "json-ms")
	})
	b.Run("100k", func(b *testing.B) {
		times := medianTimes(b, asJSON(huge), asJSON(plain))
		b.ReportMetric(times[0]/times[1], "100k/10k")
		b.ReportMetric(peakMiB(b, huge.render(b, "json")), "MiB")
	})
}

func assertSameObjects(b *testing.B, count int, commands ...*exec.Cmd) {
	var want map[string]any
	for _, cmd := range commands {
		got := objectsByName(b, fixture.Output(b, cmd))
		if want == nil {
			want = got
		}
		if len(got) != count || !reflect.DeepEqual(got, want) {
			b.Fatalf("%s prints %d objects, or others than %s", cmd, len(got), commands[0])
		}
	}
}

func objectsByName(b *testing.B, text string) map[string]any {
	objects := map[string]any{}
	for _, object := range fixture.Objects(b, text) {
		objects[object.GetName()] = object.Object
	}
	return objects
}

// medianTimes returns each command's median wall time in seconds. Output goes down a pipe, as it does to Argo CD.
func medianTimes(b *testing.B, commands ...func() *exec.Cmd) []float64 {
	syscall.Sync() // or the kernel would be writing the fixtures out meanwhile
	samples := make([][]float64, len(commands))
	for b.Loop() {
		for i, command := range commands {
			cmd := command()
			cmd.Stdout = io.Discard
			start := time.Now()
			fixture.Must(b, cmd.Run())
			samples[i] = append(samples[i], time.Since(start).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	medians := make([]float64, len(commands))
	for i, times := range samples {
		medians[i] = median(times)
	}
	return medians
}

// peakMiB is a median, since a peak depends on when the collector runs. It asks GNU time, since Linux would
// count this large process's own peak into that of a direct child.
func peakMiB(b *testing.B, cmd *exec.Cmd) float64 {
	peaks := make([]float64, 7)
	for i := range peaks {
		peaks[i] = peakOfOneRun(b, cmd)
	}
	return median(peaks)
}

func peakOfOneRun(b *testing.B, cmd *exec.Cmd) float64 {
	var report bytes.Buffer
	timed := exec.Command("time", append([]string{"--format=%M"}, cmd.Args...)...)
	timed.Stderr = &report
	fixture.Must(b, timed.Run())
	kib, err := strconv.ParseFloat(strings.TrimSpace(report.String()), 64)
	fixture.Must(b, err)
	return kib / 1024
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
