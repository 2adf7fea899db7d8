// Names native functions from the symbols in their object's file, so a program need not export them.
#include <fcntl.h>
#include <limits.h>

#include "stack/native.h"

// An object past either limit gets offsets in place of names.
enum { MOST_OBJECTS = 128, MOST_FUNCTIONS = 1 << 20 };

// Sorting a large library's functions would hold up a launch for longer than searching them ever does.
struct function {
  uint32_t start;
  uint32_t bytes;
  uint32_t name;  // its offset among the names
};

struct symbols {
  const void *object;  // its segments
  off_t names;         // their offset in the file
  struct function *functions;
  size_t count;
};

static struct {
  struct symbols objects[MOST_OBJECTS];
  size_t object_count;
  size_t function_count;
} state GL_STATE;

static bool read_at(int file, void *to, size_t bytes, u64 offset) {
  return pread(file, to, bytes, (off_t)offset) == (ssize_t)bytes;
}

static bool file_has(int file, u64 offset, const void *loaded, size_t bytes) {
  char *copy = malloc(bytes);
  const bool same = copy && read_at(file, copy, bytes, offset) && !memcmp(copy, loaded, bytes);
  free(copy);
  return same;
}

// A file may have been replaced since it was loaded. Its notes hold the id of its build.
static bool is_file_of(const struct gl_object *object, int file, ElfW(Ehdr) * header) {
  if (!read_at(file, header, sizeof *header, 0)) return false;
  if (!file_has(file, header->e_phoff, object->segments, object->segment_count * sizeof *object->segments))
    return false;
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    const void *loaded = (const void *)(object->address + segment->p_vaddr);
    const bool has_notes = segment->p_type == PT_NOTE && gl_object_holds(object, loaded);
    if (has_notes && !file_has(file, segment->p_offset, loaded, segment->p_filesz)) return false;
  }
  return true;
}

static bool read_section(int file, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section) {
  return read_at(file, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

// Returns the full table of symbols, or else that of the exported ones. Its size is 0 if there is neither.
static ElfW(Shdr) find_table(int file, const ElfW(Ehdr) * header) {
  ElfW(Shdr) exported = {0};
  ElfW(Shdr) section;
  for (size_t i = 0; i < header->e_shnum && read_section(file, header, i, &section); i++) {
    if (section.sh_type == SHT_SYMTAB) return section;
    if (section.sh_type == SHT_DYNSYM) exported = section;
  }
  return exported;
}

static void list_functions(struct symbols *symbols, int file, const ElfW(Shdr) * table) {
  enum { AT_ONCE = 2048 };
  const size_t total = table->sh_size / sizeof(ElfW(Sym));
  const size_t allowed = MOST_FUNCTIONS - state.function_count;
  const size_t room = total < allowed ? total : allowed;
  static ElfW(Sym) batch[AT_ONCE];  // too large for a small stack
  symbols->functions = room ? malloc(room * sizeof *symbols->functions) : NULL;
  if (!symbols->functions) return;

  for (size_t done = 0; done < total && symbols->count < room; done += AT_ONCE) {
    const size_t count = total - done < AT_ONCE ? total - done : AT_ONCE;
    if (!read_at(file, batch, count * sizeof *batch, table->sh_offset + done * sizeof *batch)) break;
    for (size_t i = 0; i < count && symbols->count < room; i++) {
      const ElfW(Sym) *symbol = &batch[i];
      const bool is_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
      if (!is_function || symbol->st_value + symbol->st_size > UINT32_MAX) continue;
      symbols->functions[symbols->count++] = (struct function){symbol->st_value, symbol->st_size, symbol->st_name};
    }
  }
  state.function_count += symbols->count;
}

// Returns null if there is no room for another object.
static const struct symbols *symbols_of(const struct gl_object *object, int file, const ElfW(Ehdr) * header) {
  for (size_t i = 0; i < state.object_count; i++) {
    if (state.objects[i].object == object->segments) return &state.objects[i];
  }
  if (state.object_count == MOST_OBJECTS) return NULL;

  struct symbols *symbols = &state.objects[state.object_count++];
  *symbols = (struct symbols){.object = object->segments};
  const ElfW(Shdr) table = find_table(file, header);
  ElfW(Shdr) names;
  if (!read_section(file, header, table.sh_link, &names)) return symbols;
  symbols->names = (off_t)names.sh_offset;
  list_functions(symbols, file, &table);
  return symbols;
}

static const char *path_of(const struct gl_object *object) { return *object->path ? object->path : "/proc/self/exe"; }

static bool read_name(const struct gl_object *object, uintptr_t offset, char *name, size_t size) {
  GL_SCOPED_DESCRIPTOR file = open(path_of(object), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ElfW(Ehdr) header;
  const struct symbols *symbols = is_file_of(object, file, &header) ? symbols_of(object, file, &header) : NULL;
  for (size_t i = 0; symbols && i < symbols->count; i++) {
    const struct function *function = &symbols->functions[i];
    if (offset - function->start >= function->bytes) continue;
    const ssize_t length = pread(file, name, size - 1, symbols->names + function->name);
    name[length > 0 ? length : 0] = '\0';
    return *name;
  }
  return false;
}

static const char *file_name(const struct gl_object *object) {
  static char program[PATH_MAX];
  if (*object->path) return gl_base_name(object->path);
  if (!*program && readlink(path_of(object), program, sizeof program - 1) < 0) return "";
  char *remark = strstr(program, " (deleted)");
  if (remark) *remark = '\0';
  return gl_base_name(program);
}

uint32_t gl_native_function(const struct gl_object *object, uintptr_t address) {
  static char name[1025];  // too large for a small stack
  const uintptr_t offset = address - object->address;
  if (!read_name(object, offset, name, sizeof name)) snprintf(name, sizeof name, "0x%lx", offset);
  return gl_function_id(GL_NATIVE_CODE, file_name(object), name);
}

void gl_native_forget_objects(void) {
  for (size_t i = 0; i < state.object_count; i++) free(state.objects[i].functions);
  state.object_count = 0;
  state.function_count = 0;
}
