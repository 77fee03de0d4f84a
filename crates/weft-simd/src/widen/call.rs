//! Emits the vector versions of functions, and their calls.
//!
//! A version takes each argument in the form that its signature says, and then the mask, of which some lane is on.

use std::cell::RefCell;
use std::collections::BTreeMap;

use weft_ir::{Primitive, edit, primitive};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Module, Slot, Type, Value};

use super::code::{Code, wide_type};
use super::mask::{self, Mask};
use super::values::Values;
use crate::PRIVATE_ALIGN;
use crate::plan::calls::{Callees, Signature, Version};

/// Attributes of a function that need not hold of a vector version.
const SCALAR_ATTRIBUTES: [&str; 2] = ["memory", "speculatable"];

/// The versions that the emitted code calls.
pub struct Versions<'a> {
    callees: &'a Callees,
    /// By number. They get their bodies later.
    declared: RefCell<BTreeMap<usize, Value>>,
}

impl<'a> Versions<'a> {
    pub fn new(callees: &'a Callees) -> Self {
        Self { callees, declared: RefCell::default() }
    }

    /// Runs `call` for the lanes that are on in `part`.
    pub fn emit_call(&self, values: &mut Values, call: Value, number: usize, part: usize) -> Value {
        let (code, signature) = (values.code, &self.callees.versions[number].signature);
        let function = *self.declared.borrow_mut().entry(number).or_insert_with(|| declare(code.module, signature));
        let pass = |(arg, step): (Value, &Option<i64>)| match step {
            Some(_) => values.scalar(arg, part),
            None => values.vector(arg, part),
        };
        let mut args: Vec<_> = call.args().into_iter().zip(&signature.steps).map(pass).collect();
        let sources = values.shape(call).sources;
        args.push(values.lanes_on(sources, part));
        let any = values.mask.any_of(code, sources, part);
        values.only_if(any, function.value_type().result(), |_| code.build.call(function, &args))
    }

    /// Gives each version that is called its body, and returns them.
    pub fn define_all(&self, module: &Module, register_bits: u32) -> Vec<Value> {
        let mut defined = Vec::new();
        // A version is planned after those that it calls, so from the last one down, all callers come first.
        for (number, version) in self.callees.versions.iter().enumerate().rev() {
            let Some(function) = self.declared.borrow().get(&number).copied() else { continue };
            self.define(module, function, version, register_bits);
            defined.push(function);
        }
        defined
    }

    fn define(&self, module: &Module, function: Value, version: &Version, register_bits: u32) {
        let code = Code::new(module, function, version.plan.tile);
        let given = *function.params().last().expect("the mask is a parameter");
        let is_unmasked = function.calls().iter().all(|call| call.args().last().copied().is_some_and(mask::is_full));
        let on = if is_unmasked { Mask::full(&code) } else { Mask { parts: vec![given], occupied: true } };
        let context = super::Context { part_bytes: 0, register_bits, versions: self };
        super::emit_function(&code, version.prepared.function, &version.plan, &context, on);

        let bytes = version.prepared.private.bytes(version.plan.tile.lanes);
        let frame = edit::variable(function, Type::i8().array(bytes)).set_alignment(PRIVATE_ALIGN as u32);
        for (call, _) in primitive::calls_in(function).into_iter().filter(|&(_, found)| found == Primitive::Private) {
            call.replace_and_erase(frame);
        }
        // They lie in the scope of the scalar function, which keeps its debug information.
        function.instructions().into_iter().for_each(|inst| inst.set_metadata("dbg", None));
        function.set_linkage(LLVMInternalLinkage);
    }
}

fn declare(module: &Module, &Signature { callee, lanes, ref steps }: &Signature) -> Value {
    let scalar = callee.value_type();
    let passed = |(ty, step): (Type, &Option<i64>)| if step.is_some() { ty } else { wide_type(ty, lanes) };
    let params: Vec<_> = scalar.params().into_iter().zip(steps).map(passed).chain([Type::i1().vector(lanes)]).collect();
    let result = if scalar.result().is_void() { Type::void() } else { wide_type(scalar.result(), lanes) };
    let function = module.add_function(&format!("{}.lanes{lanes}", callee.name()), Type::function(result, &params));
    function.copy_attributes(Slot::Function, callee, Slot::Function);
    SCALAR_ATTRIBUTES.into_iter().for_each(|name| function.remove_attribute(Slot::Function, name));
    function.add_attribute(Slot::Function, Attribute::flag("nounwind"));
    function
}
