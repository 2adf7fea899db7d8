package gpulog

// Tally is what a site logged while a recording kept only sums.
type Tally struct {
	Site      uint64 // its id
	Records   uint64
	NonFinite uint64  // how many of the records had no usable value
	Value     float64 // a gauge's last value, or the sum of another site's values
	Alike     uint8   // 1 if the values all lie in one bucket of a histogram, so that their mean stands for each
	_         [7]byte
}

// Mean returns the mean value of a tally whose values are alike. It is finite.
func (t *Tally) Mean() float64 { return t.Value / float64(t.Records) }

var tallyRules = rules[Tally]{valid: (*Tally).valid, fold: foldTallies, pooled: true}

func (t *Tally) valid(p *Process) bool {
	return p.Sites[t.Site] != nil && (t.Alike == 0 || isFinite(t.Mean()))
}

func foldTallies(t *totals, tallies []Tally, p *Process) {
	for _, tally := range tallies {
		site := t.from.site(p.Sites[tally.Site])
		if tally.Alike != 0 && site.Kind.hasHistogram() {
			site.addAlike(t, tally.Records, tally.Value)
		} else {
			site.add(t, tally)
		}
	}
}

func (k SiteKind) hasHistogram() bool { return k == Value || k == Timer }

// add takes in a later tally of the same site.
func (t *Tally) add(later Tally, kind SiteKind) {
	t.Records += later.Records
	t.NonFinite += later.NonFinite

	hasValue := later.Records > later.NonFinite
	switch {
	case kind != Gauge:
		t.Value += later.Value
	case hasValue:
		t.Value = later.Value
	}
}

// Tally sums up the log's records. A counter's negative steps count with the values that are not finite.
func (l *Log) Tally() Tally {
	kind := l.Site.Kind
	t := Tally{Site: l.Site.ID, Records: uint64(l.Len())}
	if !kind.Numeric() {
		return t
	}

	var buffer [warpSize]float64
	for _, value := range l.Numbers(&buffer) {
		switch {
		case !isFinite(value), value < 0 && kind == Counter:
			t.NonFinite++
		case kind == Gauge:
			t.Value = value
		default:
			t.Value += value
		}
	}
	return t
}

// isFinite relies on an infinity or a NaN less itself being a NaN.
func isFinite(value float64) bool { return value-value == 0 }
