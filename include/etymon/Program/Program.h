//===- Program.h - A model as TOSA, with origins --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_PROGRAM_H
#define ETYMON_PROGRAM_PROGRAM_H

#include "etymon/Cache/Cache.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Program/Listing.h"
#include "etymon/Program/Signature.h"
#include "etymon/Program/State.h"
#include "etymon/Provenance/Account.h"
#include "etymon/Runtime/Probes.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <mutex>
#include <shared_mutex>

namespace etymon {

class Attribution;
class Executable;
class ShapeCache;
class WeightStore;
class Workspace;

/// The error for input that is valid but beyond what Etymon does. It lists
/// every such op, one a line.
class UnsupportedError
    : public llvm::ErrorInfo<UnsupportedError, llvm::StringError> {
public:
  explicit UnsupportedError(const llvm::Twine &message,
                            std::vector<Refusal> refusals = {})
      : ErrorInfo(message, llvm::inconvertibleErrorCode()),
        refusals(std::move(refusals)) {}

  /// Those of the ops that are nodes of an ATen graph.
  llvm::ArrayRef<Refusal> getRefusals() const { return refusals; }

  static char ID; // NOLINT(readability-identifier-naming): LLVM's RTTI.

private:
  std::vector<Refusal> refusals;
};

/// What falls to one TOSA op of the kernels that were timed.
struct OpCost {
  double seconds = 0;
  double flops = 0;
};

struct LoadOptions {
  /// Gives each op code of its own, with DWARF that gdb and perf are told of.
  bool debug = false;
  /// For a TOSA flatbuffer: the path of ExecuTorch's `debug.json`, if any.
  std::string debugJson = {};
  /// The function to run, if not `main` or the only public one.
  std::string entry = {};
  /// The table of its short locations. By default, one that lies beside it.
  std::string origins = {};
  /// Lists the ops of other dialects too, after those of TOSA. A file that has
  /// such may then only be queried.
  bool listsAnyOp = false;
};

struct SaveOptions {
  bool bytecode = false;
  /// Prints every op in MLIR's generic form.
  bool generic = false;
  /// Swaps locations for short names, and saves their table beside the file.
  bool shortLocations = false;
};

/// A TOSA module that can be queried, saved and run. All methods may be called
/// from several threads at once.
class Program {
public:
  /// The bytes of one `dense_resource`.
  struct Weight {
    std::string name;
    llvm::ArrayRef<char> data;
  };
  enum class Stage : uint8_t { Aten, Tosa, Linalg, Llvm };

  /// Makes a program of MLIR text in the aten dialect or in TOSA, and of copies
  /// of `weights`. With `debug`, each op gets code of its own, with DWARF
  /// that gdb and perf are told of.
  static llvm::Expected<std::unique_ptr<Program>>
  parse(llvm::StringRef text, llvm::ArrayRef<Weight> weights, bool debug);
  /// Reads MLIR text or bytecode, or a TOSA flatbuffer. An op without an origin
  /// gets its location.
  static llvm::Expected<std::unique_ptr<Program>>
  load(llvm::StringRef path, const LoadOptions &options);
  static llvm::Expected<std::unique_ptr<Program>> load(llvm::StringRef path,
                                                       bool debug) {
    return load(path, LoadOptions{debug});
  }
  /// Makes a program of the module that `make` returns in its context. With an
  /// `obstacle`, which says why, it can only be queried, and lists every op.
  static llvm::Expected<std::unique_ptr<Program>>
  build(llvm::function_ref<llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>(
            mlir::MLIRContext &)>
            make,
        llvm::StringRef obstacle = {});

  ~Program();

  /// What was doubtful about the files that it was loaded from.
  llvm::ArrayRef<std::string> getWarnings() const { return warnings; }
  /// The TOSA ops in order, constants included.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  llvm::ArrayRef<DeadOrigin> getDead() const { return dead; }
  /// The indices of the ops with an origin that matches.
  std::vector<size_t> find(const OriginQuery &query) const;
  /// What became of each origin that matches, whether an op is left or not.
  std::vector<Account> explain(const OriginQuery &query) const;
  /// The error for a query that nothing meets, with what comes close.
  llvm::Error explainMiss(const OriginQuery &query) const;
  /// The index of the op that stands at the query's line of the file itself.
  std::optional<size_t> findInFile(const OriginQuery &query) const;
  /// How each origin of the op with this index came to be on it.
  llvm::Expected<std::vector<Account>> explain(int64_t index) const;
  /// The function that it was told to run. Empty for the default one.
  llvm::StringRef getChosenEntry() const { return options.entry; }
  /// Fails if the module has no entry function that can be called.
  llvm::Expected<const Signature &> getSignature() const;

  /// MLIR text with locations. Only the first two stages hold `weights`.
  llvm::Expected<std::string> print(Stage stage, bool weights);
  /// The rows of the TOSA, or of the aten stage: none, if there is no such.
  llvm::Expected<std::vector<ListingRow>> list(bool atenStage);
  std::string getDebugJson();
  llvm::Error saveDebugJson(llvm::StringRef path);
  llvm::Error save(llvm::StringRef path, const SaveOptions &saving);
  /// Writes a TOSA 1.0 flatbuffer. The origins go to the file `debugJson`, or
  /// if that is empty, in location text. Returns the warnings.
  llvm::Expected<std::vector<std::string>>
  saveFlatbuffer(llvm::StringRef path, llvm::StringRef debugJson,
                 bool narrowInt64);

  /// Makes code that is compiled from now on use the tiles of another CPU. It
  /// still runs on the host.
  void tileFor(unsigned vectorBits, unsigned vectorRegisters, unsigned dotBits);
  bool hasAten() const { return !!aten; }
  /// Whether its shapes are known only at a call.
  bool varies() const { return !!specializations; }
  /// If the shapes vary, returns the program for those of `inputs`, which
  /// shares the weights and the state; otherwise null. It checks them either
  /// way. The last `kMaxShapes` of those programs are kept.
  llvm::Expected<std::shared_ptr<Program>>
  specialize(llvm::ArrayRef<TensorView> inputs);
  static constexpr size_t kMaxShapes = 64;
  /// Those that are kept, the oldest first.
  std::vector<std::shared_ptr<Program>> getSpecializations() const;

  /// The values of its variables, which a run uses unless it is given a fork of
  /// them. Null if it has none.
  llvm::Expected<std::shared_ptr<State>> getState();

  /// Compiles the program, or takes its code from the cache, and prepares its
  /// weights, unless that is done or its shapes vary.
  llvm::Error compile(const cache::Options &caching = {});
  /// Checks the tensors against the signature, compiles if need be, and runs.
  /// No output may overlap another tensor.
  llvm::Error run(llvm::ArrayRef<TensorView> inputs,
                  llvm::ArrayRef<TensorView> outputs, State *state = nullptr);
  /// Runs with these values of weights that `parse` was given. Any that differ
  /// from the program's replace them, and are prepared without compiling again.
  /// That is sound for a program from the aten dialect, whose code never
  /// depends on the values of its weights.
  llvm::Error runWith(llvm::ArrayRef<Weight> weights,
                      llvm::ArrayRef<TensorView> inputs,
                      llvm::ArrayRef<TensorView> outputs);

  /// Runs as `run` does, and adds the time of each kernel to `times`.
  llvm::Error runTimed(llvm::ArrayRef<TensorView> inputs,
                       llvm::ArrayRef<TensorView> outputs,
                       runtime::KernelTimes &times, State *state = nullptr);
  /// Shares such times out, and returns a cost for each of `getOps()`.
  std::vector<OpCost> shareOut(const runtime::KernelTimes &times);

  /// Calls `action` with the entry function, which it must not change, while no
  /// other thread uses the context. Returns the errors that it emits.
  llvm::Error
  inspect(llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp)> action);
  /// Makes a program of `module`, which `inspect` built in this one's context.
  /// The two share their weights, and either may outlive the other.
  llvm::Expected<std::unique_ptr<Program>>
  derive(mlir::OwningOpRef<mlir::ModuleOp> module);

private:
  /// What a program has in common with those derived from it.
  struct Shared {
    mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
    std::mutex mutex;
  };

  explicit Program(bool debug);
  explicit Program(std::shared_ptr<Shared> shared);
  /// Does the work of `run`, for a caller that holds `weightsMutex`.
  llvm::Error execute(llvm::ArrayRef<TensorView> inputs,
                      llvm::ArrayRef<TensorView> outputs,
                      State *state = nullptr,
                      runtime::KernelTimes *times = nullptr);
  /// Runs the executable, timed if `wanted` or a profiling session asks for it.
  llvm::Error launch(llvm::ArrayRef<void *> tensors,
                     runtime::KernelTimes *wanted);
  /// Null until the program is compiled.
  std::shared_ptr<const Attribution> getAttribution();
  llvm::Error read(llvm::StringRef path, const LoadOptions &loading);
  llvm::Error readMlir(llvm::StringRef path,
                       std::unique_ptr<llvm::MemoryBuffer> buffer,
                       const LoadOptions &loading);
  /// Fails if the module is only an outline of its file.
  llvm::Error checkWhole() const;
  /// With `shapes`, `module` is first specialized for inputs of those.
  llvm::Error adopt(mlir::OwningOpRef<mlir::ModuleOp> module,
                    std::optional<llvm::ArrayRef<Shape>> shapes = std::nullopt);
  llvm::Expected<std::shared_ptr<Program>>
  makeSpecialization(llvm::ArrayRef<Shape> shapes);
  /// The module that holds all shapes, if they vary.
  mlir::ModuleOp getGeneralModule() const;

  std::shared_ptr<Shared> shared = std::make_shared<Shared>();
  mlir::MLIRContext &context = shared->context;
  /// Null unless the program came from the aten dialect.
  mlir::OwningOpRef<mlir::ModuleOp> aten;
  mlir::OwningOpRef<mlir::ModuleOp> tosa;
  CodegenOptions options;
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::SmallVector<DeadOrigin> dead;
  std::optional<Signature> signature;
  std::vector<std::string> warnings;
  /// The absolute path of the file, if it was scanned.
  std::string scannedPath;
  /// If the file could only be scanned, why.
  std::string obstacle;
  /// Guards the context, which is single-threaded, and `executable`.
  std::mutex &mutex = shared->mutex;
  /// Shared by runs, and held alone to replace weights. Taken before `mutex`.
  std::shared_mutex weightsMutex;
  /// May be null.
  std::shared_ptr<WeightStore> store;
  /// The memory that it has in common with its specializations, if it has any.
  std::shared_ptr<Workspace> workspace;
  std::unique_ptr<ShapeCache> specializations;
  /// Made when it is first needed.
  std::optional<std::shared_ptr<State>> ownState;
  std::unique_ptr<Executable> executable;
  /// Made for the first timed run. Sessions keep it beyond the program's end.
  std::shared_ptr<const Attribution> attribution;
};

} // namespace etymon

#endif // ETYMON_PROGRAM_PROGRAM_H
