package pods

import (
	"context"
	"slices"
	"sync"
	"time"
)

// MetadataSource is the name of the source that says whether the API server answers. It lists no allocations.
const MetadataSource = "pod_metadata"

const (
	// metadataTimeout is how long the API server may hold up the kubelet's answer.
	metadataTimeout = 3 * time.Second
	// metadataRetry is the pause after the API server has failed, or has not had a pod.
	metadataRetry = 15 * time.Second
	// metadataLifetime bounds how long a changed label goes unseen. The same goes for a pod that takes another's name
	// and devices between two of the kubelet's answers, since those hold no UID.
	metadataLifetime = time.Minute
)

// Describer adds the API server's metadata to the kubelet's allocations.
type Describer struct {
	api     *API
	kubelet Source

	// Only List uses these.
	pods     map[podName]*describedPod
	failedAt time.Time

	tried     chan struct{} // closed once the API server has been asked
	markTried func()
	mu        sync.Mutex
	err       error // of the last request
}

// describedPod is a pod that holds devices.
type describedPod struct {
	devices  []string  // sorted
	metadata *Metadata // may be nil
	due      time.Time // when to ask again
}

// NewDescriber returns a describer of a source's pods.
func NewDescriber(api *API, kubelet Source) *Describer {
	tried := make(chan struct{})
	return &Describer{api: api, kubelet: kubelet, tried: tried, markTried: sync.OnceFunc(func() { close(tried) })}
}

// List is a [Source] in place of the kubelet's. If the API server fails, pods keep the metadata that they had.
func (d *Describer) List(ctx context.Context) ([]Allocation, error) {
	allocations, err := d.kubelet(ctx)
	if hasAnswered(allocations, err) {
		d.follow(allocations)
	}
	if d.mustAsk() {
		d.ask(ctx)
	}

	allocations = slices.Clone(allocations)
	for i, a := range allocations {
		allocations[i].Metadata = d.pods[a.podName()].metadata
	}
	return allocations, err
}

// Status is the [Source] named [MetadataSource]. It fails if List's last request did.
func (d *Describer) Status(ctx context.Context) ([]Allocation, error) {
	select {
	case <-d.tried:
		return nil, d.lastError()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *Describer) lastError() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

func (u User) podName() podName { return podName{namespace: u.Namespace, name: u.Pod} }

// follow forgets the pods that have gone. A new pod is due at once, and so is one with other devices than it had.
func (d *Describer) follow(allocations []Allocation) {
	devices := map[podName][]string{}
	for _, a := range allocations {
		devices[a.podName()] = append(devices[a.podName()], a.Device)
	}

	before := d.pods
	d.pods = make(map[podName]*describedPod, len(devices))
	for name, ids := range devices {
		slices.Sort(ids)
		pod := &describedPod{devices: ids}
		if known := before[name]; known != nil {
			pod.metadata = known.metadata
			if slices.Equal(known.devices, ids) {
				pod.due = known.due
			}
		}
		d.pods[name] = pod
	}
}

func (d *Describer) mustAsk() bool {
	select {
	case <-d.tried:
	default:
		return true // even with no pods, so that a missing right shows at the start
	}
	if d.lastError() != nil {
		return time.Since(d.failedAt) >= metadataRetry
	}
	for _, pod := range d.pods {
		if !time.Now().Before(pod.due) {
			return true
		}
	}
	return false
}

func (d *Describer) ask(ctx context.Context) {
	defer d.markTried()
	// A kubelet that hangs uses up ctx, which is no fault of the API server's.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), metadataTimeout)
	defer cancel()
	byName, err := d.api.listPods(ctx)

	d.mu.Lock()
	d.err = err
	d.mu.Unlock()
	if err != nil {
		d.failedAt = time.Now()
		return
	}

	for name, pod := range d.pods {
		if found := byName[name]; found != nil {
			pod.metadata = found
		}
		pod.due = time.Now().Add(metadataLifetime)
		if pod.metadata == nil {
			pod.due = time.Now().Add(metadataRetry)
		}
	}
}
