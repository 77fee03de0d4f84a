//! The instructions inside a block, one file for each class.

mod arithmetic;
mod atomics;
mod composites;
mod conversions;
mod enqueue;
mod groups;
mod images;
mod memory;
mod opencl_std;
mod pipes;

use super::Result;
use super::binary::Instruction;
use super::emit::Val;
use super::reader::Reader;
use super::types::Ty;

/// An instruction's result, or `None` if it is of another class.
type Translated = Result<Option<Val>>;

impl Reader<'_> {
    /// `ty` is the result's type.
    pub fn translate(&mut self, inst: &Instruction, ty: &Ty) -> Result<Val> {
        let classes = [
            Self::memory,
            Self::arithmetic,
            Self::conversion,
            Self::composite_operation,
            Self::opencl_std,
            Self::atomic,
            Self::group,
            Self::image,
            Self::pipe,
            Self::enqueue,
        ];
        for class in classes {
            let Some(result) = class(self, inst, ty)? else { continue };
            // A pointer into a built-in variable is private, whatever its type says.
            return match (&result.ty, ty) {
                (&Ty::Pointer { space, .. }, &Ty::Pointer { id, .. }) => Ok(result.retyped(&Ty::Pointer { space, id })),
                (got, _) if got.to_string() == ty.to_string() => Ok(result.retyped(ty).with_sign(true)),
                (got, _) => Err(format!("its result is a {got}, not a {ty}")),
            };
        }
        Err("it is not supported".into())
    }
}
