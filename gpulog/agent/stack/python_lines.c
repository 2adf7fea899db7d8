// Decodes a code object's table of lines. Each entry covers a run of instructions, and moves the line on from the last.
#include "stack/python.h"

struct table {
  struct gl_reader *reader;
  uintptr_t next;
  uintptr_t end;
};

struct entry {
  int64_t bytes;  // of instructions
  int64_t line_change;
  bool has_line;
};

static bool at_end(const struct table *table) { return table->next >= table->end || gl_read_failed(table->reader); }

static unsigned peek_byte(const struct table *table) {
  return at_end(table) ? 0 : (unsigned)gl_peek(table->reader, table->next, 1);
}

static unsigned take_byte(struct table *table) {
  const unsigned byte = peek_byte(table);
  table->next++;
  return byte;
}

// In 3.10 an entry is two bytes.
static struct entry take_pair(struct table *table) {
  enum { NO_LINE = -128 };
  const unsigned bytes = take_byte(table);
  const int8_t change = (int8_t)take_byte(table);
  if (change == NO_LINE) return (struct entry){.bytes = bytes};
  return (struct entry){.bytes = bytes, .line_change = change, .has_line = true};
}

// Six bits a byte, the lowest first. The number's own lowest bit is its sign.
static int64_t take_signed(struct table *table) {
  enum { BITS = 6, MORE = 1 << BITS };
  u64 number = 0;
  for (int shift = 0; shift < 32; shift += BITS) {
    const unsigned byte = take_byte(table);
    number |= (u64)(byte % MORE) << shift;
    if (!(byte & MORE)) break;
  }
  const int64_t size = (int64_t)(number >> 1);
  return number & 1 ? -size : size;
}

// From 3.11 an entry starts with the only one of its bytes whose top bit is set, which has its form and its length.
static struct entry take_location(struct table *table) {
  enum { STARTS_ENTRY = 0x80 };
  enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
  const unsigned first = take_byte(table);
  const unsigned form = first >> 3 & 15;
  struct entry entry = {.bytes = ((first & 7) + 1) * GL_PY_INSTRUCTION_BYTES, .has_line = form != NO_LOCATION};
  if (form == NO_COLUMNS || form == LONG_FORM) entry.line_change = take_signed(table);
  if (form > SAME_LINE && form < NO_COLUMNS) entry.line_change = form - SAME_LINE;

  while (!at_end(table) && !(peek_byte(table) & STARTS_ENTRY)) table->next++;  // the columns
  return entry;
}

uint32_t gl_python_line(struct gl_reader *reader, uintptr_t code, int64_t index) {
  const struct gl_python_layout *layout = &gl_python.layout;
  int64_t line = gl_peek_int(reader, code + layout->code_first_line);
  if (index < 0) return (uint32_t)line;

  const uintptr_t lines = gl_peek_word(reader, code + layout->code_lines);
  if (!gl_python_is(reader, lines, GL_PY_IS_BYTES)) return 0;
  const struct gl_python_data data = gl_python_bytes(reader, lines);
  struct table table = {.reader = reader, .next = data.start, .end = data.start + data.length};
  for (int64_t covered = 0; !at_end(&table);) {
    const struct entry entry = layout->minor == 10 ? take_pair(&table) : take_location(&table);
    line += entry.line_change;
    covered += entry.bytes;
    if (index * GL_PY_INSTRUCTION_BYTES < covered) return entry.has_line && line > 0 ? (uint32_t)line : 0;
  }
  return 0;
}
