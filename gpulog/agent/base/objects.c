// The objects that the loader has loaded: the program, and its libraries.
#include "base/base.h"

static void read_entry(struct gl_object *object, const ElfW(Dyn) * entry) {
  if (entry->d_tag >= 0 && entry->d_tag < DT_NUM) object->values[entry->d_tag] = entry->d_un.d_ptr;
  if (entry->d_tag == DT_GNU_HASH) object->gnu_hash = entry->d_un.d_ptr;
}

bool gl_object_read(const struct dl_phdr_info *loaded, struct gl_object *object) {
  *object = (struct gl_object){
      .path = loaded->dlpi_name,
      .address = loaded->dlpi_addr,
      .segments = loaded->dlpi_phdr,
      .segment_count = loaded->dlpi_phnum,
  };
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    if (segment->p_type == PT_DYNAMIC) object->dynamic = (void *)(object->address + segment->p_vaddr);
  }
  if (!object->dynamic) return false;
  for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) read_entry(object, entry);

  // The loader makes the addresses absolute, unless the dynamic section is read-only.
  const bool relative = object->values[DT_STRTAB] < object->address;
  object->base = relative ? object->address : 0;
  return true;
}

struct search {
  gl_object_test matches;
  const void *key;
  struct gl_object *found;
};

static int try_object(struct dl_phdr_info *loaded, size_t size, void *data) {
  (void)size;
  const struct search *search = data;
  return gl_object_read(loaded, search->found) && search->matches(search->found, search->key);
}

bool gl_find_object(gl_object_test matches, const void *key, struct gl_object *found) {
  return dl_iterate_phdr(try_object, &(struct search){.matches = matches, .key = key, .found = found});
}

bool gl_object_holds(const struct gl_object *object, const void *address) {
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    const uintptr_t offset = (uintptr_t)address - (object->address + segment->p_vaddr);
    if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return true;
  }
  return false;
}

// In a program that is built with AddressSanitizer, memmem would abort at the gaps between constants.
__attribute__((no_sanitize_address)) static bool contains(const char *bytes, size_t size, const char *text) {
  for (size_t start = 0; start < size; start++) {
    size_t same = 0;
    while (text[same] && start + same < size && bytes[start + same] == text[same]) same++;
    if (!text[same]) return true;
  }
  return false;
}

bool gl_object_has_text(const struct gl_object *object, const char *text) {
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    const bool constant = segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R;
    const void *start = (const void *)(object->address + segment->p_vaddr);
    if (constant && contains(start, segment->p_filesz, text)) return true;
  }
  return false;
}

const char *gl_object_string(const struct gl_object *object, uintptr_t offset) {
  return (const char *)(object->base + object->values[DT_STRTAB] + offset);
}

// The head of a GNU hash table. A Bloom filter follows, then the buckets, and then a word for each hashed symbol.
struct gnu_hash {
  uint32_t buckets;
  uint32_t first_hashed;  // imports are not hashed, and come before it
  uint32_t filter_words;
  uint32_t unused;
};

static const struct gnu_hash *gnu_hash_of(const struct gl_object *object) {
  return object->gnu_hash ? (const void *)(object->base + object->gnu_hash) : NULL;
}

// The last symbol ends the chain that starts last, and a chain's end has its lowest bit set.
static size_t count_by_gnu_hash(const struct gnu_hash *table) {
  const uint32_t *buckets = (const void *)((const uintptr_t *)(table + 1) + table->filter_words);
  const uint32_t *chains = buckets + table->buckets;
  uint32_t last = 0;
  for (uint32_t i = 0; i < table->buckets; i++) {
    if (buckets[i] > last) last = buckets[i];
  }
  if (last < table->first_hashed) return table->first_hashed;
  while (!(chains[last - table->first_hashed] & 1)) last++;
  return last + 1;
}

// Only the hash tables tell how many symbols there are.
size_t gl_object_symbol_count(const struct gl_object *object) {
  if (object->gnu_hash) return count_by_gnu_hash(gnu_hash_of(object));
  if (!object->values[DT_HASH]) return 0;
  const uint32_t *classic_table = (const void *)(object->base + object->values[DT_HASH]);
  return classic_table[1];
}

ElfW(Sym) * gl_object_symbol(const struct gl_object *object, size_t index) {
  return (ElfW(Sym) *)(object->base + object->values[DT_SYMTAB]) + index;
}

static ElfW(Sym) * find_symbol(const struct gl_object *object, size_t count, const char *name, bool defined) {
  for (size_t i = 0; i < count; i++) {
    ElfW(Sym) *symbol = gl_object_symbol(object, i);
    const bool is_defined = symbol->st_shndx != SHN_UNDEF;
    if (is_defined == defined && !strcmp(gl_object_string(object, symbol->st_name), name)) return symbol;
  }
  return NULL;
}

ElfW(Sym) * gl_object_definition(const struct gl_object *object, const char *name) {
  return find_symbol(object, gl_object_symbol_count(object), name, true);
}

bool gl_object_imports(const struct gl_object *object, const char *name) {
  const size_t count = object->gnu_hash ? gnu_hash_of(object)->first_hashed : gl_object_symbol_count(object);
  return find_symbol(object, count, name, false);
}

bool gl_object_defines(const struct gl_object *object, const void *name) { return gl_object_definition(object, name); }
