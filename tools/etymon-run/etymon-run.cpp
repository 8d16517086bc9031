//===- etymon-run.cpp - Run a program on .npy files -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Program.h"
#include "etymon/Support/Npy.h"
#include "etymon/Support/OutputFile.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace etymon;

static constexpr int kBadInput = 2;
static constexpr StringLiteral kUsage =
    R"(usage: etymon-run FILE [--input A.npy ...] --output B.npy ... [options]

Compiles the TOSA in FILE (.tosa, .mlir or .mlirbc) and runs it once.

  --input A.npy ...   One file for each argument, in order
  --output B.npy ...  One file for each result, in order
  --entry NAME        The function to run (default: main, or the only public one)
  --debug-json FILE   The origins of a .tosa file, for the lines in errors

--input and --output may be repeated. The exit status is 2 for bad input.
)";

namespace {
struct Command {
  SmallVector<StringRef> programs, inputs, outputs, entries, debugJsons;
};
} // namespace

/// LLVM's own parser cannot take a varying number of values after one flag.
static Expected<Command> parseCommand(ArrayRef<char *> arguments) {
  Command command;
  const StringMap<SmallVector<StringRef> *> flags = {
      {"--input", &command.inputs},
      {"--output", &command.outputs},
      {"--entry", &command.entries},
      {"--debug-json", &command.debugJsons}};
  auto isFlag = [](StringRef word) {
    return word.size() > 1 && word[0] == '-';
  };
  while (!arguments.empty()) {
    StringRef word = arguments.consume_front();
    if (!isFlag(word)) {
      command.programs.push_back(word);
      continue;
    }
    auto [flag, value] = word.split('=');
    SmallVector<StringRef> *values = flags.lookup(flag);
    if (!values)
      return createStringError("unknown option '" + flag + "'; see --help");
    if (flag == word && !arguments.empty() && !isFlag(arguments.front()))
      value = arguments.consume_front();
    if (value.empty())
      return createStringError(flag + " needs a value");
    values->push_back(value);
    bool isList = values == &command.inputs || values == &command.outputs;
    if (!isList && values->size() > 1)
      return createStringError(flag + " is given twice");
    while (isList && !arguments.empty() && !isFlag(arguments.front()))
      values->push_back(arguments.consume_front());
  }
  if (command.programs.size() != 1)
    return createStringError("expected one program before --input and "
                             "--output, but got " +
                             Twine(command.programs.size()) + "; see --help");
  for (StringRef path : command.outputs)
    if (path != "/dev/null" && count(command.outputs, path) > 1)
      return createStringError("'" + path + "' is given for two outputs");
  return command;
}

static std::string describe(StringRef dtype, ArrayRef<int64_t> shape) {
  return (dtype + formatShape(shape)).str();
}

static Error checkCount(StringRef flag, ArrayRef<StringRef> paths,
                        ArrayRef<TensorSpec> specs) {
  if (paths.size() == specs.size())
    return Error::success();
  std::string message = (flag + " needs " + Twine(specs.size()) +
                         (specs.size() == 1 ? " file" : " files") +
                         ", but has " + Twine(paths.size()))
                            .str();
  for (const TensorSpec &spec : specs)
    message += "\n  '" + spec.name + "': " + describe(spec.dtype, spec.shape);
  return createStringError(message);
}

static Expected<NpyArray> readInput(StringRef path, const TensorSpec &spec) {
  auto buffer = MemoryBuffer::getFileOrSTDIN(path);
  Expected<NpyArray> array =
      buffer ? NpyArray::parse((*buffer)->getBuffer())
             : Expected<NpyArray>(errorCodeToError(buffer.getError()));
  if (!array)
    return createStringError("cannot read '" + path +
                             "': " + toString(array.takeError()));
  if (array->getDtype() != spec.dtype ||
      (spec.isRanked && mlir::failed(mlir::verifyCompatibleShape(
                            array->getShape(), spec.shape))))
    return createStringError("input '" + spec.name + "' must be " +
                             describe(spec.dtype, spec.shape) + ", but '" +
                             path + "' holds " +
                             describe(array->getDtype(), array->getShape()));
  return array;
}

static SmallVector<TensorView> getViews(ArrayRef<NpyArray> arrays) {
  SmallVector<TensorView> views;
  for (const NpyArray &array : arrays)
    views.push_back({array.getData().data(), array.getDtype().str(),
                     to_vector(array.getShape())});
  return views;
}

static Error run(const Command &command) {
  LoadOptions options;
  if (!command.entries.empty())
    options.entry = command.entries.front().str();
  if (!command.debugJsons.empty())
    options.debugJson = command.debugJsons.front().str();
  std::unique_ptr<Program> program;
  if (Error error =
          Program::load(command.programs.front(), options).moveInto(program))
    return error;
  // This comes first, since no file could fit a type that the JIT refuses.
  if (Error error = program->compile())
    return error;
  Expected<const Signature &> signature = program->getSignature();
  if (!signature)
    return signature.takeError();
  if (Error error = checkCount("--input", command.inputs, signature->inputs))
    return error;
  if (Error error = checkCount("--output", command.outputs, signature->outputs))
    return error;

  std::vector<NpyArray> inputs, outputs;
  for (auto [path, spec] : zip(command.inputs, signature->inputs))
    if (Error error = readInput(path, spec).moveInto(inputs.emplace_back()))
      return error;
  std::shared_ptr<Program> special;
  if (Error error = program->specialize(getViews(inputs)).moveInto(special))
    return error;
  for (const TensorSpec &spec :
       (special ? cantFail(special->getSignature()) : *signature).outputs)
    if (Error error = NpyArray::create(spec.dtype, spec.shape)
                          .moveInto(outputs.emplace_back()))
      return error;
  if (Error error = program->run(getViews(inputs), getViews(outputs)))
    return error;
  for (size_t index = 0; index < outputs.size(); ++index)
    if (Error error = writeFile(command.outputs[index], [&](raw_ostream &os) {
          outputs[index].write(os);
          return Error::success();
        }))
      return error;
  return Error::success();
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  ArrayRef<char *> arguments(argv + 1, argv + argc);
  if (any_of(arguments,
             [](StringRef word) { return word == "--help" || word == "-h"; })) {
    outs() << kUsage;
    return 0;
  }
  Expected<Command> command = parseCommand(arguments);
  if (Error error = command ? run(*command) : command.takeError()) {
    WithColor::error(errs(), "etymon-run")
        << toString(std::move(error)) << "\n";
    return kBadInput;
  }
  return 0;
}
