//! Links the built-in functions into small modules, and looks at the result.

use weft_builtins::{Device, link, provides};
use weft_llvm::{Module, with_context};

fn linked(ir: &str, device: Device) -> Result<String, String> {
    let work = || {
        let module = Module::from_text(ir).unwrap();
        link(&module, device)?;
        module.verify().unwrap();
        Ok(module.to_string())
    };
    // SAFETY: only text comes out.
    unsafe { with_context(work) }
}

/// A module whose function passes its arguments to `symbol`, and then `constants`.
fn calling(result: &str, symbol: &str, params: &[&str], constants: &[i32]) -> String {
    let named: Vec<_> = params.iter().zip(0..).map(|(ty, index)| format!("{ty} %a{index}")).collect();
    let args: Vec<_> = named.iter().cloned().chain(constants.iter().map(|value| format!("i32 {value}"))).collect();
    let types = [params, &vec!["i32"; constants.len()]].concat().join(", ");
    let (named, args) = (named.join(", "), args.join(", "));
    format!(
        "declare {result} @{symbol}({types})\ndefine void @f({named}) {{ call {result} @{symbol}({args}) ret void }}"
    )
}

#[test]
fn only_what_is_called_is_linked() {
    let text = linked(&calling("i64", "_Z13get_global_idj", &[], &[0]), Device::Cpu).unwrap();
    assert_eq!(text.matches("define internal").count(), 1, "{text}");
    assert!(text.contains("@__weft_global_id") && !text.contains("target-cpu"), "{text}");
}

#[test]
fn a_vector_overload_calls_the_scalar_for_each_element() {
    let ir = calling("<3 x i32>", "_Z5clampDv3_iii", &["<3 x i32>", "i32", "i32"], &[]);
    let text = linked(&ir, Device::Cpu).unwrap();
    assert_eq!(text.matches("call i32 @_Z5clampiii(").count(), 3, "{text}");
}

#[test]
fn an_atomic_keeps_its_order_and_scope() {
    let symbol = "_Z25atomic_fetch_max_explicitPU3AS1VU7_Atomicjj12memory_order12memory_scope";
    let ir = calling("i32", symbol, &["ptr addrspace(1)", "i32"], &[2, 1]);
    let text = linked(&ir, Device::Gpu).unwrap();
    assert!(text.contains(r#"atomicrmw umax ptr addrspace(1) %a0, i32 %a1 syncscope("block") acquire"#), "{text}");
}

#[test]
fn an_order_that_is_not_constant_becomes_the_strongest() {
    let symbol = "_Z20atomic_load_explicitPU3AS1VU7_Atomicf12memory_order12memory_scope";
    let text = linked(&calling("float", symbol, &["ptr addrspace(1)", "i32", "i32"], &[]), Device::Gpu).unwrap();
    assert!(text.contains("load atomic float, ptr addrspace(1) %a0 seq_cst"), "{text}");
}

#[test]
fn a_shared_expected_value_is_written_only_on_failure() {
    let symbol = "_Z30atomic_compare_exchange_strongPU3AS1VU7_AtomicfPU3AS1ff";
    let ir = calling("i1", symbol, &["ptr addrspace(1)", "ptr addrspace(1)", "float"], &[]);
    let text = linked(&ir, Device::Cpu).unwrap();
    assert!(text.find("br i1").unwrap() < text.find("store float").unwrap(), "{text}");
}

#[test]
fn a_declaration_of_the_wrong_type_is_refused() {
    for ir in [
        calling("float", "_Z3absDv4_i", &["<4 x i32>"], &[]),
        calling("<4 x i32>", "_Z3absDv4_i", &["i32"], &[]),
        calling("i32", "_Z10atomic_addPU3AS1Vii", &["i32"], &[]),
    ] {
        assert!(linked(&ir, Device::Cpu).unwrap_err().contains("is not declared and called as"), "{ir}");
    }
}

#[test]
fn nothing_is_made_up() {
    for symbol in ["main", "_Z6lengthDv8_f", "_Z3maxDv2_iDv4_i", "_Z10atomic_andPU3AS1Vff", "_Z12convert_int2Dv4_f"] {
        assert!(!provides(symbol, Device::Cpu), "{symbol}");
    }
}
