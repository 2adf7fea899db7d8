package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

// story is what the events of one line have in common.
type story struct {
	kind    verdict.Kind
	job     jobKey
	detail  string // for a verdict across ranks, its text
	hasRank bool
}

// event is something that happened to a process, or a verdict across ranks.
type event struct {
	story
	at      int64 // in Unix nanoseconds
	isError bool

	rank    *verdict.Rank // of the process, with its stall or its crash; nil across ranks
	details []any         // of the process, for the log

	named []*verdict.Rank // those that a verdict across ranks names
}

// incidentLine is the first event of a story, and all the ranks that have had it.
type incidentLine struct {
	event
	ranks []*verdict.Rank
}

func (line *incidentLine) writeTo(log *slog.Logger) {
	v := line.verdict()
	fields := []any{"workload", line.job.workload}
	if line.job.id != "" {
		fields = append(fields, "job", line.job.id)
	}
	switch {
	case line.hasRank:
		fields = append(fields, "rank", line.rank.Name)
	case len(line.named) > 0:
		_, ranks, _ := strings.Cut(phrase.Ranks(verdict.Names(line.named)), " ")
		fields = append(fields, "rank", ranks)
	}
	fields = append(fields, line.details...)
	if len(line.ranks) > 1 {
		fields = append(fields, "processes", len(line.ranks))
	}

	level := slog.LevelWarn
	switch {
	case line.isError:
		level = slog.LevelError
	case line.kind == verdict.Recovered:
		level = slog.LevelInfo
	}
	log.Log(context.Background(), level, v.String(), fields...)
}

func (line *incidentLine) verdict() verdict.Verdict {
	job := &verdict.Job{ID: line.job.id, Workload: line.job.workload}
	seen := map[string]bool{}
	ranks := slices.DeleteFunc(slices.Clone(line.ranks), func(r *verdict.Rank) bool {
		isRepeat := r == nil || seen[r.Name]
		if !isRepeat {
			seen[r.Name] = true
		}
		return isRepeat
	})

	switch line.kind {
	case verdict.Crashed:
		return job.Crash(ranks)
	case verdict.Stalled:
		return job.Stall(ranks)
	case verdict.Recovered:
		return job.Recovery(ranks)
	default:
		return verdict.Verdict{Kind: line.kind, Text: line.detail}
	}
}
