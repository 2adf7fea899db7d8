package totals

// ByWorkload returns each workload's series. Those that name none are under "".
func (t Totals) ByWorkload() map[string]Totals {
	cumulative := t.cumulative.byWorkload()
	parts := map[string]Totals{}
	for workload, samples := range t.samples.byWorkload() {
		parts[workload] = Totals{samples: samples, cumulative: cumulative[workload]}
	}
	return parts
}

// Only returns the series of one workload, and those that name none.
func (t Totals) Only(workload string) Totals {
	return Totals{samples: t.samples.only(workload), cumulative: t.cumulative.only(workload)}
}

func (s samplesByFamily) byWorkload() map[string]samplesByFamily {
	parts := map[string]samplesByFamily{}
	for family, samples := range s {
		for _, one := range samples {
			workload := groupKey(one.now, "workload")
			if parts[workload] == nil {
				parts[workload] = samplesByFamily{}
			}
			parts[workload][family] = append(parts[workload][family], one)
		}
	}
	return parts
}

func (s samplesByFamily) only(workload string) samplesByFamily {
	if s == nil {
		return nil
	}
	parts := s.byWorkload()
	kept := samplesByFamily{}
	kept.add(parts[""])
	if workload != "" {
		kept.add(parts[workload])
	}
	return kept
}
