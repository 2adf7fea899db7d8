package quota_test

import (
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	pool    = 100_000
	percent = pool / 100
)

// fill returns an account that has taken all that its use can get.
func fill(t *testing.T, use quota.Use) *quota.Account {
	a := &quota.Account{Use: use}
	t.Cleanup(a.Close)
	for a.Take(percent) {
	}
	return a
}

func TestWithNoPoolThereIsAlwaysRoom(t *testing.T) {
	a := quota.Account{Use: quota.Attributes}
	testkit.Equal(t, "taken", []bool{a.Take(1 << 40), a.TakeShare(1 << 40)}, []bool{true, true})
	testkit.Equal(t, "held", quota.Held(quota.Attributes), 2<<40)

	a.Close()
	testkit.Equal(t, "held once it is closed", quota.Held(quota.Attributes), 0)
}

func TestARefusalChangesNothing(t *testing.T) {
	testkit.LimitMemory(t, pool)
	a := quota.Account{Use: quota.Names}
	testkit.Equal(t, "taken", []bool{a.Take(pool), a.TakeShare(pool)}, []bool{false, false})
	testkit.Equal(t, "held", quota.Held(quota.Names), 0)
}

func TestDetailLeavesRoomForTotals(t *testing.T) {
	testkit.LimitMemory(t, pool)
	for use := range quota.Processes {
		fill(t, use)
	}
	testkit.Equal(t, "series get a tenth", fill(t, quota.Series).Bytes() >= 10*percent, true)
}

func TestInAnyOrderEachUseGetsSomeAndTheSumIsBounded(t *testing.T) {
	for first := range quota.Uses {
		for _, step := range []quota.Use{1, 3, 7, 9} { // each reaches all ten uses
			t.Run(first.String(), func(t *testing.T) {
				watch := testkit.WatchMemory(t, pool)
				for i := range quota.Uses {
					use := (first + i*step) % quota.Uses
					testkit.Equal(t, use.String()+" got some", fill(t, use).Bytes() > 0, true)
				}
				if held := watch.Held(); held > pool+20*percent {
					t.Errorf("%d bytes are held", held)
				}
			})
		}
	}
}

func TestSharesEvenOut(t *testing.T) {
	testkit.LimitMemory(t, pool)
	owners := slices.Repeat([]quota.Account{{Use: quota.Lineage}}, 8)
	for range 200 {
		for i := range owners {
			owners[i].Close()
			owners[i].Force(owners[i].Share())
		}
	}

	newcomer := quota.Account{Use: quota.Lineage}
	testkit.Equal(t, "a newcomer has room", newcomer.Share() > owners[0].Bytes()/4, true)
	first := float64(owners[0].Bytes())
	for i := range owners {
		testkit.Near(t, "a share", float64(owners[i].Bytes()), first, 0.05)
		owners[i].Close()
	}
}
