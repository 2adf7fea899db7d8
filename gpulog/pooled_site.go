package gpulog

import "unsafe"

// pooledSite finds the tallies of one of a pool's sites.
type pooledSite struct {
	*Site
	mixed  int           // the place of the tally that is not by bucket, or noPlace
	alike  map[int32]int // the places of the others, by bucket
	recent *recentPlaces // nil until it has one of those
}

const noPlace = -1

// recentPlaces spares nearly every value the map. It is indexed by the low bits of the bucket.
type recentPlaces [512]struct {
	bucket int32
	place  int32 // plus 1, so that 0 is none
}

func (s *pooledSite) newTally(t *totals, alike uint8) (place int) {
	t.take(bytesOfSum[Tally]())
	t.Tallies = append(t.Tallies, Tally{Site: s.ID, Alike: alike})
	return len(t.Tallies) - 1
}

func (s *pooledSite) add(t *totals, tally Tally) {
	if s.mixed == noPlace {
		s.mixed = s.newTally(t, 0)
	}
	t.Tallies[s.mixed].add(tally, s.Kind)
}

func (s *pooledSite) bucketOf(value float64) int32 {
	if s.Kind == Timer {
		value /= 1e9 // its histogram is of seconds
	}
	return bucketOf(value)
}

// addValues is the hot path for a site that has a histogram.
func (s *pooledSite) addValues(t *totals, values []float64) {
	for _, value := range values {
		bucket := s.bucketOf(value)
		if s.recent != nil {
			known := s.recent[int(bucket)&(len(s.recent)-1)]
			if known.bucket == bucket && known.place != 0 && t.Tallies[known.place-1].addAlike(1, value) {
				continue
			}
		}

		if isFinite(value) {
			s.addAlike(t, 1, value)
		} else {
			s.add(t, Tally{Records: 1, NonFinite: 1})
		}
	}
}

// addAlike adds finite values that lie in one bucket.
func (s *pooledSite) addAlike(t *totals, records uint64, sum float64) {
	bucket := s.bucketOf(sum / float64(records))
	place, found := s.alike[bucket]
	if !found || !t.Tallies[place].addAlike(records, sum) {
		if t.room.left < forBuckets {
			t.room.shed++
			s.add(t, Tally{Records: records, Value: sum})
			return
		}
		place = s.newTally(t, 1)
		s.alike[bucket] = place
		t.Tallies[place].addAlike(records, sum)
	}

	if s.recent == nil {
		s.recent = &recentPlaces{}
		t.take(int(unsafe.Sizeof(*s.recent)))
	}
	known := &s.recent[int(bucket)&(len(s.recent)-1)]
	known.bucket = bucket
	known.place = int32(place) + 1
}

// addAlike adds values of the tally's bucket, unless their sum would then not be finite.
func (t *Tally) addAlike(records uint64, sum float64) (added bool) {
	if !isFinite(t.Value + sum) {
		return false
	}
	t.Records += records
	t.Value += sum
	return true
}
