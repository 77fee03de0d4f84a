//! Entry points, as kernels with the metadata that Clang would give them.

use std::fmt::Write;

use rspirv::spirv::{AccessQualifier, Decoration, ExecutionMode, FunctionParameterAttribute};
use weft_llvm::space;

use super::Result;
use super::binary::Id;
use super::emit::{Val, list, quoted, type_name};
use super::function::Parameter;
use super::reader::Reader;
use super::types::Ty;

pub struct EntryPoint {
    pub function: Id,
    pub name: String,
}

impl Reader<'_> {
    pub fn write_kernels(&mut self) -> Result<()> {
        let mut nodes = Vec::new();
        for entry in std::mem::take(&mut self.entry_points) {
            self.write_kernel(&entry, &mut nodes).map_err(|reason| format!("the kernel '{}': {reason}", entry.name))?;
        }
        for (index, members) in nodes.iter().enumerate() {
            let _ = writeln!(self.text, "!{index} = !{{{members}}}");
        }
        Ok(())
    }

    fn write_kernel(&mut self, entry: &EntryPoint, nodes: &mut Vec<String>) -> Result<()> {
        let function = self.function(entry.function)?;
        // Translators make the body of an enqueued block an entry point too, though no host could call it.
        if function.parameters.iter().any(|parameter| parameter.ty.address_space() == Some(space::GENERIC)) {
            return Ok(());
        }
        let (mut declared, mut args, mut loads) = (Vec::new(), Vec::new(), String::new());
        for parameter in &function.parameters {
            let mut outer = parameter.clone();
            let mut arg = parameter.value();
            match parameter.ty {
                Ty::Struct(_) | Ty::Array(..) => {
                    (outer.ty, outer.by_value) = (Ty::pointer(space::PRIVATE), Some(parameter.ty.clone()));
                    arg = Val::new(&parameter.ty, format_args!("%whole{}", parameter.id));
                    let _ = writeln!(loads, "  {} = load {}, {}", arg.text, arg.ty, outer.value());
                }
                Ty::Pointer { space: space::PRIVATE, .. } => outer.by_value = Some(self.pointee(&parameter.ty)?),
                _ => {}
            }
            declared.push(outer.with(&outer.value()));
            args.push(arg);
        }
        let mut attached = String::new();
        for (name, members) in self.argument_info(&function.parameters)?.into_iter().chain(self.sizes(entry.function)?)
        {
            let _ = write!(attached, " !{name} !{}", nodes.len());
            nodes.push(members);
        }
        let (name, declared, call) = (quoted(&entry.name), list(declared), function.call(&args)?);
        let head = format!("define ptx_kernel void @{name}({declared}) convergent nounwind{attached}");
        let _ = writeln!(self.text, "{head} {{\n{loads}  {call}\n  ret void\n}}");
        Ok(())
    }

    /// Each attachment's name and members.
    fn argument_info(&self, parameters: &[Parameter]) -> Result<Vec<(&'static str, String)>> {
        let types = parameters.iter().map(|parameter| self.argument_type(&parameter.ty)).collect::<Result<Vec<_>>>()?;
        let strings = |cells: Vec<String>| list(cells.iter().map(|cell| format!("!{}", quoted(cell))));
        let column = |cell: &dyn Fn(&Parameter) -> String| strings(parameters.iter().map(cell).collect());
        let spaces = parameters.iter().map(|parameter| Val::i32(parameter.ty.address_space().unwrap_or_default()));
        Ok(vec![
            ("kernel_arg_addr_space", list(spaces)),
            ("kernel_arg_access_qual", column(&|parameter| access_name(&parameter.ty).into())),
            ("kernel_arg_type", strings(types.clone())),
            ("kernel_arg_base_type", strings(types)),
            ("kernel_arg_type_qual", column(&|parameter| self.qualifiers(parameter))),
            ("kernel_arg_name", column(&|parameter| self.names.get(&parameter.id).cloned().unwrap_or_default())),
        ])
    }

    fn argument_type(&self, ty: &Ty) -> Result<String> {
        let data = |ty: &Ty| type_name(ty, false).unwrap_or_else(|_| "struct".into());
        Ok(match ty {
            Ty::Image(image) => format!("{}_t", image.name()),
            Ty::Sampler => "sampler_t".into(),
            Ty::Handle("ocl_queue") => "queue_t".into(),
            Ty::Pipe(_) => "pipe".into(),
            Ty::Pointer { space: space::PRIVATE, .. } => data(&self.pointee(ty)?),
            Ty::Pointer { .. } => data(&self.pointee(ty)?) + "*",
            Ty::Struct(_) | Ty::Array(..) => data(ty),
            _ => type_name(ty, false).map_err(|_| format!("a kernel cannot take a {ty}"))?,
        })
    }

    fn qualifiers(&self, parameter: &Parameter) -> String {
        let qualifiers = [
            (self.decorations.has_attribute(parameter.id, FunctionParameterAttribute::NoWrite), "const"),
            (parameter.no_alias, "restrict"),
            (self.decorations.has(parameter.id, Decoration::Volatile), "volatile"),
            (matches!(parameter.ty, Ty::Pipe(_)), "pipe"),
        ];
        qualifiers.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
    }

    /// The attachments that come from execution modes.
    fn sizes(&self, function: Id) -> Result<Vec<(&'static str, String)>> {
        let mut attachments = Vec::new();
        for inst in self.modes.get(&function).into_iter().flatten() {
            let literals = || list(inst.rest(2).iter().map(Val::i32));
            let constants = || inst.rest(2).iter().map(|&id| self.number(id).map(Val::i32)).collect::<Result<Vec<_>>>();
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
