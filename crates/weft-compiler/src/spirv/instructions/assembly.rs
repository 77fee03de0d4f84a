//! Fences for the optimiser, as the `asm` statements without instructions that OpenCL C would have.

use rspirv::spirv::Op;

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::binary::{self, Instruction};
use crate::spirv::builder::Builder;
use crate::spirv::globals::Global;
use crate::spirv::ty::Ty;
use crate::spirv::value::{Val, list, quoted};

/// Of an `OpAsmINTEL`.
pub fn constraints(inst: &Instruction) -> Result<String> {
    let (template, rest) = binary::string(inst.rest(2))?;
    if !template.trim().is_empty() {
        return Err("inline assembly with instructions is not supported".into());
    }
    Ok(binary::string(rest)?.0)
}

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    Ok(Some(match inst.op {
        Op::AsmCallINTEL => {
            let Global::EmptyAssembly(constraints) = inst.module.globals.get(inst.word(0)?)? else {
                return Err("it calls no assembly".into());
            };
            call(build, constraints, &inst.values_from(1)?, ty)
        }
        Op::ArithmeticFenceEXT => {
            let elements = build.elements(&inst.value(0)?)?;
            let fenced: Vec<_> = elements.into_iter().map(|x| call(build, "=r,0", &[x], ty.scalar())).collect();
            build.compose(ty, &fenced)?
        }
        _ => return Ok(None),
    }))
}

fn call(build: &mut Builder, constraints: &str, args: &[Val], result: &Ty) -> Val {
    // Clobbers and plain outputs have no argument. LLVM wants to know what each address points to.
    let mut with_arguments = constraints.split(',').filter(|c| c.contains('*') || !c.starts_with(['~', '=']));
    let args = args.iter().map(|arg| match with_arguments.next() {
        Some(constraint) if constraint.contains('*') => format!("{} elementtype(i8) {}", arg.ty, arg.text),
        _ => arg.to_string(),
    });
    build.emit(result, format_args!("call {result} asm sideeffect \"\", {}({})", quoted(constraints), list(args)))
}
