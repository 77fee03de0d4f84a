//! A property of every SPIR-V test: whatever is done to its words, the compiler takes it or blames the module.

use libtest_mimic::Failed;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, TestRunner};
use weft_abi::protocol::CompileOptions;
use weft_abi::target::Variant;
use weft_compiler::{Error, Result, lower, spirv};

#[derive(Clone, Debug)]
enum Damage {
    /// Small numbers are ids, types and enumerants, so they get furthest.
    Set(Index, u32),
    Copy(Index, Index),
    /// The low half of a word, which may be an opcode.
    Opcode(Index, u16),
    Truncate(Index),
}

pub fn is_refused_cleanly(module: &[u8]) -> Result<(), Failed> {
    let place = any::<Index>;
    let damage = prop_oneof![
        8 => (place(), 0..48u32).prop_map(|(at, word)| Damage::Set(at, word)),
        2 => (place(), any::<u32>()).prop_map(|(at, word)| Damage::Set(at, word)),
        4 => (place(), place()).prop_map(|(from, to)| Damage::Copy(from, to)),
        4 => (place(), 0..400u16).prop_map(|(at, opcode)| Damage::Opcode(at, opcode)),
        1 => place().prop_map(Damage::Truncate),
    ];
    let mut runner = TestRunner::new(Config { failure_persistence: None, ..Config::default() });
    let outcome = runner.run(&prop::collection::vec(damage, 1..3), |damages| {
        let damaged = apply(module, &damages);
        // SAFETY: these are the steps of `server::serve`, and only text comes out.
        let result = unsafe { weft_llvm::with_context(|| compile(&damaged)) };
        prop_assert!(!matches!(result, Err(Error::Internal(_))), "{result:?}");
        Ok(())
    });
    Ok(outcome?)
}

fn apply(module: &[u8], damages: &[Damage]) -> Vec<u8> {
    let mut words: Vec<_> = module.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    for damage in damages {
        match damage {
            Damage::Set(at, word) => *at.get_mut(&mut words) = *word,
            Damage::Copy(from, to) => *to.get_mut(&mut words) = *from.get(&words),
            Damage::Opcode(at, opcode) => *at.get_mut(&mut words) = at.get(&words) & !0xffff | u32::from(*opcode),
            Damage::Truncate(at) => words.truncate(at.index(words.len()) + 1),
        }
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn compile(binary: &[u8]) -> Result<()> {
    let (module, target) = (spirv::translate(binary, &[], &CompileOptions::default())?, crate::stages::cpu());
    let (prepared, info) = lower::prepare(&module.to_bitcode(), &target, &mut String::new())?;
    (0..info.kernels.len() as u32)
        .try_for_each(|k| weft_compiler::server::isolate(&prepared, k, &target, &Variant::default()).map(drop))
}
