package pods

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const askInterval = 5 * time.Second

// node is a kubelet and an API server, with no network, behind a watcher. It needs a synctest bubble.
type node struct {
	*Watcher
	t *testing.T

	mu         sync.Mutex
	held       []Allocation
	kubeletErr error
	pods       []objectMeta
	status     int // of the API server, which hangs at 0
	requests   int
}

func startNode(t *testing.T, status int) *node {
	n := &node{t: t, status: status}
	d := NewDescriber(&API{Server: "http://api", Node: "n1", Client: &http.Client{Transport: n}}, n.list)
	sources := map[string]Source{"kubelet": d.List, MetadataSource: d.Status}
	n.Watcher = Watch(t.Context(), sources, askInterval, slog.New(slog.DiscardHandler))
	time.Sleep(askInterval - time.Second)
	return n
}

func (n *node) list(context.Context) ([]Allocation, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.kubeletErr != nil {
		return nil, n.kubeletErr
	}
	return n.held, nil
}

func (n *node) RoundTrip(r *http.Request) (*http.Response, error) {
	testkit.Equal(n.t, "URL", r.URL.String(), "http://api/api/v1/pods?fieldSelector=spec.nodeName%3Dn1&resourceVersion=0")
	testkit.Contains(n.t, r.Header.Get("Accept"), "as=PartialObjectMetadataList")

	n.mu.Lock()
	n.requests++
	status := n.status
	var items []any
	for _, pod := range n.pods {
		items = append(items, map[string]any{"metadata": pod})
	}
	n.mu.Unlock()

	if status == 0 {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	w := httptest.NewRecorder()
	w.WriteHeader(status)
	err := json.NewEncoder(w).Encode(map[string]any{"items": items})
	return w.Result(), err
}

// after makes a change, and lets some time pass.
func (n *node) after(wait time.Duration, change func()) {
	n.mu.Lock()
	change()
	n.mu.Unlock()
	time.Sleep(wait)
}

// run makes "web-0" the node's only pod.
func (n *node) run(uid, device string) {
	n.held = []Allocation{{Device: device, User: User{Namespace: "ns", Pod: "web-0"}}}
	n.pods = []objectMeta{{Namespace: "ns", Name: "web-0", UID: uid, Labels: map[string]string{"app": "web"}}}
}

func (n *node) expect(uid string, requests int, apiIsUp bool) {
	n.t.Helper()
	all, sources := n.Latest()
	if len(all) != 1 {
		n.t.Fatalf("allocations: %v", all)
	}
	var want *Metadata
	if uid != "" {
		want = &Metadata{UID: uid, Workload: "web", Labels: map[string]string{"app": "web"}}
	}
	testkit.Equal(n.t, "metadata", all[0].Metadata, want)
	testkit.Equal(n.t, "the API server is up", testkit.Present(n.t, "status", sources, MetadataSource) == nil, apiIsUp)

	n.mu.Lock()
	defer n.mu.Unlock()
	testkit.Equal(n.t, "requests", n.requests, requests)
}

func TestTheAPIServerIsAskedForNewPodsAndOtherwiseRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNode(t, http.StatusOK)
		time.Sleep(time.Hour)
		n.after(askInterval, func() { n.run("first", "GPU-0") })
		n.expect("first", 2, true)
		time.Sleep(10 * metadataLifetime)
		n.expect("first", 12, true)

		n.after(askInterval, func() { n.pods = nil })
		time.Sleep(metadataLifetime)
		n.expect("first", 13, true) // deleted by force, and still running
	})
}

func TestAPodThatIsMadeAgainGetsItsNewUID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNode(t, http.StatusOK)
		n.after(askInterval, func() { n.run("first", "GPU-0") })

		n.after(askInterval, func() { n.held = nil })
		n.after(askInterval, func() { n.run("after a gap", "GPU-0") })
		n.expect("after a gap", 3, true)
		n.after(askInterval, func() { n.run("on another GPU", "GPU-1") })
		n.expect("on another GPU", 4, true)
		n.after(metadataLifetime, func() { n.run("with no sign", "GPU-1") })
		n.expect("with no sign", 5, true)
	})
}

func TestAPodThatTheAPIServerLacksIsAskedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNode(t, http.StatusOK)
		n.after(metadataRetry, func() {
			n.run("late", "GPU-0")
			n.pods = nil
		})
		n.expect("", 2, true)
		n.after(askInterval, func() { n.run("late", "GPU-0") })
		n.expect("late", 3, true)
	})
}

func TestAFailingAPIServerLosesNoAllocation(t *testing.T) {
	for name, status := range map[string]int{"refuses": http.StatusForbidden, "hangs": 0} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := startNode(t, status)
				n.after(askInterval, func() { n.run("first", "GPU-0") })
				n.expect("", 1, false)
				_, coverage := n.Allocations()
				testkit.Equal(t, "coverage", coverage, Complete)

				n.after(metadataRetry+askInterval, func() { n.status = http.StatusOK })
				n.expect("first", 2, true)
				n.after(metadataLifetime, func() { n.status = status })
				n.expect("first", 3, false)
			})
		})
	}
}

func TestCoverage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expect := func(what string, w *Watcher, want Coverage) {
			_, got := w.Allocations()
			testkit.Equal(t, what, got, want)
		}
		expect("no source", &Watcher{}, NoScheduler)

		silent := func(ctx context.Context) ([]Allocation, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		starting := Watch(t.Context(), map[string]Source{"kubelet": silent}, askInterval, slog.New(slog.DiscardHandler))
		expect("no answer yet", starting, Partial)

		n := startNode(t, http.StatusOK)
		n.after(askInterval, func() { n.run("first", "GPU-0") })
		expect("an answer", n.Watcher, Complete)
		n.after(askInterval, func() { n.kubeletErr = errors.New("restarting") })
		expect("a failure", n.Watcher, Partial)
		n.after(askInterval, func() { n.kubeletErr = nil })
		n.expect("first", 2, true)
	})
}

// The tests in test/deploy compare the names themselves, on a real API server.
func TestTheAdmissionPolicyHasTheSameNamingLabels(t *testing.T) {
	policy := testkit.ReadFile(t, testkit.Path("helm", "gpu-exporter", "templates", "_policy-settings.tpl"))
	var theirs, ours []string
	for _, match := range regexp.MustCompile(`\{"label": "([^"]+)"`).FindAllStringSubmatch(policy, -1) {
		theirs = append(theirs, match[1])
	}
	for _, label := range namingLabels {
		ours = append(ours, label.key)
	}
	testkit.Equal(t, "labels", slices.Compact(ours), theirs)
	testkit.Contains(t, policy, `"`+minutesEnding+`"`, `"`+randomEnding+`"`)
}
