//! Work-items that wait for each other without barriers: relays between sub-groups, locks and retry loops.

use super::memory::{FIRST_COUNTER, LOCKED_WORD};
use super::scope::{Flow, Level};
use super::{Feature, Generator};
use crate::case::LOCK_WORD;
use crate::node::Node;
use crate::types::UINT;

const POLL: &str = "atomic_load_explicit(turn, memory_order_acquire, memory_scope_work_group)";
const FENCES: &str = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

impl Generator {
    pub(super) fn wait_helpers(&self) -> [Node; 2] {
        let (poll, wait) = (format!("{}_poll", self.name), format!("{}_wait", self.name));
        let function = |name: &str, text| Node::text(format!("__attribute__((noinline)) {text}")).defining(name);
        [
            function(&poll, format!("uint {poll}(volatile atomic_uint *turn) {{\nreturn {POLL};\n}}\n")),
            function(
                &wait,
                format!("void {wait}(volatile atomic_uint *turn, uint mine) {{\nwhile ({POLL} != mine);\n}}\n"),
            ),
        ]
    }

    /// Declares `baton`, two words of the group's own, and `polled`, a word for each sub-group.
    pub(super) fn declare_relay(&mut self) -> [Node; 2] {
        let baton =
            if self.chance(50) { "local uint baton[2];\n".into() } else { self.declare_group_words("baton", 2) };
        let polled = format!("local uint polled[{}];\n", self.geometry.group_size());
        [Node::text(baton).defining("baton"), Node::text(polled).defining("polled")]
    }

    /// Each sub-group waits for its turn, takes a value from the one before, and leaves one for the next.
    pub(super) fn relay(&mut self, flow: &Flow) -> Node {
        let (kernel, leads) = (self.name.clone(), "get_sub_group_local_id() == 0");
        let meet = format!("sub_group_barrier({FENCES});\n");
        let wait = self.pick(&[
            format!("while ({POLL} != mine);\n"),
            format!("if ({leads}) while ({POLL} != mine);\n"),
            format!("{kernel}_wait(turn, mine);\n"),
            format!("while ({kernel}_poll(turn) != mine);\n"),
            format!("while (sub_group_broadcast({POLL}, 0) != mine);\n"),
            format!("uint seen[2] = {{0, 0}};\ndo seen[u & 1] = {POLL}; while (seen[0] + seen[1] != mine);\n"),
            format!(
                "uint seen;\ndo {{\nif ({leads}) polled[get_sub_group_id()] = {POLL};\n{meet}\
                 seen = polled[get_sub_group_id()];\n{meet}}} while (seen != mine);\n"
            ),
        ]);
        let order = self.pick(&["get_num_sub_groups() - 1 - get_sub_group_id()", "get_sub_group_id() + n"]);
        let template = format!(
            "{{\nuint carried = @, mine = ({order}) % get_num_sub_groups();\n\
             volatile atomic_uint *turn = (volatile atomic_uint *)baton;\n\
             barrier({FENCES});\nif (lid == 0) baton[0] = baton[1] = 0;\nbarrier({FENCES});\n\
             {wait}{meet}uint received = baton[1];\n{meet}\
             if ({leads}) {{\nbaton[1] = 3 * received + carried;\n\
             atomic_store_explicit(turn, mine + 1, memory_order_release, memory_scope_work_group);\n}}\n@}}\n"
        );
        let kept = self.keep(Node::text("received"), UINT, Level::SubGroup, flow);
        Node::new(template, [self.expression(UINT, Level::Item, 1), kept.or_nothing()])
    }

    /// Adds to a word under a lock, or by compare-exchange. Lanes succeed one by one, and must then be together again.
    pub(super) fn contend(&mut self, flow: &Flow) -> Node {
        let fence = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);\n";
        let contest = if self.chance(50) {
            // The holder lets go within the same iteration, so this is safe in lock step.
            format!(
                "for (int done = 0; !done;) if (!atomic_cmpxchg(shared + {LOCK_WORD}, 0, 1)) {{\n\
                 {fence}shared[{LOCKED_WORD}] += term;\n{fence}atomic_xchg(shared + {LOCK_WORD}, 0);\ndone = 1;\n}}\n"
            )
        } else {
            let counter = format!("shared + {FIRST_COUNTER}");
            format!(
                "for (uint old = 0, seen; (seen = atomic_cmpxchg({counter}, old, old + term)) != old;) old = seen;\n"
            )
        };
        let after = if self.has(Feature::SubGroups) { self.call_after_parting(flow) } else { Node::default() };
        Node::new(format!("{{\nuint term = @;\n{contest}@}}\n"), [self.expression(UINT, Level::Item, 1), after])
    }
}
