//===- provenance.c - The C API, used from C ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// RUN: etymon-capi-test | FileCheck %s

#include "etymon-c/Provenance.h"
#include "mlir-c/RegisterEverything.h"

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: expected %s\n", line, condition);
  exit(1);
}

static MlirStringRef str(const char *text) {
  return mlirStringRefCreateFromCString(text);
}

static bool is(MlirStringRef string, const char *text) {
  return mlirStringRefEqual(string, str(text));
}

static void print(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

static MlirOperation getFirstChild(MlirOperation op) {
  return mlirBlockGetFirstOperation(
      mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0)));
}

static MlirModule parseModule(MlirContext context) {
  MlirModule module = mlirModuleCreateParse(
      context, str("func.func @f(%x: f32) -> f32 {\n"
                   "  %a = math.absf %x : f32 loc(\"a\")\n"
                   "  %b = math.absf %x : f32 loc(\"b\")\n"
                   "  %unused = math.cos %x : f32 loc(\"unused\")\n"
                   "  %sum = arith.addf %a, %b : f32 loc(\"sum\")\n"
                   "  return %sum : f32\n"
                   "}"));
  EXPECT(!mlirModuleIsNull(module));
  return module;
}

static MlirPassManager createCse(MlirContext context) {
  MlirPassManager pm = mlirPassManagerCreate(context);
  EXPECT(mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(pm),
      str("etymon-attach-provenance,func.func(cse)"), print, stderr)));
  return pm;
}

static EtymonOrigin getRelu(MlirContext context) {
  EtymonFrame frames[] = {
      {str("train.py"), 3, str("main"), str("net(x)")},
      {str("net.py"), 12, str("forward"), str("return x.relu()")}};
  return etymonOriginGet(context, str("main"), str("relu_1"),
                         str("aten.relu.default"), str("layer1.0"), 2, frames);
}

static EtymonOrigin getWithFrames(MlirContext context, intptr_t numFrames,
                                  const EtymonFrame *frames) {
  // A null string is empty, whatever its length.
  MlirStringRef none = {NULL, 5};
  return etymonOriginGet(context, none, str("n"), none, none, numFrames,
                         frames);
}

static void testFacts(MlirContext context) {
  EtymonOrigin relu = getRelu(context);
  EXPECT(etymonOriginEqual(relu, getRelu(context)));
  EXPECT(is(etymonOriginGetKind(relu), "fx"));
  EXPECT(is(etymonOriginGetGraph(relu), "main"));
  EXPECT(is(etymonOriginGetNode(relu), "relu_1"));
  EXPECT(is(etymonOriginGetTarget(relu), "aten.relu.default"));
  EXPECT(is(etymonOriginGetModule(relu), "layer1.0"));
  EXPECT(etymonOriginGetNumFrames(relu) == 2);
  EtymonFrame outer = etymonOriginGetFrame(relu, 0);
  EXPECT(is(outer.file, "train.py") && outer.line == 3);
  EXPECT(is(outer.function, "main") && is(outer.text, "net(x)"));
  EXPECT(etymonOriginGetSource(relu).line == 12);

  EtymonOrigin adopted = etymonOriginAdopt(mlirLocationNameGet(
      context, str("add"),
      mlirLocationFileLineColGet(context, str("k.c"), 7, 2)));
  EXPECT(is(etymonOriginGetKind(adopted), "location"));
  EXPECT(is(etymonOriginGetNode(adopted), "add"));
  EXPECT(is(etymonOriginGetModule(adopted), ""));
  EXPECT(etymonOriginGetSource(adopted).line == 7);
  EXPECT(etymonOriginEqual(etymonOriginAdopt(etymonOriginGetLocation(relu)),
                           relu));
}

static void testOwnOp(MlirContext context) {
  EtymonOrigin relu = getRelu(context);
  EtymonOrigin other = getWithFrames(context, 0, NULL);
  MlirOperationState state =
      mlirOperationStateGet(str("npu.act"), etymonOriginGetLocation(relu));
  MlirOperation op = mlirOperationCreate(&state);
  EXPECT(mlirLogicalResultIsSuccess(etymonOperationAddOrigin(op, other)));
  EXPECT(mlirLogicalResultIsSuccess(etymonOperationAddOrigin(op, relu)));

  MlirLocation loc = mlirOperationGetLocation(op);
  EtymonOrigin origins[2] = {{NULL}, {NULL}};
  EXPECT(etymonLocationGetOrigins(loc, 2, NULL) == 2);
  EXPECT(etymonLocationGetOrigins(loc, -1, origins) == 2);
  EXPECT(etymonOriginIsNull(origins[0]));
  EXPECT(etymonLocationGetOrigins(loc, 1, origins) == 2);
  EXPECT(etymonOriginEqual(origins[0], relu) && etymonOriginIsNull(origins[1]));
  EXPECT(etymonLocationGetOrigins(loc, 2, origins) == 2);
  EXPECT(etymonOriginEqual(origins[1], other));

  // CHECK: "event_id": 0
  // CHECK: "node_name": "relu_1"
  // CHECK: "node_name": "act_0"
  // CHECK-NEXT: "operator_name": "npu.act"
  // CHECK: File \"net.py\", line 12, in forward
  // CHECK: "also_from"
  // CHECK: "node_name": "n"
  etymonOperationWriteDebugJson(op, print, stdout);
  mlirOperationDestroy(op);
}

static void testTracking(MlirContext context) {
  MlirModule module = parseModule(context);
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager pm = createCse(context);
  EtymonAudit audit = etymonAuditCreate();
  etymonPassManagerEnableTracking(pm);
  etymonAuditWatch(audit, pm);
  EXPECT(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(pm, root)));
  mlirPassManagerDestroy(pm);
  EXPECT(etymonAuditIsClean(audit));
  etymonAuditDestroy(audit);

  MlirOperation function = getFirstChild(root);
  MlirLocation merged = mlirOperationGetLocation(getFirstChild(function));
  EtymonOrigin origins[4];
  EXPECT(etymonLocationGetOrigins(merged, 4, origins) == 2);
  EXPECT(is(etymonOriginGetNode(origins[0]), "a"));
  EXPECT(is(etymonOriginGetNode(origins[1]), "b"));
  EtymonDeadOrigin dead[4];
  EXPECT(etymonOperationGetDeadOrigins(function, 4, dead) == 1);
  EXPECT(is(etymonOriginGetNode(dead[0].origin), "unused"));
  EXPECT(is(dead[0].pass, "cse"));
  mlirModuleDestroy(module);
}

static void testAudit(MlirContext context) {
  MlirModule module = parseModule(context);
  MlirPassManager pm = createCse(context);
  EtymonAudit audit = etymonAuditCreate();
  EtymonAudit abandoned = etymonAuditCreate();
  etymonAuditWatch(audit, pm);
  etymonAuditWatch(abandoned, pm);
  etymonAuditDestroy(abandoned);
  EXPECT(mlirLogicalResultIsSuccess(
      mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module))));
  EXPECT(!etymonAuditIsClean(audit));

  // CHECK: "pass": "cse"
  // CHECK: "lost"
  // CHECK: "node": "b"
  etymonAuditWriteJson(audit, print, stdout);

  // CHECK: cannot read the baseline 'missing.json'
  EXPECT(mlirLogicalResultIsFailure(
      etymonAuditReadBaseline(audit, str("missing.json"), print, stdout)));
  EXPECT(!etymonAuditIsClean(audit));
  // Outside a pass this does nothing.
  etymonOperationMarkIntendedDrop(mlirModuleGetOperation(module), str("why"));
  etymonAuditDestroy(audit);
  mlirPassManagerDestroy(pm);
  mlirModuleDestroy(module);
}

static void testBadOrigins(MlirContext context) {
  static const EtymonFrame frames[1025];
  EXPECT(etymonOriginGetNumFrames(getWithFrames(context, 1024, frames)) ==
         1024);
  EXPECT(etymonOriginIsNull(getWithFrames(context, 1025, frames)));
  EXPECT(etymonOriginIsNull(getWithFrames(context, -1, frames)));
  EXPECT(etymonOriginIsNull(getWithFrames(context, 1, NULL)));
  EXPECT(etymonOriginIsNull(etymonOriginGet(context, str("main"), str(""),
                                            str(""), str(""), 0, NULL)));
  EXPECT(etymonOriginGetFrame(getRelu(context), 2).file.length == 0);
  EXPECT(etymonOriginGetFrame(getRelu(context), -1).file.length == 0);

  MlirLocation line = mlirLocationFileLineColGet(context, str("k.c"), 1, 1);
  MlirLocation deep = line;
  for (int i = 0; i < 1024; ++i)
    deep = mlirLocationCallSiteGet(line, deep);
  EXPECT(etymonOriginIsNull(etymonOriginAdopt(deep)));
  EXPECT(
      etymonOriginIsNull(etymonOriginAdopt(mlirLocationUnknownGet(context))));
  EXPECT(etymonLocationGetOrigins(line, 0, NULL) == 0);

  MlirModule module = mlirModuleCreateEmpty(line);
  MlirContext other = mlirContextCreate();
  EXPECT(mlirLogicalResultIsFailure(etymonOperationAddOrigin(
      mlirModuleGetOperation(module), getRelu(other))));
  mlirContextDestroy(other);
  mlirModuleDestroy(module);
}

static void testNulls(MlirContext context) {
  EtymonOrigin none = getRelu((MlirContext){NULL});
  EXPECT(etymonOriginIsNull(none));
  EXPECT(etymonOriginIsNull(etymonOriginAdopt((MlirLocation){NULL})));
  EXPECT(mlirLocationIsNull(etymonOriginGetLocation(none)));
  EXPECT(is(etymonOriginGetKind(none), ""));
  EXPECT(is(etymonOriginGetGraph(none), ""));
  EXPECT(is(etymonOriginGetNode(none), ""));
  EXPECT(is(etymonOriginGetTarget(none), ""));
  EXPECT(is(etymonOriginGetModule(none), ""));
  EXPECT(etymonOriginGetNumFrames(none) == 0);
  EXPECT(etymonOriginGetFrame(none, 0).line == 0);
  EXPECT(etymonOriginGetSource(none).line == 0);
  EXPECT(etymonLocationGetOrigins((MlirLocation){NULL}, 1, &none) == 0);

  MlirModule module = parseModule(context);
  MlirOperation op = mlirModuleGetOperation(module), noOp = {NULL};
  EXPECT(mlirLogicalResultIsFailure(etymonOperationAddOrigin(op, none)));
  EXPECT(mlirLogicalResultIsFailure(
      etymonOperationAddOrigin(noOp, getRelu(context))));
  EXPECT(etymonOperationGetDeadOrigins(noOp, 0, NULL) == 0);

  MlirPassManager pm = createCse(context), noPm = {NULL};
  EtymonAudit audit = etymonAuditCreate(), noAudit = {NULL};
  etymonPassManagerEnableTracking(noPm);
  etymonAuditWatch(audit, noPm);
  etymonAuditWatch(noAudit, pm);
  EXPECT(etymonAuditIsClean(audit) && !etymonAuditIsClean(noAudit));

  // CHECK: nothing: <>
  printf("\nnothing: <");
  etymonOperationWriteDebugJson(noOp, print, stdout);
  etymonOperationWriteDebugJson(op, NULL, NULL);
  etymonAuditWriteJson(noAudit, print, stdout);
  etymonAuditWriteJson(audit, NULL, NULL);
  printf(">\n");

  etymonAuditDestroy(noAudit);
  etymonAuditDestroy(audit);
  mlirPassManagerDestroy(pm);
  mlirModuleDestroy(module);
}

int main(void) {
  mlirRegisterAllPasses();
  etymonRegisterProvenancePasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context =
      mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/true);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(context, true);

  testFacts(context);
  testOwnOp(context);
  testTracking(context);
  testAudit(context);
  testBadOrigins(context);
  testNulls(context);
  mlirContextDestroy(context);
  return 0;
}
