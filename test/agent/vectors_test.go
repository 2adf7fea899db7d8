package agent

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

func TestCommandVectors(t *testing.T) {
	for _, c := range vectors.Commands(t) {
		own := testkit.File(t, "own", vectors.Terminated(c.Args))
		parent := testkit.File(t, "parent", vectors.Terminated(c.ParentArgs))
		environment := testkit.File(t, "environment", vectors.Terminated(c.Env))
		output := testkit.Output(t, unit(t, nil, "command_facts", own, parent, environment))

		facts := map[string]string{}
		for _, pair := range strings.FieldsFunc(output, func(r rune) bool { return r == 0 }) {
			key, value, _ := strings.Cut(pair, "=")
			facts[key] = value
		}
		testkit.Equal(t, c.Name, facts, c.Facts)
	}
}

func TestBudgetVectors(t *testing.T) {
	for _, c := range vectors.Budgets(t) {
		t.Run(c.Name, func(t *testing.T) {
			dir := c.Folder(t)
			env := []string{"GPULOG_BUDGET=" + c.Budget}
			request := strings.Fields(fmt.Sprint(c.WantedBytes, c.FlexibleBytes, c.Halvings, c.Share, c.SpareBytes, c.Optional))
			output := testkit.Output(t, unit(t, env, "admit", append([]string{dir}, request...)...))

			_, answer, _ := strings.Cut(output, "admitted ")
			granted, _ := strconv.ParseInt(strings.TrimSpace(answer), 10, 64) // 0 if it was refused
			c.Check(t, dir, granted)
			testkit.Equal(t, "a bad budget", strings.Contains(output, "GPULOG_BUDGET must be"), c.BadBudget)
		})
	}
}

func TestStatusVectors(t *testing.T) {
	for status, sentence := range vectors.Statuses(t) {
		testkit.Equal(t, "a sentence", testkit.Output(t, unit(t, nil, "status", strconv.Itoa(status))), sentence)
	}
}
