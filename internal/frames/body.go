package frames

import (
	"slices"
	"strings"
	"unsafe"
)

// strideShift places the words of one record above the count of records, in the first word of an array.
const strideShift = 32

// AppendArray appends a body of fixed-size records to a frame. There must be at least one.
func AppendArray[T any](frame []uint64, records []T) []uint64 {
	count := uint64(len(records))
	stride := uint64(unsafe.Sizeof(records[0])) / WordBytes

	frame = append(frame, count|stride<<strideShift)
	return append(frame, Words(records)...)
}

// ReadArray appends the fixed-size records of a body to records, and reports whether the body was well formed.
// A record that is longer than T has fields from a later release, which are skipped. A shorter one leaves the rest of
// T zero.
func ReadArray[T any](records []T, body []uint64) ([]T, bool) {
	count := int(uint32(body[0]))
	stride := int(body[0] >> strideShift)
	source := body[1:]
	if stride == 0 || count == 0 || count > len(source) || count*stride != len(source) {
		return records, false
	}

	first := len(records)
	records = slices.Grow(records, count)[:first+count]
	target := Words(records[first:])
	if len(target) == len(source) {
		copy(target, source)
		return records, true
	}

	clear(target)
	size := len(target) / count
	for i := range count {
		copy(target[i*size:][:size], source[i*stride:][:stride])
	}
	return records, true
}

// WidenArray returns a body whose records have a word of zero before their word at, if they have that word and at most
// so many. It returns any other body as it is.
func WidenArray(body []uint64, mostWords, at int) []uint64 {
	stride := int(body[0] >> strideShift)
	if stride <= at || stride > mostWords || (len(body)-1)%stride != 0 {
		return body
	}
	widened := []uint64{body[0] + 1<<strideShift}
	for record := range slices.Chunk(body[1:], stride) {
		widened = append(widened, record[:at]...)
		widened = append(widened, 0)
		widened = append(widened, record[at:]...)
	}
	return widened
}

// maxText is the most bytes of one string that a frame carries.
const maxText = 16 << 10

// AppendTexts ends a frame with NUL-terminated strings. It cuts off what does not fit.
func AppendTexts(frame []uint64, texts ...string) []uint64 {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = strings.ReplaceAll(cut(text, maxText), "\x00", `\x00`)
	}

	start := len(frame)
	room := max(0, (MaxWords-start)*WordBytes-1) // one byte is for the last NUL
	joined := cut(strings.Join(escaped, "\x00"), room)

	frame = append(frame, make([]uint64, len(joined)/WordBytes+1)...)
	copy(Bytes(frame[start:]), joined)
	return frame
}

func cut(text string, limit int) string { return text[:min(len(text), limit)] }

// Texts returns the NUL-terminated strings in words, but for empty ones.
func Texts(words []uint64) []string {
	return strings.FieldsFunc(string(Bytes(words)), func(r rune) bool { return r == 0 })
}
