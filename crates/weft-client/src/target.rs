//! The ways in which Weft's CPU device can be told to compile a kernel.

use std::fmt;
use std::process::Command;

use serde::{Deserialize, Serialize};

/// Values for `WEFT_ISA` and `WEFT_LANES`. `None` leaves the variable as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub isa: Option<String>,
    pub lanes: Option<u32>,
}

impl Target {
    /// The instruction sets that this processor runs, the best last.
    #[cfg(target_arch = "aarch64")]
    pub fn host_isas() -> Vec<&'static str> {
        if std::arch::is_aarch64_feature_detected!("sve") { vec!["neon", "sve"] } else { vec!["neon"] }
    }

    /// The instruction sets that this processor runs, the best last.
    #[cfg(target_arch = "x86_64")]
    pub fn host_isas() -> Vec<&'static str> {
        let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        let avx512 = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl");
        [("sse4.2", true), ("avx2", avx2), ("avx512", avx512)].into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// The default, every lesser instruction set, and the scalar path.
    pub fn all() -> Vec<Self> {
        let narrower = Self::host_isas().into_iter().rev().skip(1);
        let narrower = narrower.map(|isa| Self { isa: Some(isa.into()), lanes: None });
        [Self::default()].into_iter().chain(narrower).chain([Self { isa: None, lanes: Some(1) }]).collect()
    }

    pub fn apply(&self, command: &mut Command) {
        command.envs(self.isa.iter().map(|isa| ("WEFT_ISA", isa)));
        command.envs(self.lanes.map(|lanes| ("WEFT_LANES", lanes.to_string())));
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lanes = self.lanes.map(|lanes| if lanes == 1 { "scalar".into() } else { format!("x{lanes}") });
        let parts: Vec<_> = self.isa.iter().cloned().chain(lanes).collect();
        out.write_str(&if parts.is_empty() { "default".into() } else { parts.join("-") })
    }
}
