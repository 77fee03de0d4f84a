//! The instructions inside a block, one file for each class.

mod arithmetic;
pub mod assembly;
mod atomics;
mod calls;
mod composites;
mod conversions;
mod enqueue;
mod flags;
mod groups;
mod images;
mod memory;
mod opencl_std;
mod operation;
mod pipes;

use self::operation::Operation;
use super::Result;
use super::binary::Instruction;
use super::builder::Builder;
use super::scope::Scope;
use super::ty::Ty;
use super::value::Val;

/// An instruction's result, or `None` if it is of another class.
type Translated = Result<Option<Val>>;

const CLASSES: &[fn(&mut Builder, &Operation, &Ty) -> Translated] = &[
    memory::translate,
    calls::translate,
    arithmetic::translate,
    conversions::translate,
    composites::translate,
    opencl_std::translate,
    atomics::translate,
    groups::translate,
    images::translate,
    pipes::translate,
    enqueue::translate,
    assembly::translate,
];

/// `ty` is the result's type.
pub fn translate(build: &mut Builder, scope: &Scope, inst: &Instruction, ty: &Ty) -> Result<Val> {
    let operation = Operation::new(inst, scope);
    flags::check_accuracy(&operation)?;
    let result = CLASSES.iter().find_map(|class| class(build, &operation, ty).transpose());
    let result = result.ok_or("it is not supported")??;
    match (&result.ty, ty) {
        // A pointer into a built-in variable is private, whatever its type says.
        (&Ty::Pointer { space, .. }, &Ty::Pointer { id, .. }) => Ok(result.retyped(&Ty::Pointer { space, id })),
        (got, _) if got.prints_as(ty) => Ok(result.retyped(ty).with_sign(true)),
        (got, _) => Err(format!("its result is a {got}, not a {ty}")),
    }
}
