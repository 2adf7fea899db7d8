package frames

import "strings"

// Site is a site's dictionary entry, with its codes as plain numbers. gpulog.Site gives them their meaning.
type Site struct {
	ID           uint64
	Line         uint32
	Level, Kind  uint8
	Fields       []uint64 // each is a gpulog.Field
	File, Format string
}

// siteHead is how the body of a site's entry starts. The fields follow, and then the file and the format.
type siteHead struct {
	id          uint64
	line        uint32
	level, kind uint8
	fields      uint16
}

const siteHeadWords = 2

// Entry returns the site's frame, sealed as it lies in a dictionary.
func (s Site) Entry() []uint64 {
	head := siteHead{id: s.ID, line: s.Line, level: s.Level, kind: s.Kind, fields: uint16(len(s.Fields))}

	frame := make([]uint64, HeadWords)
	frame = append(frame, Words(One(&head))...)
	frame = append(frame, s.Fields...)
	frame = AppendTexts(frame, s.File, s.Format)
	Seal(frame, 0, SiteEntry, 0)
	return frame
}

// ReadSite decodes the body of a site's entry, and reports whether it was well formed. Fields points into body.
func ReadSite(body []uint64) (Site, bool) {
	if len(body) < siteHeadWords {
		return Site{}, false
	}
	head := At[siteHead](Bytes(body))
	rest := body[siteHeadWords:]
	if int(head.fields) > len(rest) {
		return Site{}, false
	}

	file, afterFile, _ := strings.Cut(string(Bytes(rest[head.fields:])), "\x00")
	format, _, terminated := strings.Cut(afterFile, "\x00")
	site := Site{
		ID:     head.id,
		Line:   head.line,
		Level:  head.level,
		Kind:   head.kind,
		Fields: rest[:head.fields],
		File:   file,
		Format: format,
	}
	return site, terminated
}
