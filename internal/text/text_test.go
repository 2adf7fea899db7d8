package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPrintable(t *testing.T) {
	for in, want := range map[string]string{
		`plain "é" \n`:   `plain "é" \n`,
		"a\nb\r\tc":      `a\nb\r\tc`,
		"\x1b[2J":        `\x1b[2J`,
		"bad\xff\xc3":    `bad\xff\xc3`,
		"\u202eflipped":  `\u202eflipped`,
		"\u009b\u2028ok": `\u009b\u2028ok`,
	} {
		if got := Printable(in); got != want {
			t.Errorf("Printable(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzLabel(f *testing.F) {
	f.Add(strings.Repeat("é", 200))
	f.Add(strings.Repeat("\x00", 40))
	f.Fuzz(func(t *testing.T, s string) {
		got := Label(s)
		if !utf8.ValidString(got) || utf8.RuneCountInString(got) > MaxLabel || strings.ContainsFunc(got, unprintable) {
			t.Errorf("Label(%q) = %q", s, got)
		}
		if got == Label(s+"x") {
			t.Errorf("%q and a longer text share the label %q", s, got)
		}
	})
}
