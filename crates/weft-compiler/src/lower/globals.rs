//! Moves the program-scope variables into one block, which the device allocates for each program.
//!
//! Read-only variables stay in the module, where the optimiser can read them, unless an initialiser ties them to
//! the block: one that holds the address of a variable in it, or whose address is held there.

use std::collections::{HashMap, HashSet};

use weft_abi::program::{Globals, HostVariable};
use weft_ir::primitive::Primitive;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Layout, Module, Slot, Value, space};

use super::relocate::{self, Offsets};
use crate::spirv::marks::HOST_NAME;
use crate::{Error, Result};

/// The most bytes of initialised variables, which travel with the program.
const MAX_INITIAL_SIZE: u64 = 256 << 20;

pub fn lower(module: &Module) -> Result<Globals> {
    let layout = module.layout();
    let mut globals = Globals { align: 1, ..Globals::default() };
    let offsets = arrange(layout, movable(module), &mut globals);
    write_initial_bytes(layout, &offsets, &mut globals)?;
    globals.host_variables = offsets.iter().filter_map(|&(variable, at)| host_variable(layout, variable, at)).collect();
    relocate::run(layout, &offsets, |build| {
        let block = Primitive::Globals.call(module, build, &[]);
        block.add_attribute(Slot::Result, Attribute::number("align", globals.align));
        block
    });
    Ok(globals)
}

/// Gives each variable its offset, and the block its size and alignment.
fn arrange(layout: Layout, mut variables: Vec<Value>, globals: &mut Globals) -> Offsets {
    // Those without initial bytes go last, where they take no room in `Globals::initial`.
    variables.sort_by_key(|variable| variable.initializer().is_none_or(is_blank));
    let place = |variable: Value| {
        let align = relocate::alignment(layout, variable);
        let offset = globals.size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        globals.size = offset.saturating_add(layout.size(variable.value_type()));
        globals.align = globals.align.max(align);
        (variable, offset)
    };
    variables.into_iter().map(place).collect()
}

fn write_initial_bytes(layout: Layout, offsets: &Offsets, globals: &mut Globals) -> Result<()> {
    let mut writer = Writer { layout, offsets: offsets.iter().copied().collect(), globals };
    for &(variable, offset) in offsets {
        let Some(value) = variable.initializer().filter(|&value| !is_blank(value)) else { continue };
        if offset.saturating_add(layout.size(value.ty())) > MAX_INITIAL_SIZE {
            let limit = MAX_INITIAL_SIZE >> 20;
            return Err(Error::Limit(format!("the initialised variables are over the limit of {limit} MiB")));
        }
        writer.write(value, offset).ok_or_else(|| {
            Error::Program(format!("the initialiser of '{}' is neither data nor an address", variable.name()))
        })?;
    }
    Ok(())
}

fn host_variable(layout: Layout, variable: Value, offset: u64) -> Option<HostVariable> {
    let name = variable.metadata(HOST_NAME)?.md_members().first()?.as_md_string()?;
    Some(HostVariable { name, offset, size: layout.size(variable.value_type()) })
}

fn is_blank(constant: Value) -> bool {
    constant.is_zero() || constant.is_undef()
}

/// The variables that belong in the block, in the module's order.
fn movable(module: &Module) -> Vec<Value> {
    let mut all = module.variables();
    all.retain(|variable| variable.ty().address_space() != space::LOCAL);
    let mut pending: Vec<_> = all.iter().copied().filter(|variable| !variable.is_read_only()).collect();
    if pending.is_empty() {
        return pending;
    }
    let mut tied: HashMap<Value, Vec<Value>> = HashMap::new();
    for &variable in &all {
        for holder in relocate::holders(variable).into_iter().filter(|holder| holder.is_variable()) {
            tied.entry(variable).or_default().push(holder);
            tied.entry(holder).or_default().push(variable);
        }
    }
    let mut moved = HashSet::new();
    while let Some(variable) = pending.pop() {
        if moved.insert(variable) {
            pending.extend(tied.get(&variable).into_iter().flatten());
        }
    }
    all.retain(|variable| moved.contains(variable));
    all
}

/// Turns initialisers into bytes and relocations.
struct Writer<'a> {
    layout: Layout,
    offsets: HashMap<Value, u64>,
    globals: &'a mut Globals,
}

impl Writer<'_> {
    fn write(&mut self, constant: Value, at: u64) -> Option<()> {
        let ty = constant.ty();
        if is_blank(constant) {
            return Some(());
        }
        if let Some(bytes) = constant.as_bytes() {
            self.put(at, &bytes);
        } else if ty.is_struct() || ty.is_array() || ty.is_vector() {
            for index in 0..ty.count() as u32 {
                self.write(constant.const_member(index)?, at + self.layout.offset(ty, index))?;
            }
        } else {
            let (bits, in_block) = self.evaluate(constant)?;
            let size = self.layout.store_size(ty) as usize;
            if in_block {
                (size == 8).then(|| self.globals.relocations.push(at))?;
            }
            self.put(at, bits.to_le_bytes().get(..size)?);
        }
        Some(())
    }

    fn put(&mut self, at: u64, bytes: &[u8]) {
        let (initial, end) = (&mut self.globals.initial, at as usize + bytes.len());
        initial.resize(initial.len().max(end), 0);
        initial[at as usize..end].copy_from_slice(bytes);
    }

    /// The bits of a scalar, and whether the block's address must be added to them.
    fn evaluate(&self, constant: Value) -> Option<(u64, bool)> {
        let ty = constant.ty();
        match constant.opcode() {
            _ if is_blank(constant) => Some((0, false)),
            None if constant.is_variable() => Some((*self.offsets.get(&constant)?, true)),
            None if ty.is_float() => Some((constant.const_cast(weft_llvm::Type::int(ty.bits())).as_uint()?, false)),
            None => Some((constant.as_uint()?, false)),
            Some(LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast) => self.evaluate(constant.operand(0)),
            Some(LLVMGetElementPtr) => {
                let (base, in_block) = self.evaluate(constant.operand(0))?;
                Some((base.wrapping_add(self.displacement(constant)?), in_block))
            }
            Some(opcode @ (LLVMAdd | LLVMSub)) => {
                match (opcode, self.evaluate(constant.operand(0))?, self.evaluate(constant.operand(1))?) {
                    (LLVMAdd, (a, x), (b, y)) if !(x && y) => Some((a.wrapping_add(b), x || y)),
                    (LLVMSub, (a, x), (b, y)) if x || !y => Some((a.wrapping_sub(b), x && !y)),
                    _ => None,
                }
            }
            Some(_) => None,
        }
    }

    fn displacement(&self, gep: Value) -> Option<u64> {
        let (mut ty, mut total) = (gep.gep_source().array(0), 0u64);
        for index in gep.operands().into_iter().skip(1) {
            let index = index.as_int()? as u64;
            let step = if ty.is_struct() {
                self.layout.offset(ty, index as u32)
            } else {
                self.layout.size(ty.element()).wrapping_mul(index)
            };
            (ty, total) = (ty.member(index as u32), total.wrapping_add(step));
        }
        Some(total)
    }
}
