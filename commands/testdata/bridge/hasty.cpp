// A pass plugin with two classic mistakes: it hoists divisions, and it leaves every load alone.
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Passes/PassBuilder.h"
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

struct Hasty : PassInfoMixin<Hasty> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
      if (BasicBlock *Preheader = L->getLoopPreheader())
        for (BasicBlock *B : L->blocks())
          for (Instruction &I : make_early_inc_range(*B))
            if (I.isBinaryOp() && L->hasLoopInvariantOperands(&I))
              I.moveBefore(*Preheader, Preheader->getTerminator()->getIterator());
    return PreservedAnalyses::none();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "hasty", "1", [](PassBuilder &PB) {
            PB.registerPipelineParsingCallback(
                [](StringRef Name, FunctionPassManager &PM, ArrayRef<PassBuilder::PipelineElement>) {
                  if (Name == "hasty")
                    PM.addPass(Hasty());
                  return Name == "hasty";
                });
          }};
}
