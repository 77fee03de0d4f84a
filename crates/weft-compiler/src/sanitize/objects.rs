//! Traces each pointer back to the object that it was derived from.
//!
//! An address alone cannot tell an access that overshoots into a neighbour from a proper access of that neighbour.

use std::collections::{HashMap, HashSet};

use weft_abi::program::{ArgInfo, ArgKind, KernelInfo};
use weft_abi::sanitizer::{INTERNAL_OBJECT, Object, ObjectKind, Space, UNKNOWN_OBJECT};
use weft_llvm::names::*;
use weft_llvm::{Builder, Layout, Module, Slot, Type, Value, space};

use crate::lower::VARIABLE_TAG;

/// Where a pointer comes from, as values that the kernel computes beside it.
#[derive(Clone, Copy)]
pub struct Origin {
    pub address: Value,
    pub object: Value,
}

pub struct Objects {
    layout: Layout,
    args: Vec<ArgInfo>,
    all: Vec<Object>,
    /// The object of each root, and of each function that marks a variable's address.
    numbers: HashMap<Value, u32>,
    markers: Vec<Value>,
    /// Of private variables.
    names: HashMap<Value, String>,
    origins: HashMap<Value, Origin>,
}

/// The pointer that `pointer` is an offset or a cast of.
fn strip(mut pointer: Value) -> Value {
    while matches!(pointer.opcode(), Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze)) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The pointers that `pointer` may be derived from, and that are not derived themselves.
fn roots(pointer: Value) -> Vec<Value> {
    let (mut roots, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![pointer]);
    while let Some(pointer) = pending.pop().map(strip) {
        match pointer.opcode() {
            _ if !seen.insert(pointer) => {}
            Some(LLVMPHI) => pending.extend(pointer.operands()),
            Some(LLVMSelect) => pending.extend([pointer.operand(1), pointer.operand(2)]),
            _ => roots.push(pointer),
        }
    }
    roots
}

/// Clang calls a variable of a function `function.variable`, and lowering adds `.user`.
fn variable(symbol: &str, size: u64, address_space: u32) -> ObjectKind {
    let is_name = |part: &&str| !part.starts_with(|c: char| c.is_ascii_digit());
    let symbol = symbol.rsplit_once(".user").map_or(symbol, |(own, _)| own);
    let name = symbol.rsplit('.').find(is_name).unwrap_or_default().into();
    let space = match address_space {
        space::PRIVATE => Space::Private,
        space::LOCAL => Space::Local,
        space::CONSTANT => Space::Constant,
        _ => Space::Global,
    };
    ObjectKind::Variable { name, size, space }
}

impl Objects {
    /// Local and program-scope variables are by now offsets into blocks, which inlining would fold into the offsets of
    /// their elements. So each passes through a call until [`Self::finish`].
    pub fn mark_variables(module: &Module, info: &KernelInfo) -> Self {
        let (layout, args) = (module.layout(), info.args.clone());
        let mut this = Self {
            layout,
            args,
            all: Vec::new(),
            numbers: HashMap::new(),
            markers: Vec::new(),
            names: HashMap::new(),
            origins: HashMap::new(),
        };
        assert_eq!(
            [ObjectKind::Unknown, ObjectKind::Internal].map(|kind| this.add(kind)),
            [UNKNOWN_OBJECT, INTERNAL_OBJECT]
        );
        for address in module.functions().into_iter().flat_map(Value::instructions) {
            let Some(tag) = address.metadata(VARIABLE_TAG).map(Value::md_members) else { continue };
            let (name, size) = (tag[0].as_md_string().unwrap_or_default(), tag[1].as_uint().unwrap_or_default());
            let marker = module.add_function("weft.variable", Type::function(address.ty(), &[address.ty()]));
            marker.set_linkage(LLVMExternalLinkage);
            let number = this.add(variable(&name, size, address.ty().address_space()));
            let marked = Builder::after(address).call(marker, &[address]);
            address.replace_uses(marked);
            marked.set_operand(0, address);
            this.numbers.insert(marker, number);
            this.markers.push(marker);
        }
        this
    }

    /// Needs the kernel in its final form.
    pub fn read_names(&mut self, kernel: Value) {
        self.names.extend(kernel.variable_names());
    }

    pub fn finish(self) -> Vec<Object> {
        for marker in self.markers {
            marker.calls().into_iter().for_each(|call| call.replace_and_erase(call.operand(0)));
            marker.erase();
        }
        self.all
    }

    fn add(&mut self, kind: ObjectKind) -> u32 {
        self.all.push(Object { kind, is_written: false });
        self.all.len() as u32 - 1
    }

    fn number(&mut self, root: Value) -> u32 {
        let callee = root.is(LLVMCall).then(|| root.callee()).flatten();
        if let Some(&number) = self.numbers.get(&callee.unwrap_or(root)) {
            return number;
        }
        let number = if root.is(LLVMAlloca) {
            let size = self.layout.size(root.allocated_type()) * root.operand(0).as_uint().unwrap_or(1);
            self.add(variable(self.names.get(&root).map_or("", String::as_str), size, space::PRIVATE))
        } else if root.is_variable() {
            self.add(variable(&root.name(), self.layout.size(root.value_type()), root.ty().address_space()))
        } else if root.is_argument() {
            self.argument(root)
        } else if root.is(LLVMCall) || root.is(LLVMLoad) && self.is_internal(root.operand(0)) {
            // All that is left to call is the device's primitives.
            INTERNAL_OBJECT
        } else {
            UNKNOWN_OBJECT
        };
        self.numbers.insert(root, number);
        number
    }

    fn is_internal(&self, pointer: Value) -> bool {
        let pointer = strip(pointer);
        pointer.is(LLVMCall) && pointer.callee().is_none_or(|callee| !self.markers.contains(&callee))
    }

    fn argument(&mut self, param: Value) -> u32 {
        let kernel = param.function();
        let index = kernel.params().iter().position(|&other| other == param).unwrap_or_default();
        let arg = &self.args[index];
        match (kernel.attribute(Slot::Param(index as u32), "byval"), arg.kind) {
            (Some(_), _) => self.add(variable(&arg.name, arg.size.into(), space::PRIVATE)),
            (None, ArgKind::Global | ArgKind::Constant | ArgKind::Local) => {
                self.add(ObjectKind::Argument(index as u32))
            }
            (None, ArgKind::Value) => UNKNOWN_OBJECT,
            (None, _) => INTERNAL_OBJECT,
        }
    }

    /// The objects that `pointer` may point into, which are noted as written if the access `writes`.
    pub fn reached_by(&mut self, pointer: Value, writes: bool) -> Vec<ObjectKind> {
        let reach = |root| {
            let number = self.number(root) as usize;
            self.all[number].is_written |= writes;
            self.all[number].kind.clone()
        };
        roots(pointer).into_iter().map(reach).collect()
    }

    /// Whether `pointer` is the start of a private variable of at least `size` bytes.
    pub fn is_whole_variable(&self, pointer: Value, size: u64) -> bool {
        pointer.is(LLVMAlloca) && size <= self.layout.size(pointer.allocated_type())
    }

    pub fn origin(&mut self, pointer: Value) -> Origin {
        let mut open = Vec::new();
        let origin = self.trace(pointer, &mut open);
        while let Some((phi, own)) = open.pop() {
            for (pointer, from) in phi.incoming() {
                let incoming = self.trace(pointer, &mut open);
                own.address.add_incoming(incoming.address, from);
                own.object.add_incoming(incoming.object, from);
            }
        }
        origin
    }

    /// Leaves in `open` the phis whose origins still lack their operands.
    fn trace(&mut self, pointer: Value, open: &mut Vec<(Value, Origin)>) -> Origin {
        let pointer = strip(pointer);
        if let Some(&known) = self.origins.get(&pointer) {
            return known;
        }
        let origin = match *roots(pointer) {
            [root] if root == pointer => {
                let address = if root.is_constant() {
                    root.const_cast(Type::i64())
                } else {
                    Builder::after(root).pointer_cast(root, Type::i64())
                };
                Origin { address, object: Value::i32(self.number(root) as i32) }
            }
            [root] => self.trace(root, open),
            _ if pointer.is(LLVMPHI) => {
                let build = Builder::before(pointer);
                let origin = Origin { address: build.phi(Type::i64(), &[]), object: build.phi(Type::i32(), &[]) };
                open.push((pointer, origin));
                origin
            }
            _ => {
                let [a, b] = [1, 2].map(|index| self.trace(pointer.operand(index), open));
                let (build, condition) = (Builder::after(pointer), pointer.operand(0));
                let (address, object) =
                    (build.select(condition, a.address, b.address), build.select(condition, a.object, b.object));
                Origin { address, object }
            }
        };
        self.origins.insert(pointer, origin);
        origin
    }
}
