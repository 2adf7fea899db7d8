package testkit

import (
	"bytes"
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

// Collector keeps what is sent to it by OTLP over HTTP. Read it once its senders have stopped, or under its lock.
type Collector struct {
	Env       []string // the environment that makes an exporter send to it
	Spans     []*tracepb.Span
	Logs      []*logspb.LogRecord
	Resources map[any][]*commonpb.KeyValue // the resource's attributes, by span or log record
	sync.Mutex
}

// NewCollector starts a collector on loopback.
func NewCollector(t testing.TB) *Collector {
	c := &Collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if err := c.receive(request); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	c.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL}
	return c
}

// receive takes in one request, and returns an error if it is malformed.
func (c *Collector) receive(request *http.Request) error {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil // the sender was stopped halfway, as tests do
	}

	var traces tracepb.TracesData
	var logs logspb.LogsData
	switch request.URL.Path {
	case "/v1/traces":
		err = proto.Unmarshal(body, &traces)
	case "/v1/logs":
		err = proto.Unmarshal(body, &logs)
	}
	c.Add(&traces, &logs)
	return err
}

// Add takes in a request's spans and logs. Either may be nil.
func (c *Collector) Add(traces *tracepb.TracesData, logs *logspb.LogsData) {
	c.Lock()
	defer c.Unlock()
	if c.Resources == nil {
		c.Resources = map[any][]*commonpb.KeyValue{}
	}
	for _, resource := range traces.GetResourceSpans() {
		c.addSpans(resource)
	}
	for _, resource := range logs.GetResourceLogs() {
		c.addLogs(resource)
	}
}

func (c *Collector) addSpans(resource *tracepb.ResourceSpans) {
	for _, scope := range resource.GetScopeSpans() {
		for _, span := range scope.GetSpans() {
			c.Spans = append(c.Spans, span)
			c.Resources[span] = resource.GetResource().GetAttributes()
		}
	}
}

func (c *Collector) addLogs(resource *logspb.ResourceLogs) {
	for _, scope := range resource.GetScopeLogs() {
		for _, record := range scope.GetLogRecords() {
			c.Logs = append(c.Logs, record)
			c.Resources[record] = resource.GetResource().GetAttributes()
		}
	}
}

// Span returns the span with an id, or nil.
func (c *Collector) Span(id []byte) *tracepb.Span {
	for _, span := range c.Spans {
		if bytes.Equal(span.GetSpanId(), id) {
			return span
		}
	}
	return nil
}

// Named returns the spans with a name.
func (c *Collector) Named(name string) []*tracepb.Span {
	var named []*tracepb.Span
	for _, span := range c.Spans {
		if span.GetName() == name {
			named = append(named, span)
		}
	}
	return named
}

// Attribute returns the value of the attribute with a key, or nil.
func Attribute(attributes []*commonpb.KeyValue, key string) *commonpb.AnyValue {
	for _, attribute := range attributes {
		if attribute.GetKey() == key {
			return attribute.GetValue()
		}
	}
	return nil
}
