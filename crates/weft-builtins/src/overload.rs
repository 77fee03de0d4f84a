//! Overloads that follow from another function. OpenCL C has over ten thousand, and a kernel needs a handful.

use weft_llvm::names::*;
use weft_llvm::space::{GENERIC, PRIVATE};
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

use crate::library::{self, Definition};
use crate::{Device, Param, Signature};

/// The functions whose pointer receives a second result.
const WITH_OUTPUT: &[&str] = &["fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"];

/// The functions whose vector overloads are not the scalar ones applied to each element.
const ON_WHOLE_VECTORS: &[&str] = &[
    "all",
    "any",
    "distance",
    "dot",
    "fast_distance",
    "fast_length",
    "fast_normalize",
    "length",
    "normalize",
    "select",
];

/// A function that only calls `base`.
pub struct Overload {
    base: Definition,
    signature: Signature,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    /// `base` has the same signature, though its symbol is spelt differently.
    Alias,
    /// `base` takes generic pointers.
    Generic,
    /// `base` is called for each element, or once if there are no vectors. Its outputs are private.
    Elementwise { width: Option<u32> },
}

fn with_generic_pointers(signature: &Signature) -> Signature {
    let generic = |param: &Param| match param {
        Param::Pointer(_, pointee) => Param::Pointer(GENERIC, pointee.clone()),
        other => other.clone(),
    };
    Signature { name: signature.name.clone(), params: signature.params.iter().map(generic).collect() }
}

/// The signature for one element, and the width of the vectors.
fn for_one_element(signature: &Signature) -> Option<(Signature, Option<u32>)> {
    let mut width = None;
    let mut element = |param: &Param| match *param {
        Param::Scalar(scalar) => Some(Param::Scalar(scalar)),
        Param::Vector(scalar, own) => (*width.get_or_insert(own) == own).then_some(Param::Scalar(scalar)),
        _ => None,
    };
    let mut name = signature.name.clone();
    let params = signature.params.iter().map(|param| match param {
        Param::Pointer(_, pointee) if WITH_OUTPUT.contains(&name.as_str()) => {
            Some(Param::Pointer(PRIVATE, Box::new(element(pointee)?)))
        }
        other => element(other),
    });
    let params = params.collect::<Option<_>>()?;
    if let Some(width) = width.filter(|_| name.starts_with("convert_")).map(|width| width.to_string()) {
        let (before, after) = name.split_once(&width)?;
        name = format!("{before}{after}");
    }
    (!ON_WHOLE_VECTORS.contains(&name.as_str())).then_some((Signature { name, params }, width))
}

impl Overload {
    pub fn find(signature: &Signature, device: Device) -> Option<Self> {
        let based_on = |base: &Signature, kind| {
            library::find_signature(base, device).map(|base| Self { base, signature: signature.clone(), kind })
        };
        based_on(signature, Kind::Alias).or_else(|| based_on(&with_generic_pointers(signature), Kind::Generic)).or_else(
            || for_one_element(signature).and_then(|(scalar, width)| based_on(&scalar, Kind::Elementwise { width })),
        )
    }

    /// Gives the declaration `function` a body. Returns false if its type does not fit its symbol.
    pub fn define(&self, module: &Module, function: Value) -> bool {
        let (result, params) = (function.value_type().result(), function.params());
        let fits_param = |(param, value): (&Param, &Value)| param.llvm_type().is_none_or(|ty| ty == value.ty());
        let fits_result = match self.kind {
            Kind::Elementwise { width } => result.scalar().bits() > 0 && result.count() == width.unwrap_or(1).into(),
            Kind::Alias | Kind::Generic => true,
        };
        let expected = &self.signature.params;
        if !fits_result || expected.len() != params.len() || !expected.iter().zip(&params).all(fits_param) {
            return false;
        }

        function.add_attribute(Slot::Function, Attribute::flag("alwaysinline"));
        let build = Builder::at_end(function.append_block(""));
        let call = |result: Type, args: &[Value]| {
            let ty = Type::function(result, &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
            build.call_indirect(ty, module.declare(self.base.symbol, ty), args)
        };
        let value = match self.kind {
            Kind::Alias => call(result, &params),
            Kind::Generic => {
                let cast = |(param, &value): (&Param, &Value)| match param {
                    Param::Pointer(..) => build.pointer_cast(value, Type::ptr(GENERIC)),
                    _ => value,
                };
                call(result, &expected.iter().zip(&params).map(cast).collect::<Vec<_>>())
            }
            Kind::Elementwise { .. } => self.for_each_element(&build, result, &params, call),
        };
        build.ret((!result.is_void()).then_some(value));
        true
    }

    fn for_each_element(
        &self,
        build: &Builder,
        result: Type,
        params: &[Value],
        call: impl Fn(Type, &[Value]) -> Value,
    ) -> Value {
        let output = self.signature.params.iter().zip(params).find_map(|(param, &pointer)| match param {
            Param::Pointer(_, pointee) => pointee.llvm_type().map(|ty| (pointer, ty, build.alloca(ty.scalar()))),
            _ => None,
        });
        // A scalar relation gives an `int` that is 1 when true; a vector one gives all bits of an element.
        let is_relation = self.signature.name.starts_with("is") || self.signature.name == "signbit";
        let (mut results, mut outputs) = (Vec::new(), Vec::new());
        for index in 0..result.count() as u32 {
            let argument = |&param: &Value| match output {
                Some((pointer, _, temporary)) if pointer == param => temporary,
                _ if param.ty().is_vector() => build.extract(param, index),
                _ => param,
            };
            let args: Vec<_> = params.iter().map(argument).collect();
            results.push(if is_relation {
                build.sext(build.icmp(LLVMIntNE, call(Type::i32(), &args), Value::i32(0)), result.scalar())
            } else {
                call(result.scalar(), &args)
            });
            outputs.extend(output.map(|(_, ty, temporary)| build.load(ty.scalar(), temporary)));
        }
        let gather =
            |ty: Type, elements: Vec<Value>| if ty.is_vector() { build.aggregate(ty, elements) } else { elements[0] };
        if let Some((pointer, ty, _)) = output {
            build.store(gather(ty, outputs), pointer);
        }
        gather(result, results)
    }
}
