//! Reads a kernel's interface from its parameters and metadata.

use std::collections::BTreeSet;

use weft_abi::program::{Access, ArgInfo, ArgKind, ImageKind, KernelInfo, KernelRole};
use weft_llvm::{Layout, Module, Slot, Value, space};

use super::call_graph::CallGraph;
use super::locals;
use crate::portable::option;

pub fn kernel(module: &Module, graph: &CallGraph, kernel: Value, role: KernelRole) -> KernelInfo {
    let needs = graph.needs(kernel);
    let has = |option| kernel.has_attribute(Slot::Function, option);
    let (args, args_size) = arguments(module.layout(), kernel);
    let (_, local_size) = locals::arrange(module.layout(), needs.local_variables.iter().copied().collect());
    let mut uses = needs.uses;
    uses.work_group |= !needs.local_variables.is_empty() || args.iter().any(|arg| arg.kind == ArgKind::Local);
    let required_local_size: Option<[u32; 3]> = numbers(kernel, "reqd_work_group_size").try_into().ok();
    uses.grouping |=
        uses.work_group || uses.device_enqueue || required_local_size.is_some() || role != KernelRole::User;
    KernelInfo {
        name: kernel.name(),
        role,
        args,
        args_size,
        has_arg_info: has(option::ARG_INFO),
        attributes: attributes(kernel),
        required_local_size,
        required_sub_group_size: numbers(kernel, "intel_reqd_sub_group_size").into_iter().find(|&size| size != 0),
        required_sub_groups: numbers(kernel, "required_num_sub_groups").first().copied(),
        checks_local_size: has(option::UNIFORM_GROUPS),
        uniform_groups: has(option::UNIFORM_GROUPS) && uses.grouping,
        local_size,
        private_size: needs.private_size,
        blocks: needs.blocks.iter().copied().collect(),
        uses,
        optimise: !has(option::OPT_DISABLE),
        flush_denormals: has(option::FLUSH_DENORMALS),
        debug: has(option::DEBUG),
    }
}

/// Extends each kernel's blocks by those that they enqueue in turn. Descendants print into their ancestor's buffer.
pub fn add_descendants(kernels: &mut [KernelInfo]) {
    for index in 0..kernels.len() {
        let (mut pending, mut found) = (kernels[index].blocks.clone(), BTreeSet::new());
        while let Some(block) = pending.pop() {
            if found.insert(block) {
                pending.extend(&kernels[block as usize].blocks);
                kernels[index].uses.printf |= kernels[block as usize].uses.printf;
            }
        }
        kernels[index].blocks = found.into_iter().collect();
    }
}

fn members(kernel: Value, name: &str) -> Vec<Value> {
    kernel.metadata(name).map(Value::md_members).unwrap_or_default()
}

fn numbers(kernel: Value, name: &str) -> Vec<u32> {
    members(kernel, name).into_iter().filter_map(|number| Some(number.as_uint()? as u32)).collect()
}

/// The arguments, and the size of the block that holds them.
fn arguments(layout: Layout, kernel: Value) -> (Vec<ArgInfo>, u32) {
    let columns = ["name", "type", "base_type", "type_qual", "access_qual"];
    let columns = columns.map(|column| members(kernel, &format!("kernel_arg_{column}")));
    let (mut args, mut end) = (Vec::new(), 0u32);
    for (param, index) in kernel.params().into_iter().zip(0..) {
        let cell = |column: &Vec<Value>| column.get(index as usize).and_then(|cell| cell.as_md_string());
        let [name, type_name, base_type, qualifiers, access] = columns.each_ref().map(|c| cell(c).unwrap_or_default());
        let qualified = |qualifier| qualifiers.split(' ').any(|word| word == qualifier);
        let by_value = kernel.attribute(Slot::Param(index), "byval").map(|attribute| attribute.as_type());
        let ty = by_value.unwrap_or(param.ty());
        let stated_align = by_value.and(kernel.attribute(Slot::Param(index), "align")).map(|a| a.as_number() as u32);
        let kind = if by_value.is_some() || !ty.is_ptr() {
            ArgKind::Value
        } else {
            pointer_kind(ty.address_space(), &base_type, qualified("pipe"), &access)
        };
        let size = u32::try_from(layout.size(ty)).unwrap_or(u32::MAX);
        let offset = end.checked_next_multiple_of(layout.align(ty).max(stated_align.unwrap_or(1))).unwrap_or(u32::MAX);
        end = offset.saturating_add(size);
        let [is_const, is_restrict, is_volatile] = ["const", "restrict", "volatile"].map(qualified);
        args.push(ArgInfo { kind, offset, size, name, type_name, is_const, is_restrict, is_volatile });
    }
    (args, end)
}

/// Handles are pointers too; only the name of their type tells them apart.
fn pointer_kind(address_space: u32, base_type: &str, is_pipe: bool, access: &str) -> ArgKind {
    let access = match access {
        "write_only" => Access::WriteOnly,
        "read_write" => Access::ReadWrite,
        _ => Access::ReadOnly,
    };
    let image = |kind| ArgKind::Image(kind, access);
    match (base_type, address_space) {
        _ if is_pipe => ArgKind::Pipe(access),
        ("image1d_t", _) => image(ImageKind::D1),
        ("image1d_array_t", _) => image(ImageKind::D1Array),
        ("image1d_buffer_t", _) => image(ImageKind::D1Buffer),
        ("image2d_t", _) => image(ImageKind::D2),
        ("image2d_array_t", _) => image(ImageKind::D2Array),
        ("image2d_depth_t", _) => image(ImageKind::D2Depth),
        ("image2d_array_depth_t", _) => image(ImageKind::D2ArrayDepth),
        ("image3d_t", _) => image(ImageKind::D3),
        ("sampler_t", _) => ArgKind::Sampler,
        ("queue_t", _) => ArgKind::Queue,
        (_, space::GLOBAL) => ArgKind::Global,
        (_, space::CONSTANT) => ArgKind::Constant,
        (_, space::LOCAL) => ArgKind::Local,
        _ => ArgKind::Value,
    }
}

/// The text of `CL_KERNEL_ATTRIBUTES`.
fn attributes(kernel: Value) -> String {
    let with_numbers = |name| {
        let numbers: Vec<_> = numbers(kernel, name).iter().map(u32::to_string).collect();
        (!numbers.is_empty()).then(|| format!("{name}({})", numbers.join(",")))
    };
    let all = ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"].map(with_numbers);
    all.into_iter().chain([vector_hint(kernel)]).flatten().collect::<Vec<_>>().join(" ")
}

fn vector_hint(kernel: Value) -> Option<String> {
    let [example, signed] = members(kernel, "vec_type_hint").try_into().ok()?;
    let (ty, scalar) = (example.ty(), example.ty().scalar());
    let name = match (scalar.is_int(), scalar.bits()) {
        (true, 8) => "char",
        (true, 16) => "short",
        (true, 32) => "int",
        (true, _) => "long",
        (false, 16) => "half",
        (false, 32) => "float",
        (false, _) => "double",
    };
    let sign = if scalar.is_int() && signed.is_zero() { "u" } else { "" };
    let width = if ty.is_vector() { ty.count().to_string() } else { String::new() };
    Some(format!("vec_type_hint({sign}{name}{width})"))
}
