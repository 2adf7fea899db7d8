// Package lists grows the slices that are indexed by an id.
package lists

// Lengthen appends zero values until a list has at least some length, and returns how many it has appended.
func Lengthen[T any](list *[]T, length int) (added int) {
	added = length - len(*list)
	if added <= 0 {
		return 0
	}
	*list = append(*list, make([]T, added)...)
	return added
}
