// Runs Clang's front end in process. `src/clang/ffi.rs` declares the other side.

#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/IR/Module.h>

#include "nesting.h"
#include "shim.h"

using namespace clang;
using namespace llvm;

enum class EntryKind : uint32_t { Missing, File, Directory };

struct Entry {
    EntryKind kind;
    // Equal for two paths exactly when they name one file.
    uint64_t device, inode;
    // Followed by a zero byte, and alive until the compilation ends.
    Bytes contents;
};

// All that Clang knows of the world outside.
struct Files {
    void *state;
    Entry (*look_up)(void *state, Bytes path);
    Bytes directory;
};

struct Compiled {
    // Null after an error.
    LLVMModuleRef module;
    bool hides_builtin;
    bool passes_limit;
};

namespace {

class OpenFile final : public vfs::File {
    vfs::Status about;
    StringRef contents;

public:
    OpenFile(vfs::Status about, StringRef contents) : about(std::move(about)), contents(contents) {}
    ErrorOr<vfs::Status> status() override { return about; }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
        return MemoryBuffer::getMemBuffer(contents, name.str());
    }
    std::error_code close() override { return {}; }
};

class CallbackFileSystem final : public vfs::FileSystem {
    Files files;

    static vfs::Status describe(const Twine &path, const Entry &entry) {
        using sys::fs::file_type;
        auto type = entry.kind == EntryKind::File ? file_type::regular_file : file_type::directory_file;
        return {path, {entry.device, entry.inode}, {}, 0, 0, entry.contents.size, type, sys::fs::all_read};
    }
    Entry find(const Twine &path) { return files.look_up(files.state, Bytes::of(path.str())); }

public:
    explicit CallbackFileSystem(Files files) : files(files) {}
    ErrorOr<vfs::Status> status(const Twine &path) override {
        Entry entry = find(path);
        if (entry.kind == EntryKind::Missing) return std::errc::no_such_file_or_directory;
        return describe(path, entry);
    }
    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        Entry entry = find(path);
        if (entry.kind == EntryKind::Missing) return std::errc::no_such_file_or_directory;
        if (entry.kind == EntryKind::Directory) return std::errc::is_a_directory;
        return std::make_unique<OpenFile>(describe(path, entry), entry.contents.text());
    }
    vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
    ErrorOr<std::string> getCurrentWorkingDirectory() const override { return files.directory.text().str(); }
    std::error_code setCurrentWorkingDirectory(const Twine &) override {
        return std::make_error_code(std::errc::operation_not_supported);
    }
};

// Clang declares all overloads of a built-in function anew at each use of its name, which takes most of the time
// to parse a large program. This declares them once.
class BuiltinCache final : public ExternalSemaSource {
    Sema &sema;
    LangOptions &language;
    DenseMap<IdentifierInfo *, std::vector<NamedDecl *>> known;

public:
    BuiltinCache(Sema &sema, LangOptions &language) : sema(sema), language(language) {}

    ArrayRef<NamedDecl *> overloads(IdentifierInfo *name, SourceLocation use) {
        auto [entry, is_new] = known.try_emplace(name);
        if (is_new) {
            bool was_on = language.DeclareOpenCLBuiltins;
            language.DeclareOpenCLBuiltins = true;
            LookupResult found(sema, name, use, Sema::LookupOrdinaryName);
            found.suppressDiagnostics();
            sema.LookupBuiltin(found);
            language.DeclareOpenCLBuiltins = was_on;
            entry->second.assign(found.begin(), found.end());
        }
        return entry->second;
    }

    // The last resort of a lookup. Declarations do not get here, so a program may take a built-in name for itself.
    bool LookupUnqualified(LookupResult &result, Scope *) override {
        IdentifierInfo *name = result.getLookupName().getAsIdentifierInfo();
        if (!name || result.getLookupKind() != Sema::LookupOrdinaryName || result.isForRedeclaration()) return false;
        if (name->getName().starts_with("__")) return false;
        for (NamedDecl *overload : overloads(name, result.getNameLoc())) result.addDecl(overload);
        result.resolveKind();
        return !result.empty();
    }
};

// Built-in functions are declared only when their name is not found, so one overload by the user hides them all.
class BuiltinWatcher final : public SemaConsumer {
    CompilerInstance &clang;
    IntrusiveRefCntPtr<BuiltinCache> cache;
    bool &hides_builtin;

public:
    BuiltinWatcher(CompilerInstance &clang, bool &hides_builtin) : clang(clang), hides_builtin(hides_builtin) {}

    void InitializeSema(Sema &sema) override {
        LangOptions &language = clang.getLangOpts();
        if (!language.DeclareOpenCLBuiltins) return;
        cache = makeIntrusiveRefCnt<BuiltinCache>(sema, language);
        // The qualified names of C++ never reach an external source.
        if (language.CPlusPlus) return;
        language.DeclareOpenCLBuiltins = false;
        sema.addExternalSource(cache);
    }

    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group) {
            FunctionDecl *function = declaration->getAsFunction();
            if (!cache || !function || !function->getIdentifier()) continue;
            if (clang.getSourceManager().isInSystemHeader(function->getLocation())) continue;
            if (function->hasAttr<OverloadableAttr>() || clang.getLangOpts().CPlusPlus)
                hides_builtin |= !cache->overloads(function->getIdentifier(), function->getLocation()).empty();
        }
        return true;
    }
};

// Lets pass what Clang is stricter about than other drivers' compilers.
class Tolerance final : public SemaConsumer {
    CompilerInstance &clang;

    // Programs ask `__has_builtin` before they use one.
    void hide_nvidia_builtins_from_cpus(Preprocessor &preprocessor) {
        for (const auto &[definition, is_removal] : clang.getPreprocessorOpts().Macros)
            if (StringRef(definition).starts_with("__WEFT_GPU__")) return;
        for (const auto &entry : preprocessor.getIdentifierTable())
            if (entry.second->getBuiltinID() >= Builtin::FirstTSBuiltin) entry.second->clearBuiltinID();
    }

public:
    explicit Tolerance(CompilerInstance &clang) : clang(clang) {}

    // Clang warns of the pragma for an extension that it does not know, or that needs none.
    void InitializeSema(Sema &sema) override {
        OpenCLOptions &options = sema.getOpenCLOptions();
        hide_nvidia_builtins_from_cpus(sema.getPreprocessor());
        for (StringRef name : clang.getTargetOpts().OpenCLExtensionsAsWritten) {
            if (!name.consume_front("+") || !name.starts_with("cl_")) continue;
            if (options.isKnown(name) && options.isWithPragma(name)) continue;
            options.support(name);
            options.acceptsPragma(name);
        }
    }

    // Clang emits an `inline` function only to have it inlined, which cannot happen to these.
    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group) {
            auto *function = dyn_cast<FunctionDecl>(declaration);
            if (!function || !function->isInlined() || function->isStatic()) continue;
            if (!function->hasAttr<DeviceKernelAttr>() && !function->hasAttr<NoInlineAttr>()) continue;
            function->setInlineSpecified(false);
            function->addAttr(WeakAttr::CreateImplicit(function->getASTContext()));
        }
        return true;
    }
};

// Stops at unoptimised IR, without the pass managers and the target machine that Clang's own actions set up.
class EmitModule final : public ASTFrontendAction {
    LLVMContext &context;
    CodeGenerator *generator = nullptr;

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang, StringRef name) override {
        std::unique_ptr<CodeGenerator> owned(
            CreateLLVMCodeGen(clang.getDiagnostics(), name, clang.getVirtualFileSystemPtr(), clang.getHeaderSearchOpts(),
                              clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context));
        generator = owned.get();
        std::vector<std::unique_ptr<ASTConsumer>> consumers;
        consumers.push_back(watch_limits(clang, result.passes_limit));
        consumers.push_back(std::make_unique<BuiltinWatcher>(clang, result.hides_builtin));
        consumers.push_back(std::make_unique<Tolerance>(clang));
        consumers.push_back(std::move(owned));
        return std::make_unique<MultiplexConsumer>(std::move(consumers));
    }
    void EndSourceFileAction() override {
        if (generator && !getCompilerInstance().getDiagnostics().hasErrorOccurred()) {
            std::unique_ptr<llvm::Module> module(generator->ReleaseModule());
            result.module = wrap(module.release());
        }
    }

public:
    Compiled result{};
    explicit EmitModule(LLVMContext &context) : context(context) {}
};

} // namespace

// `args` are those of `clang -cc1`.
extern "C" Compiled weft_clang_compile(LLVMContextRef context, const char *const *args, size_t count, Files files,
                                       Sink log) {
    SinkStream stream(log);
    DiagnosticOptions plain;
    TextDiagnosticPrinter printer(stream, plain);
    DiagnosticsEngine early(DiagnosticIDs::create(), plain, &printer, /*ShouldOwnClient=*/false);
    CompilerInstance clang;
    if (!CompilerInvocation::CreateFromArgs(clang.getInvocation(), {args, count}, early)) return {};

    clang.setVirtualFileSystem(makeIntrusiveRefCnt<CallbackFileSystem>(files));
    clang.createDiagnostics(new TextDiagnosticPrinter(stream, clang.getDiagnosticOpts()));
    clang.setVerboseOutputStream(stream);
    EmitModule action(*unwrap(context));
    clang.ExecuteAction(action);
    return action.result;
}
