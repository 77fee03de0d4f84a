//! Source lines, from `OpLine` and from `DebugLine` of the non-semantic debug information.
//!
//! They are only notes, so one that makes no sense is passed over.

use std::collections::HashMap;
use std::fmt::Write;

use rspirv::spirv::Op;

use super::binary::{self, Id, Instruction};
use super::value::quoted;

/// Its versions, 100 and 200, agree on these instructions.
const DEBUG_SET: &str = "NonSemantic.Shader.DebugInfo.";
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

/// What all functions belong to. Their own nodes follow.
const UNIT: &str = r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "program.spv", directory: "")
"#;
const NODES_OF_UNIT: usize = 3;

#[derive(Clone, Copy)]
struct Place {
    /// A string.
    file: Id,
    line: u32,
    column: u32,
}

/// Empty where no lines are wanted.
#[derive(Default)]
pub struct Lines {
    strings: HashMap<Id, String>,
    /// By the position of each instruction that has one.
    places: HashMap<usize, Place>,
    /// The names of the functions that have been given a scope.
    scopes: Vec<String>,
}

/// A function's node.
#[derive(Clone, Copy)]
pub struct DebugScope(usize);

impl Lines {
    pub fn read<'a>(instructions: impl Iterator<Item = Instruction<'a>>) -> Self {
        let (mut lines, mut current) = (Self::default(), None);
        let (mut debug_set, mut numbers, mut files) = (None, HashMap::new(), HashMap::new());
        for inst in instructions {
            let text = || binary::string(inst.operands).map(|(text, _)| text).unwrap_or_default();
            match (inst.op, inst.operands) {
                (Op::String, _) => _ = lines.strings.insert(inst.id, text()),
                (Op::Constant, &[number]) => _ = numbers.insert(inst.id, number),
                (Op::ExtInstImport, _) if text().starts_with(DEBUG_SET) => debug_set = Some(inst.id),
                (Op::Line, &[file, line, column]) => current = Some(Place { file, line, column }),
                (Op::NoLine | Op::Label, _) => current = None,
                (Op::ExtInst, &[set, ref note @ ..]) if Some(set) == debug_set => match *note {
                    [DEBUG_SOURCE, file, ..] => _ = files.insert(inst.id, file),
                    [DEBUG_LINE, source, line, _, column, _] => {
                        let number = |id| numbers.get(&id).copied().unwrap_or(0);
                        let (line, column) = (number(line), number(column));
                        // DPC++ names the string itself.
                        current = Some(Place { file: files.get(&source).copied().unwrap_or(source), line, column });
                    }
                    [DEBUG_NO_LINE] => current = None,
                    _ => {}
                },
                _ => lines.places.extend(current.map(|place| (inst.position, place))),
            }
        }
        lines
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Gives a function's scope, and what its head must end in.
    pub fn add_function(&mut self, name: &str) -> (Option<DebugScope>, String) {
        if self.is_empty() {
            return (None, String::new());
        }
        let node = NODES_OF_UNIT + self.scopes.len();
        self.scopes.push(quoted(name));
        (Some(DebugScope(node)), format!(" !dbg !{node}"))
    }

    /// What LLVM's instructions for `inst` must end in. In a function with a scope, even a call without a line needs it.
    pub fn attachment(&self, scope: Option<DebugScope>, inst: Option<&Instruction>) -> String {
        let Some(DebugScope(node)) = scope else { return String::new() };
        let place = inst.and_then(|inst| self.places.get(&inst.position));
        let Some((place, file)) = place.and_then(|place| Some((place, self.strings.get(&place.file)?))) else {
            return format!(", !dbg !DILocation(line: 0, scope: !{node})");
        };
        let (line, column) = (place.line, u16::try_from(place.column).unwrap_or(0));
        let file = format!("!DIFile(filename: {}, directory: \"\")", quoted(file));
        let scope = format!("!DILexicalBlockFile(scope: !{node}, file: {file}, discriminator: 0)");
        format!(", !dbg !DILocation(line: {line}, column: {column}, scope: {scope})")
    }

    /// The nodes that functions and instructions have named.
    pub fn text(&self) -> String {
        let mut text = if self.is_empty() { String::new() } else { UNIT.into() };
        for (node, name) in (NODES_OF_UNIT..).zip(&self.scopes) {
            let rest = "file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0";
            let _ = writeln!(text, "!{node} = distinct !DISubprogram(name: {name}, {rest})");
        }
        text
    }
}
