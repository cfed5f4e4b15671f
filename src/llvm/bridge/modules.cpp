// What LLVM's C API cannot do with modules and targets. `mod.rs` declares and documents each function.

#include "text.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <csignal>

using namespace llvm;

namespace {

// A stream that appends to a Rust `Vec<u8>`.
struct Sink {
  void *Bytes;
  void (*Append)(void *, const char *, size_t);
};

class SinkStream : public raw_ostream {
  Sink To;
  uint64_t Written = 0;

  void write_impl(const char *Start, size_t Length) override {
    To.Append(To.Bytes, Start, Length);
    Written += Length;
  }
  uint64_t current_pos() const override { return Written; }

public:
  explicit SinkStream(Sink To) : To(To) {}
  ~SinkStream() override { flush(); }
};

std::unique_ptr<MCSubtargetInfo> subtarget(StringRef Name, StringRef Cpu, StringRef Features) {
  // The targets that have cost tables.
  static bool Ready = (LLVMInitializeAArch64TargetInfo(), LLVMInitializeAArch64TargetMC(), LLVMInitializeARMTargetInfo(),
                       LLVMInitializeARMTargetMC(), LLVMInitializeX86TargetInfo(), LLVMInitializeX86TargetMC(), true);
  (void)Ready;
  std::string Error;
  Triple T(Name);
  const Target *Found = TargetRegistry::lookupTarget(T, Error);
  return std::unique_ptr<MCSubtargetInfo>(Found ? Found->createMCSubtargetInfo(T, Cpu, Features) : nullptr);
}

void (*LastWord)(const char *);

void giveUp(void *, const char *Cause, bool) {
  LastWord(Cause);
  _Exit(1);
}

} // namespace

extern "C" {

Module *eqfold_parse(LLVMContext *Context, Text Bytes, Text Name, Text DefaultTriple, Sink Errors) {
  auto Layout = [&](StringRef Own, StringRef OwnLayout) -> std::optional<std::string> {
    Triple T(Own.empty() ? StringRef(DefaultTriple) : Own);
    if (!OwnLayout.empty() || T.getArch() == Triple::UnknownArch)
      return std::nullopt;
    return T.computeDataLayout();
  };
  SMDiagnostic Mistake;
  auto M = parseIR(MemoryBufferRef(Bytes, Name), Mistake, *Context, ParserCallbacks(Layout));
  if (!M) {
    SinkStream Out(Errors);
    Mistake.print(nullptr, Out, /*ShowColors=*/false, /*ShowKindLabel=*/false);
  } else if (M->getTargetTriple().empty()) {
    M->setTargetTriple(Triple(StringRef(DefaultTriple)));
  }
  return M.release();
}

bool eqfold_verify(Module *M, bool Repair, Sink Complaints) {
  unsigned Version = getDebugMetadataVersionFromModule(*M);
  if (Repair && Version != DEBUG_METADATA_VERSION && StripDebugInfo(*M))
    M->getContext().diagnose(DiagnosticInfoDebugMetadataVersion(*M, Version));
  SinkStream Out(Complaints);
  bool BrokenDebugInfo = false;
  if (verifyModule(*M, &Out, Repair ? &BrokenDebugInfo : nullptr))
    return false;
  if (BrokenDebugInfo && StripDebugInfo(*M))
    M->getContext().diagnose(DiagnosticInfoIgnoringInvalidDebugMetadata(*M));
  return true;
}

void eqfold_own_process(void (*Tell)(const char *)) {
  LastWord = Tell;
  install_fatal_error_handler(giveUp);
  install_bad_alloc_error_handler([](void *, const char *, bool) { giveUp(nullptr, "out of memory", false); });
  install_out_of_memory_new_handler();
  struct sigaction Action = {};
  Action.sa_handler = [](int) { giveUp(nullptr, "a crash", false); };
  // Rust has given each thread a stack for handlers, so this works after an overflow too.
  Action.sa_flags = SA_ONSTACK;
  for (int Signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT})
    sigaction(Signal, &Action, nullptr);
  if (cl::Option *Option = cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info"))
    Option->addOccurrence(0, Option->ArgStr, "true");
}

void eqfold_write(const Module *M, bool AsText, Sink To) {
  SinkStream Out(To);
  if (AsText)
    M->print(Out, nullptr);
  else
    WriteBitcodeToFile(*M, Out, /*ShouldPreserveUseListOrder=*/true);
}

void eqfold_architecture(Text Name, Sink To) {
  Triple T{StringRef(Name)};
  auto Arch = T.getArch() == Triple::thumb ? Triple::arm : T.getArch() == Triple::thumbeb ? Triple::armeb : T.getArch();
  if (Arch != Triple::UnknownArch)
    SinkStream(To) << Triple::getArchTypeName(Arch);
}

void eqfold_cpus(Text Name, Sink To) {
  SinkStream Out(To);
  if (auto Info = subtarget(Name, "", ""))
    for (const SubtargetSubTypeKV &Cpu : Info->getAllProcessorDescriptions())
      Out << Cpu.Key << ' ';
}

bool eqfold_is_cpu(Text Name, Text Cpu) {
  auto Info = subtarget(Name, "", "");
  return Info ? Info->isCPUStringValid(Cpu) : Name.Length != 0;
}

void eqfold_features(Text Name, Text Cpu, Text Amendments, Sink To) {
  auto Base = subtarget(Name, "", "");
  if (!Base)
    return;
  // LLVM would print a warning for a CPU or a feature that it does not know.
  auto Info = subtarget(Name, Base->isCPUStringValid(Cpu) ? StringRef(Cpu) : "", "");
  SubtargetFeatures Wanted{StringRef(Amendments)};
  for (StringRef Flag : Wanted.getFeatures()) {
    auto Named = [&](const SubtargetFeatureKV &Feature) { return Flag.drop_front() == Feature.Key; };
    if (SubtargetFeatures::hasFlag(Flag) && any_of(Info->getAllProcessorFeatures(), Named))
      Info->ApplyFeatureFlag(Flag);
  }
  SinkStream Out(To);
  for (const SubtargetFeatureKV &Feature : Info->getEnabledProcessorFeatures())
    Out << Feature.Key << ' ';
}
}
