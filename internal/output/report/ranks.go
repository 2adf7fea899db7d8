package report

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

// Ranks shows those of the jobs that have several.
func (r *Report) Ranks() *Table {
	jobs := slices.DeleteFunc(slices.Clone(r.jobs), func(j *verdict.Job) bool { return len(j.Numbered()) < 2 })
	blamed := verdict.Blamed(r.verdicts)
	rows := rankRows(jobs, blamed)

	table := newTable("Ranks", "JOB", "RANK", "COMPUTE", "WAITING", "STATE")
	table.RowsAre = "ranks"
	if len(rows) > r.options.MostRanks {
		sortByInterest(rows, blamed)
		if len(jobs) == 1 {
			table.Notes = append(table.Notes, medianNote(jobs[0]))
		}
	}
	for _, row := range rows {
		var job Cell
		if verdict.CountWorking(r.jobs) > 1 || len(jobs) > 1 {
			job = name(row.job.Name())
		}
		state := words(cmp.Or(row.state, Nothing))
		table.add(job, numeral(row.Name), rankTime(row.job, row.Compute()), rankTime(row.job, row.waiting), state)
	}

	if slices.ContainsFunc(jobs, (*verdict.Job).WaitingHasGraphs) {
		table.Notes = append(table.Notes, "WAITING includes the whole time of graphs that may hold collectives.")
	}
	if len(jobs) > 0 && jobs[0].Period > 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("The ranks' times are of the last %.0f s.", jobs[0].Period.Seconds()))
	}
	return table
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
		len(waiting), rankTime(j, totals.Median(computing)).Text, rankTime(j, totals.Median(waiting)).Text)
}

func rankTime(j *verdict.Job, seconds float64) Cell {
	return figure(seconds, timeOf).marked(j.Estimated && seconds > 0)
}
