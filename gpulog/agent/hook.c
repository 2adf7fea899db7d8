// Sends the rest of the process's calls to some of a library's functions to us. LD_PRELOAD would
// miss callers that use dlsym, and a pod cannot set it without overriding the image's own.
#include "cupti.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

struct job {
  const struct gl_hook *hooks;
  size_t n;
  ElfW(Addr) library;
  bool ok;
};

// Stores one word in an object's memory, and leaves its page as it was.
static bool poke(const struct dl_phdr_info *object, ElfW(Addr) * word, ElfW(Addr) value) {
  const uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)word & -size;
  int protection = 0, relro = 0;
  for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
    const uintptr_t start = object->dlpi_addr + p->p_vaddr, end = start + p->p_memsz;
    if (p->p_type == PT_GNU_RELRO && page >= (start & -size) && page < (end & -size)) relro = PROT_READ;
    if (p->p_type == PT_LOAD && (uintptr_t)word >= start && (uintptr_t)word < end) {
      protection = PROT_READ | (p->p_flags & PF_W ? PROT_WRITE : 0) | (p->p_flags & PF_X ? PROT_EXEC : 0);
    }
  }
  if (relro) protection = relro;
  if (mprotect((void *)page, size, protection | PROT_WRITE)) return false;
  STORE(*word, value);
  mprotect((void *)page, size, protection);
  return true;
}

static void *replacement(const struct job *job, const char *name) {
  if (strncmp(name, "cupti", 5) != 0) return NULL;
  for (size_t i = 0; i < job->n; i++) {
    if (!strcmp(name, job->hooks[i].name)) return job->hooks[i].replacement;
  }
  return NULL;
}

static bool needs_cupti(const ElfW(Dyn) * dynamic, const char *strings) {
  for (; dynamic->d_tag != DT_NULL; dynamic++) {
    if (dynamic->d_tag == DT_NEEDED && !strncmp(strings + dynamic->d_un.d_val, "libcupti", 8)) return true;
  }
  return false;
}

// Redirects the references that an object has bound already, or will bind from its own tables.
static int rebind(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct job *job = data;
  const ElfW(Dyn) *dynamic = NULL;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    if (object->dlpi_phdr[i].p_type == PT_DYNAMIC) dynamic = (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
  }
  if (!dynamic || object->dlpi_addr == job->library) return 0;
  ElfW(Addr) tags[DT_NUM] = {0};
  for (const ElfW(Dyn) *d = dynamic; d->d_tag != DT_NULL; d++) {
    if (d->d_tag >= 0 && d->d_tag < DT_NUM) tags[d->d_tag] = d->d_un.d_ptr;
  }
  // The loader makes these addresses absolute unless the dynamic section is read-only.
  const ElfW(Addr) base = tags[DT_STRTAB] < object->dlpi_addr ? object->dlpi_addr : 0;
  const char *strings = (void *)(base + tags[DT_STRTAB]);
  const ElfW(Sym) *symbols = (void *)(base + tags[DT_SYMTAB]);
  // Going through all data relocations of a large framework takes long, and few objects need it.
  const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
  for (int t = 0; t < 1 + needs_cupti(dynamic, strings); t++) {
    const ElfW(Rela) *r = (void *)(base + tags[tables[t][0]]);
    for (size_t n = tags[tables[t][1]] / sizeof *r; n > 0; n--, r++) {
      const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(r->r_info)];
      void *to = symbol->st_name && symbol->st_shndx == SHN_UNDEF ? replacement(job, strings + symbol->st_name) : NULL;
      if (to) job->ok &= poke(object, (void *)(object->dlpi_addr + r->r_offset), (uintptr_t)to);
    }
  }
  return 0;
}

static int locate(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct dl_phdr_info *wanted = data;
  if (object->dlpi_addr != wanted->dlpi_addr) return 0;
  wanted->dlpi_phdr = object->dlpi_phdr;
  wanted->dlpi_phnum = object->dlpi_phnum;
  return 1;
}

// The caller must have looked up the real functions first.
bool gl_hook(void *library, const struct gl_hook *hooks, size_t n) {
  struct link_map *map;
  if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map)) return false;
  struct dl_phdr_info object = {.dlpi_addr = map->l_addr};
  struct job job = {hooks, n, map->l_addr, dl_iterate_phdr(locate, &object)};
  // The library's own symbol table serves dlsym and the objects that are loaded later.
  for (size_t i = 0; i < n && job.ok; i++) {
    Dl_info info;
    ElfW(Sym) *symbol = NULL;
    void *real = dlsym(library, hooks[i].name);
    if (!real) continue;
    job.ok = dladdr1(real, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
             !strcmp(info.dli_sname, hooks[i].name) &&
             poke(&object, &symbol->st_value, (uintptr_t)hooks[i].replacement - map->l_addr);
  }
  if (job.ok) dl_iterate_phdr(rebind, &job);
  return job.ok;
}
