package limit_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestInputMayReachTheLimitButNotPassIt(t *testing.T) {
	full := strings.Repeat("a", 1024)
	for input, fault := range map[string]string{full: "<nil>", full + "b": "it is over the limit of 1 KiB"} {
		got, err := io.ReadAll(limit.NewReader(strings.NewReader(input), len(full), "it"))
		testkit.Equal(t, "what was read", string(got), full)
		testkit.Equal(t, "the error", fmt.Sprint(err), fault)
	}
}

func TestARenewedReaderGoesOn(t *testing.T) {
	record := make([]byte, 1<<20)
	r := limit.NewReader(testkit.Endless("", "a"), len(record), "a record")
	for range 3 {
		r.Renew()
		testkit.Must(io.ReadFull(r, record))(t)
	}

	_, err := r.Read(record)
	testkit.Contains(t, fmt.Sprint(err), "a record is over the limit of 1 MiB")
	r.Renew()
	_, err = r.Read(record)
	testkit.Equal(t, "the error stays", err != nil, true)
}

func TestALineMayReachTheLimitButNotPassIt(t *testing.T) {
	full := strings.Repeat("a", 1024)
	good := "b\n" + full + "\r" + full + "\r\n"
	got := testkit.Must(io.ReadAll(limit.Lines(strings.NewReader(good+full), len(full))))(t)
	testkit.Equal(t, "what was read", string(got), good+full)

	got, err := io.ReadAll(limit.Lines(strings.NewReader(good+full+"a\nc\n"), len(full)))
	testkit.Contains(t, fmt.Sprint(err), "a line is over the limit of 1 KiB")
	testkit.Equal(t, "what was read", string(got), good+full+"a")
}
