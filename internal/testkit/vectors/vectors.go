// Package vectors reads the cases in testdata that the Go code and libgpulog must both pass.
package vectors

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func read(t testing.TB, name string) []byte {
	return testkit.Must(os.ReadFile(testkit.Path("testdata", name)))(t)
}

func cases[T any](t testing.TB, name string) []T {
	var file struct{ Cases []T }
	testkit.Check(t, json.Unmarshal(read(t, name), &file))
	if len(file.Cases) == 0 {
		t.Fatalf("%s has no cases", name)
	}
	return file.Cases
}

// Command is how a process was started, and the facts that follow from it.
type Command struct {
	Name       string
	Args       []string
	ParentArgs []string `json:"parent_args"`
	Env        []string
	Facts      map[string]string
}

// Commands returns the cases of commands.json.
func Commands(t testing.TB) []Command { return cases[Command](t, "commands.json") }

// Terminated joins texts as procfs does, each with a NUL after it.
func Terminated(texts []string) string {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString(text + "\x00")
	}
	return all.String()
}

// Statuses returns the sentence for each status of libgpulog.
func Statuses(t testing.TB) map[int]string {
	sentences := map[int]string{}
	for line := range strings.Lines(string(read(t, "statuses.txt"))) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		number, sentence, _ := strings.Cut(strings.TrimSpace(line), " ")
		sentences[testkit.Must(strconv.Atoi(number))(t)] = sentence
	}
	return sentences
}
