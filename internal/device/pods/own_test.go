package pods

import (
	"context"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheExportersOwnClaimHoldsNoGPU(t *testing.T) {
	own := Allocation{Device: "GPU-0", User: User{Pod: "exporter"}, Claim: &Claim{}}
	another := Allocation{Device: "GPU-0", User: User{Pod: "train"}, Claim: &Claim{}}
	plugged := Allocation{Device: "GPU-1", User: User{Pod: "exporter"}}
	kubelet := func(context.Context) ([]Allocation, error) { return []Allocation{own, another, plugged}, nil }

	got := testkit.Must(WithoutClaimsOf("exporter", kubelet)(t.Context()))(t)
	testkit.Equal(t, "allocations", got, []Allocation{another, plugged})
}
