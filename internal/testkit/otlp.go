package testkit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Collector keeps what is sent to it by OTLP over HTTP. Read it once its senders have stopped.
type Collector struct {
	Env       []string // that sends to it
	Spans     []*tracepb.Span
	Logs      []*logspb.LogRecord
	Resources map[any][]*commonpb.KeyValue // by span or log record
	sync.Mutex
}

// NewCollector starts a collector on loopback.
func NewCollector(t testing.TB) *Collector {
	c := &Collector{}
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		traces, logs := &tracepb.TracesData{}, &logspb.LogsData{}
		if into := map[string]proto.Message{"/v1/traces": traces, "/v1/logs": logs}[r.URL.Path]; err == nil && into != nil {
			if err := proto.Unmarshal(body, into); err != nil {
				t.Error(err)
			}
			c.Add(traces, logs)
		}
	}))
	t.Cleanup(s.Close)
	c.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + s.URL}
	return c
}

// Add takes in a request's spans and logs.
func (c *Collector) Add(traces *tracepb.TracesData, logs *logspb.LogsData) {
	c.Lock()
	defer c.Unlock()
	if c.Resources == nil {
		c.Resources = map[any][]*commonpb.KeyValue{}
	}
	for _, r := range traces.GetResourceSpans() {
		for _, scope := range r.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.Spans, c.Resources[s] = append(c.Spans, s), r.GetResource().GetAttributes()
			}
		}
	}
	for _, r := range logs.GetResourceLogs() {
		for _, scope := range r.GetScopeLogs() {
			for _, l := range scope.GetLogRecords() {
				c.Logs, c.Resources[l] = append(c.Logs, l), r.GetResource().GetAttributes()
			}
		}
	}
}

// Span returns the span with an id, or nil.
func (c *Collector) Span(id []byte) *tracepb.Span {
	for _, s := range c.Spans {
		if string(s.GetSpanId()) == string(id) {
			return s
		}
	}
	return nil
}

// Named returns the spans with a name.
func (c *Collector) Named(name string) (all []*tracepb.Span) {
	for _, s := range c.Spans {
		if s.GetName() == name {
			all = append(all, s)
		}
	}
	return all
}

// Attribute returns a value from a list, or nil.
func Attribute(all []*commonpb.KeyValue, key string) *commonpb.AnyValue {
	for _, kv := range all {
		if kv.GetKey() == key {
			return kv.GetValue()
		}
	}
	return nil
}
