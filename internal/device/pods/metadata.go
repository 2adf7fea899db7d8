package pods

// Metadata is what the API server says of a pod. Its text is fit for labels, and it is never changed.
type Metadata struct {
	UID      string
	Workload string
	Labels   map[string]string // all of them, by their keys in Kubernetes
}
