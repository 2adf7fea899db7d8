// Redirects a library's functions inside a running process. LD_PRELOAD would miss callers that use
// dlsym, and a pod cannot set it without overriding the image's own.
//
// The library's symbol table is rewritten first, which serves dlsym, lazy binding and objects that
// load later. Then the references that other objects have already bound are rewritten.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>

#include "base/base.h"

typedef ElfW(Addr) address;

struct redirection {
  ElfW(Sym) * symbol;  // in the library's symbol table
  address from;
  address to;
};

struct job {
  address library;  // where it is loaded
  const char *soname;
  struct redirection redirections[GL_MAX_HOOKS];
  size_t count;
  int error;  // of the first write that failed
};

// The tables of a loaded object.
struct tables {
  const ElfW(Dyn) * dynamic;
  address values[DT_NUM];  // by tag
  address base;            // to add to those that are addresses
};

static address page_of(address at) { return at & -(address)sysconf(_SC_PAGESIZE); }

// Returns the protection that the loader gave the page of a word.
static int protection_of(const struct dl_phdr_info *object, address word) {
  int protection = 0;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    const address start = object->dlpi_addr + segment->p_vaddr;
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
static void write_word(struct job *job, const struct dl_phdr_info *object, address *word, address value) {
  const int protection = protection_of(object, (address)word);
  void *page = (void *)page_of((address)word);
  if (mprotect(page, 1, protection | PROT_WRITE)) {
    if (!job->error) job->error = errno;
    return;
  }
  STORE(*word, value);
  mprotect(page, 1, protection);
}

static bool read_tables(const struct dl_phdr_info *object, struct tables *tables) {
  *tables = (struct tables){0};
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_DYNAMIC) tables->dynamic = (void *)(object->dlpi_addr + segment->p_vaddr);
  }
  if (!tables->dynamic) return false;
  for (const ElfW(Dyn) *entry = tables->dynamic; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag >= 0 && entry->d_tag < DT_NUM) tables->values[entry->d_tag] = entry->d_un.d_ptr;
  }
  // The loader makes the addresses absolute, unless the dynamic section is read-only.
  const bool relative = tables->values[DT_STRTAB] < object->dlpi_addr;
  tables->base = relative ? object->dlpi_addr : 0;
  return true;
}

static const char *string_at(const struct tables *tables, address offset) {
  return (const char *)(tables->base + tables->values[DT_STRTAB] + offset);
}

static bool links_to(const struct tables *tables, const char *soname) {
  for (const ElfW(Dyn) *entry = tables->dynamic; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_NEEDED && !strcmp(string_at(tables, entry->d_un.d_val), soname)) return true;
  }
  return false;
}

static int rewrite_symbols(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct job *job = data;
  struct tables tables;
  if (object->dlpi_addr != job->library || !read_tables(object, &tables)) return 0;
  job->soname = string_at(&tables, tables.values[DT_SONAME]);
  for (size_t i = 0; i < job->count; i++) {
    const struct redirection *redirection = &job->redirections[i];
    write_word(job, object, &redirection->symbol->st_value, redirection->to - job->library);
  }
  return 1;
}

// Only a reference that holds an old address is written. So an object that another thread is
// loading just now, which gets the new addresses from the symbol table, is left alone.
static void rewrite_relocations(struct job *job, const struct dl_phdr_info *object, address table, size_t bytes) {
  const ElfW(Rela) *relocations = (const void *)table;
  for (size_t n = 0; n < bytes / sizeof *relocations; n++) {
    address *reference = (address *)(object->dlpi_addr + relocations[n].r_offset);
    const bool names_a_symbol = ELF64_R_SYM(relocations[n].r_info) != 0;
    if (!names_a_symbol || (address)reference % sizeof *reference) continue;
    const address bound = LOAD(*reference);
    for (size_t i = 0; i < job->count; i++) {
      if (bound == job->redirections[i].from) write_word(job, object, reference, job->redirections[i].to);
    }
  }
}

static int rewrite_references(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct job *job = data;
  struct tables tables;
  if (object->dlpi_addr == job->library || !read_tables(object, &tables)) return 0;
  rewrite_relocations(job, object, tables.base + tables.values[DT_JMPREL], tables.values[DT_PLTRELSZ]);
  // Going through all data relocations of a large framework takes long, and few objects need it.
  if (links_to(&tables, job->soname)) {
    rewrite_relocations(job, object, tables.base + tables.values[DT_RELA], tables.values[DT_RELASZ]);
  }
  return 0;
}

// A dlopen that is under way may have read an old address and not stored it yet. This returns after it.
static void wait_for_the_loader(void) {
  void *program = dlopen(NULL, RTLD_LAZY);
  if (program) dlclose(program);
}

static void redirect(struct job *job) {
  dl_iterate_phdr(rewrite_symbols, job);
  wait_for_the_loader();
  if (job->soname) dl_iterate_phdr(rewrite_references, job);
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

// Fails for a function that shares its address with another, whose symbol cannot be told from the other's.
static bool add_redirection(struct job *job, void *library, const struct gl_hook *hook) {
  void *real = dlsym(library, hook->name);
  if (!real) return true;
  Dl_info found;
  ElfW(Sym) *symbol = NULL;
  dladdr1(real, &found, (void **)&symbol, RTLD_DL_SYMENT);
  if (!symbol || strcmp(found.dli_sname, hook->name) != 0) return false;
  job->redirections[job->count++] =
      (struct redirection){.symbol = symbol, .from = (address)real, .to = (address)hook->replacement};
  return true;
}

bool gl_hook(void *library, const struct gl_hook *hooks, size_t count) {
  struct link_map *map;
  errno = ENOEXEC;
  if (count > GL_MAX_HOOKS || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map)) return false;
  struct job job = {.library = map->l_addr};
  for (size_t i = 0; i < count; i++) {
    if (!add_redirection(&job, library, &hooks[i])) return false;
  }

  redirect(&job);
  const int error = job.error;
  if (error) undo(&job);
  errno = error;
  return !error;
}
