//! Makes a kernel as small as it can be while it still shows its fault.

use crate::node::Node;

/// Applies each replacement after which `is_faulty` still holds for the source, until none is left.
pub fn shrink(root: &mut Node, is_faulty: &mut impl FnMut(&str) -> bool) {
    loop {
        // Level by level, since dropping a statement saves trying everything inside it.
        let mut level = vec![Vec::new()];
        let mut changed = false;
        while !level.is_empty() {
            let mut below = Vec::new();
            // Backwards, so that uses go before their definitions.
            for path in level.into_iter().rev() {
                while simplify(root, &path, is_faulty) {
                    changed = true;
                }
                changed |= drop_runs(root, &path, is_faulty);
                let children = (0..at(root, &path).children.len()).rev();
                below.extend(children.map(|child| [path.as_slice(), &[child]].concat()));
            }
            below.reverse();
            level = below;
        }
        if !changed {
            return;
        }
    }
}

fn simplify(root: &mut Node, path: &[usize], is_faulty: &mut impl FnMut(&str) -> bool) -> bool {
    let whole = root.to_string();
    for replacement in at(root, path).replacements(&whole) {
        let original = std::mem::replace(at(root, path), replacement);
        if is_faulty(&root.source()) {
            return true;
        }
        *at(root, path) = original;
    }
    false
}

/// Tries to drop halves, quarters and so on of a long list of statements, which saves trying each.
fn drop_runs(root: &mut Node, path: &[usize], is_faulty: &mut impl FnMut(&str) -> bool) -> bool {
    let mut changed = false;
    let mut length = at(root, path).children.len() / 2;
    while length > 1 {
        let children = &at(root, path).children;
        let optional: Vec<_> = (0..children.len()).filter(|&index| children[index].is_optional()).collect();
        for run in optional.rchunks_exact(length) {
            let before = at(root, path).clone();
            run.iter().for_each(|&index| at(root, path).children[index] = Node::default());
            if is_faulty(&root.source()) {
                changed = true;
            } else {
                *at(root, path) = before;
            }
        }
        length /= 2;
    }
    changed
}

fn at<'a>(root: &'a mut Node, path: &[usize]) -> &'a mut Node {
    path.iter().fold(root, |node, &index| &mut node.children[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_the_fault_and_what_it_needs() {
        let definition = |name| Node::text(format!("int {name};\n")).defining(name);
        let statement = |text| Node::text(text).or_nothing();
        let body = Node::join(vec![statement("a++;\n"), statement("b--;\n")], "");
        let wrapped = Node::new("if (a) {\n@}\n", [body]).or_child(0).or_nothing();
        let mut root = Node::join(vec![definition("a"), definition("b"), wrapped, statement("a = b;\n")], "");
        shrink(&mut root, &mut |source| source.contains("b--"));
        assert_eq!(root.source(), "int b;\nb--;\n");
    }

    #[test]
    fn leaves_a_loop_around_its_break() {
        let mut root = Node::new("for (;;) {\n@}\n", [Node::text("break;\n")]).or_child_unless(0, &["break"]);
        shrink(&mut root, &mut |_| true);
        assert_eq!(root.source(), "for (;;) {\n  break;\n}\n");
    }

    #[test]
    fn reduces_a_generated_kernel_to_a_few_lines() {
        let has_switch = |source: &str| source.contains("switch");
        let kernels = (0..).map(|seed| crate::generate(seed, &crate::Recipe::default()));
        let mut kernel =
            kernels.into_iter().find(|it| has_switch(&it.case.source) && it.case.source.len() > 4000).unwrap();
        shrink(&mut kernel.tree, &mut |source| has_switch(source));
        assert!(kernel.tree.source().lines().count() < 30, "{}", kernel.tree.source());
    }
}
