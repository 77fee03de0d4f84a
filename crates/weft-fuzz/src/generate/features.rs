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
    Calls "calls" 25,
    Arrays "arrays" 40,
    Structs "structs" 25,
    Vectors "vectors" 25,
    Floats "floats" 30,
    Maths "maths" 40,
    GenericPointers "generic-pointers" 25,
    Atomics "atomics" 30,
    Barriers "barriers" 45,
    Collectives "collectives" 12,
    SubGroups "sub-groups" 20,
    NonUniformGroups "non-uniform-groups" 35,
    HugeOffsets "huge-offsets" 5,
    Enqueue "enqueue" 4,
}

impl Feature {
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|(_, name, _)| *name)
    }

    pub(super) fn draw(rng: &mut Rng, without: &[Self]) -> Vec<Self> {
        let drawn = Self::ALL.iter().filter(|(_, _, percent)| rng.u32(..100) < *percent);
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
