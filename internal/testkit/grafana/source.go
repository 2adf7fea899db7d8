package grafana

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/common/model"
)

// mostSteps stands for the width of a panel in pixels, by which Grafana limits the points of a graph.
const mostSteps = 600

// Source is a Prometheus, and the time range in which a dashboard is looked at.
type Source struct {
	URL            string
	ScrapeInterval time.Duration
	End            time.Time
	Range          time.Duration
}

// Step returns the time between a graph's points.
func (s Source) Step() time.Duration {
	return max(s.ScrapeInterval, (s.Range / mostSteps).Round(time.Second))
}

func (s Source) rateInterval() time.Duration {
	return max(s.Step()+s.ScrapeInterval, 4*s.ScrapeInterval)
}

func (s Source) bounds() url.Values {
	return url.Values{"start": {s.End.Add(-s.Range).Format(time.RFC3339)}, "end": {s.End.Format(time.RFC3339)}}
}

func (s Source) labelValues(selector, label string) ([]string, error) {
	form := s.bounds()
	form.Set("match[]", selector)
	return get[[]string](s, "label/"+label+"/values", form)
}

func (s Source) instantQuery(expr string) (model.Vector, error) {
	form := url.Values{"query": {expr}, "time": {s.End.Format(time.RFC3339)}}
	data, err := get[struct{ Result model.Vector }](s, "query", form)
	return data.Result, err
}

func (s Source) rangeQuery(expr string) (model.Matrix, error) {
	form := s.bounds()
	form.Set("query", expr)
	form.Set("step", model.Duration(s.Step()).String())
	data, err := get[struct{ Result model.Matrix }](s, "query_range", form)
	return data.Result, err
}

func get[T any](s Source, endpoint string, form url.Values) (T, error) {
	var answer struct {
		Error string
		Data  T
	}
	response, err := http.Get(s.URL + "/api/v1/" + endpoint + "?" + form.Encode())
	if err != nil {
		return answer.Data, err
	}
	defer func() { _ = response.Body.Close() }()

	err = json.NewDecoder(response.Body).Decode(&answer)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%v: %s: %s", form, response.Status, answer.Error)
	}
	return answer.Data, err
}
