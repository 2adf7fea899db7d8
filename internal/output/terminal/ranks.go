package terminal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

// rankRow is a rank in the table of ranks.
type rankRow struct {
	*verdict.Rank
	job     *verdict.Job
	waiting float64
	state   string
}

// rankTable shows the ranks of the jobs that have several.
func (d diagnosis) rankTable(s Screen) *table {
	jobs := slices.DeleteFunc(slices.Clone(d.jobs), func(j *verdict.Job) bool { return len(j.Numbered()) < 2 })
	blamed := verdict.Blamed(d.verdicts)
	rows := rankRows(jobs, blamed)

	table := newTable("JOB", "RANK", "COMPUTE", "WAITING", "STATE")
	table.rowsAre = "ranks"
	if len(rows) > rankTableRows(s) {
		sortByInterest(rows, blamed)
		if len(jobs) == 1 {
			table.notes = append(table.notes, medianNote(jobs[0]))
		}
	}
	for _, row := range rows {
		job := ""
		if len(jobs) > 1 {
			job = row.job.Name()
		}
		table.add(job, row.Name, rankTime(row.job, row.Compute()), rankTime(row.job, row.waiting), cmp.Or(row.state, "-"))
	}

	if slices.ContainsFunc(jobs, (*verdict.Job).WaitingHasGraphs) {
		table.notes = append(table.notes, "WAITING includes the whole time of graphs that may hold collectives.")
	}
	if len(jobs) > 0 && jobs[0].Period > 0 {
		table.notes = append(table.notes, fmt.Sprintf("The ranks' times are of the last %.0f s.", jobs[0].Period.Seconds()))
	}
	return table
}

// rankTableRows has room for the ranks of one node.
func rankTableRows(s Screen) int {
	const (
		fewest = 3
		most   = 8
	)
	if s.Rows <= 0 {
		return most
	}
	return min(max(fewest, s.Rows/5), most)
}

func rankRows(jobs []*verdict.Job, blamed map[*verdict.Rank]verdict.Kind) []rankRow {
	var rows []rankRow
	for _, j := range jobs {
		waiting := j.Waiting()
		for _, r := range j.Numbered() {
			rows = append(rows, rankRow{Rank: r, job: j, waiting: waiting(r), state: r.State(blamed)})
		}
	}
	return rows
}

// sortByInterest puts first the ranks that verdicts name, and then those that wait least.
func sortByInterest(rows []rankRow, blamed map[*verdict.Rank]verdict.Kind) {
	order := func(row rankRow) verdict.Kind {
		if kind, isBlamed := blamed[row.Rank]; isBlamed {
			return kind
		}
		return verdict.Recovered // the last kind, which names nobody
	}
	slices.SortStableFunc(rows, func(a, b rankRow) int {
		return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a.waiting, b.waiting))
	})
}

func medianNote(j *verdict.Job) string {
	var computing, waiting []float64
	waitingOf := j.Waiting()
	for _, r := range j.Numbered() {
		computing = append(computing, r.Compute())
		waiting = append(waiting, waitingOf(r))
	}
	return fmt.Sprintf("The median of %d ranks: COMPUTE %s, WAITING %s.",
		len(waiting), rankTime(j, totals.Median(computing)), rankTime(j, totals.Median(waiting)))
}

func rankTime(j *verdict.Job, seconds float64) string {
	return marked(timeOf(seconds), j.Estimated && seconds > 0)
}
