//! Vectors in shared memory whose members belong to different work-items.

use super::scope::{Flow, Level, SharedVectors};
use super::{Feature, Generator};
use crate::case::BUFFER_ALIGN;
use crate::node::Node;
use crate::types::{Class, Type};

impl SharedVectors {
    /// The work-items that share a vector. The one at position `p` owns the members `p`, `p + owners` and so on.
    fn owners(&self) -> usize {
        self.ty.width / self.members_each
    }

    fn own_vector(&self) -> String {
        format!("{}[{} / {}]", self.name, self.id, self.owners())
    }

    fn own_member(&self, which: usize) -> String {
        format!("{}[{} % {} + {}]", self.own_vector(), self.id, self.owners(), which * self.owners())
    }
}

impl Generator {
    pub(super) fn declare_shared_vectors(&mut self) -> Option<Node> {
        self.has(Feature::VectorMembers).then_some(())?;
        let (width, members_each) = self.pick(&[(2, 1), (3, 1), (4, 1), (4, 1), (4, 2), (4, 2), (8, 2), (8, 4)]);
        let ty = Type { class: Class::Unsigned, bits: self.pick(&[8, 16, 32, 32, 64]), width };
        let (name, is_local) = (self.fresh("vectors"), self.geometry.local.is_some() && self.chance(50));
        let vectors = SharedVectors { name: name.clone(), ty, members_each, id: if is_local { "lid" } else { "item" } };
        let text = if is_local {
            let length = self.geometry.group_size().div_ceil(vectors.owners());
            let fill = |which| format!("{} = lid + {which};\n", vectors.own_member(which));
            format!("local {ty} {name}[{length}];\n{}", (0..members_each).map(fill).collect::<String>())
        } else {
            let first = self.shared_words.next_multiple_of(BUFFER_ALIGN / 4);
            let bytes =
                self.geometry.items().div_ceil(vectors.owners()) * width.next_power_of_two() * ty.element_bytes();
            self.shared_words = first + bytes.div_ceil(4);
            format!("global {ty} *{name} = (global {ty} *)(shared + {first});\n")
        };
        self.scope.shared_vectors = Some(vectors);
        Some(Node::text(text).defining(&name))
    }

    /// Changes this work-item's members, by index or by name, and reads one back.
    pub(super) fn store_members(&mut self, flow: &Flow) -> Node {
        let vectors = self.scope.shared_vectors.clone().expect("they are declared");
        let (element, owners, each) = (vectors.ty.element(), vectors.owners(), vectors.members_each);
        let operator = self.pick(&["=", "=", "+=", "^="]);
        let stores = if self.chance(50) {
            Node::text(format!("{} {operator} stored;\n", vectors.own_member(self.rng.usize(..each))))
        } else {
            let store = |owner: usize| {
                let mut members: Vec<_> = (0..each).map(|which| (owner + which * owners).to_string()).collect();
                self.rng.shuffle(&mut members);
                let target = format!("{}.s{}", vectors.own_vector(), members.concat());
                Node::text(format!("if ({} % {owners} == {owner}) {target} {operator} stored;\n", vectors.id))
                    .or_nothing()
            };
            Node::join((0..owners).map(store).collect(), "")
        };
        let (value, own) = (self.expression(element, Level::Item, 1), vectors.own_member(self.rng.usize(..each)));
        let read_back = self.keep(Node::text(own), element, Level::Item, flow).or_nothing();
        Node::new(format!("{{\n{element} stored = @;\n@@}}\n"), [value, stores, read_back])
    }
}
