package lists_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/lists"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestLengthen(t *testing.T) {
	list := []int{7, 8, 9}[:1]
	testkit.Equal(t, "added", lists.Lengthen(&list, 3), 2)
	testkit.Equal(t, "added to one that is long enough", lists.Lengthen(&list, 2), 0)
	testkit.Equal(t, "the list", list, []int{7, 0, 0})
}
