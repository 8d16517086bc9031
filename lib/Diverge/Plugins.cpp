//===- Plugins.cpp - Loading a pass plugin without exposing MLIR ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A plugin may leave MLIR's symbols for its host to supply, as `mlir-opt` does.
// In Python they are private to the extension, and must stay so: a library with
// an LLVM of its own, such as triton, would bind to global ones and crash. The
// dynamic linker lets libraries that are loaded together see each other, so the
// plugin is loaded through an empty library that needs both MLIR and it.

#include "Plugins.h"

#include "mlir/InitAllPasses.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace {
/// An ELF library with no code. The names that it needs follow it.
struct EmptyLibrary {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Dyn) dynamic[8];
  ElfW(Sym) nullSymbol;
  /// One bucket and one chain, both empty.
  ElfW(Word) hashTable[4];
};
} // namespace

/// Returns a library for the machine of `host` that needs it and `plugin`.
static std::string writeEmptyLibrary(const Dl_info &host, StringRef plugin) {
  std::string names = '\0' + std::string(host.dli_fname) + '\0';
  size_t pluginName = names.size();
  names += plugin.str() + '\0';

  EmptyLibrary library = {};
  ElfW(Ehdr) &header = library.header;
  header = *static_cast<const ElfW(Ehdr) *>(host.dli_fbase);
  header.e_type = ET_DYN;
  header.e_entry = header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  header.e_phoff = offsetof(EmptyLibrary, segments);
  header.e_phnum = std::size(library.segments);

  ElfW(Phdr) *segment = library.segments;
  auto addSegment = [&](ElfW(Word) type, size_t start, size_t size) {
    segment->p_type = type;
    segment->p_flags = PF_R | PF_W;
    segment->p_offset = segment->p_vaddr = start;
    segment->p_filesz = segment->p_memsz = size;
    segment->p_align = getpagesize();
    ++segment;
  };
  addSegment(PT_LOAD, 0, sizeof(library) + names.size());
  addSegment(PT_DYNAMIC, offsetof(EmptyLibrary, dynamic),
             sizeof(library.dynamic));
  // Without this, loading it would make the stack executable.
  addSegment(PT_GNU_STACK, 0, 0);

  const ElfW(Dyn)
      entries[] = {{DT_NEEDED, {1}},
                   {DT_NEEDED, {pluginName}},
                   {DT_STRTAB, {sizeof(library)}},
                   {DT_STRSZ, {names.size()}},
                   {DT_SYMTAB, {offsetof(EmptyLibrary, nullSymbol)}},
                   {DT_SYMENT, {sizeof(library.nullSymbol)}},
                   {DT_HASH, {offsetof(EmptyLibrary, hashTable)}}};
  copy(entries, library.dynamic);
  library.hashTable[0] = library.hashTable[1] = 1;
  return std::string(reinterpret_cast<char *>(&library), sizeof(library)) +
         names;
}

/// A plugin may also ask for MLIR and LLVM by name. In the wheel, libraries of
/// those names lie beside its MLIR and lead there.
static void loadStandIns(StringRef folder) {
  for (const char *name : {"/libLLVM.so.", "/libMLIR.so."})
    dlopen((folder + name + Twine(LLVM_VERSION_MAJOR) + "." +
            Twine(LLVM_VERSION_MINOR))
               .str()
               .c_str(),
           RTLD_NOW);
}

Expected<void *> etymon::openBesideMlir(StringRef path) {
  if (void *loaded = dlopen(path.str().c_str(), RTLD_NOW | RTLD_NOLOAD))
    return loaded;
  Dl_info host;
  if (!dladdr(reinterpret_cast<void *>(&mlir::registerAllPasses), &host))
    return createStringError("cannot find MLIR's library");
  loadStandIns(sys::path::parent_path(host.dli_fname));

  int file = memfd_create("etymon-plugin", MFD_CLOEXEC);
  std::string bytes = writeEmptyLibrary(host, path);
  void *library = nullptr;
  if (file >= 0 && write(file, bytes.data(), bytes.size()) > 0)
    library = dlopen(("/proc/self/fd/" + Twine(file)).str().c_str(), RTLD_NOW);
  // The linker knows a library by its path, so the number must stay taken.
  if (library)
    return library;
  const char *reason = dlerror();
  close(file);
  return createStringError(reason ? reason : sys::StrError());
}
