//===- Origins.cpp - The C API of origins ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon-c/Provenance.h"
#include "etymon/Provenance/DebugEvents.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir;
using namespace etymon;

static EtymonOrigin wrap(Origin origin) {
  return {origin.getLoc().getAsOpaquePointer()};
}

static std::optional<Origin> unwrap(EtymonOrigin origin) {
  if (etymonOriginIsNull(origin))
    return std::nullopt;
  return Origin::match(Location::getFromOpaquePointer(origin.ptr));
}

static EtymonFrame wrap(const Frame &frame) {
  return {wrap(frame.file), frame.line, wrap(frame.function), wrap(frame.text)};
}

/// Unlike `unwrap`, does not trust the length of a null string.
static StringRef readString(MlirStringRef string) {
  return string.data ? unwrap(string) : StringRef();
}

static OriginInfo getInfo(EtymonOrigin handle) {
  std::optional<Origin> origin = unwrap(handle);
  return origin ? origin->getInfo() : OriginInfo();
}

/// Stores as many of `items` as fit, and returns how many there are.
template <typename Range, typename Handle, typename Convert>
static intptr_t store(const Range &items, intptr_t capacity, Handle *out,
                      Convert convert) {
  intptr_t size = items.size();
  if (out && capacity > 0)
    std::transform(items.begin(), items.begin() + std::min(size, capacity), out,
                   convert);
  return size;
}

//===----------------------------------------------------------------------===//
// Origins
//===----------------------------------------------------------------------===//

EtymonOrigin etymonOriginGet(MlirContext context, MlirStringRef graph,
                             MlirStringRef node, MlirStringRef target,
                             MlirStringRef modulePath, intptr_t numFrames,
                             const EtymonFrame *frames) {
  if (mlirContextIsNull(context) || readString(node).empty() || numFrames < 0 ||
      static_cast<size_t>(numFrames) > kMaxFrames || (numFrames && !frames))
    return {};
  OriginInfo info;
  info.kind = OriginKind::Fx;
  info.graph = readString(graph);
  info.node = readString(node);
  info.target = readString(target);
  if (StringRef path = readString(modulePath); !path.empty())
    info.modules.push_back({/*key=*/"", path, /*className=*/""});
  for (const EtymonFrame &frame : ArrayRef(frames, numFrames))
    info.frames.push_back({readString(frame.file), frame.line,
                           readString(frame.function), readString(frame.text)});
  return wrap(Origin::get(unwrap(context), info));
}

EtymonOrigin etymonOriginAdopt(MlirLocation location) {
  if (mlirLocationIsNull(location) || isa<UnknownLoc>(unwrap(location)))
    return {};
  if (std::optional<Origin> primary = getPrimaryOrigin(unwrap(location)))
    return wrap(*primary);
  Origin origin = Origin::adopt(unwrap(location));
  return llvm::errorToBool(origin.verify()) ? EtymonOrigin() : wrap(origin);
}

MlirLocation etymonOriginGetLocation(EtymonOrigin origin) {
  return {origin.ptr};
}

MlirStringRef etymonOriginGetKind(EtymonOrigin origin) {
  return wrap(unwrap(origin) ? stringifyOriginKind(getInfo(origin).kind) : "");
}

MlirStringRef etymonOriginGetGraph(EtymonOrigin origin) {
  return wrap(getInfo(origin).graph);
}

MlirStringRef etymonOriginGetNode(EtymonOrigin origin) {
  return wrap(getInfo(origin).node);
}

MlirStringRef etymonOriginGetTarget(EtymonOrigin origin) {
  return wrap(getInfo(origin).target);
}

MlirStringRef etymonOriginGetModule(EtymonOrigin origin) {
  OriginInfo info = getInfo(origin);
  return wrap(info.modules.empty() ? "" : info.modules.back().path);
}

intptr_t etymonOriginGetNumFrames(EtymonOrigin origin) {
  return getInfo(origin).frames.size();
}

EtymonFrame etymonOriginGetFrame(EtymonOrigin origin, intptr_t pos) {
  OriginInfo info = getInfo(origin);
  if (pos < 0 || static_cast<size_t>(pos) >= info.frames.size())
    return {};
  return wrap(info.frames[pos]);
}

EtymonFrame etymonOriginGetSource(EtymonOrigin origin) {
  OriginInfo info = getInfo(origin);
  const Frame *source = info.getSource();
  return source ? wrap(*source) : EtymonFrame();
}

//===----------------------------------------------------------------------===//
// The origins of ops
//===----------------------------------------------------------------------===//

MlirLogicalResult etymonOperationAddOrigin(MlirOperation op,
                                           EtymonOrigin origin) {
  std::optional<Origin> added = unwrap(origin);
  if (mlirOperationIsNull(op) || !added ||
      added->getLoc().getContext() != unwrap(op)->getContext())
    return mlirLogicalResultFailure();
  addOrigin(unwrap(op), *added);
  return mlirLogicalResultSuccess();
}

intptr_t etymonLocationGetOrigins(MlirLocation location, intptr_t capacity,
                                  EtymonOrigin *origins) {
  if (mlirLocationIsNull(location))
    return 0;
  return store(getOrigins(unwrap(location)), capacity, origins,
               [](Origin origin) { return wrap(origin); });
}

intptr_t etymonOperationGetDeadOrigins(MlirOperation function,
                                       intptr_t capacity,
                                       EtymonDeadOrigin *dead) {
  if (mlirOperationIsNull(function))
    return 0;
  return store(getDeadOrigins(unwrap(function)), capacity, dead,
               [](const DeadOrigin &each) {
                 return EtymonDeadOrigin{wrap(each.origin), wrap(each.pass)};
               });
}

void etymonOperationWriteDebugJson(MlirOperation root,
                                   MlirStringCallback callback,
                                   void *userData) {
  if (mlirOperationIsNull(root) || !callback)
    return;
  mlir::detail::CallbackOstream os(callback, userData);
  writeDebugEvents(unwrap(root), os);
}
