//! The parameters of the function that runs groups: the kernel's own, and then Weft's.

use weft_ir::edit;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value, space};

#[derive(Clone, Copy)]
pub enum Extra {
    /// `CpuScratch::local`.
    Local,
    /// `CpuScratch::private`.
    Private,
    Launch,
    Scratch,
    First,
    End,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub function: Value,
    /// The kernel's own parameters.
    pub args: u32,
}

impl Frame {
    /// Replaces `kernel`. It is not called but moved, so that its debug information stays whole.
    pub fn around(module: &Module, kernel: Value) -> Self {
        let plain = Type::ptr(0);
        let function = edit::declare_like(
            module,
            kernel,
            &[Type::ptr(space::LOCAL), plain, plain, plain, Type::i64(), Type::i64()],
        );
        function.take_body(kernel);
        // What the kernel may touch is about to grow.
        for name in ["memory", "alwaysinline", "nosync", "willreturn"] {
            function.remove_attribute(Slot::Function, name);
        }
        for ((old, new), index) in kernel.params().into_iter().zip(function.params()).zip(0..) {
            old.replace_uses(Self::by_value(module, function, index).unwrap_or(new));
        }
        let args = kernel.params().len() as u32;
        edit::succeed(kernel, function);
        Self { function, args }
    }

    /// A struct stays in the argument block, and each work-item gets a copy. LLVM drops one that is only read.
    fn by_value(module: &Module, function: Value, index: u32) -> Option<Value> {
        let (slot, layout) = (Slot::Param(index), module.layout());
        let ty = function.attribute(slot, "byval")?.as_type();
        let align = function.attribute(slot, "align").map_or(layout.align(ty), |align| align.as_number() as u32);
        for name in ["byval", "readnone", "writeonly"] {
            function.remove_attribute(slot, name);
        }
        let size = Attribute::number("dereferenceable", layout.size(ty).max(1));
        [Attribute::flag("noalias"), Attribute::flag("readonly"), size]
            .into_iter()
            .for_each(|fact| function.add_attribute(slot, fact));
        let copy = edit::variable(function, ty).set_alignment(align);
        Builder::after(copy).memcpy(copy, function.param(index), Value::i64(layout.size(ty) as i64), align);
        Some(copy)
    }

    pub fn extra(&self, which: Extra) -> Value {
        self.function.param(self.args + which as u32)
    }

    pub fn slot(&self, which: Extra) -> Slot {
        Slot::Param(self.args + which as u32)
    }
}
