// Runs lld in process. `src/lld.rs` declares the other side.

#include <lld/Common/Driver.h>
#include <llvm/Plugins/PassPlugin.h>

#include "shim.h"

LLD_HAS_DRIVER(elf)

// `args` are those of `ld.lld`, its name included.
extern "C" bool weft_lld_link(const char *const *args, size_t count, Sink log) {
    SinkStream stream(log);
    lld::Result result = lld::lldMain({args, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
    // After a fatal error lld's state is beyond repair; the driver starts a new process.
    if (!result.canRunAgain) abort();
    return result.retCode == 0;
}

// For link-time optimisation, which Weft never asks for, lld refers to every target and to Polly. These empty
// definitions keep them out of the executable. `build.rs` lists the targets.
#define ABSENT(name)                                                                                                   \
    extern "C" void LLVMInitialize##name##Target() {}                                                                  \
    extern "C" void LLVMInitialize##name##TargetInfo() {}                                                              \
    extern "C" void LLVMInitialize##name##TargetMC() {}                                                                \
    extern "C" void LLVMInitialize##name##AsmPrinter() {}                                                              \
    extern "C" void LLVMInitialize##name##AsmParser() {}
WEFT_ABSENT_TARGETS

llvm::PassPluginLibraryInfo getPollyPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder &) {}};
}
