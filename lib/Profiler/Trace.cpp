//===- Trace.cpp - A session as a Chrome trace ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recording.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/Process.h"

#include <deque>

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;
using Span = runtime::KernelTimes::Span;

namespace {
struct Visit {
  Place place;
  int64_t begin, end;
  MetricSet metrics;
};

struct Run {
  Place place;
  std::shared_ptr<const KernelTable> table;
  std::vector<Span> spans;

  const KernelTable::Owner &getOwner(const Span &span) const {
    return table->owners[table->shares[span.site].front().owner];
  }
};

class EventWriter {
public:
  EventWriter(json::OStream &json, const PathTree &paths, int64_t epoch)
      : json(json), paths(paths), epoch(epoch) {}

  void write(const Visit &visit);
  void write(const Run &run);

private:
  void writeKernel(const Run &run, const Span &span);
  void writeEvent(StringRef category, StringRef name, Place place,
                  int64_t begin, int64_t end, function_ref<void()> writeArgs);

  json::OStream &json;
  const PathTree &paths;
  int64_t epoch;
  int64_t process = sys::Process::getProcessId();
};

class TraceRecording : public Recording {
public:
  void addScope(Place place, int64_t begin, int64_t end,
                ArrayRef<Metric> metrics) override {
    visits.emplace_back(Visit{place, begin, end, {}}).metrics.add(metrics);
  }

  void addRun(Place place, const std::shared_ptr<const KernelTable> &table,
              const runtime::KernelTimes &times) override {
    runs.push_back({place, table, times.spans});
  }

  void write(json::OStream &json, PathTree paths) const override {
    EventWriter writer(json, paths, epoch);
    json.object([&] {
      json.attribute("displayTimeUnit", "ms");
      json.attributeArray("traceEvents", [&] {
        for (const Visit &visit : visits)
          writer.write(visit);
        for (const Run &run : runs)
          writer.write(run);
      });
    });
  }

private:
  int64_t epoch = runtime::readClock();
  std::deque<Visit> visits;
  std::deque<Run> runs;
};
} // namespace

void EventWriter::writeEvent(StringRef category, StringRef name, Place place,
                             int64_t begin, int64_t end,
                             function_ref<void()> writeArgs) {
  auto writeMicroseconds = [&](StringRef key, int64_t nanoseconds) {
    json.attributeBegin(key);
    json.rawValue([&](raw_ostream &os) {
      os << nanoseconds / 1000 << format(".%03d", int(nanoseconds % 1000));
    });
    json.attributeEnd();
  };
  begin = std::max(begin, epoch);
  json.object([&] {
    json.attribute("name", toJsonText(name));
    json.attribute("cat", category);
    json.attribute("ph", "X");
    json.attribute("pid", process);
    json.attribute("tid", place.thread);
    writeMicroseconds("ts", begin - epoch);
    writeMicroseconds("dur", std::max(end, begin) - begin);
    json.attributeObject("args", [&] {
      writeArgs();
      if (place.leaf != place.path)
        json.attribute("state", toJsonText(paths.getName(place.leaf)));
    });
  });
}

void EventWriter::write(const Visit &visit) {
  writeEvent("scope", paths.getName(visit.place.path), visit.place, visit.begin,
             visit.end, [&] {
               json.attributeBegin("metrics");
               visit.metrics.write(json);
               json.attributeEnd();
             });
}

void EventWriter::writeKernel(const Run &run, const Span &span) {
  auto writeShares = [&] {
    for (const KernelTable::Share &share : run.table->shares[span.site])
      json.object([&] {
        const KernelTable::Owner &owner = run.table->owners[share.owner];
        json.attribute("name", toJsonText(owner.name));
        json.attribute("module", toJsonText(owner.module));
        json.attribute("source", toJsonText(owner.source));
        json.attribute("fraction", share.fraction);
        json.attribute("flops", share.flops);
      });
  };
  writeEvent("kernel", run.getOwner(span).name, run.place, span.begin, span.end,
             [&] { json.attributeArray("shares", writeShares); });
}

/// A module's event covers a row of kernels that are mainly its work. It is
/// written before them, since viewers nest events of equal length in order.
void EventWriter::write(const Run &run) {
  SmallVector<StringRef> open;
  for (auto span = run.spans.begin(); span != run.spans.end(); ++span) {
    SmallVector<StringRef> modules =
        getEnclosingModules(run.getOwner(*span).module);
    for (StringRef module : modules) {
      if (is_contained(open, module))
        continue;
      auto end = std::find_if(span, run.spans.end(), [&](const Span &later) {
        return !is_contained(getEnclosingModules(run.getOwner(later).module),
                             module);
      });
      writeEvent("module", module, run.place, span->begin, std::prev(end)->end,
                 [] {});
    }
    open = std::move(modules);
    writeKernel(run, *span);
  }
}

std::unique_ptr<Recording> profiler::createTraceRecording() {
  return std::make_unique<TraceRecording>();
}
