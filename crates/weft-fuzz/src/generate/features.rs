//! What a kernel may be made of.

use std::str::FromStr;

use fastrand::Rng;

macro_rules! features {
    ($($variant:ident $name:literal $percent:literal,)*) => {
        /// Each kernel draws a few of these, since a fault often hides when everything is mixed in.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($variant,)*
        }

        impl Feature {
            /// Each with its name and its share of the kernels, in percent.
            const ALL: &[(Self, &str, u32)] = &[$((Self::$variant, $name, $percent),)*];
        }
    };
}

features! {
    Loops "loops" 85,
    Jumps "jumps" 70,
    Gotos "gotos" 30,
    Switches "switches" 35,
    Calls "calls" 35,
    Arrays "arrays" 40,
    Structs "structs" 25,
    Vectors "vectors" 25,
    Floats "floats" 30,
    Maths "maths" 40,
    GenericPointers "generic-pointers" 25,
    Atomics "atomics" 30,
    Barriers "barriers" 45,
    Collectives "collectives" 12,
    SubGroups "sub-groups" 28,
    NonUniformGroups "non-uniform-groups" 35,
    HugeOffsets "huge-offsets" 5,
    Enqueue "enqueue" 4,
    SpecialValues "special-values" 25,
    SpecialLiterals "special-literals" 20,
    VectorMembers "vector-members" 15,
    StoredPointers "stored-pointers" 15,
    Waits "waits" 35,
    Locks "locks" 12,
    DivergentSubGroups "divergent-sub-groups" 60,
    WideIntegers "wide-integers" 10,
    LongItems "long-items" 6,
}

impl Feature {
    /// Those whose results Weft defines and the specification does not.
    pub const ONLY_WEFT: [Self; 7] = [
        Self::SpecialValues,
        Self::VectorMembers,
        Self::StoredPointers,
        Self::Waits,
        Self::Locks,
        Self::DivergentSubGroups,
        Self::WideIntegers,
    ];

    /// The feature without which this one has no effect.
    pub(super) fn requires(self) -> Option<Self> {
        match self {
            Self::Maths => Some(Self::Floats),
            Self::SpecialLiterals => Some(Self::SpecialValues),
            Self::Waits | Self::DivergentSubGroups => Some(Self::SubGroups),
            _ => None,
        }
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|(_, name, _)| *name)
    }

    pub(super) fn draw(rng: &mut Rng, with: &[Self], without: &[Self]) -> Vec<Self> {
        let is_demanded = |feature| with.iter().any(|&it| it == feature || it.requires() == Some(feature));
        let drawn = Self::ALL.iter().filter(|&&(feature, _, percent)| rng.u32(..100) < percent || is_demanded(feature));
        drawn.map(|(feature, ..)| *feature).filter(|feature| !without.contains(feature)).collect()
    }
}

impl FromStr for Feature {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, name, _)| *name == text).map(|(feature, ..)| *feature);
        found.ok_or_else(|| format!("no feature is called {text}"))
    }
}
