// Reads from an object's .eh_frame where a frame keeps its return address. The tables are DWARF's call frame
// information: for each function, a small program whose instructions build a row of rules for each address.
//
// An unwinder such as libgcc's runs that program for every frame of every stack, and does not tell what it found. Here
// it runs once for each address. An instruction that is not understood ends the stack, so no frame is ever guessed.
#include "stack/native.h"

// DWARF's numbers for the registers.
#ifdef __aarch64__
enum { FRAME_POINTER = 29, STACK_POINTER = 31, RETURN_ADDRESS = 30 };
#else
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16 };
#endif

// Where a register is saved is an offset from the frame's top, which is negative, or one of these.
enum { UNCHANGED = 0, UNKNOWN = 1, AT_FRAME_POINTER = 2 };

struct row {
  u64 top_register;
  int64_t top_offset;
  bool top_is_saved;  // at that register and offset
  int64_t frame_pointer;
  int64_t return_address;
};

struct program {
  const uint8_t *next;
  uintptr_t address;  // from which the row holds
  u64 address_step;
  int64_t offset_step;
  struct row row;
  struct row initial;
  struct row remembered[4];
  size_t depth;
};

static u64 take_fixed(struct program *program, size_t bytes) {
  program->next += bytes;
  return gl_peek(NULL, (uintptr_t)program->next - bytes, bytes);
}

// LEB128: seven bits a byte, the lowest first.
static u64 take_number(struct program *program, bool has_sign) {
  u64 number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const u64 byte = take_fixed(program, 1);
    number |= (byte & 0x7f) << shift;
    if (byte & 0x80) continue;
    if (has_sign && byte & 0x40) number |= ~0x7fULL << shift;
    break;
  }
  return number;
}

static u64 take_unsigned(struct program *program) { return take_number(program, false); }
static int64_t take_signed(struct program *program) { return (int64_t)take_number(program, true); }

static void set_place(struct program *program, u64 number, int64_t place) {
  if (number == FRAME_POINTER) program->row.frame_pointer = place;
  if (number == RETURN_ADDRESS) program->row.return_address = place;
}

static void take_place(struct program *program, u64 number, bool has_sign) {
  const int64_t offset = (int64_t)take_number(program, has_sign) * program->offset_step;
  set_place(program, number, offset < 0 ? offset : UNKNOWN);
}

static void restore_place(struct program *program, u64 number) {
  set_place(program, number,
            number == FRAME_POINTER ? program->initial.frame_pointer : program->initial.return_address);
}

// Of all expressions, it knows the two that GCC writes for a function that aligns its stack.
static bool take_expression(struct program *program, bool of_top) {
  enum { FROM_FRAME_POINTER = 0x70 + FRAME_POINTER, DEREFERENCE = 0x06 };
  const u64 number = of_top ? 0 : take_unsigned(program);
  const u64 bytes = take_unsigned(program);
  const uint8_t *end = program->next + bytes;
  const bool from_frame_pointer = take_fixed(program, 1) == FROM_FRAME_POINTER;
  const int64_t offset = from_frame_pointer ? take_signed(program) : 0;
  const bool dereferences = program->next + 1 == end && *program->next == DEREFERENCE;
  const bool plain = program->next == end;
  program->next = end;

  if (!of_top) {
    set_place(program, number, from_frame_pointer && plain && !offset ? AT_FRAME_POINTER : UNKNOWN);
    return true;
  }
  program->row.top_register = FRAME_POINTER;
  program->row.top_offset = offset;
  program->row.top_is_saved = true;
  return from_frame_pointer && dereferences;
}

// The instructions, by their names in DWARF less DW_CFA_. The last three have an operand in their low six bits.
// clang-format off
enum {
  NOP = 0x00, ADVANCE_LOC1 = 0x02, ADVANCE_LOC2 = 0x03, ADVANCE_LOC4 = 0x04, OFFSET_EXTENDED = 0x05,
  RESTORE_EXTENDED = 0x06, REMEMBER_STATE = 0x0a, RESTORE_STATE = 0x0b, DEF_CFA = 0x0c, DEF_CFA_REGISTER = 0x0d,
  DEF_CFA_OFFSET = 0x0e, DEF_CFA_EXPRESSION = 0x0f, EXPRESSION = 0x10, OFFSET_EXTENDED_SF = 0x11,
  NEGATE_RA_STATE = 0x2d, GNU_ARGS_SIZE = 0x2e, ADVANCE_LOC = 0x40, OFFSET = 0x80, RESTORE = 0xc0,
};
// clang-format on

static bool run_on_top(struct program *program, unsigned operation) {
  if (operation != DEF_CFA_OFFSET) program->row.top_register = take_unsigned(program);
  if (operation != DEF_CFA_REGISTER) program->row.top_offset = (int64_t)take_unsigned(program);
  if (operation == DEF_CFA) program->row.top_is_saved = false;
  return !program->row.top_is_saved;
}

static bool run_on_state(struct program *program, unsigned operation) {
  if (program->depth == (operation == REMEMBER_STATE ? COUNT(program->remembered) : 0)) return false;
  if (operation == REMEMBER_STATE) program->remembered[program->depth++] = program->row;
  if (operation == RESTORE_STATE) program->row = program->remembered[--program->depth];
  return true;
}

// Reports whether it understood the instruction.
static bool run_instruction(struct program *program) {
  const unsigned byte = (unsigned)take_fixed(program, 1);
  const unsigned operation = byte < ADVANCE_LOC ? byte : byte & 0xc0;
  const unsigned operand = byte & 0x3f;
  switch (operation) {
    case ADVANCE_LOC:
      program->address += operand * program->address_step;
      return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
      program->address += take_fixed(program, 1U << (operation - ADVANCE_LOC1)) * program->address_step;
      return true;
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
      take_place(program, operation == OFFSET ? operand : take_unsigned(program), operation == OFFSET_EXTENDED_SF);
      return true;
    case RESTORE:
    case RESTORE_EXTENDED:
      restore_place(program, operation == RESTORE ? operand : take_unsigned(program));
      return true;
    case DEF_CFA:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
      return run_on_top(program, operation);
    case REMEMBER_STATE:
    case RESTORE_STATE:
      return run_on_state(program, operation);
    case DEF_CFA_EXPRESSION:
    case EXPRESSION:
      return take_expression(program, operation == DEF_CFA_EXPRESSION);
    case GNU_ARGS_SIZE:
      take_unsigned(program);
      return true;
    default:
      return operation == NOP || operation == NEGATE_RA_STATE;
  }
}

// Runs the rest of an entry, which starts with its length, as far as the row for an address.
static bool run(struct program *program, const uint8_t *entry, uintptr_t address) {
  const uint8_t *end = entry + 4 + gl_peek(NULL, (uintptr_t)entry, 4);
  while (program->next < end && program->address <= address) {
    if (!run_instruction(program)) return false;
  }
  return true;
}

// Reads the head of the entry that many functions share. Every compiler in use writes addresses in four bytes.
static bool take_common_head(struct program *program, const uint8_t *entry) {
  enum { LENGTH_ID_AND_VERSION = 9, FOUR_BYTES = 3, SIZE_BITS = 7 };
  const char *extras = (const char *)entry + LENGTH_ID_AND_VERSION;
  if (strcmp(extras, "zR") != 0 && strcmp(extras, "zPR") != 0 && strcmp(extras, "zPLR") != 0) return false;
  program->next = (const uint8_t *)extras + strlen(extras) + 1;
  program->address_step = take_unsigned(program);
  program->offset_step = take_signed(program);
  if (take_unsigned(program) != RETURN_ADDRESS) return false;

  const u64 extra_bytes = take_unsigned(program);
  program->next += extra_bytes;
  const unsigned address_encoding = program->next[-1];  // what the R stands for
  return (address_encoding & SIZE_BITS) == FOUR_BYTES;
}

static bool find_row(const uint8_t *entry, uintptr_t address, struct row *row) {
  const uint8_t *common = entry + 4 - gl_peek(NULL, (uintptr_t)entry + 4, 4);
  struct program program = {0};
  if (!take_common_head(&program, common) || !run(&program, common, address)) return false;
  program.initial = program.row;

  program.next = entry + 8;
  program.address = (uintptr_t)program.next;
  program.address += (uintptr_t)(int32_t)take_fixed(&program, 4);
  const u64 function_bytes = take_fixed(&program, 4);
  const u64 extra_bytes = take_unsigned(&program);
  program.next += extra_bytes;
  if (address - program.address >= function_bytes || !run(&program, entry, address)) return false;
  *row = program.row;
  return true;
}

// .eh_frame_hdr, in the one form that linkers write. Offsets count from its start.
struct index {
  uint8_t version_and_encodings[4];
  int32_t entries;
  uint32_t count;
  struct {
    int32_t start;
    int32_t entry;
  } functions[];  // in order
};

// Returns the entry of the last function that starts at or before an address, or null.
static const uint8_t *find_entry(const struct gl_object *object, uintptr_t address) {
  const struct index *index = NULL;
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    if (segment->p_type == PT_GNU_EH_FRAME) index = (const void *)(object->address + segment->p_vaddr);
  }
  if (!index || memcmp(index->version_and_encodings, "\x01\x1b\x03\x3b", 4) != 0) return NULL;

  size_t before = 0;
  for (size_t after = index->count; before < after;) {
    const size_t middle = (before + after) / 2;
    if (index->functions[middle].start <= (intptr_t)(address - (uintptr_t)index)) {
      before = middle + 1;
    } else {
      after = middle;
    }
  }
  return before ? (const uint8_t *)index + index->functions[before - 1].entry : NULL;
}

static bool fits_rule(int64_t bytes) { return bytes >= 0 && bytes % 8 == 0 && bytes / 8 < 1 << GL_RULE_BITS; }

union gl_rule gl_native_rule(const struct gl_object *object, uintptr_t address) {
  const union gl_rule last = {.known = true};
  const uint8_t *entry = find_entry(object, address);
  struct row row;
  if (!entry || !find_row(entry, address, &row)) return last;
  if (row.top_register != STACK_POINTER && row.top_register != FRAME_POINTER) return last;
  if (row.top_is_saved != (row.frame_pointer == AT_FRAME_POINTER)) return last;

  const int64_t top = row.top_is_saved ? -row.top_offset : row.top_offset;
  const int64_t frame_pointer = row.top_is_saved ? 0 : -row.frame_pointer;
  if (!fits_rule(top) || !fits_rule(-row.return_address) || !fits_rule(frame_pointer)) return last;
  return (union gl_rule){
      .top = top / 8,
      .return_address = -row.return_address / 8,
      .frame_pointer = frame_pointer / 8,
      .variable = row.top_register == FRAME_POINTER,
      .realigned = row.top_is_saved,
      .known = true,
  };
}
