package answer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// metrics writes those of one rank at a time, each with 100 s of elapsed time.
type metrics struct {
	strings.Builder
	workload, rank string
}

func (m *metrics) put(family, labels string, value float64) {
	fmt.Fprintf(m, "gpu_%s{workload=%q,%s} %g\n", family, m.workload, labels, value)
}

func (m *metrics) begin(workload, rank string) *metrics {
	m.workload = workload
	m.rank = fmt.Sprintf("rank=%q", rank)
	m.put("workload_elapsed_seconds_total", m.rank, 100)
	return m
}

func (m *metrics) idle(reason string, seconds float64) *metrics {
	m.put("workload_idle_seconds_total", fmt.Sprintf("%s,reason=%q", m.rank, reason), seconds)
	return m
}

func (m *metrics) at(reason, line string, seconds, calls float64) *metrics {
	labels := fmt.Sprintf("reason=%q,line=%q", reason, line)
	m.put("line_idle_seconds_total", labels, seconds)
	m.put("line_synchronisations_total", labels, calls)
	return m
}

func (m *metrics) steps(count float64) *metrics {
	m.put("workload_inferred_steps_total", m.rank, count)
	m.put("workload_inferred_step_seconds_total", m.rank, 100)
	return m
}

func train() *metrics { return new(metrics).begin("train.py", "") }

func (m *metrics) lines(t *testing.T, most int) []string {
	return answer.Lines(totals.New(testkit.Must(scrape.ReadText(strings.NewReader(m.String())))(t)), most)
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		metrics *metrics
		want    []string
	}{
		"nothing was measured": {metrics: &metrics{}},
		"healthy": {
			train().idle("launching", 3).idle("elsewhere", 1).steps(2000),
			[]string{"GPU idle 4% of 100 s. Steps take 50.0 ms, by the rhythm of launches."},
		},
		"a little is lost, which gets no advice": {
			train().idle("launching", 30).at("launching", "net.py:7, in Conv2d", 9, 0).at("launching", "other", 20, 0),
			[]string{"GPU idle 30% of 100 s.", "30% launching too slowly, 9% at net.py:7, in Conv2d."},
		},
		"starved": {
			train().idle("elsewhere", 71).at("elsewhere", "train.py:15, in DataLoader", 70, 0).idle("launching", 3),
			[]string{
				"GPU idle 74% of 100 s.",
				"71% waiting for the host at train.py:15, in DataLoader. Give it more workers, or less to do for each sample.",
			},
		},
		"a loader that is the largest of many small pauses": {
			train().idle("elsewhere", 15).at("elsewhere", "train.py:15, in DataLoader", 3, 0),
			[]string{"GPU idle 15% of 100 s.", "15% waiting for the host, 3% at train.py:15, in DataLoader."},
		},
		"a server with no requests": {
			train().idle("elsewhere", 99).at("elsewhere", "after decode in server", 99, 0),
			[]string{"GPU idle 99% of 100 s.", "99% waiting for the host after decode in server."},
		},
		"two reasons": {
			train().idle("synchronising", 20).at("synchronising", "train.py:21", 20, 324_000).idle("launching", 55).steps(2000),
			[]string{
				"GPU idle 75% of 100 s. Steps take 50.0 ms, by the rhythm of launches.",
				"55% launching too slowly. Try larger batches, CUDA graphs or a compiler.",
				"20% synchronising at train.py:21: 324000 calls, about 162 a step. " +
					"Keep values on the GPU, and read them back less often.",
			},
		},
		"one rank is idle": {
			new(metrics).begin("ddp.py", "0").idle("elsewhere", 0).begin("ddp.py", "1").idle("elsewhere", 80),
			[]string{"GPUs idle 40% of 100 s, and 80% in rank 1.", "40% waiting for the host."},
		},
		"text stays text": {
			train().idle("elsewhere", 10).at("elsewhere", "a\n.py:1", 10, 0),
			[]string{"GPU idle 10% of 100 s.", `10% waiting for the host at a\n.py:1.`},
		},
	} {
		testkit.Equal(t, name, c.metrics.lines(t, answer.MostLines), c.want)
	}
}

func TestWorkloadsShareTheLines(t *testing.T) {
	m := &metrics{}
	for _, name := range []string{"a", "b"} {
		m.begin(name, "").idle("elsewhere", 30).idle("launching", 20).idle("synchronising", 10)
	}
	testkit.Equal(t, "five", m.lines(t, 5), []string{
		"a: GPU idle 60% of 100 s.", "30% waiting for the host.",
		"b: GPU idle 60% of 100 s.", "30% waiting for the host.",
	})
	testkit.Equal(t, "after many verdicts", m.lines(t, -3), []string{"a: GPU idle 60% of 100 s."})
}
