package gpulog_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// otlpChecker stands for both OTLP exporters, and reports spans that cannot be encoded.
type otlpChecker struct{ t *testing.T }

func (otlpChecker) Start(context.Context) error                   { return nil }
func (otlpChecker) Stop(context.Context) error                    { return nil }
func (otlpChecker) Shutdown(context.Context) error                { return nil }
func (otlpChecker) ForceFlush(context.Context) error              { return nil }
func (otlpChecker) Export(context.Context, []sdklog.Record) error { return nil }

func (c otlpChecker) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	if _, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}); err != nil {
		c.t.Error(err)
	}
	return nil
}

// An edit is five bytes: a kind of frame, which frame of that kind, a 16-bit offset in its body, and a value to store
// there. With cutFlag in its kind, it cuts the frame short at the offset.
const (
	editBytes = 5
	editKinds = 32
	cutFlag   = 128
)

// tamper edits the frames of a recording, and gives them good checksums again.
func tamper(recording, edits []byte) []byte {
	words := make([]uint64, len(recording)/frames.WordBytes)
	copy(frames.Bytes(words), recording)

	positions := map[frames.Kind][]uint64{}
	for pos := uint64(frames.Alignment); pos < uint64(len(words)); {
		header := frames.HeaderOf(words[pos:])
		positions[header.Kind()] = append(positions[header.Kind()], pos)
		pos += header.Span()
	}

	for edit := range slices.Chunk(edits, editBytes) {
		candidates := positions[frames.Kind(edit[0]%editKinds)]
		if len(edit) < editBytes || len(candidates) == 0 {
			continue
		}
		pos := candidates[int(edit[1])%len(candidates)]
		header := frames.HeaderOf(words[pos:])
		frame := words[pos:][:header.Words()]
		body := frames.Body(frame)
		offset := int(edit[2]) | int(edit[3])<<8

		if edit[0]&cutFlag != 0 {
			frame = frame[:frames.HeadWords+1+offset%len(body)]
		} else {
			frames.Bytes(body)[offset%(len(body)*frames.WordBytes)] = edit[4]
		}
		frames.Seal(frame, pos, header.Kind(), header.Stream())
	}
	return frames.Bytes(words)
}

func randomEdits(random *rand.Rand) (edits []byte) {
	values := []byte{0, 1, 0x7f, 0xff}
	for range 60 {
		kind := byte(random.IntN(editKinds))
		frame := byte(random.Uint32())
		offset := byte(random.Uint32())
		edits = append(edits, kind, frame, offset, 0, values[random.IntN(len(values))])
	}
	return edits
}

// A checksum keeps noise out, but not a producer that is itself wrong. What that writes must neither crash a sink nor
// spoil a scrape.
func FuzzFramesWithGoodChecksums(f *testing.F) {
	var recordings [][]byte
	for _, name := range []string{"basics", "meters", "gates", "log-file", "graphed", "probes-authored"} {
		content := fixture(f, testkit.Path("testdata", "v1", name+".gpulog.gz"))
		recordings = append(recordings, recordAgain(f, content, 64<<10))
	}
	light := lightRecording(f, 3)
	recordings = append(recordings, light, recordAgain(f, light, 4<<10))

	const work = 16
	f.Add(uint8(0), []byte{work, 0, 0, 0, 0, work | cutFlag, 0, 0, 0, 0}) // an array of no records
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 160 {
		f.Add(uint8(i), randomEdits(random))
	}

	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		metrics := exporter.New(exporter.Options{ClassicBuckets: true})
		bridge := otelbridge.New(t.Context(), otelbridge.Options{Spans: otlpChecker{t: t}, Logs: otlpChecker{t: t}})
		stage := analysis.New(analysis.Options{}, metrics, bridge,
			dump.Text(io.Discard), dump.JSON(io.Discard), dump.Perfetto(io.Discard), gpulog.NewRecorder(io.Discard, 1000))

		tampered := tamper(recordings[int(which)%len(recordings)], edits)
		_ = gpulog.Read(bytes.NewReader(tampered), stage)
		testkit.Check(t, bridge.Close(t.Context()))

		registry := prometheus.NewPedanticRegistry()
		registry.MustRegister(metrics)
		scraped := totals.New(testkit.Must(registry.Gather())(t))
		testkit.Contains(t, terminal.Summary(report.RunOf(scraped), terminal.Screen{Width: 80}), " read; ")
	})
}
