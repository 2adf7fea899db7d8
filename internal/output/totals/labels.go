package totals

import (
	"encoding/binary"

	dto "github.com/prometheus/client_model/go"
)

// LabelSets holds one copy of each set of labels. Ranks run the same kernels, and labels are most of a series' memory.
type LabelSets map[string][]*dto.LabelPair

// Share gives the series of t the copies that are held here, and keeps those of their labels that are new.
func (sets LabelSets) Share(t Totals) {
	var key []byte
	for _, samples := range t.samples {
		for _, s := range samples {
			key = key[:0]
			for _, pair := range s.now.GetLabel() {
				key = appendWithLength(key, pair.GetName())
				key = appendWithLength(key, pair.GetValue())
			}

			if known, found := sets[string(key)]; found {
				s.now.Label = known
			} else {
				sets[string(key)] = s.now.GetLabel()
			}
		}
	}
}

func appendWithLength(key []byte, s string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(s))), s...)
}
