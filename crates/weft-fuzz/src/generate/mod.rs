//! Turns a seed into a kernel that is well defined and free of races.
//!
//! - Arithmetic that may overflow is unsigned, unless the operands' bounds are known (`index`).
//! - Every value and every piece of control flow has a [`Level`], which keeps barriers and collectives converged.
//! - A work-item writes only its own slots, tiles between barriers, and counters by commutative atomics (`memory`).
//! - Every loop has a counter that ends it, or waits for work-items that are sure to make progress (`wait`).
//!
//! Some [`Feature`]s rely on what Weft defines beyond the specification.

mod control;
mod convergence;
mod expression;
mod features;
mod function;
mod geometry;
mod group;
mod index;
mod link;
mod members;
mod memory;
mod pixels;
mod pointer;
mod scope;
mod special;
mod statement;
mod variable;
mod vectors;
mod wait;
mod wide;

use crate::types::{Class, INT, Type, UINT};
use fastrand::Rng;
pub use features::Feature;
use geometry::Geometry;
use memory::Slots;
use scope::{Flow, Level, Scope};

use crate::case::{BUFFER_ALIGN, Case, LINK_PARAMETERS, Launch, PARAMETERS, Setup, kernel_name};
use crate::node::Node;

/// Macros for operations that name an operand twice, which the shrinker must not change apart.
const MACROS: [(&str, &str); 4] = [
    ("GUARDED", "(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)"),
    ("DIVIDE", "(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))"),
    ("FOLD", "(x) (uint)((x) ^ (x) >> 32)"),
    // Which NaN an operation gives is not defined.
    ("BITS", "(as, x) ((x) != (x) ? 1 : as(x))"),
];

/// What all kernels of a run keep to.
#[derive(Clone)]
pub struct Recipe {
    /// Features that every kernel has, unless they are also left out.
    pub with: Vec<Feature>,
    pub without: Vec<Feature>,
    /// About the most statements in one kernel, beside its declarations and its output.
    pub statements: u16,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { with: Vec::new(), without: Vec::new(), statements: 24 }
    }
}

pub struct Generated {
    pub case: Case,
    pub(crate) tree: Node,
}

struct Generator {
    rng: Rng,
    /// The kernel's name, which starts every other name at file scope.
    name: String,
    features: Vec<Feature>,
    geometry: Geometry,
    /// The value of the argument `n`.
    n: i32,
    /// The types that most values have.
    palette: Vec<Type>,
    /// The struct's fields, as types and array lengths.
    fields: Vec<(Type, Option<usize>)>,
    out: Slots,
    typed: Slots,
    shared_words: usize,
    scope: Scope,
    names: u32,
    /// How many more statements to make.
    budget: i32,
}

pub fn generate(seed: u64, Recipe { with, without, statements }: &Recipe) -> Generated {
    let mut rng = Rng::with_seed(seed);
    let features = Feature::draw(&mut rng, with, without);
    let geometry = Geometry::draw(&mut rng, &features);
    let mut palette = vec![UINT, INT];
    palette.extend((0..rng.usize(..4)).map(|_| draw_type(&mut rng, &features)));
    let typed = Type { class: Class::Unsigned, ..draw_type(&mut rng, &features) };
    let draw_slots = if features.contains(&Feature::LongItems) { Slots::rows } else { Slots::draw };
    let mut generator = Generator {
        name: kernel_name(seed),
        n: rng.i32(1..=40),
        out: draw_slots(&mut rng, UINT, geometry.items()),
        typed: Slots::draw(&mut rng, typed, geometry.items()),
        shared_words: memory::COUNTER_WORDS,
        fields: Vec::new(),
        scope: Scope::default(),
        names: 0,
        // Short kernels are the more common, since some optimisations apply only to them.
        budget: (f32::from(*statements) * rng.f32().powf(1.5)) as i32 + 1,
        rng,
        features,
        geometry,
        palette,
    };
    let tree = generator.program();
    let case = Case { setup: generator.setup(seed), source: tree.source() };
    Generated { case, tree }
}

fn draw_type(rng: &mut Rng, features: &[Feature]) -> Type {
    let scalar = if features.contains(&Feature::Floats) && rng.u8(..3) > 0 {
        Type::scalar(Class::Float, [16, 32, 32, 32, 32, 64, 64][rng.usize(..7)])
    } else {
        Type::scalar(if rng.bool() { Class::Signed } else { Class::Unsigned }, 8 << rng.u32(..4))
    };
    let is_vector = features.contains(&Feature::Vectors) && rng.u8(..3) > 0;
    scalar.with_width(if is_vector { [2, 2, 2, 3, 3, 4, 4, 4, 4, 8, 16][rng.usize(..11)] } else { 1 })
}

impl Generator {
    fn program(&mut self) -> Node {
        let macros = MACROS.map(|(name, rest)| Node::text(format!("#define {name}{rest}\n")).defining(name));
        let mut parts = Vec::from(macros);
        let has_halves = self.palette.iter().any(|ty| ty.is_float() && ty.bits == 16);
        parts.extend(has_halves.then(|| Node::text("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n")));
        if [Feature::Floats, Feature::SpecialValues, Feature::WideIntegers].into_iter().any(|it| self.has(it)) {
            // A fused multiplication may round otherwise, so the evaluator needs them apart.
            let contraction = if self.has(Feature::Maths) { "ON" } else { "OFF" };
            parts.push(Node::text(format!("#pragma OPENCL FP_CONTRACT {contraction}\n")));
        }
        parts.extend(self.has(Feature::StoredPointers).then(|| self.link_helpers()).into_iter().flatten());
        parts.extend(self.has(Feature::Waits).then(|| self.wait_helpers()).into_iter().flatten());
        parts.extend(self.has(Feature::Structs).then(|| self.struct_type()));
        for _ in 0..if self.has(Feature::Calls) { self.rng.usize(1..=3) } else { 0 } {
            parts.push(self.function());
        }
        parts.push(self.kernel());
        Node::join(parts, "")
    }

    fn kernel(&mut self) -> Node {
        let mut attributes = String::new();
        if self.has(Feature::SubGroups) && self.chance(40) {
            attributes = format!("__attribute__((intel_reqd_sub_group_size({})))\n", 4 << self.rng.u32(..4));
        }
        let mut parts = self.ids();
        let (special_parameters, from_bits) = self.special_parameters();
        parts.extend(from_bits);
        parts.extend(self.has(Feature::StoredPointers).then(|| self.declare_link()));
        parts.extend(self.has(Feature::Waits).then(|| self.declare_relay()).into_iter().flatten());
        parts.extend(self.declare_shared_vectors());
        let count = self.rng.usize(..=(self.budget as usize).min(5));
        parts.extend(self.declare_variables(count));
        parts.extend(self.declare_tiles());

        // Single work-items may return only once no barrier is left.
        let statements = self.budget;
        let works_in_groups = [Feature::Barriers, Feature::Collectives, Feature::SubGroups].map(|it| self.has(it));
        let converged =
            if works_in_groups.contains(&true) { statements * 3 / 4 + 1 } else { self.rng.i32(0..statements) };
        for (level, budget) in [(Level::Group, converged), (Level::Item, statements - converged)] {
            parts.extend(self.statements(&Flow::new(level).catching("return"), budget));
        }
        parts.extend(self.observe_all());
        let links = if self.has(Feature::StoredPointers) { LINK_PARAMETERS } else { "" };
        let parameters = [PARAMETERS, special_parameters, links].concat();
        Node::new(format!("{attributes}kernel void {}({parameters}) {{\n@}}\n", self.name), [Node::join(parts, "")])
    }

    /// Declares `item`, which numbers the work-items from 0, and `lid` and `lsize`, which do so in a group.
    fn ids(&mut self) -> Vec<Node> {
        let mut order: Vec<_> = (0..self.geometry.dimensions()).collect();
        let mut declare = |generator: &mut Self, name: &str, id: &dyn Fn(usize) -> String, size: &str| {
            if generator.chance(20) {
                generator.rng.shuffle(&mut order);
            }
            let ty = generator.pick(&["int", "uint", "size_t"]);
            let linear = Geometry::linear(&order, |it| format!("({ty}){}", id(it)), |it| format!("({ty}){size}({it})"));
            Node::text(format!("{ty} {name} = {linear};\n")).defining(name)
        };
        let offset = self.geometry.offset.clone();
        let global = |it: usize| match offset[it] {
            0 => format!("get_global_id({it})"),
            _ => format!("(get_global_id({it}) - get_global_offset({it}))"),
        };
        let mut ids = vec![declare(self, "item", &global, "get_global_size")];
        if self.geometry.local.is_some() {
            ids.push(declare(self, "lid", &|it| format!("get_local_id({it})"), "get_local_size"));
            let sizes: Vec<_> = (0..self.geometry.dimensions()).map(|it| format!("get_local_size({it})")).collect();
            ids.push(Node::text(format!("int lsize = {};\n", sizes.join(" * "))).defining("lsize"));
        }
        ids
    }

    fn setup(&mut self, seed: u64) -> Setup {
        let launches = if self.chance(15) { 2 } else { 1 };
        let launch = |_| Launch {
            u: self.rng.u32(..),
            w: self.rng.u64(..),
            twin_is_out: self.rng.u8(..3) == 0,
            special: self.has(Feature::SpecialValues).then(|| self.special_arguments()),
        };
        let launches = (0..launches).map(launch).collect();
        let left_open = [Feature::Floats, Feature::SubGroups, Feature::HugeOffsets];
        Setup {
            seed,
            range: self.geometry.range(),
            out_bytes: self.out.bytes(),
            typed_bytes: self.typed.bytes(),
            shared_bytes: (4 * self.shared_words).next_multiple_of(BUFFER_ALIGN),
            lent_bytes: 4 * (self.geometry.group_size() + group::TILE_SLACK),
            n: self.n,
            launches,
            enqueues: self.has(Feature::Enqueue),
            portable: !left_open.into_iter().chain(Feature::ONLY_WEFT).any(|it| self.has(it)),
            exact: !self.has(Feature::Maths) && !self.has(Feature::Enqueue),
            links: self.has(Feature::StoredPointers),
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature) && feature.requires().is_none_or(|other| self.has(other))
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// One of the choices that are allowed, by its weight.
    fn weighted<T: Copy>(&mut self, choices: &[(bool, u32, T)]) -> T {
        let allowed = choices.iter().filter(|(allowed, ..)| *allowed);
        self.pick(&allowed.flat_map(|&(_, weight, choice)| (0..weight).map(move |_| choice)).collect::<Vec<_>>())
    }

    fn any_type(&mut self) -> Type {
        self.palette[self.rng.usize(..self.palette.len())]
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_one_kernel() {
        assert_eq!(generate(7, &Recipe::default()).case, generate(7, &Recipe::default()).case);
        assert_ne!(generate(7, &Recipe::default()).case.source, generate(8, &Recipe::default()).case.source);
    }

    #[test]
    fn kernels_cover_the_language() {
        let all: String = (0..400).map(|seed| generate(seed, &Recipe::default()).case.source).collect();
        let words = "break; continue; goto return; switch barrier( struct vload atomic_ sub_group_ work_group_ \
                     enqueue_kernel noinline get_global_id(2) get_global_offset linked[ stored; _wait(turn done 1ULL fmin(x";
        assert_eq!(words.split(' ').find(|word| !all.contains(word)), None);
    }

    #[test]
    fn a_feature_can_be_left_out() {
        let recipe = Recipe { without: vec![Feature::SubGroups], ..Recipe::default() };
        assert!((0..200).all(|seed| !generate(seed, &recipe).case.source.contains("sub_group")));
    }

    #[test]
    fn a_feature_can_be_demanded_with_what_it_requires() {
        let recipe = Recipe { with: vec![Feature::Waits], ..Recipe::default() };
        assert!((0..20).all(|seed| generate(seed, &recipe).case.source.contains("baton")));
    }

    #[test]
    fn a_case_survives_its_file() {
        let case = generate(3, &Recipe::default()).case;
        assert_eq!(Case::from_file(&case.to_file()), Ok(case));
    }
}
