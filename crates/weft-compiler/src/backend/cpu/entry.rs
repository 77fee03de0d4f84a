//! The [`weft_abi::launch::CpuEntry`], which unpacks the launch for the function that runs groups.

use std::mem::offset_of;

use weft_abi::launch::{CpuLaunch, CpuScratch, LOCAL_ALIGN};
use weft_abi::program::{ArgKind, KernelInfo};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

use super::frame::{Extra, Frame};

pub const SYMBOL: &str = "weft.entry";

/// `blends_local` if a store to one area of local memory may write back a part of the next.
pub fn add(module: &Module, frame: &Frame, info: &KernelInfo, blends_local: bool) {
    let (plain, word) = (Type::ptr(0), Type::i64());
    let entry = module.add_function(SYMBOL, Type::function(Type::void(), &[plain, plain, word, word]));
    let build = Builder::at_end(entry.append_block(""));
    let at = |record, offset: usize| build.offset(record, Value::i64(offset as i64));
    let block = build.load(plain, at(entry.param(0), offset_of!(CpuLaunch, args)));
    let local = build.load(frame.extra(Extra::Local).ty(), at(entry.param(1), offset_of!(CpuScratch, local)));
    let private = build.load(plain, at(entry.param(1), offset_of!(CpuScratch, private)));

    let unpack = |(arg, param): (&weft_abi::program::ArgInfo, Value)| {
        let slot = at(block, arg.offset as usize);
        match arg.kind {
            ArgKind::Local => build.offset(local, build.load(word, slot)),
            ArgKind::Value if param.ty().is_ptr() => build.pointer_cast(slot, param.ty()),
            _ => build.load(param.ty(), slot).set_alignment(1),
        }
    };
    let mut args: Vec<_> = info.args.iter().zip(frame.function.params()).map(unpack).collect();
    args.extend([local, private]);
    args.extend(entry.params());
    build.call(frame.function, &args);
    build.ret(None);

    // One thread runs the whole group, so nothing else touches these.
    let arguments =
        info.args.iter().zip(0..).filter(|(arg, _)| arg.kind == ArgKind::Local).map(|(_, at)| Slot::Param(at));
    let locals: Vec<_> = arguments.chain([frame.slot(Extra::Local)]).collect();
    for &slot in locals.iter().chain([&frame.slot(Extra::Private)]) {
        frame.function.add_attribute(slot, Attribute::flag("noalias"));
        frame.function.add_attribute(slot, Attribute::number("align", LOCAL_ALIGN as u64));
    }
    if blends_local && locals.len() > 1 {
        locals.into_iter().for_each(|slot| frame.function.remove_attribute(slot, "noalias"));
    }
    frame.function.add_attribute(Slot::Function, Attribute::flag("noinline"));
    frame.function.set_linkage(LLVMInternalLinkage);
    // Profilers show this name. Its ending keeps a kernel called `memcpy` apart from the C library's.
    frame.function.set_name(&format!("{}.kernel", info.name));
}
