package gpulog

// Steps are those that were inferred from [Rhythm] records while a recording kept only sums.
type Steps struct {
	Count       uint64
	Nanoseconds int64
}

// Add adds more steps, and their time.
func (s *Steps) Add(more Steps) {
	s.Count += more.Count
	s.Nanoseconds += more.Nanoseconds
}

var stepsRules = rules[Steps]{valid: (*Steps).valid, fold: foldSteps, pooled: true, onlyInRecordings: true}

func (s *Steps) valid(*Process) bool {
	return s.Count < maxElapsed && s.Nanoseconds >= 0 && s.Nanoseconds < maxElapsed
}

func foldSteps(t *totals, records []Steps, _ *Process) {
	sum := indexOf[struct{}](t, &t.Steps).at(struct{}{}, Steps{})
	for _, s := range records {
		sum.Add(s)
	}
}
