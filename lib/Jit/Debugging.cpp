//===- Debugging.cpp - Code that gdb and perf can read --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Debugging.h"

#include "llvm/ExecutionEngine/JITEventListener.h"
#include "llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCContext.h"
#include "llvm/Pass.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {
/// LLVM makes a statement of each change of line, and of each call even with
/// key instructions. A breakpoint would then be hit for each element that a
/// kernel computes. IR has no way to say otherwise, so the rows are edited.
class MarkStatements : public FunctionPass {
public:
  explicit MarkStatements(MCContext &context)
      : FunctionPass(id), context(context) {}

  StringRef getPassName() const override { return "Mark statements"; }
  bool runOnFunction(Function &) override { return false; }

  /// Passes finalize in reverse, so the printer has yet to encode the table.
  bool doFinalization(Module &) override {
    for (const auto &[unit, table] : context.getMCDwarfLineTables())
      for (const auto &[section, rows] :
           table.getMCLineSections().getMCLineEntries())
        for (const MCDwarfLineEntry &row : rows)
          const_cast<MCDwarfLineEntry &>(row).setFlags(
              row.getColumn() ? row.getFlags() | DWARF2_FLAG_IS_STMT
                              : row.getFlags() & ~DWARF2_FLAG_IS_STMT);
    return false;
  }

private:
  static inline char id = 0;
  MCContext &context;
};

/// Keeps all sections within reach of the small code model.
class ContiguousMemory : public SectionMemoryManager {
public:
  explicit ContiguousMemory(size_t objectSize)
      : SectionMemoryManager(nullptr, /*ReserveAlloc=*/true),
        objectSize(objectSize) {}

  /// RuntimeDyld does not count the GOT entries of its own stubs, and a GOT
  /// that does not fit is mapped anywhere. An entry is smaller than the
  /// relocation that needs it, so the object's size is room enough.
  void reserveAllocationSpace(uintptr_t codeSize, Align codeAlign,
                              uintptr_t readOnlySize, Align readOnlyAlign,
                              uintptr_t dataSize, Align dataAlign) override {
    SectionMemoryManager::reserveAllocationSpace(
        codeSize, codeAlign, readOnlySize, readOnlyAlign, dataSize + objectSize,
        dataAlign);
  }

private:
  size_t objectSize;
};
} // namespace

Expected<std::unique_ptr<MemoryBuffer>>
etymon::emitDebuggableObject(Module &module, TargetMachine &machine) {
  SmallVector<char, 0> bytes;
  raw_svector_ostream os(bytes);
  legacy::PassManager passes;
  MCContext *context = nullptr;
  if (machine.addPassesToEmitMC(passes, context, os))
    return createStringError("this LLVM cannot write objects for the host");
  passes.add(new MarkStatements(*context));
  passes.run(module);
  return std::make_unique<SmallVectorMemoryBuffer>(
      std::move(bytes), /*RequiresNullTerminator=*/false);
}

std::unique_ptr<orc::ObjectLayer>
etymon::createAnnouncingLinker(orc::ExecutionSession &session) {
  // The listeners work with RuntimeDyld only.
  auto linker = std::make_unique<orc::RTDyldObjectLinkingLayer>(
      session, [](const MemoryBuffer &object) {
        return std::make_unique<ContiguousMemory>(object.getBufferSize());
      });
  linker->registerJITEventListener(
      *JITEventListener::createGDBRegistrationListener());
  // The dump outlives the process, so it is written only for someone who will
  // read it. perf sets the second variable for the command that it records.
  // An LLVM that was built without perf gives no listener.
  if (std::getenv("JITDUMPDIR") || std::getenv("PERF_BUILDID_DIR"))
    if (JITEventListener *perf = JITEventListener::createPerfJITEventListener())
      linker->registerJITEventListener(*perf);
  return linker;
}
