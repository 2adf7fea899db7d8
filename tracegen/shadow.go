package tracegen

import "unsafe"

// shadow keeps a T for each byte of one thread block's shared memory that was touched. Its zero value is empty.
type shadow[T any] struct {
	pages map[uint32]*[pageBytes]T

	last       *[pageBytes]T // spares a look-up for most bytes
	lastNumber uint32
}

const (
	pageBytes = 16
	// mapEntryBytes is about what a map takes for a key and a value of one word each.
	mapEntryBytes = 40
)

// at returns a byte's T, which starts as zero.
func (s *shadow[T]) at(address uint64) *T {
	number := uint32(address) / pageBytes
	if s.last == nil || s.lastNumber != number {
		s.last = s.page(number)
		s.lastNumber = number
	}
	return &s.last[address%pageBytes]
}

func (s *shadow[T]) page(number uint32) *[pageBytes]T {
	page := s.pages[number]
	if page != nil {
		return page
	}
	if s.pages == nil {
		s.pages = map[uint32]*[pageBytes]T{}
	}
	page = new([pageBytes]T)
	s.pages[number] = page
	return page
}

func (s *shadow[T]) bytes() int {
	page := int(unsafe.Sizeof(*s.last))
	return len(s.pages) * (page + page/8 + mapEntryBytes) // the allocator rounds up
}
