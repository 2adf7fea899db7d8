package server

import (
	"net/http"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// bareCounters returns the names of the counters that do not end in _total, such as DCGM's.
//
// OpenMetrics 1.0 does not allow them, so its encoder calls their type unknown. Plain text keeps their type, but has no
// exemplars. So Prometheus, which takes them in OpenMetrics all the same, gets that with their type put back, and
// other scrapers get plain text. Protobuf has both for all.
func bareCounters(families []*dto.MetricFamily) []string {
	var names []string
	for _, f := range families {
		if f.GetType() == dto.MetricType_COUNTER && !strings.HasSuffix(f.GetName(), "_total") {
			names = append(names, f.GetName())
		}
	}
	return names
}

// typedAsCounters puts back the type of some counters, where a handler answers in OpenMetrics.
func typedAsCounters(names []string, handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		encoded := answers.Get().(*answer)
		defer encoded.release()
		handler.ServeHTTP(encoded, r)

		if strings.HasPrefix(encoded.header.Get("Content-Type"), expfmt.OpenMetricsType) {
			var oldAndNew []string
			for _, name := range names {
				oldAndNew = append(oldAndNew, "# TYPE "+name+" unknown\n", "# TYPE "+name+" counter\n")
			}
			body := encoded.body.String()
			encoded.body.Reset()
			_, _ = strings.NewReplacer(oldAndNew...).WriteString(&encoded.body, body)
		}
		_ = encoded.send(w) // w only collects it
	}
}
