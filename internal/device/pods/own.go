package pods

import (
	"context"
	"slices"
)

// WithoutClaimsOf leaves one pod's DRA claims out of a source. It is for the exporter's own pod, whose claim with admin
// access takes no GPU from anyone, though the kubelet lists it like any other.
func WithoutClaimsOf(pod string, source Source) Source {
	return func(ctx context.Context) ([]Allocation, error) {
		all, err := source(ctx)
		return slices.DeleteFunc(all, func(a Allocation) bool { return a.Claim != nil && a.Pod == pod }), err
	}
}
