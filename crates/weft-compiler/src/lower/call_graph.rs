//! What each function needs, together with all that it calls.

use std::collections::{BTreeSet, HashMap, HashSet};

use weft_abi::program::Uses;
use weft_llvm::names::*;
use weft_llvm::{Layout, Module, Value};

use super::primitive::source_name;
use super::{enqueue, locals, printf, relocate};
use crate::{Error, Result};

/// The built-in functions on device queues and events that `enqueue` does not lower.
const QUEUE_FUNCTIONS: &[&str] = &[
    "capture_event_profiling_info",
    "create_user_event",
    "enqueue_marker",
    "get_default_queue",
    "is_valid_event",
    "release_event",
    "retain_event",
    "set_user_event_status",
];

/// Passes recurse over calls, and inlining a chain takes quadratic time.
const MAX_CALL_DEPTH: u32 = 1024;
/// A few functions that each call the next twice could ask for any amount of code.
const MAX_INLINED_SIZE: u64 = 1 << 32;

#[derive(Default)]
pub struct Needs {
    pub uses: Uses,
    /// The private arrays and structs of the deepest chain of calls, in bytes.
    pub private_size: u64,
    pub local_variables: HashSet<Value>,
    /// The kernel indices of the blocks that are enqueued or queried.
    pub blocks: BTreeSet<u32>,
    /// The longest chain of calls.
    depth: u32,
    /// The instructions, were every call inlined.
    size: u64,
}

impl Needs {
    fn include(&mut self, callee: &Self) {
        self.uses.printf |= callee.uses.printf;
        self.uses.device_enqueue |= callee.uses.device_enqueue;
        self.uses.sub_groups |= callee.uses.sub_groups;
        self.uses.work_group |= callee.uses.work_group;
        self.uses.grouping |= callee.uses.grouping;
        self.private_size = self.private_size.max(callee.private_size);
        self.local_variables.extend(&callee.local_variables);
        self.blocks.extend(&callee.blocks);
        self.depth = self.depth.max(callee.depth + 1);
        self.size = self.size.saturating_add(callee.size);
    }
}

pub struct CallGraph {
    layout: Layout,
    local_variables: HashMap<Value, HashSet<Value>>,
    /// `None` while a function's callees are being visited.
    needs: HashMap<Value, Option<Needs>>,
}

impl CallGraph {
    /// Refuses recursion, and calls that are too deep or too many.
    pub fn new(module: &Module) -> Result<Self> {
        let mut graph = Self { layout: module.layout(), local_variables: HashMap::new(), needs: HashMap::new() };
        for variable in locals::variables(module) {
            for inst in relocate::instructions_using(variable) {
                graph.local_variables.entry(inst.function()).or_default().insert(variable);
            }
        }
        module.functions().into_iter().try_for_each(|function| graph.visit(function, 0))?;
        Ok(graph)
    }

    pub fn needs(&self, function: Value) -> &Needs {
        self.needs[&function].as_ref().expect("every function has been visited")
    }

    /// `callers` is the length of the chain of calls that led here.
    fn visit(&mut self, function: Value, callers: u32) -> Result<()> {
        let within = |value: u64, limit: u64, subject: &str, unit: &str| {
            let name = || source_name(&function.name()).to_owned();
            let refusal = || Error::Limit(format!("in '{}': {subject} over the limit of {limit} {unit}", name()));
            (value <= limit).then_some(()).ok_or_else(refusal)
        };
        let check_depth = |depth: u32| within(depth.into(), MAX_CALL_DEPTH.into(), "the nesting of calls is", "levels");
        check_depth(callers)?;
        match self.needs.get(&function) {
            Some(Some(_)) => return Ok(()),
            Some(None) => {
                let name = function.name();
                return Err(Error::Program(format!("'{}' is recursive, which OpenCL forbids", source_name(&name))));
            }
            None => self.needs.insert(function, None),
        };
        let mut needs = Needs::default();
        if function.is_declaration() {
            needs.uses = uses_of_builtin(source_name(&function.name()));
        }
        needs.local_variables = self.local_variables.remove(&function).unwrap_or_default();
        let mut frame = 0u64;
        for inst in function.instructions() {
            needs.size = needs.size.saturating_add(1);
            if let Some(callee) = inst.callee() {
                self.visit(callee, callers + 1)?;
                needs.include(self.needs(callee));
                if self.needs(callee).uses.device_enqueue {
                    needs.blocks.extend(enqueue::block_of(inst));
                }
            } else if inst.is(LLVMCall) {
                // Inline assembly can read anything.
                needs.uses.grouping = true;
            } else if inst.is(LLVMAlloca) && (inst.allocated_type().is_array() || inst.allocated_type().is_struct()) {
                frame = frame.saturating_add(self.layout.size(inst.allocated_type()));
            }
        }
        check_depth(needs.depth)?;
        within(needs.size, MAX_INLINED_SIZE, "the code, with every call inlined, is", "instructions")?;
        needs.private_size = needs.private_size.saturating_add(frame);
        self.needs.insert(function, Some(needs));
        Ok(())
    }
}

fn uses_of_builtin(name: &str) -> Uses {
    let on_blocks = name == enqueue::ENQUEUE || name.starts_with(enqueue::QUERY_PREFIX);
    Uses {
        printf: name == printf::WRITE_RECORD,
        device_enqueue: on_blocks || QUEUE_FUNCTIONS.contains(&name),
        sub_groups: !on_blocks && name.contains("sub_group"),
        work_group: !on_blocks && (name.contains("work_group") || ["barrier", "wait_group_events"].contains(&name)),
        grouping: ["local", "group", "nvvm"].iter().any(|part| name.contains(part)),
    }
}

/// `functions`, and all that call one of them, directly or not. The order is the same in every run.
pub fn with_callers(functions: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), Vec::from_iter(functions));
    while let Some(function) = pending.pop() {
        if seen.insert(function) {
            found.push(function);
            pending.extend(function.calls().into_iter().map(Value::function));
        }
    }
    found
}
