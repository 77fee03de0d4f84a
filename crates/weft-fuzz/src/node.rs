//! Source text as a tree whose nodes know how they may be made simpler.
//!
//! The generator offers only replacements that keep a kernel well defined, so the shrinker needs to know no OpenCL C.

use std::fmt;

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Each `@` stands for the next child.
    template: String,
    pub children: Vec<Node>,
    simpler: Vec<Simpler>,
}

#[derive(Clone, Debug)]
enum Simpler {
    Text(String),
    /// A child, if it holds none of the words, which only this node gives a meaning.
    Child {
        index: usize,
        unless: Vec<String>,
    },
    /// Nothing, if the name is used nowhere else.
    Unused(String),
}

impl Node {
    pub fn new(template: impl Into<String>, children: impl Into<Vec<Node>>) -> Self {
        let node = Self { template: template.into(), children: children.into(), simpler: Vec::new() };
        assert_eq!(node.template.matches('@').count(), node.children.len(), "{}", node.template);
        node
    }

    pub fn text(text: impl ToString) -> Self {
        Self::new(text.to_string(), [])
    }

    pub fn join(children: Vec<Node>, separator: &str) -> Self {
        Self::new(vec!["@"; children.len()].join(separator), children)
    }

    /// The boldest replacement is tried first, and is the last to be offered.
    fn or(mut self, simpler: Simpler) -> Self {
        self.simpler.insert(0, simpler);
        self
    }

    pub fn or_text(self, text: impl ToString) -> Self {
        self.or(Simpler::Text(text.to_string()))
    }

    pub fn or_nothing(self) -> Self {
        self.or_text("")
    }

    pub fn or_child(self, index: usize) -> Self {
        self.or_child_unless(index, &[])
    }

    pub fn or_any_child(self) -> Self {
        (0..self.children.len()).fold(self, Self::or_child)
    }

    pub fn or_child_unless(self, index: usize, words: &[&str]) -> Self {
        self.or(Simpler::Child { index, unless: words.iter().map(|&word| word.into()).collect() })
    }

    pub fn defining(self, name: &str) -> Self {
        self.or(Simpler::Unused(name.into()))
    }

    pub fn is_optional(&self) -> bool {
        matches!(self.simpler.first(), Some(Simpler::Text(text)) if text.is_empty())
    }

    /// What may stand in this node's place in the source `whole`. Each is shorter.
    pub fn replacements(&self, whole: &str) -> Vec<Node> {
        let own = self.to_string();
        let replacement = |simpler: &Simpler| match simpler {
            Simpler::Text(text) => Some(Self::text(text)),
            Simpler::Child { index, unless } => {
                let text = self.children[*index].to_string();
                unless.iter().all(|word| uses(&text, word) == 0).then(|| self.children[*index].clone())
            }
            Simpler::Unused(name) => (uses(whole, name) == uses(&own, name)).then(Self::default),
        };
        self.simpler.iter().filter_map(replacement).filter(|node| node.to_string().len() < own.len()).collect()
    }

    /// The text, indented by its braces.
    pub fn source(&self) -> String {
        let mut depth = 0;
        let mut source = String::new();
        for line in self.to_string().lines().filter(|line| !line.is_empty()) {
            depth -= usize::from(line.starts_with('}'));
            source += &format!("{}{line}\n", "  ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
        }
        source
    }
}

fn uses(text: &str, word: &str) -> usize {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|&token| token == word).count()
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut children = self.children.iter();
        self.template.split('@').try_for_each(|text| {
            out.write_str(text)?;
            children.next().map_or(Ok(()), |child| child.fmt(out))
        })
    }
}
