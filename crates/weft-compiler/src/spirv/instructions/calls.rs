//! Calls of the module's functions.

use rspirv::spirv::Op;
use weft_llvm::space;

use super::{Operation, Translated};
use crate::spirv::builder::Builder;
use crate::spirv::ty::Ty;
use crate::spirv::value::list;

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    let call = match inst.op {
        Op::FunctionCall => inst.module.signature(inst.word(0)?)?.call(&inst.values_from(1)?)?,
        // It becomes direct calls once the whole program is known.
        Op::FunctionPointerCallINTEL => {
            let callee = build.in_space(&inst.value(0)?, space::PRIVATE);
            format!("call {ty} {}({}) convergent", callee.text, list(inst.values_from(1)?))
        }
        _ => return Ok(None),
    };
    Ok(Some(build.emit(ty, call)))
}
