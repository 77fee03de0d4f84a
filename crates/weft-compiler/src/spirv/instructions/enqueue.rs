//! Device-side enqueue, in the form that Clang gives to blocks.

use rspirv::spirv::Op;
use weft_builtins::{Param, Scalar};
use weft_llvm::space;

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::emit::{Val, list};
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

const GROUP_SIZE: &str = "__get_kernel_work_group_size_impl";
const PREFERRED_MULTIPLE: &str = "__get_kernel_preferred_work_group_size_multiple_impl";
const SUB_GROUP_COUNT: &str = "__get_kernel_sub_group_count_for_ndrange_impl";
const SUB_GROUP_SIZE: &str = "__get_kernel_max_sub_group_size_for_ndrange_impl";

/// A literal starts with its size and its alignment.
const LITERAL_HEADER: u64 = 8;

impl Reader<'_> {
    pub(super) fn enqueue(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        let event = || Param::Named("ocl_clkevent".into());
        let (int, uint) = (Param::Scalar(Scalar::Int), Param::Scalar(Scalar::UInt));
        let (name, params) = match inst.op {
            Op::GetDefaultQueue => ("get_default_queue", vec![]),
            Op::CreateUserEvent => ("create_user_event", vec![]),
            Op::RetainEvent => ("retain_event", vec![event()]),
            Op::ReleaseEvent => ("release_event", vec![event()]),
            Op::IsValidEvent => ("is_valid_event", vec![event()]),
            Op::SetUserEventStatus => ("set_user_event_status", vec![event(), int]),
            Op::CaptureEventProfilingInfo => {
                let place = Param::Pointer(space::GLOBAL, Param::Scalar(Scalar::Void).into());
                ("capture_event_profiling_info", vec![event(), int, place])
            }
            Op::EnqueueMarker => {
                let events = Param::Pointer(space::GENERIC, event().into());
                ("enqueue_marker", vec![Param::Named("ocl_queue".into()), uint, events.clone(), events])
            }
            _ => return self.block_operation(inst, ty),
        };
        let mut args = self.values_of(inst.operands)?;
        for (arg, param) in args.iter_mut().zip(&params) {
            if let Param::Pointer(space, _) = param {
                *arg = self.in_space(arg, *space);
            }
        }
        Ok(Some(self.overload(name, params, ty, &args)))
    }

    fn block_operation(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        Ok(Some(match inst.op {
            Op::BuildNDRange => self.build_range(inst, ty)?,
            Op::EnqueueKernel => self.enqueue_kernel(inst)?,
            Op::GetKernelWorkGroupSize => self.block(inst, 0).map(|block| self.call(GROUP_SIZE, ty, &block))?,
            Op::GetKernelPreferredWorkGroupSizeMultiple => {
                self.block(inst, 0).map(|block| self.call(PREFERRED_MULTIPLE, ty, &block))?
            }
            Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => {
                let (range, [kernel, literal]) = (self.range(inst, 0)?, self.block(inst, 1)?);
                let counts = inst.op == Op::GetKernelNDrangeSubGroupCount;
                self.call(if counts { SUB_GROUP_COUNT } else { SUB_GROUP_SIZE }, ty, &[range, kernel, literal])
            }
            Op::GetKernelMaxNumSubgroups => self.in_largest_group(inst, 0, SUB_GROUP_COUNT)?,
            Op::GetKernelLocalSizeForSubgroupCount => {
                let (count, most) = (self.operand(inst, 0)?, self.in_largest_group(inst, 1, SUB_GROUP_COUNT)?);
                let lanes = self.in_largest_group(inst, 1, SUB_GROUP_SIZE)?;
                let (fits, size) = (self.compare("icmp ule", &count, &most), self.binary("mul", &count, &lanes));
                self.select(&fits, &size, &Val::i32(0))
            }
            _ => return Ok(None),
        }))
    }

    /// An `ndrange_t`: the number of dimensions, the offset, the global size and the local size.
    fn build_range(&mut self, inst: &Instruction, ty: &Ty) -> Result<Val> {
        let [global, local, offset] = self.operands(inst, 0)?;
        let dimensions = global.ty.count().unwrap_or(1).min(3) as u32;
        let mut fields = vec![Val::i32(dimensions)];
        for (given, unused) in [(offset, 0), (global, 1), (local, 1)] {
            let size = |dimension| match given.ty.count() {
                _ if dimension >= dimensions => Ok(Val::new(&Ty::I64, unused)),
                Some(_) => self.extract(&given, dimension),
                None => Ok(given.clone()),
            };
            let sizes = (0..3).map(size).collect::<Result<Vec<_>>>()?;
            fields.push(self.compose(&Ty::Array(Ty::I64.into(), 3), &sizes)?);
        }
        self.compose(ty, &fields)
    }

    /// The address of a range. The specification passes a value here, and some translators a pointer.
    fn range(&mut self, inst: &Instruction, index: usize) -> Result<Val> {
        let range = self.operand(inst, index)?;
        Ok(if matches!(range.ty, Ty::Pointer { .. }) {
            self.in_space(&range, space::PRIVATE)
        } else {
            self.spill(&range)
        })
    }

    fn in_largest_group(&mut self, inst: &Instruction, first: usize, query: &str) -> Result<Val> {
        let [kernel, literal] = self.block(inst, first)?;
        let size = self.call(GROUP_SIZE, &Ty::I32, &[kernel.clone(), literal.clone()]);
        let (size, one, zero) = (self.size(&size)?, Val::new(&Ty::I64, 1), Val::zero(&Ty::I64));
        let words = [&one, &zero, &zero, &zero, &size, &one, &one, &size, &one, &one].map(Val::clone);
        let range = self.compose(&Ty::Array(Ty::I64.into(), words.len() as u64), &words)?;
        let range = self.spill(&range);
        Ok(self.call(query, &Ty::I32, &[range, kernel, literal]))
    }

    fn enqueue_kernel(&mut self, inst: &Instruction) -> Result<Val> {
        let ([queue, flags], range) = (self.operands(inst, 0)?, self.range(inst, 2)?);
        let [wait_count, wait_list, event] = self.operands(inst, 3)?;
        let mut args = vec![queue, flags, range, wait_count, self.generic(&wait_list), self.generic(&event)];
        args.extend(self.block(inst, 6)?);
        let mut sizes = self.values_of(inst.rest(10))?;
        for size in &mut sizes {
            // Here too some translators pass a pointer.
            if matches!(size.ty, Ty::Pointer { .. }) {
                let ty = self.pointee(&size.ty)?;
                *size = self.emit(&ty, format_args!("load {ty}, {size}"));
            }
            *size = self.size(size)?;
        }
        let array = self.compose(&Ty::Array(Ty::I64.into(), sizes.len() as u64), &sizes)?;
        args.extend([Val::i32(sizes.len()), self.spill(&array)]);
        Ok(self.call("__enqueue_kernel_events_varargs", &Ty::I32, &args))
    }

    /// A kernel and a literal, from the operands Invoke, Param, Param Size and Param Align that start at `first`.
    fn block(&mut self, inst: &Instruction, first: usize) -> Result<[Val; 2]> {
        let (id, parameter) = (inst.word(first)?, self.operand(inst, first + 1)?);
        let (size, align) = (self.number(inst.word(first + 2)?)? as u32, self.number(inst.word(first + 3)?)? as u32);
        let offset = LITERAL_HEADER.max(align.into());
        let total = offset + u64::from(size);

        let literal = self.body.allocate(&Ty::Array(Ty::Int(8).into(), total), Some(offset as u32));
        self.emit(&Ty::Void, format_args!("store [2 x i32] [i32 {total}, i32 {offset}], {literal}"));
        let payload = self.emit(&literal.ty, format_args!("getelementptr i8, {literal}, i64 {offset}"));
        self.copy(&payload, &parameter, &Val::new(&Ty::I64, size), false);

        let (invoke, generic) = (self.function(id)?, Ty::pointer(space::GENERIC));
        let args: Vec<_> = invoke.parameters.iter().map(|parameter| parameter.value()).collect();
        let (own, locals) = args.split_first().ok_or("its function takes no parameter")?;
        let name = format!("spirv.block.{id}.{offset}");
        let declared = list([&Val::new(&generic, "%literal")].into_iter().chain(locals));
        let (head, call) =
            (format!("define ptx_kernel void @{name}({declared}) convergent nounwind"), invoke.call(&args)?);
        let find_own = format!("{} = getelementptr i8, {generic} %literal, i64 {offset}", own.text);
        self.support.insert(name.clone(), format!("{head} {{\n  {find_own}\n  {call}\n  ret void\n}}\n"));
        Ok([Val::new(&Ty::pointer(space::PRIVATE), format_args!("@{name}")), literal]
            .map(|pointer| self.generic(&pointer)))
    }
}
