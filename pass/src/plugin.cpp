// The part of the plugin that has to be C++: the pass, its place in the pipelines, its flags and its messages.

#include "../../src/llvm/bridge/text.h"

#include "llvm-c/Core.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

#include <dlfcn.h>
#include <list>

using namespace llvm;

extern "C" bool eqfold_run(Module *, Text Parameters, bool WantsRemarks);

namespace {

constexpr char Name[] = "eqfold";

// Each `-eqfold-NAME=VALUE` so far, as pass parameters.
std::string FromFlags;

void defineFlags() {
  static std::list<cl::list<std::string>> Flags;
  static const std::pair<const char *, const char *> Known[] = {
      {"eqfold-cost", "What to make small: cycles, code-size or ir-size"},
      {"eqfold-cost-table", "A cost table to use in place of the built-in one"},
      {"eqfold-cpu", "The CPU to price code for"},
      {"eqfold-dump", "Write the last rewrite that the limit allows to this file"},
      {"eqfold-effort", "How hard to try: fast, default or max"},
      {"eqfold-jobs", "Threads to use"},
      {"eqfold-limit", "Stop after so many rewrites in each module"},
      {"eqfold-only", "Optimize only this function"},
      {"eqfold-rules", "More rules, from a file or a folder"},
      {"eqfold-skip", "Leave this function alone"},
      {"eqfold-trust-costs", "At effort max, do not check the rewrites with llc and llvm-mca"},
      {"eqfold-unchecked", "Use those rules without proving them first"},
      {"eqfold-verify", "Prove each rewrite before making it"},
  };
  if (!Flags.empty())
    return;
  for (auto [Flag, Help] : Known) {
    StringRef Key = StringRef(Flag).drop_front(sizeof Name);
    Flags.emplace_back(StringRef(Flag), cl::desc(Help), cl::ValueOptional).setCallback([Key](const std::string &Value) {
      FromFlags += (Key + (Value.empty() ? "" : "=") + Value + ";").str();
    });
  }
}

struct EqfoldPass : PassInfoMixin<EqfoldPass> {
  std::string Parameters;

  explicit EqfoldPass(StringRef Parameters = "") : Parameters(Parameters) {}

  static StringRef name() { return Name; }

  void printPipeline(raw_ostream &Out, function_ref<StringRef(StringRef)>) { Out << Name << '<' << Parameters << '>'; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    // lld reads its flags before it loads plugins, so it can only be given options this way.
    std::string All = (StringRef(getenv("EQFOLD_OPTIONS")) + ";" + FromFlags + Parameters).str();
    if (!eqfold_run(&M, {All.data(), All.size()}, OptimizationRemarkEmitter::allowExtraAnalysis(M.getContext(), Name)))
      return PreservedAnalyses::all();
    PreservedAnalyses Kept;
    Kept.preserve<FunctionAnalysisManagerModuleProxy>();
    Kept.preserveSet<CFGAnalyses>();
    return Kept;
  }
};

void registerCallbacks(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback([](StringRef Element, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
    if (!PassBuilder::checkParametrizedPassName(Element, Name))
      return false;
    Passes.addPass(EqfoldPass(Element == Name ? "" : Element.split('<').second.drop_back()));
    return true;
  });
  auto AddLast = [](ModulePassManager &Passes, OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(EqfoldPass());
  };
  // Before link-time optimization it would be undone, or be in the way.
  Builder.registerOptimizerLastEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
    if (Phase != ThinOrFullLTOPhase::ThinLTOPreLink && Phase != ThinOrFullLTOPhase::FullLTOPreLink)
      AddLast(Passes, Level);
  });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(AddLast);
}

// A host with another LLVM loads the plugin's beside it, or lends the plugin its own functions.
bool hostHasOurLlvm() {
  unsigned Major = 0;
  LLVMGetVersion(&Major, nullptr, nullptr);
  return Major == LLVM_VERSION_MAJOR && dlsym(RTLD_DEFAULT, "LLVMContextCreate") == reinterpret_cast<void *>(&LLVMContextCreate);
}

} // namespace

extern "C" {

void eqfold_describe(PassPluginLibraryInfo *Out, const char *Version) {
  *Out = {LLVM_PLUGIN_API_VERSION, Name, Version, registerCallbacks};
  if (hostHasOurLlvm())
    return defineFlags();
  fprintf(stderr, "error: eqfold's plugin is for LLVM %d, and this program has another version\n", LLVM_VERSION_MAJOR);
  Out->APIVersion = 0;
}

void eqfold_remark(const Instruction *At, Text Before, Text After, Text Rules) {
  OptimizationRemark Remark(Name, "Rewritten", At);
  Remark << "cost " << ore::NV("Before", StringRef(Before)) << " -> " << ore::NV("After", StringRef(After));
  if (Rules.Length)
    Remark << " by " << ore::NV("Rules", StringRef(Rules));
  At->getContext().diagnose(Remark);
}

void eqfold_diagnose(Module *M, Text Message, bool IsError) {
  M->getContext().diagnose(DiagnosticInfoGeneric(Twine(Name) + ": " + StringRef(Message), IsError ? DS_Error : DS_Warning));
}
}
