// Redirects a library's functions inside a running process. LD_PRELOAD would miss callers that use
// dlsym, and a pod cannot set it without overriding the image's own.
//
// The library's symbol table is rewritten first, which serves dlsym, lazy binding and objects that
// load later. Then the references that other objects have already bound are rewritten.
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/base.h"

typedef ElfW(Addr) address;

struct redirection {
  ElfW(Sym) * symbol;  // in the library's symbol table
  address from;
  address to;
};

struct job {
  const struct gl_object *library;
  struct redirection *redirections;
  size_t count;
  int error;  // of the first write that failed
};

static address page_of(address at) { return at & -(address)sysconf(_SC_PAGESIZE); }

// Returns the protection that the loader gave the page of a word.
static int protection_of(const struct gl_object *object, address word) {
  int protection = 0;
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    const address start = object->address + segment->p_vaddr;
    const address end = start + segment->p_memsz;
    const bool read_only_after_relocation = segment->p_type == PT_GNU_RELRO;
    if (read_only_after_relocation && word >= page_of(start) && word < page_of(end)) return PROT_READ;
    if (segment->p_type != PT_LOAD || word < start || word >= end) continue;
    protection = PROT_READ;
    if (segment->p_flags & PF_W) protection |= PROT_WRITE;
    if (segment->p_flags & PF_X) protection |= PROT_EXEC;
  }
  return protection;
}

// Stores one word in an object's memory, and leaves its page protected as it was.
static void write_word(struct job *job, const struct gl_object *object, address *word, address value) {
  const int protection = protection_of(object, (address)word);
  void *page = (void *)page_of((address)word);
  if (mprotect(page, 1, protection | PROT_WRITE)) {
    if (!job->error) job->error = errno;
    return;
  }
  STORE(*word, value);
  mprotect(page, 1, protection);
}

static bool links_to(const struct gl_object *object, const struct gl_object *library) {
  const char *soname = gl_object_soname(library);
  for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_NEEDED && !strcmp(gl_object_string(object, entry->d_un.d_val), soname)) return true;
  }
  return false;
}

static void rewrite_symbols(struct job *job) {
  for (size_t i = 0; i < job->count; i++) {
    const struct redirection *redirection = &job->redirections[i];
    write_word(job, job->library, &redirection->symbol->st_value, redirection->to - job->library->address);
  }
}

// Only a reference that holds an old address is written. So an object that another thread is
// loading just now, which gets the new addresses from the symbol table, is left alone.
// Some references lie in a sanitizer's own tables, which it does not let others read.
__attribute__((no_sanitize("address"))) static void rewrite_relocations(struct job *job, const struct gl_object *object,
                                                                        int table_tag, int size_tag) {
  const ElfW(Rela) *relocations = (const void *)(object->base + object->values[table_tag]);
  for (size_t n = 0; n < object->values[size_tag] / sizeof *relocations; n++) {
    address *reference = (address *)(object->address + relocations[n].r_offset);
    const bool names_a_symbol = ELF64_R_SYM(relocations[n].r_info) != 0;
    if (!names_a_symbol || (address)reference % sizeof *reference) continue;
    const address bound = LOAD(*reference);
    for (size_t i = 0; i < job->count; i++) {
      if (bound == job->redirections[i].from) write_word(job, object, reference, job->redirections[i].to);
    }
  }
}

static int rewrite_references(struct dl_phdr_info *loaded, size_t size, void *data) {
  (void)size;
  struct job *job = data;
  struct gl_object object;
  if (loaded->dlpi_addr == job->library->address || !gl_object_read(loaded, &object)) return 0;
  rewrite_relocations(job, &object, DT_JMPREL, DT_PLTRELSZ);
  // Going through all data relocations of a large framework takes long, and few objects need it.
  if (links_to(&object, job->library)) rewrite_relocations(job, &object, DT_RELA, DT_RELASZ);
  return 0;
}

// A dlopen that is under way may have read an old address and not stored it yet. This returns after it.
static void wait_for_the_loader(void) {
  void *program = dlopen(NULL, RTLD_LAZY);
  if (program) dlclose(program);
}

static void redirect(struct job *job) {
  rewrite_symbols(job);
  wait_for_the_loader();
  dl_iterate_phdr(rewrite_references, job);
}

static void undo(struct job *job) {
  for (size_t i = 0; i < job->count; i++) {
    struct redirection *redirection = &job->redirections[i];
    const address real = redirection->from;
    redirection->from = redirection->to;
    redirection->to = real;
  }
  redirect(job);
}

static bool redirect_or_undo(struct job *job) {
  redirect(job);
  const int error = job->error;
  if (error) undo(job);
  errno = error;
  return !error;
}

static void add_redirection(struct job *job, ElfW(Sym) * symbol, void *replacement) {
  const address real = job->library->address + symbol->st_value;
  job->redirections[job->count++] = (struct redirection){.symbol = symbol, .from = real, .to = (address)replacement};
}

// References to two functions at one address cannot be told apart.
static bool shares_its_address(const struct gl_object *library, const ElfW(Sym) * symbol) {
  const size_t count = gl_object_symbol_count(library);
  for (size_t i = 0; i < count; i++) {
    const ElfW(Sym) *other = gl_object_symbol(library, i);
    if (other != symbol && other->st_value == symbol->st_value) return true;
  }
  return false;
}

bool gl_hook(void *library, const struct gl_hook *hooks, size_t count) {
  struct link_map *map;
  struct gl_object object;
  errno = ENOEXEC;
  if (count > GL_MAX_HOOKS || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map)) return false;
  if (!gl_find_object(gl_object_holds, map->l_ld, &object)) return false;

  struct redirection redirections[GL_MAX_HOOKS];
  struct job job = {.library = &object, .redirections = redirections};
  for (size_t i = 0; i < count; i++) {
    ElfW(Sym) *symbol = gl_object_definition(&object, hooks[i].name);
    if (!symbol) continue;
    if (shares_its_address(&object, symbol)) return false;
    add_redirection(&job, symbol, hooks[i].replacement);
  }
  return redirect_or_undo(&job);
}

bool gl_hook_each(const struct gl_object *library, void *(*replacement_of)(const char *name)) {
  const size_t count = gl_object_symbol_count(library);
  if (!count) return true;
  struct job job = {.library = library, .redirections = calloc(count, sizeof *job.redirections)};
  if (!job.redirections) return false;
  for (size_t i = 0; i < count; i++) {
    ElfW(Sym) *symbol = gl_object_symbol(library, i);
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) continue;
    void *replacement = replacement_of(gl_object_string(library, symbol->st_name));
    if (replacement) add_redirection(&job, symbol, replacement);
  }
  const bool hooked = redirect_or_undo(&job);
  free(job.redirections);
  return hooked;
}

bool gl_hook_later_callers(const struct gl_object *library, ElfW(Sym) * symbol, void *replacement) {
  struct redirection redirection;
  struct job job = {.library = library, .redirections = &redirection};
  add_redirection(&job, symbol, replacement);
  rewrite_symbols(&job);
  errno = job.error;
  return !job.error;
}
