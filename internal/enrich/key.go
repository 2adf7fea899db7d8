package enrich

import "strings"

// Key is how QUDA tells its kernels apart. Modeled work has one as its name.
type Key struct{ Volume, Name, Aux string }

func (k Key) String() string { return k.Volume + "\t" + k.Name + "\t" + k.Aux }

// ParseKey is the inverse of [Key.String]. Other text becomes the key's Name.
func ParseKey(s string) Key {
	if parts := strings.SplitN(s, "\t", 3); len(parts) == 3 {
		return Key{parts[0], parts[1], parts[2]}
	}
	return Key{Name: s}
}
