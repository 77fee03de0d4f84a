// What LLVM's C API lacks. `src/shim.rs` declares the other side.

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace {

// Copies a module's contents, with each address space `n` replaced by `renumber(n)`.
class Renumbering final : ValueMapTypeRemapper, ValueMaterializer {
    unsigned (*renumber)(unsigned);
    DenseMap<Type *, Type *> types;
    ValueToValueMapTy values;

    Type *rebuild(Type *type) {
        if (type->isPointerTy()) return PointerType::get(type->getContext(), renumber(type->getPointerAddressSpace()));
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes()) parts.push_back(remapType(part));
        if (ArrayRef(parts) == type->subtypes()) return type;
        if (auto *array = dyn_cast<ArrayType>(type)) return ArrayType::get(parts[0], array->getNumElements());
        if (auto *vector = dyn_cast<VectorType>(type)) return VectorType::get(parts[0], vector->getElementCount());
        if (auto *function = dyn_cast<FunctionType>(type))
            return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
        return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
    }

    Type *remapType(Type *type) override {
        if (Type *known = types.lookup(type)) return known;
        Type *rebuilt = rebuild(type);
        return types[type] = rebuilt;
    }

    Constant *map(const Constant *constant) { return MapValue(constant, values, RF_None, this, this); }

    // A cast between two spaces that become one is no cast.
    Value *materialize(Value *value) override {
        auto *cast = dyn_cast<ConstantExpr>(value);
        if (!cast || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
        Constant *from = cast->getOperand(0);
        return remapType(from->getType()) == remapType(cast->getType()) ? map(from) : nullptr;
    }

    void copy_body(const Function &from, Function &to) {
        for (const Argument &argument : from.args()) values[&argument] = to.getArg(argument.getArgNo());
        SmallVector<ReturnInst *> returns;
        CloneFunctionInto(&to, &from, values, CloneFunctionChangeType::ClonedModule, returns, "", nullptr, this, this);
        for (Instruction &inst : make_early_inc_range(instructions(to))) {
            if (!isa<AddrSpaceCastInst>(inst) || inst.getType() != inst.getOperand(0)->getType()) continue;
            inst.replaceAllUsesWith(inst.getOperand(0));
            inst.eraseFromParent();
        }
    }

public:
    explicit Renumbering(unsigned (*renumber)(unsigned)) : renumber(renumber) {}

    void copy(const Module &from, Module &to) {
        for (const GlobalVariable &old : from.globals()) {
            auto *copy = new GlobalVariable(to, remapType(old.getValueType()), old.isConstant(), old.getLinkage(), nullptr,
                                            old.getName(), nullptr, old.getThreadLocalMode(), renumber(old.getAddressSpace()));
            copy->copyAttributesFrom(&old);
            values[&old] = copy;
        }
        for (const Function &old : from) {
            auto *type = cast<FunctionType>(remapType(old.getFunctionType()));
            Function *copy = Function::Create(type, old.getLinkage(), old.getName(), to);
            copy->copyAttributesFrom(&old);
            values[&old] = copy;
        }
        for (const GlobalVariable &old : from.globals())
            if (old.hasInitializer()) cast<GlobalVariable>(map(&old))->setInitializer(map(old.getInitializer()));
        for (const Function &old : from)
            if (!old.isDeclaration()) copy_body(old, *cast<Function>(map(&old)));
        // An intrinsic's name holds the address spaces of its pointers.
        for (Function &function : make_early_inc_range(to)) {
            if (std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
                function.replaceAllUsesWith(*renamed);
                function.eraseFromParent();
            }
        }
    }
};

// Keeps the code generator from running one of its optional passes.
struct Skipping final : OptPassGate {
    std::string pass;

    bool shouldRunPass(StringRef name, StringRef) const override { return name != pass; }
    bool isEnabled() const override { return !pass.empty(); }
};

} // namespace

// An empty name skips none.
extern "C" void weft_skip_pass(LLVMContextRef context, const char *name) {
    static thread_local Skipping gate;
    gate.pass = name;
    unwrap(context)->setOptPassGate(gate);
}

extern "C" void weft_copy_renumbered(LLVMModuleRef from, LLVMModuleRef to, unsigned (*renumber)(unsigned)) {
    Renumbering(renumber).copy(*unwrap(from), *unwrap(to));
}

// The least and the greatest distance of each pointer from `base`. Those that may point elsewhere keep their `bounds`.
extern "C" void weft_offset_bounds(LLVMValueRef function, LLVMValueRef base, const LLVMValueRef *pointers, size_t count,
                                   int64_t (*bounds)[2]) {
    Function &body = *unwrap<Function>(function);
    TargetLibraryInfoImpl triple_facts(body.getParent()->getTargetTriple());
    TargetLibraryInfo library(triple_facts);
    AssumptionCache assumptions(body);
    DominatorTree dominators(body);
    LoopInfo loops(dominators);
    ScalarEvolution evolution(body, library, assumptions, dominators, loops);
    for (size_t index = 0; index < count; index++) {
        const SCEV *address = evolution.getSCEV(unwrap(pointers[index]));
        if (evolution.getPointerBase(address) != evolution.getSCEV(unwrap(base))) continue;
        ConstantRange range = evolution.getSignedRange(evolution.removePointerBase(address));
        if (range.isEmptySet()) continue;
        bounds[index][0] = range.getSignedMin().getSExtValue();
        bounds[index][1] = range.getSignedMax().getSExtValue();
    }
}

// `LLVMSetFastMathFlags` only adds.
extern "C" void weft_clear_fast_math(LLVMValueRef inst) { unwrap<Instruction>(inst)->copyFastMathFlags(FastMathFlags()); }

extern "C" uint64_t weft_saturating_uint(LLVMValueRef constant) { return unwrap<ConstantInt>(constant)->getLimitedValue(); }

// The bytes of the stack frame that `info` is about, or 0.
extern "C" uint64_t weft_frame_size(LLVMDiagnosticInfoRef info) {
    auto *frame = dyn_cast<DiagnosticInfoStackSize>(unwrap(info));
    return frame ? frame->getStackSize() : 0;
}
