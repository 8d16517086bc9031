//===- Key.cpp - What compiled code depends on ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Cache/Cache.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>
#include <unistd.h>

using namespace llvm;
using namespace etymon::cache;

static StringRef findBuildId(const dl_phdr_info &binary) {
  for (const auto &segment : ArrayRef(binary.dlpi_phdr, binary.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    uintptr_t address = binary.dlpi_addr + segment.p_vaddr;
    StringRef notes(bit_cast<const char *>(address), segment.p_memsz);
    uint64_t alignment = std::max<uint64_t>(segment.p_align, 4);
    while (notes.size() >= sizeof(ElfW(Nhdr))) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(notes.data());
      size_t start = alignTo(sizeof(*note) + note->n_namesz, alignment);
      if (note->n_type == NT_GNU_BUILD_ID &&
          notes.substr(sizeof(*note)).starts_with("GNU"))
        return notes.substr(start, note->n_descsz);
      notes = notes.substr(alignTo(start + note->n_descsz, alignment));
    }
  }
  return {};
}

static std::string identify(const dl_phdr_info &binary) {
  if (StringRef id = findBuildId(binary); !id.empty())
    return toHex(id);
  sys::fs::file_status file;
  if (sys::fs::status(*binary.dlpi_name ? binary.dlpi_name : "/proc/self/exe",
                      file))
    return "process " + itostr(getpid());
  return utostr(file.getSize()) + "@" +
         itostr(file.getLastModificationTime().time_since_epoch().count());
}

/// Identifies the build of the executable or library that holds `function`.
template <typename Function>
static std::string identifyBinaryOf(Function *function) {
  struct Search {
    uintptr_t address;
    std::string found;
  } search{reinterpret_cast<uintptr_t>(function), {}};
  auto visit = [](dl_phdr_info *binary, size_t, void *opaque) {
    auto &[address, found] = *static_cast<Search *>(opaque);
    for (const auto &segment : ArrayRef(binary->dlpi_phdr, binary->dlpi_phnum))
      if (segment.p_type == PT_LOAD &&
          address - binary->dlpi_addr - segment.p_vaddr < segment.p_memsz)
        found = identify(*binary);
    return int(!found.empty());
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

static std::string describeHost() {
  SmallVector<std::string> parts;
  for (const auto &feature : sys::getHostCPUFeatures())
    if (feature.getValue())
      parts.push_back(feature.getKey().str());
  sort(parts);
  parts.append({sys::getProcessTriple(), sys::getHostCPUName().str(),
                identifyBinaryOf(&sys::getProcessTriple),
                identifyBinaryOf(&mlir::registerMLIRContextCLOptions),
                identifyBinaryOf(&describeHost)});
  return join(parts, ",");
}

Key::Key() {
  static const std::string host = describeHost();
  add(host);
}

Key &Key::add(StringRef part) {
  hash.update(utostr(part.size()) + ":");
  hash.update(part);
  return *this;
}

std::string Key::getName() const {
  return toHex(SHA256(hash).final(), /*LowerCase=*/true);
}
