package frames_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestVectors(t *testing.T) {
	input, want := testkit.Vectors(t)

	var got strings.Builder
	for line := range strings.Lines(input) {
		var numbers []uint64 // the position, the kind, the body's length, and the body
		for field := range strings.FieldsSeq(line) {
			numbers = append(numbers, testkit.Must(strconv.ParseUint(field, 16, 64))(t))
		}
		frame := append(make([]uint64, frames.HeadWords), numbers[3:]...)
		frames.Seal(frame, numbers[0], frames.Kind(numbers[1]), 0)
		fmt.Fprintf(&got, "%016x %016x\n", frame[0], frame[1])
	}
	testkit.Equal(t, "frames", got.String(), want)
}

func TestASiteIsReadBackUnlessItWasCut(t *testing.T) {
	site := frames.Site{ID: 7, Line: 12, Level: 1, Kind: 5, Fields: []uint64{3, 4}, File: "k.cu", Format: "x=%d y=%d"}
	body := frames.Body(site.Entry())

	got, ok := frames.ReadSite(body)
	testkit.Equal(t, "well formed", ok, true)
	testkit.Equal(t, "site", got, site)

	for words := range len(body) {
		if _, ok := frames.ReadSite(body[:words]); ok {
			t.Errorf("the first %d of %d words pass for a site", words, len(body))
		}
	}
}

func TestArraysOfOtherReleases(t *testing.T) {
	read := func(body []uint64) [][2]uint64 {
		records, _ := frames.ReadArray([][2]uint64{{9, 9}}[:0], body)
		return records
	}
	shorter := frames.AppendArray(nil, []uint64{1, 2})
	longer := frames.AppendArray(nil, [][3]uint64{{1, 2, 3}, {4, 5, 6}})

	testkit.Equal(t, "shorter records", read(shorter), [][2]uint64{{1, 0}, {2, 0}})
	testkit.Equal(t, "longer records", read(longer), [][2]uint64{{1, 2}, {4, 5}})
	testkit.Equal(t, "records in a cut array", len(read(longer[:4])), 0)
}
