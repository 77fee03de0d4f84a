//! Extensions of SPIR-V that producers write without asking the device.

use super::spirv::{built, extended_module, load, results};
use crate::prelude::*;

tests! {
    Kernel: computes_with_integers_of_any_width, converts_bfloat16, follows_a_truth_table;
    Host: ignores_hints, joins_continued_constants, fuses_only_where_allowed, passes_values_through_fences,
        splits_a_barrier, refuses_other_extensions_by_name;
}

fn requiring(capabilities: &str, extensions: &str) -> String {
    let capabilities = capabilities.split_whitespace().map(|name| format!("OpCapability {name}\n"));
    capabilities.chain(extensions.split_whitespace().map(|name| format!("OpExtension \"SPV_{name}\"\n"))).collect()
}

fn run(cl: &Cl, requirements: &str, decorations: &str, declarations: &str, body: &str) -> Vec<i32> {
    cl.require_weft();
    results(cl, &built(cl, load(cl, &extended_module(requirements, decorations, declarations, body))))
}

fn ignores_hints(cl: &Cl) {
    let requirements = requiring(
        "MemoryAccessAliasingINTEL OptNoneEXT CacheControlsINTEL UnstructuredLoopControlsINTEL FPGALoopControlsALTERA",
        "INTEL_memory_access_aliasing INTEL_optnone EXT_optnone INTEL_cache_controls INTEL_unstructured_loop_controls \
         INTEL_fpga_loop_controls ALTERA_fpga_loop_controls EXT_relaxed_printf_string_address_space",
    );
    let declarations = "%domain = OpAliasDomainDeclINTEL
        %scope = OpAliasScopeDeclINTEL %domain
        %scopes = OpAliasScopeListDeclINTEL %scope
        %private = OpTypePointer Function %int";
    // The masks are `Aligned` with `AliasScopeINTELMask`, and `NoAliasINTELMask`.
    let body = "%first = OpVariable %private Function
        %second = OpVariable %private Function
        OpStore %first %id 65538 4 %scopes
        OpCopyMemory %second %first 65538 4 %scopes 131072 %scopes
        OpLoopControlINTEL 1
        OpBranch %next
        %next = OpLabel
        %result = OpLoad %int %second 131072 %scopes";
    let decorations = "OpDecorate %place CacheControlStoreINTEL 0 1";
    assert_each(&run(cl, &requirements, decorations, declarations, body), |i| i as i32);
}

fn computes_with_integers_of_any_width(cl: &Cl) {
    let declarations = "%i5 = OpTypeInt 5 0
        %i65 = OpTypeInt 65 0
        %thirty = OpConstant %i5 30
        %two = OpConstant %i5 2
        %three = OpConstant %i5 3
        %huge = OpConstant %i65 -1 -1 0
        %sixty_four = OpConstant %i65 64 0 0
        %hundred = OpConstant %int 100";
    let body = "%small = OpUConvert %i5 %id
        %wrapped = OpIAdd %i5 %small %thirty
        %shifted = OpShiftLeftLogical %i5 %wrapped %two
        %least = OpExtInst %i5 %std s_min %shifted %three
        %signed = OpSConvert %int %least
        %ones = OpBitCount %int %wrapped
        %large = OpUConvert %i65 %id
        %sum = OpIAdd %i65 %large %huge
        %top = OpShiftRightLogical %i65 %sum %sixty_four
        %carry = OpUConvert %int %top
        %counts = OpIAdd %int %ones %carry
        %scaled = OpIMul %int %counts %hundred
        OpSwitch %wrapped %others 31 %last
        %last = OpLabel
        OpBranch %join
        %others = OpLabel
        %both = OpIAdd %int %scaled %signed
        OpBranch %join
        %join = OpLabel
        %result = OpPhi %int %hundred %last %both %others";
    let requirements = requiring("ArbitraryPrecisionIntegersALTERA", "INTEL_arbitrary_precision_integers");
    assert_each(&run(cl, &requirements, "", declarations, body), |i| match (i as i32 + 30) % 32 {
        31 => 100,
        wrapped => 100 * (wrapped.count_ones() as i32 + i32::from(i > 0)) + (wrapped << 29 >> 27).min(3),
    });
}

fn converts_bfloat16(cl: &Cl) {
    // From 256 on, a bfloat16 is a multiple of 2.
    let declarations = "%short = OpTypeInt 16 0\n%float = OpTypeFloat 32\n%start = OpConstant %int 250";
    let body = "%whole = OpIAdd %int %id %start
        %real = OpConvertSToF %float %whole
        %narrow = OpConvertFToBF16INTEL %short %real
        %rounded = OpConvertBF16ToFINTEL %float %narrow
        %result = OpConvertFToS %int %rounded";
    let requirements = requiring("Int16 BFloat16ConversionINTEL", "INTEL_bfloat16_conversion");
    assert_each(&run(cl, &requirements, "", declarations, body), |i| match i as i32 + 250 {
        exact @ ..=256 => exact,
        whole => 2 * (whole as f32 / 2.0).round_ties_even() as i32,
    });
}

fn follows_a_truth_table(cl: &Cl) {
    // The third operand chooses between the second and the complement of the first.
    let declarations = "%b = OpConstant %int 21\n%c = OpConstant %int 12\n%table = OpConstant %int 197";
    let body = "%result = OpBitwiseFunctionINTEL %int %id %b %c %table";
    let requirements = requiring("TernaryBitwiseFunctionINTEL", "INTEL_ternary_bitwise_function");
    assert_each(&run(cl, &requirements, "", declarations, body), |i| 12 & 21 | !12 & !(i as i32));
}

fn joins_continued_constants(cl: &Cl) {
    let numbers: String = (0..24).map(|i| format!("%n{i} = OpConstant %int {}\n", i * i)).collect();
    let ids = |range: std::ops::Range<i32>| range.map(|i| format!(" %n{i}")).collect::<String>();
    let declarations = format!(
        "{numbers}%count = OpConstant %int 24
        %array = OpTypeArray %int %count
        %to_array = OpTypePointer CrossWorkgroup %array
        %squares = OpConstantComposite %array{}
        OpConstantCompositeContinuedINTEL{}
        OpConstantCompositeContinuedINTEL{}
        %table = OpVariable %to_array CrossWorkgroup %squares",
        ids(0..10),
        ids(10..20),
        ids(20..24)
    );
    let body = "%own = OpAccessChain %global %table %id\n%result = OpLoad %int %own";
    let requirements = requiring("LongCompositesINTEL", "INTEL_long_composites");
    assert_each(&run(cl, &requirements, "", &declarations, body), |i| (i * i) as i32);
}

/// Declares what [`SQUARE`] needs.
const REALS: &str = "%float = OpTypeFloat 32\n%start = OpConstant %int 4097";
/// An odd number's square needs 25 bits, so it differs from its rounded `%square` by 1.
const SQUARE: &str = "%doubled = OpIAdd %int %id %id
    %odd = OpIAdd %int %doubled %start
    %x = OpConvertSToF %float %odd
    %exact = OpIMul %int %odd %odd
    %rounded = OpConvertSToF %float %exact
    %square = OpFMul %float %x %x";

fn fuses_only_where_allowed(cl: &Cl) {
    let requirements =
        requiring("FPFastMathModeINTEL FloatControls2 FMAKHR", "INTEL_fp_fast_math_mode KHR_float_controls2 KHR_fma");
    let error = |operation| format!("{SQUARE}\n{operation}\n%result = OpConvertFToS %int %error");
    // The mode is `NotNaN` alone.
    let strict = "OpDecorate %square FPFastMathMode 1\nOpDecorate %error FPFastMathMode 1";
    assert_each(&run(cl, &requirements, strict, REALS, &error("%error = OpFSub %float %square %rounded")), |_| 0);
    let fused = error("%minus = OpFNegate %float %rounded\n%error = OpFmaKHR %float %x %x %minus");
    assert_each(&run(cl, &requirements, "", REALS, &fused), |_| 1);
}

fn passes_values_through_fences(cl: &Cl) {
    let declarations = format!(
        r#"{REALS}
        %unary = OpTypeFunction %int %int
        %machine = OpAsmTargetINTEL "spir64"
        %nothing = OpAsmINTEL %int %unary %machine "" "=r,0,~{{memory}}""#
    );
    let body = format!(
        "{SQUARE}
        %fenced = OpArithmeticFenceEXT %float %square
        %error = OpFSub %float %fenced %rounded
        %whole = OpConvertFToS %int %error
        %same = OpAsmCallINTEL %int %nothing %id
        %result = OpIAdd %int %whole %same"
    );
    let requirements = requiring("ArithmeticFenceEXT AsmINTEL", "INTEL_arithmetic_fence INTEL_inline_assembly");
    // A card's assembler may still fuse what PTX does not round by name.
    let decorations = if cl.device.is_gpu() { "OpExecutionMode %k ContractionOff" } else { "" };
    assert_each(&run(cl, &requirements, decorations, &declarations, &body), |i| i as i32);
}

fn splits_a_barrier(cl: &Cl) {
    let declarations = "%last = OpConstant %int 23
        %count = OpConstant %int 24
        %group = OpConstant %int 2
        %release = OpConstant %int 260
        %acquire = OpConstant %int 258
        %array = OpTypeArray %int %count
        %to_array = OpTypePointer Workgroup %array
        %local = OpTypePointer Workgroup %int
        %cells = OpVariable %to_array Workgroup";
    let body = "%own = OpAccessChain %local %cells %id
        OpStore %own %id
        OpControlBarrierArriveINTEL %group %group %release
        %opposite = OpISub %int %last %id
        OpControlBarrierWaitINTEL %group %group %acquire
        %other = OpAccessChain %local %cells %opposite
        %result = OpLoad %int %other";
    let requirements = requiring("SplitBarrierINTEL", "INTEL_split_barrier");
    assert_each(&run(cl, &requirements, "", declarations, body), |i| 23 - i as i32);
}

fn refuses_other_extensions_by_name(cl: &Cl) {
    cl.require_weft();
    for (requirements, name) in [
        (requiring("6528", "INTEL_bindless_images"), "the extension SPV_INTEL_bindless_images"),
        (requiring("RoundingModeRTZ", "KHR_float_controls"), "the capability RoundingModeRTZ"),
    ] {
        let module = extended_module(&requirements, "", "", "%result = OpIAdd %int %id %id");
        let log = load(cl, &module).build(cl.device, "").unwrap_err().log;
        assert!(log.contains(&format!("{name} is not supported")), "{log}");
    }
}
