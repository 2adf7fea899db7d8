package main

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestListsAsPeopleTypeThem(t *testing.T) {
	got := splitAtCommas([]string{"example.com/a, example.com/b,", " example.com/c\r"})
	testkit.Equal(t, "items", got, []string{"example.com/a", "example.com/b", "example.com/c"})
}
