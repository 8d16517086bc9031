//===- Vela.cpp - Vela's estimates, by op ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each op that the NPU runs is a row of the table `perf`. Its `source_id` leads
// to the table `source`, whose `ext_key` is the operator's place in its block
// of the TOSA file.

#include "etymon/Deployment/Vela.h"
#include "Origins.h"
#include "etymon/Program/Flops.h"
#include "etymon/Support/Opaque.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::deploy;
using llvm::Error;
using llvm::Expected;

namespace {
/// Reads the rows of a table, and keeps the first problem for the caller.
class TableReader {
public:
  TableReader(const VelaTables &tables, StringRef name, std::string &problem)
      : name(name), problem(problem) {
    if (auto table = tables.find(name.str()); table != tables.end())
      rows = table->second;
  }

  bool next() { return ++row < rows.size() && problem.empty(); }

  StringRef getText(StringRef column) {
    size_t at = llvm::find(rows.front(), column) - rows.front().begin();
    if (at < rows.front().size() && at < rows[row].size())
      return rows[row][at];
    fail("has no '" + column + "'");
    return "";
  }

  /// An empty cell is `otherwise`.
  int64_t getNumber(StringRef column, int64_t otherwise = 0) {
    StringRef text = getText(column);
    int64_t number = otherwise;
    if (!text.empty() &&
        (text.getAsInteger(0, number) || !llvm::isInt<44>(number))) {
      fail("has '" + text.take_front(40) + "' for '" + column + "'");
      return 0;
    }
    return number;
  }

private:
  void fail(const Twine &cause) {
    if (problem.empty())
      problem =
          ("row " + Twine(row) + " of its table '" + name + "' " + cause).str();
  }

  StringRef name;
  std::string &problem;
  ArrayRef<std::vector<std::string>> rows;
  size_t row = 0;
};

/// An op of the NPU.
struct Row {
  Operation *op = nullptr;
  NpuCost cost;
  int64_t time = 0;
  /// The row that it is fused into, or itself.
  size_t leader = 0;
};

class Joiner {
public:
  Joiner(const VelaTables &tables, ArrayRef<Operation *> operators)
      : tables(tables), operators(operators) {}

  Expected<NpuEstimate> join() &&;

private:
  Error readSources();
  void readRows();
  void shareOut();
  void findPeak();
  LiveTensor describe(StringRef name, int64_t start, int64_t bytes) const;

  const VelaTables &tables;
  ArrayRef<Operation *> operators;
  std::string problem;
  DenseMap<int64_t, Operation *> sources;
  std::vector<Row> rows;
  llvm::StringMap<size_t> rowsByResult;
  std::map<int64_t, size_t> rowsByTime;
  NpuEstimate estimate;
};
} // namespace

/// Compares the channels of the result, and the kinds of op that Vela does not
/// rename.
static bool matches(Operation *op, StringRef kind, int64_t channels) {
  std::string name = getOpName(op).split('.').second.str();
  llvm::erase(name, '_');
  static constexpr StringLiteral kPlain[] = {
      "add",     "const",   "conv2d", "depthwiseconv2d", "matmul",   "mul",
      "rescale", "reshape", "sub",    "table",           "transpose"};
  std::string other = kind.lower();
  if (name != other && llvm::is_contained(kPlain, name) &&
      llvm::is_contained(kPlain, other))
    return false;
  auto type = op->getNumResults() == 1
                  ? dyn_cast<RankedTensorType>(op->getResult(0).getType())
                  : nullptr;
  return !type || type.getRank() == 0 || name != other || name == "const" ||
         type.getShape().back() == channels;
}

Error Joiner::readSources() {
  llvm::MapVector<Block *, SmallVector<Operation *>> blocks;
  for (Operation *op : operators)
    blocks[op->getBlock()].push_back(op);

  // The keys start again with each block, whose order Vela chooses.
  struct Source {
    int64_t id, key, channels;
    StringRef kind;
  };
  SmallVector<SmallVector<Source>> runs;
  for (TableReader table(tables, "source", problem); table.next();) {
    Source source = {table.getNumber("id"), table.getNumber("ext_key", -1),
                     table.getNumber("ofm_d"), table.getText("operator")};
    if (source.key < 0)
      continue;
    if (runs.empty() || source.key <= runs.back().back().key)
      runs.emplace_back();
    runs.back().push_back(source);
  }
  if (!problem.empty())
    return llvm::createStringError(problem);
  for (ArrayRef<Source> run : runs) {
    auto *block = llvm::find_if(blocks, [&](const auto &entry) {
      ArrayRef<Operation *> ops = entry.second;
      return size_t(run.back().key) + 1 == ops.size() &&
             llvm::all_of(run, [&](const Source &source) {
               return matches(ops[source.key], source.kind, source.channels);
             });
    });
    if (block == blocks.end())
      return llvm::createStringError(
          "it is of another program: its operators differ");
    for (const Source &source : run)
      sources[source.id] = block->second[source.key];
    block->second.clear();
  }
  return Error::success();
}

void Joiner::readRows() {
  DenseMap<int64_t, size_t> indices;
  for (TableReader table(tables, "perf", problem); table.next();) {
    indices[table.getNumber("id")] = rowsByResult[table.getText("name")] =
        rows.size();
    rows.push_back(
        {sources.lookup(table.getNumber("source_id")),
         {table.getNumber("op_cycles"), table.getNumber("mac_count")},
         0,
         rows.size()});
  }
  for (TableReader table(tables, "perf_debug", problem); table.next();)
    if (auto index = indices.find(table.getNumber("id"));
        index != indices.end()) {
      Row &row = rows[index->second];
      row.cost.weightBytes = table.getNumber("weight_total_bytes");
      row.time = table.getNumber("time_index");
      rowsByTime.try_emplace(row.time, index->second);
    }
  // A row without cycles ran inside another.
  for (TableReader table(tables, "group", problem); table.next();) {
    auto member = indices.find(table.getNumber("id"));
    auto leader = indices.find(table.getNumber("group_id"));
    if (member != indices.end() && leader != indices.end() &&
        !rows[member->second].cost.cycles)
      rows[member->second].leader = leader->second;
  }
}

/// Divides the cycles of each row among the origins that it does work for, by
/// that work, as the time of our own kernels is divided.
void Joiner::shareOut() {
  auto getKey = [](Operation *op) {
    std::optional<Origin> origin = getNodeOrigin(op);
    return origin ? origin->getLoc() : op->getLoc();
  };
  DenseMap<Location, double> work, numRows;
  for (Operation *op : operators)
    if (countFlops(op) > 0 || isa<tosa::TableOp, tosa::ClampOp>(op))
      work[getKey(op)] += estimateWork(op);

  std::vector<SmallVector<Operation *, 2>> guests(rows.size());
  DenseMap<Operation *, size_t> hosts;
  for (auto [index, row] : llvm::enumerate(rows)) {
    if (!row.op)
      continue;
    hosts[row.op] = row.leader;
    ++numRows[getKey(row.op)];
    if (row.leader != index)
      guests[row.leader].push_back(row.op);
  }
  // An op that has no row ran inside the one that makes its operand.
  for (Operation *op : operators) {
    auto host = hosts.find(getProducer(op));
    if (hosts.contains(op) || host == hosts.end())
      continue;
    size_t index = host->second;
    hosts[op] = index;
    if (work.lookup(getKey(op)) > 0 &&
        numRows.try_emplace(getKey(op), 1).second)
      guests[index].push_back(op);
  }

  auto weigh = [&](Operation *op) {
    return work.lookup(getKey(op)) / numRows.lookup(getKey(op));
  };
  for (auto [row, others] : llvm::zip(rows, guests)) {
    int64_t left = row.cost.cycles;
    llvm::erase_if(others, [&, &row = row](Operation *op) {
      return !row.op || !getNodeOrigin(op);
    });
    double total =
        others.empty() ? 0 : std::max(weigh(row.op), estimateWork(row.op));
    for (Operation *op : others)
      total += weigh(op);
    for (Operation *op : others) {
      auto part =
          int64_t(total > 0 ? row.cost.cycles * (weigh(op) / total) : 0);
      estimate.costs[op].cycles += part;
      left -= part;
    }
    NpuCost &cost = estimate.costs[row.op];
    cost.cycles += left;
    cost.macs += row.cost.macs;
    cost.weightBytes += row.cost.weightBytes;
  }
}

/// A row has the name of its result, and a buffer of weights ends with the
/// number of its row.
LiveTensor Joiner::describe(StringRef name, int64_t start,
                            int64_t bytes) const {
  if (auto row = rowsByResult.find(name); row != rowsByResult.end())
    return {rows[row->second].op, LiveTensor::Kind::Result, bytes};
  if (size_t row = 0; name.starts_with("WB_") &&
                      !name.rsplit("_op").second.getAsInteger(10, row) &&
                      row < rows.size())
    return {rows[row].op, LiveTensor::Kind::Weights, bytes};
  auto row = rowsByTime.lower_bound(start);
  return {row == rowsByTime.end() ? nullptr : rows[row->second].op,
          start == 0 ? LiveTensor::Kind::Input : LiveTensor::Kind::Result,
          bytes};
}

void Joiner::findPeak() {
  struct Range {
    int64_t from, to, start, end;
    StringRef name;
  };
  std::map<int64_t, SmallVector<Range>> births;
  for (TableReader table(tables, "tensors", problem); table.next();) {
    if (!table.getText("memory").equals_insensitive("sram"))
      continue;
    Range range = {table.getNumber("start_address"),
                   table.getNumber("end_address"),
                   table.getNumber("start_time"), table.getNumber("end_time"),
                   table.getText("name")};
    estimate.peakSram = std::max(estimate.peakSram, range.to);
    births[range.start].push_back(range);
  }

  SmallVector<Range> live, fullest;
  int64_t most = 0;
  for (const auto &[time, born] : births) {
    llvm::erase_if(
        live, [now = time](const Range &range) { return range.end < now; });
    llvm::append_range(live, born);
    llvm::sort(live, [](const Range &a, const Range &b) {
      return std::tie(a.from, a.start, a.name) <
             std::tie(b.from, b.start, b.name);
    });
    // A tensor that is computed in place shares its addresses.
    int64_t used = 0, top = 0;
    for (const Range &range : live) {
      used += std::max<int64_t>(range.to - std::max(range.from, top), 0);
      top = std::max(top, range.to);
    }
    if (used > most)
      std::tie(most, fullest) = std::pair(used, live);
  }
  int64_t top = 0;
  for (const Range &range : fullest) {
    if (int64_t bytes = range.to - std::max(range.from, top); bytes > 0)
      estimate.live.push_back(describe(range.name, range.start, bytes));
    top = std::max(top, range.to);
  }
}

Expected<NpuEstimate> Joiner::join() && {
  for (StringRef name : {"source", "perf", "tensors"})
    if (!tables.count(name.str()))
      return llvm::createStringError("it has no table '" + name +
                                     "', which Vela 5 writes");
  if (Error error = readSources())
    return error;
  readRows();
  shareOut();
  findPeak();
  if (!problem.empty())
    return llvm::createStringError(problem);
  return std::move(estimate);
}

Expected<NpuEstimate> deploy::joinVela(const VelaTables &tables,
                                       ArrayRef<Operation *> operators) {
  return Joiner(tables, operators).join();
}

StringRef deploy::getVelaBlock(StringRef blob, StringRef name) {
  // A header has the name, the size, and whether the data lies in another file.
  constexpr size_t kNameSize = 16, kHeaderSize = 32;
  while (blob.size() >= kHeaderSize) {
    uint64_t size = llvm::support::endian::read32le(blob.data() + kNameSize);
    if (blob.take_front(kNameSize).rtrim('\0') == name)
      return blob[kNameSize + 4] ? "" : blob.substr(kHeaderSize, size);
    blob = blob.substr(kHeaderSize + llvm::alignTo(size, 16));
  }
  return "";
}
