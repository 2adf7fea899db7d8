// Offering the plugin to NCCL without changing the environment.
//
// A variable that a pod sets would override its image's, and setenv can crash a thread that is in getenv, and reaches
// children. But when NCCL is given no plugin it asks the loader for a default name, and the loader answers with any
// loaded library that has that name. So this loads a stub of that name, which has no code and depends on this library.
#include <dlfcn.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>

#include "nccl/private.h"

#define STUB_STRINGS "\0" DEFAULT_PLUGIN "\0" OWN_NAME

// The smallest shared library that the loader takes.
struct stub {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Dyn) dynamic[8];
  ElfW(Sym) no_symbol;
  uint32_t hash_table[4];
  char strings[sizeof STUB_STRINGS];
};

enum gl_nccl_setting gl_nccl_setting(void) {
  static const char *const values[] = {"on", "off", "channels", NULL};
  return gl_env_choice("GPULOG_NCCL", GL_NCCL_ON, values);
}

static bool injected(void) {
  const char *path = gl_env("CUDA_INJECTION64_PATH");
  return path && !strcmp(basename(path), OWN_NAME);
}

// Asked not to load, the loader still searches, and reports an error only if it finds nothing.
static bool default_plugin_exists(void) {
  dlerror();
  void *loaded = dlopen(DEFAULT_PLUGIN, RTLD_LAZY | RTLD_NOLOAD);
  if (!loaded) return !dlerror();
  dlclose(loaded);
  return true;
}

static ElfW(Phdr) segment(uint32_t type, size_t offset, size_t size, size_t alignment) {
  return (ElfW(Phdr)){
      .p_type = type,
      .p_flags = PF_R | PF_W,
      .p_offset = offset,
      .p_vaddr = offset,
      .p_filesz = size,
      .p_memsz = size,
      .p_align = alignment,
  };
}

// `own` is this library's header, which says what the machine is.
static struct stub make_stub(const ElfW(Ehdr) * own) {
  struct stub stub = {
      .header = {.e_type = ET_DYN,
                 .e_machine = own->e_machine,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(struct stub, segments),
                 .e_flags = own->e_flags,
                 .e_ehsize = sizeof stub.header,
                 .e_phentsize = sizeof *stub.segments,
                 .e_phnum = COUNT(stub.segments)},
      .segments = {segment(PT_LOAD, 0, sizeof stub, (size_t)sysconf(_SC_PAGESIZE)),
                   segment(PT_DYNAMIC, offsetof(struct stub, dynamic), sizeof stub.dynamic, sizeof(void *)),
                   segment(PT_GNU_STACK, 0, 0, 0)},  // without it, the loader makes all stacks executable
      .dynamic = {{DT_SONAME, {1}},
                  {DT_NEEDED, {1 + sizeof DEFAULT_PLUGIN}},
                  {DT_STRTAB, {offsetof(struct stub, strings)}},
                  {DT_STRSZ, {sizeof stub.strings}},
                  {DT_SYMTAB, {offsetof(struct stub, no_symbol)}},
                  {DT_SYMENT, {sizeof stub.no_symbol}},
                  {DT_HASH, {offsetof(struct stub, hash_table)}},
                  {DT_NULL, {0}}},
      .hash_table = {1, 1},  // one bucket and one chain, both empty
      .strings = STUB_STRINGS,
  };
  memcpy(stub.header.e_ident, own->e_ident, EI_NIDENT);
  return stub;
}

// A debugger opens the path too, so it must not say "self". And the loader would answer with the stub whenever the
// program asked for the same path, so it has a detour that no program's has.
static bool load_from(int descriptor) {
  char process[16] = "";
  if (readlink("/proc/self", process, sizeof process - 1) <= 0) return false;
  char path[64];
  snprintf(path, sizeof path, "/proc/%s/fd/../fd/%d", process, descriptor);
  if (dlopen(path, RTLD_LAZY | RTLD_NODELETE)) return true;
  dlerror();
  return false;
}

// The stub's descriptor stays open, for debuggers.
static bool load_stub(void) {
  Dl_info own;
  if (!dladdr((void *)gl_nccl_offer, &own)) return false;
  const struct stub stub = make_stub(own.dli_fbase);

  GL_SCOPED_DESCRIPTOR file = memfd_create(DEFAULT_PLUGIN, MFD_CLOEXEC);
  if (file < 0 || write(file, &stub, sizeof stub) != sizeof stub) return false;
  const int kept = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (kept < 0) return false;
  if (load_from(kept)) return true;
  close(kept);
  return false;
}

void gl_nccl_offer(void) {
  if (!injected() || gl_nccl_setting() == GL_NCCL_OFF || default_plugin_exists()) return;
  struct gl_object nccl;
  if (load_stub() || !gl_nccl_find(&nccl)) return;
  gl_say(
      "cannot offer NCCL a plugin, so collectives are not counted: set NCCL_PROFILER_PLUGIN to the path of " OWN_NAME);
}
