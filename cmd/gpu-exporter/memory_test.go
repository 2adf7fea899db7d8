package main

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheMemoryLimitSetsGosAndThePool(t *testing.T) {
	const (
		mebibyte = 1 << 20
		none     = math.MaxInt64
	)
	for name, c := range map[string]struct {
		args          []string
		variable      string
		users         string // GOMEMLIMIT
		before, after int64  // Go's limit
		poolMiB       int64
	}{
		"no command":      {before: none, after: 102 * mebibyte, poolMiB: 54},
		"run":             {args: []string{"run", "--", "true"}, before: none, after: 409 * mebibyte, poolMiB: 238},
		"from Kubernetes": {variable: "268435456", before: none, after: 204 * mebibyte, poolMiB: 115},
		"the flag wins": {
			args: []string{"--memory.limit=64MiB"}, variable: "1", before: none, after: 51 * mebibyte, poolMiB: 23,
		},
		"too small":        {variable: "1", before: none, after: 28 * mebibyte, poolMiB: 9},
		"no limit":         {variable: "0", before: none, after: none},
		"the user's, less": {users: "52MiB", before: 52 * mebibyte, after: 52 * mebibyte, poolMiB: 23},
		"the user's, off":  {users: "off", before: none, after: none, poolMiB: 54},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GPU_EXPORTER_MEMORY_LIMIT", c.variable)
			t.Setenv("GOMEMLIMIT", c.users)
			testkit.LimitMemory(t, 0)
			defer debug.SetMemoryLimit(debug.SetMemoryLimit(c.before))

			_, _, err := parse(c.args)
			testkit.Check(t, err)
			testkit.Equal(t, "Go's limit in MiB", debug.SetMemoryLimit(-1)/mebibyte, c.after/mebibyte)
			testkit.Equal(t, "the pool in MiB", quota.Pool()/mebibyte, c.poolMiB)
		})
	}
}

func TestABadMemoryLimit(t *testing.T) {
	for _, size := range []string{"much", "-1", "128Mi"} {
		_, _, err := parse([]string{"--memory.limit=" + size})
		if err == nil {
			t.Fatalf("%s was taken", size)
		}
		testkit.Contains(t, err.Error(), "such as 128MiB")
	}
}
