package codes

import (
	"fmt"
	"testing"
)

func checkCount[T ~uint8](t *testing.T, count T) {
	t.Helper()
	if fmt.Sprint(count-1) == "unknown" || fmt.Sprint(count) != "unknown" {
		t.Errorf("%T does not have %d values", count, count)
	}
}

func TestEachCountFollowsTheLastNamedValue(t *testing.T) {
	checkCount(t, WorkKinds)
	checkCount(t, Directions)
	checkCount(t, MemoryKinds)
	checkCount(t, Reasons)
}
