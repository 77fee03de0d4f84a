//! Entry points, as kernels with the metadata that Clang would give them.

use std::fmt::Write;

use rspirv::spirv::{AccessQualifier, Decoration, ExecutionMode, FunctionParameterAttribute};
use weft_llvm::space;

use super::Result;
use super::binary::Id;
use super::declarations::Declarations;
use super::lines::Lines;
use super::opencl_c::type_name;
use super::preamble::EntryPoint;
use super::signature::Parameter;
use super::ty::Ty;
use super::value::{Val, list, quoted};

/// The name of a kernel's metadata, and the text of its members.
type Attachment = (&'static str, String);

pub fn write_all(module: &Declarations, lines: &mut Lines) -> Result<String> {
    let one =
        |entry: &EntryPoint| write(module, entry, lines).map_err(|why| format!("the kernel '{}': {why}", entry.name));
    module.preamble.entry_points.iter().map(one).collect()
}

/// A kernel only calls the entry point's function, which other functions may call too.
fn write(module: &Declarations, entry: &EntryPoint, lines: &mut Lines) -> Result<String> {
    let function = module.signature(entry.function)?;
    // Translators make the body of an enqueued block an entry point too, though no host could call it.
    if function.parameters.iter().any(|parameter| parameter.ty.address_space() == Some(space::GENERIC)) {
        return Ok(String::new());
    }
    let (mut declared, mut args, mut loads) = (Vec::new(), Vec::new(), String::new());
    for inner in &function.parameters {
        let outer = kernel_parameter(module, inner)?;
        let mut arg = inner.value();
        if !outer.ty.prints_as(&inner.ty) {
            arg = Val::new(&inner.ty, format_args!("%whole{}", inner.id));
            let _ = writeln!(loads, "  {} = load {}, {}", arg.text, arg.ty, outer.value());
        }
        declared.push(outer.with(&outer.value()));
        args.push(arg);
    }
    let attachments = [argument_info(module, &function.parameters)?, sizes(module, entry.function)?].concat();
    let attached: String = attachments.iter().map(|(name, members)| format!(" !{name} !{{{members}}}")).collect();
    let (name, declared, call) = (quoted(&entry.name), list(declared), function.call(&args)?);
    let (debug_scope, described) = lines.add_function(&entry.name);
    let call = call + &lines.attachment(debug_scope, None);
    let head = format!("define ptx_kernel void @{name}({declared}) convergent nounwind{described}{attached}");
    Ok(format!("{head} {{\n{loads}  {call}\n  ret void\n}}\n"))
}

/// A kernel takes an aggregate as a pointer to its own copy.
fn kernel_parameter(module: &Declarations, inner: &Parameter) -> Result<Parameter> {
    let (ty, by_value) = match inner.ty {
        Ty::Struct(_) | Ty::Array(..) => (Ty::pointer(space::PRIVATE), inner.ty.clone()),
        Ty::Pointer { space: space::PRIVATE, .. } => (inner.ty.clone(), module.types.pointee(&inner.ty)?),
        _ => return Ok(inner.clone()),
    };
    Ok(Parameter { ty, by_value: Some(by_value), ..*inner })
}

fn argument_info(module: &Declarations, parameters: &[Parameter]) -> Result<Vec<Attachment>> {
    let types = parameters.iter().map(|parameter| argument_type(module, &parameter.ty)).collect::<Result<Vec<_>>>()?;
    let strings = |cells: Vec<String>| list(cells.iter().map(|cell| format!("!{}", quoted(cell))));
    let column = |cell: &dyn Fn(&Parameter) -> String| strings(parameters.iter().map(cell).collect());
    let spaces = parameters.iter().map(|parameter| Val::i32(parameter.ty.address_space().unwrap_or_default()));
    Ok(vec![
        ("kernel_arg_addr_space", list(spaces)),
        ("kernel_arg_access_qual", column(&|parameter| access_name(&parameter.ty).into())),
        ("kernel_arg_type", strings(types.clone())),
        ("kernel_arg_base_type", strings(types)),
        ("kernel_arg_type_qual", column(&|parameter| qualifiers(module, parameter))),
        ("kernel_arg_name", column(&|parameter| module.preamble.name(parameter.id).unwrap_or_default().into())),
    ])
}

fn argument_type(module: &Declarations, ty: &Ty) -> Result<String> {
    let data = |ty: &Ty| type_name(ty, false).unwrap_or_else(|_| "struct".into());
    Ok(match ty {
        Ty::Image(image) => format!("{}_t", image.name()),
        Ty::Sampler => "sampler_t".into(),
        Ty::Handle("ocl_queue") => "queue_t".into(),
        Ty::Pipe(_) => "pipe".into(),
        Ty::Pointer { space: space::PRIVATE, .. } => data(&module.types.pointee(ty)?),
        Ty::Pointer { .. } => data(&module.types.pointee(ty)?) + "*",
        Ty::Struct(_) | Ty::Array(..) => data(ty),
        _ if ty.has_odd_width() => ty.to_string(),
        _ => type_name(ty, false).map_err(|_| format!("a kernel cannot take a {ty}"))?,
    })
}

fn qualifiers(module: &Declarations, parameter: &Parameter) -> String {
    let qualifiers = [
        (module.preamble.decorations.has_attribute(parameter.id, FunctionParameterAttribute::NoWrite), "const"),
        (parameter.no_alias, "restrict"),
        (module.preamble.decorations.has(parameter.id, Decoration::Volatile), "volatile"),
        (matches!(parameter.ty, Ty::Pipe(_)), "pipe"),
    ];
    qualifiers.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
}

/// The attachments that come from execution modes.
fn sizes(module: &Declarations, function: Id) -> Result<Vec<Attachment>> {
    let mut attachments = Vec::new();
    for inst in module.preamble.modes_of(function) {
        let literals = || list(inst.rest(2).iter().map(Val::i32));
        let constants =
            || inst.rest(2).iter().map(|&id| module.globals.number(id).map(Val::i32)).collect::<Result<Vec<_>>>();
        attachments.push(match ExecutionMode::from_u32(inst.word(1)?) {
            Some(ExecutionMode::LocalSize) => ("reqd_work_group_size", literals()),
            Some(ExecutionMode::LocalSizeId) => ("reqd_work_group_size", list(constants()?)),
            Some(ExecutionMode::SubgroupSize) => ("intel_reqd_sub_group_size", literals()),
            Some(ExecutionMode::Initializer | ExecutionMode::Finalizer) => {
                return Err("initialisers and finalisers are not supported".into());
            }
            Some(ExecutionMode::SubgroupsPerWorkgroup) => ("required_num_sub_groups", literals()),
            Some(ExecutionMode::SubgroupsPerWorkgroupId) => ("required_num_sub_groups", list(constants()?)),
            _ => continue,
        });
    }
    Ok(attachments)
}

fn access_name(ty: &Ty) -> &'static str {
    let access = match ty {
        Ty::Image(image) => image.access,
        Ty::Pipe(access) => *access,
        _ => return "none",
    };
    match access {
        AccessQualifier::ReadOnly => "read_only",
        AccessQualifier::WriteOnly => "write_only",
        AccessQualifier::ReadWrite => "read_write",
    }
}
