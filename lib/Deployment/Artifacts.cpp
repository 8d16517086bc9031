//===- Artifacts.cpp - Which intermediate file is which partition ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A .pte names no file. A TOSA delegate's blob is its file. For an Ethos-U, the
// file must take and give the tensors of the call. Among those that do, the
// hook's fingerprints decide, then the names of the nodes, and else the tags,
// which count down as the partitions run.

#include "Artifacts.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::deploy;
using llvm::Error;
using llvm::Expected;
namespace fs = llvm::sys::fs;

using Partitions = std::vector<std::optional<ImportedTosa>>;

Expected<ImportedTosa> ImportedTosa::read(MLIRContext &context,
                                          TosaSource source,
                                          std::vector<std::string> &warnings) {
  std::unique_ptr<llvm::MemoryBuffer> bytes, events;
  if (Error error = source.file.read(/*isMapped=*/true).moveInto(bytes))
    return error;
  if (source.debugJson)
    if (Error error = source.debugJson->read().moveInto(events))
      return error;
  ImportedTosa tosa{std::move(source), nullptr};
  auto import = [&] {
    tosa.module = importTosa(
        &context, *bytes,
        events ? std::optional(events->getMemBufferRef()) : std::nullopt,
        {/*isDebugJsonSure=*/true, /*skipsWeights=*/true, &tosa.operators});
    return success(!!tosa.module);
  };
  if (Error error = collectErrors(context, import, &warnings))
    return error;
  return tosa;
}

func::FuncOp ImportedTosa::getEntry() const {
  return *module.get().getOps<func::FuncOp>().begin();
}

StringRef deploy::getSpecification(const PteMethod &method) {
  for (const PteDelegate &delegate : method.delegates)
    if (auto option = delegate.options.find("tosa_spec");
        option != delegate.options.end())
      return option->second;
  return "";
}

static Error foreign(StringRef folder, const Twine &cause) {
  return llvm::createStringError("'" + folder +
                                 "' is the folder of another export: " + cause);
}

/// Returns the files of partitions, those with the highest tag first.
static Expected<std::vector<FileSlice>> listFiles(StringRef folder,
                                                  StringRef specification) {
  std::vector<FileSlice> files;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code))
    if (StringRef(entry->path()).ends_with(".tosa") &&
        fs::is_regular_file(entry->path()))
      if (Error error =
              FileSlice::getWhole(entry->path()).moveInto(files.emplace_back()))
        return error;
  if (code)
    return llvm::createFileError(folder, code);
  auto prefer = [&](auto isBetter) {
    if (llvm::any_of(files, isBetter))
      llvm::erase_if(files, std::not_fn(isBetter));
  };
  // The backend copies each partition to out.tosa, for Vela.
  prefer([](const FileSlice &file) {
    return llvm::sys::path::filename(file.path) != "out.tosa";
  });
  std::string suffix = ("_" + specification + ".tosa").str();
  prefer([&](const FileSlice &file) {
    return StringRef(file.path).ends_with(suffix);
  });
  llvm::sort(files, [](const FileSlice &a, const FileSlice &b) {
    return StringRef(a.path).compare_numeric(b.path) > 0;
  });
  return files;
}

static Expected<std::string> readFingerprint(const FileSlice &file) {
  auto bytes = file.read(/*isMapped=*/true);
  if (!bytes)
    return bytes.takeError();
  return getFingerprint((*bytes)->getBuffer());
}

/// TOSA may order the dimensions otherwise, so only the bytes are compared.
static bool fits(const ImportedTosa &tosa, const PteMethod &method,
                 const PteCall &call) {
  FunctionType type = tosa.getEntry().getFunctionType();
  auto types = llvm::to_vector(
      llvm::concat<const Type>(type.getInputs(), type.getResults()));
  return llvm::equal(types, call.tensors, [&](Type each, int32_t number) {
    auto shaped = dyn_cast<RankedTensorType>(each);
    if (!shaped || !shaped.hasStaticShape() ||
        !shaped.getElementType().isIntOrFloat())
      return true;
    return uint64_t(shaped.getNumElements()) *
               llvm::divideCeil(shaped.getElementTypeBitWidth(), 8) ==
           method.tensors.at(number).bytes;
  });
}

/// Adds the name of a node, and that with its place: the nodes of two methods
/// have the same names.
static void addNames(llvm::StringSet<> &names, Origin origin) {
  StringRef name = getFirstName(origin);
  if (name.empty())
    return;
  OriginInfo info = origin.getInfo();
  names.insert(name);
  names.insert((name + ":" +
                Twine(info.frames.empty() ? 0 : info.frames.front().line) +
                ":" + (info.modules.empty() ? "" : info.modules.back().path))
                   .str());
}

static llvm::StringSet<> listNames(const ImportedTosa &tosa) {
  llvm::StringSet<> names;
  for (Operation *op : tosa.operators)
    if (std::optional<Origin> origin = getPrimaryOrigin(op->getLoc()))
      addNames(names, *origin);
  return names;
}

namespace {
class Matcher {
public:
  Matcher(MLIRContext &context, const Deployment &deployment, StringRef folder,
          const EtRecord *record, const ExportRecord *hooked,
          std::vector<std::string> &warnings)
      : context(context), deployment(deployment), folder(folder),
        record(record), hooked(hooked), warnings(warnings),
        found(deployment.getSteps().size()), paths(found.size()) {}

  Expected<Partitions> match() &&;

private:
  Error readBlob(size_t step, size_t number);
  Error readFiles(ArrayRef<std::pair<size_t, size_t>> npuSteps);
  Error chooseFile(size_t step, size_t number);
  void addDebugJson();
  bool tryDebugJson(size_t step, const Twine &path);

  MLIRContext &context;
  const Deployment &deployment;
  StringRef folder;
  const EtRecord *record;
  const ExportRecord *hooked;
  std::vector<std::string> &warnings;

  std::vector<FileSlice> files;
  llvm::StringMap<std::string> fingerprints;
  /// The files that no partition has taken yet, with the names of their nodes.
  std::vector<std::pair<ImportedTosa, llvm::StringSet<>>> candidates;
  Partitions found;
  /// The file in the folder of each step.
  std::vector<std::string> paths;
};
} // namespace

Error Matcher::readBlob(size_t step, size_t number) {
  FileSlice blob = deployment.getBlob(deployment.getSteps()[step]);
  std::string fingerprint;
  if (!files.empty())
    if (Error error = readFingerprint(blob).moveInto(fingerprint))
      return error;
  for (const FileSlice &file : files) {
    if (fingerprints[file.path] == fingerprint &&
        !llvm::is_contained(paths, file.path)) {
      paths[step] = file.path;
      break;
    }
  }
  if (!files.empty() && paths[step].empty())
    return foreign(folder, "none of its files is partition " + Twine(number));
  // What is wrong with one blob leaves the others worth showing.
  if (Error error =
          ImportedTosa::read(context, {blob}, warnings).moveInto(found[step]))
    warnings.push_back("the TOSA of partition " + std::to_string(number) +
                       " cannot be read: " + toString(std::move(error)));
  return Error::success();
}

Error Matcher::readFiles(ArrayRef<std::pair<size_t, size_t>> npuSteps) {
  if (files.empty())
    return llvm::createStringError(
        "'" + folder +
        "' has no .tosa file: it must be the folder "
        "that was given to dump_intermediate_artifacts_to");
  if (files.size() < npuSteps.size())
    return foreign(folder, "it has the TOSA of " + Twine(files.size()) +
                               " of " + Twine(npuSteps.size()) + " partitions");
  // An earlier export with more partitions leaves the files of its highest
  // tags.
  auto times = llvm::map_to_vector(
      files, [](const FileSlice &file) { return file.modified; });
  llvm::sort(times, std::greater<>());
  auto isStale = [&](const FileSlice &file) {
    return file.modified < times[npuSteps.size() - 1];
  };
  auto stale = llvm::filter_to_vector<0>(files, isStale);
  llvm::erase_if(files, isStale);
  llvm::append_range(files, stale);
  for (const FileSlice &file : files) {
    Expected<ImportedTosa> tosa = ImportedTosa::read(context, {file}, warnings);
    if (!tosa)
      return tosa.takeError();
    llvm::StringSet<> names = listNames(*tosa);
    candidates.emplace_back(std::move(*tosa), std::move(names));
  }
  return Error::success();
}

Error Matcher::chooseFile(size_t step, size_t number) {
  const PteCall &call = deployment.getSteps()[step].call;
  llvm::StringSet<> recorded;
  if (record)
    for (const EdgeNode *node : record->getNodes(call))
      addNames(recorded, node->origin);

  std::string blob;
  if (Error error =
          readFingerprint(deployment.getBlob(deployment.getSteps()[step]))
              .moveInto(blob))
    return error;

  bool doesAnyFit = false;
  auto best = candidates.end();
  double bestShare = -1;
  for (auto each = candidates.begin(); each != candidates.end(); ++each) {
    const auto &[tosa, names] = *each;
    if (!fits(tosa, deployment.getMethod(), call))
      continue;
    doesAnyFit = true;
    if (hooked &&
        hooked->contradicts(fingerprints[tosa.source.file.path], blob))
      continue;
    auto isRecorded = [&](StringRef name) { return recorded.contains(name); };
    double share =
        names.empty() || recorded.empty()
            ? 1
            : double(llvm::count_if(names.keys(), isRecorded)) / names.size();
    if (share > bestShare)
      std::tie(best, bestShare) = std::pair(each, share);
  }
  if (!doesAnyFit)
    return foreign(
        folder, "none of its files takes and gives the tensors of partition " +
                    Twine(number));
  if (best == candidates.end())
    return foreign(folder, "by its etymon-export.json, none of its files was "
                           "compiled into partition " +
                               Twine(number));
  if (bestShare <= 0.25)
    return foreign(
        folder,
        "none of its files has the nodes that the ETRecord gives partition " +
            Twine(number));
  paths[step] = best->first.source.file.path;
  found[step] = std::move(best->first);
  candidates.erase(best);
  return Error::success();
}

bool Matcher::tryDebugJson(size_t step, const Twine &path) {
  std::optional<FileSlice> events =
      llvm::expectedToOptional(FileSlice::getWhole(path.str()));
  if (!events)
    return false;
  std::vector<std::string> doubts;
  Expected<ImportedTosa> tosa =
      ImportedTosa::read(context, {found[step]->source.file, events}, doubts);
  if (!tosa)
    doubts.push_back(toString(tosa.takeError()));
  if (doubts.empty())
    found[step] = std::move(*tosa);
  llvm::append_range(warnings, doubts);
  return doubts.empty();
}

/// Each partition overwrites `debug.json`, and they are lowered in order.
/// `etymon.record_export` keeps a copy for each.
void Matcher::addDebugJson() {
  bool isLast = true;
  for (size_t step : llvm::reverse(llvm::seq(found.size()))) {
    if (!found[step] || paths[step].empty())
      continue;
    StringRef stem = StringRef(paths[step]).drop_back(strlen(".tosa"));
    if (listNames(*found[step]).empty() &&
        !tryDebugJson(step, stem + ".debug.json") && isLast)
      tryDebugJson(step, folder + "/debug.json");
    isLast = false;
  }
}

Expected<Partitions> Matcher::match() && {
  const PteMethod &method = deployment.getMethod();
  if (!folder.empty())
    if (Error error =
            listFiles(folder, getSpecification(method)).moveInto(files))
      return error;
  for (const FileSlice &file : files)
    if (Error error = readFingerprint(file).moveInto(fingerprints[file.path]))
      return error;
  SmallVector<std::pair<size_t, size_t>> npuSteps;
  size_t number = 0;
  for (auto [index, step] : llvm::enumerate(deployment.getSteps())) {
    if (!step.call.delegate)
      continue;
    const PteDelegate &delegate = method.delegates[*step.call.delegate];
    if (delegate.backend == "TOSABackend") {
      if (Error error = readBlob(index, number))
        return error;
    } else if (delegate.options.contains("tosa_spec") && !folder.empty()) {
      npuSteps.emplace_back(index, number);
    }
    ++number;
  }
  if (!npuSteps.empty())
    if (Error error = readFiles(npuSteps))
      return error;
  for (auto [step, partition] : npuSteps)
    if (Error error = chooseFile(step, partition))
      return error;
  addDebugJson();
  return std::move(found);
}

Expected<Partitions> deploy::findTosa(MLIRContext &context,
                                      const Deployment &deployment,
                                      StringRef folder, const EtRecord *record,
                                      const ExportRecord *hooked,
                                      std::vector<std::string> &warnings) {
  return Matcher(context, deployment, folder, record, hooked, warnings).match();
}
