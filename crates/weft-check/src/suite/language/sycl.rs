//! Features of SYCL, in the SPIR-V that DPC++ has for them.

use std::os::unix::process::ExitStatusExt;

use super::spirv::{built, extended_module, linked, load, module, results};
use crate::prelude::*;

tests! {
    Kernel: reduces_into_an_atomic, combines_narrow_integers_in_a_group, multiplies_in_a_sub_group,
        calls_through_pointers, calls_virtual_functions_that_call_others;
    Host: follows_a_captured_pointer, the_host_reads_and_writes_a_variable, calls_functions_of_another_module, an_assertion_that_holds_is_silent;
    Process: a_failed_assertion_ends_the_process, recursion_through_a_pointer_ends_the_process,
        prints_a_format_from_private_memory;
}

const SIGABRT: i32 = 6;
const FUNCTION_POINTERS: &str = r#"OpCapability GenericPointer
    OpCapability FunctionPointersINTEL
    OpExtension "SPV_INTEL_function_pointers""#;
const UNARY: &str = "%unary = OpTypeFunction %int %int
    %pointer = OpTypePointer Function %unary
    %one = OpConstant %int 1";

const SCOPES: &str = "%device = OpConstant %int 1\n%group = OpConstant %int 2\n%sub_group = OpConstant %int 3";

fn reduces_into_an_atomic(cl: &Cl) {
    cl.require_weft();
    let declarations = format!(
        "{SCOPES}
        %float = OpTypeFloat 32
        %to_float = OpTypePointer CrossWorkgroup %float
        %total = OpVariable %to_float CrossWorkgroup
        %relaxed = OpConstant %int 0
        %ordered = OpConstant %int 528"
    );
    let body = "%real = OpConvertSToF %float %id
        %sum = OpGroupFAdd %float %group Reduce %real
        %old = OpAtomicFAddEXT %float %total %device %relaxed %sum
        OpControlBarrier %group %device %ordered
        %all_sums = OpAtomicLoad %float %total %device %relaxed
        %result = OpConvertFToS %int %all_sums";
    let requirements = "OpCapability Groups\nOpCapability AtomicFloat32AddEXT";
    let program = built(cl, load(cl, &extended_module(requirements, "", &declarations, body)));
    assert_each(&results(cl, &program), |_| 24 * (0..24).sum::<i32>());
}

fn combines_narrow_integers_in_a_group(cl: &Cl) {
    cl.require_weft();
    let declarations = format!("{SCOPES}\n%char = OpTypeInt 8 0\n%step = OpConstant %char 50");
    let body = "%narrow = OpUConvert %char %id
        %wrapped = OpIMul %char %narrow %step
        %least = OpGroupSMin %char %group ExclusiveScan %wrapped
        %result = OpSConvert %int %least";
    let program = built(cl, load(cl, &extended_module("OpCapability Groups", "", &declarations, body)));
    assert_each(&results(cl, &program), |i| (0..i).map(|j| (50 * j) as i8).fold(i8::MAX, i8::min).into());
}

fn multiplies_in_a_sub_group(cl: &Cl) {
    cl.require_weft();
    let body = "%power = OpGroupIMulKHR %int %sub_group InclusiveScan %group
        %parity = OpGroupBitwiseXorKHR %int %sub_group ExclusiveScan %id
        %result = OpIAdd %int %power %parity";
    let (requirements, mode) = ("OpCapability GroupUniformArithmeticKHR", "OpExecutionMode %k SubgroupSize 32");
    let program = built(cl, load(cl, &extended_module(requirements, mode, SCOPES, body)));
    assert_each(&results(cl, &program), |i| (2 << i) + (0..i as i32).fold(0, |parity, j| parity ^ j));
}

/// A lambda's captures arrive as a struct, whose pointers to unified memory no argument names.
fn follows_a_captured_pointer(cl: &Cl) {
    cl.require("cl_intel_unified_shared_memory");
    let text = r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability GenericPointer
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpDecorate %captures FuncParamAttr ByVal
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %generic = OpTypePointer Generic %int
        %lambda = OpTypeStruct %generic %int
        %to_lambda = OpTypePointer Function %lambda
        %signature = OpTypeFunction %void %to_lambda
        %k = OpFunction %void 0 %signature
        %captures = OpFunctionParameter %to_lambda
        %entry = OpLabel
        %all = OpLoad %lambda %captures
        %place = OpCompositeExtract %generic %all 0
        %value = OpCompositeExtract %int %all 1
        OpStore %place %value
        OpReturn
        OpFunctionEnd"#;
    let kernel = built(cl, load(cl, &spirv::assemble(text, 0))).kernel("k");
    let allocate = extension::<clHostMemAllocINTEL_fn>(cl, c"clHostMemAllocINTEL");
    let cell = create!(allocate(cl.context.raw(), null(), 4, 0)).cast::<i32>();
    let (name, allowed) = (CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, std::ptr::from_ref(&CL_TRUE));
    call!(clSetKernelExecInfo(kernel.raw(), name, 4, allowed.cast()));
    cl.run(&kernel, 1, &[&[cell as u64, 42]]);
    cl.queue.finish();
    // SAFETY: the allocation is live, and the kernel has ended.
    assert_eq!(unsafe { cell.read() }, 42);
}

/// A function `%NAME` of `%NAME_x`, whose `body` defines `%NAME_y`.
fn unary(name: &str, body: &str) -> String {
    format!(
        "%{name} = OpFunction %int 0 %unary
        %{name}_x = OpFunctionParameter %int
        %{name}_entry = OpLabel
        {body}
        OpReturnValue %{name}_y
        OpFunctionEnd\n"
    )
}

fn calls_through_pointers(cl: &Cl) {
    cl.require_weft();
    let declarations = format!(
        "{UNARY}
        %bool = OpTypeBool
        %to_twice = OpConstantFunctionPointerINTEL %pointer %twice
        %to_negate = OpConstantFunctionPointerINTEL %pointer %negate
        {}{}",
        unary("twice", "%twice_y = OpIAdd %int %twice_x %twice_x"),
        unary("negate", "%negate_y = OpSNegate %int %negate_x"),
    );
    let body = "%low = OpBitwiseAnd %int %id %one
        %is_odd = OpIEqual %bool %low %one
        %chosen = OpSelect %pointer %is_odd %to_twice %to_negate
        %result = OpFunctionPointerCallINTEL %int %chosen %id";
    let program = built(cl, load(cl, &extended_module(FUNCTION_POINTERS, "", &declarations, body)));
    assert_each(&results(cl, &program), |i| if i % 2 == 1 { 2 * i as i32 } else { -(i as i32) });
}

/// The work-item calls slot 0 or 1 of a table. Both call slot `inner`, and slot 2 squares. All have one type.
fn virtual_functions(inner: u32) -> Vec<u8> {
    let outer = |name, operation| {
        let body = format!(
            "%{name}_slot = OpAccessChain %to_slot %table %inner
            %{name}_stored = OpLoad %generic %{name}_slot
            %{name}_part = OpFunctionPointerCallINTEL %int %{name}_stored %{name}_x
            %{name}_y = {operation} %int %{name}_part %one"
        );
        unary(name, &body)
    };
    let slot = |name| {
        format!(
            "%to_{name} = OpConstantFunctionPointerINTEL %pointer %{name}
            %any_{name} = OpSpecConstantOp %generic PtrCastToGeneric %to_{name}\n"
        )
    };
    let declarations = format!(
        "{UNARY}
        %three = OpConstant %int 3
        %inner = OpConstant %int {inner}
        %generic = OpTypePointer Generic %unary
        %slots = OpTypeArray %generic %three
        %to_slots = OpTypePointer CrossWorkgroup %slots
        %to_slot = OpTypePointer CrossWorkgroup %generic
        {}%contents = OpConstantComposite %slots %any_more %any_less %any_square
        %table = OpVariable %to_slots CrossWorkgroup %contents
        {}{}{}",
        ["more", "less", "square"].map(slot).concat(),
        outer("more", "OpIAdd"),
        outer("less", "OpISub"),
        unary("square", "%square_y = OpIMul %int %square_x %square_x"),
    );
    let body = "%low = OpBitwiseAnd %int %id %one
        %slot = OpAccessChain %to_slot %table %low
        %stored = OpLoad %generic %slot
        %result = OpFunctionPointerCallINTEL %int %stored %id";
    extended_module(FUNCTION_POINTERS, "OpDecorate %table Constant", &declarations, body)
}

fn calls_virtual_functions_that_call_others(cl: &Cl) {
    cl.require_weft();
    let program = built(cl, load(cl, &virtual_functions(2)));
    assert_each(&results(cl, &program), |i| (i * i) as i32 + if i % 2 == 0 { 1 } else { -1 });
}

/// Runs `module` in a further process, which must abort, and gives its standard error.
fn last_words(module: &[u8]) -> String {
    let cl = open_weft();
    if role().is_some() {
        results(&cl, &built(&cl, load(&cl, module)));
        std::process::exit(0);
    }
    let output = rerun("failing").output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.signal(), Some(SIGABRT), "{text}");
    // The emulator reports the signal too.
    text.split_inclusive('\n').filter(|line| !line.starts_with("qemu: ")).collect()
}

fn recursion_through_a_pointer_ends_the_process() {
    assert!(last_words(&virtual_functions(0)).contains("called through a pointer that is recursive"));
}

fn calls_functions_of_another_module(cl: &Cl) {
    cl.require_weft();
    let pointer = "%to_twice = OpConstantFunctionPointerINTEL %pointer %twice";
    let import = "%twice = OpFunction %int 0 %unary\n%x = OpFunctionParameter %int\nOpFunctionEnd";
    let caller = extended_module(
        FUNCTION_POINTERS,
        r#"OpDecorate %twice LinkageAttributes "twice" Import"#,
        &format!("{UNARY}\n{pointer}\n{import}"),
        "%result = OpFunctionPointerCallINTEL %int %to_twice %id",
    );
    let program = linked(cl, [load(cl, &caller), cl.context.program("int twice(int x) { return 2 * x; }")]);
    assert_each(&results(cl, &program), |i| 2 * i as i32);
}

type CopyVariable = Option<
    unsafe extern "C" fn(
        cl_command_queue,
        cl_program,
        *const std::ffi::c_char,
        cl_bool,
        usize,
        usize,
        *mut c_void,
        cl_uint,
        *const cl_event,
        *mut cl_event,
    ) -> cl_int,
>;

fn the_host_reads_and_writes_a_variable(cl: &Cl) {
    cl.require_weft();
    // The first extension's capability and decoration have no names in the grammar.
    let requirements = r#"OpCapability 6146
        OpCapability GlobalVariableHostAccessINTEL
        OpExtension "SPV_INTEL_global_variable_decorations"
        OpExtension "SPV_INTEL_global_variable_host_access""#;
    let decorations = r#"OpDecorate %cells 6147 3 "cells"
        OpDecorate %unused HostAccessINTEL 3 "unused""#;
    let declarations = "%count = OpConstant %int 24
        %array = OpTypeArray %int %count
        %to_array = OpTypePointer CrossWorkgroup %array
        %unused = OpVariable %global CrossWorkgroup %count
        %cells = OpVariable %to_array CrossWorkgroup";
    let body = "%own = OpAccessChain %global %cells %id\n%result = OpLoad %int %own\nOpStore %own %id";
    let program = built(cl, load(cl, &extended_module(requirements, decorations, declarations, body)));
    let [read, write] = [c"clEnqueueReadGlobalVariableINTEL", c"clEnqueueWriteGlobalVariableINTEL"];
    let copy = |function: &CStr, name: &CStr, offset: usize, values: &mut [i32]| {
        let (function, queue, size) = (extension::<CopyVariable>(cl, function), cl.queue.raw(), size_of_val(values));
        let values = values.as_mut_ptr().cast();
        raw!(function(queue, program.raw(), name.as_ptr(), CL_TRUE, size, offset, values, 0, null(), null_mut()))
    };
    assert_eq!(copy(write, c"cells", 8, &mut [7, 9]), CL_SUCCESS);
    assert_each(&results(cl, &program), |i| [0, 0, 7, 9].get(i).copied().unwrap_or(0));
    let mut seen = [0; 2];
    assert_eq!((copy(read, c"cells", 88, &mut seen), seen), (CL_SUCCESS, [22, 23]));
    assert_eq!((copy(read, c"unused", 0, &mut seen[..1]), seen[0]), (CL_SUCCESS, 24));
    assert_eq!(copy(read, c"cells", 92, &mut seen), CL_INVALID_VALUE);
    assert_eq!(copy(write, c"cells", usize::MAX, &mut seen), CL_INVALID_VALUE);
    assert_eq!(copy(read, c"absent", 0, &mut seen), CL_INVALID_ARG_VALUE);
}

/// Defines `%NAME`, an array with the characters of `text`, and its type `%NAME_type`.
fn string(name: &str, text: &str) -> String {
    let bytes = || text.bytes().chain([0]).enumerate();
    let constants: String = bytes().map(|(at, byte)| format!("%{name}{at} = OpConstant %char {byte}\n")).collect();
    let members: String = bytes().map(|(at, _)| format!(" %{name}{at}")).collect();
    format!(
        "{constants}%{name}_length = OpConstant %int {}
        %{name}_type = OpTypeArray %char %{name}_length
        %{name} = OpConstantComposite %{name}_type{members}",
        text.len() + 1
    )
}

/// A helper asserts that the work-item is not number `bad`, which would then store through a null pointer. The module
/// has an idle body for the function that reports, as DPC++'s have.
fn asserting(bad: u32) -> Vec<u8> {
    let declarations = format!(
        "{UNARY}
        %char = OpTypeInt 8 0
        %bool = OpTypeBool
        {}
        %to_text = OpTypePointer CrossWorkgroup %text_type
        %generic = OpTypePointer Generic %text_type
        %stored = OpVariable %to_text CrossWorkgroup %text
        %any = OpSpecConstantOp %generic PtrCastToGeneric %stored
        %bad = OpConstant %int {bad}
        %bad_long = OpConstant %long {bad}L
        %zero = OpConstant %long 0L
        %line = OpConstant %int 35
        %null = OpConstantNull %global
        %reporting = OpTypeFunction %void %generic %generic %int %generic %long %long %long %long %long %long
        %report = OpFunction %void 0 %reporting
        %expression = OpFunctionParameter %generic
        %file = OpFunctionParameter %generic
        %number = OpFunctionParameter %int
        %function = OpFunctionParameter %generic
        {}%idle = OpLabel
        OpReturn
        OpFunctionEnd
        {}",
        string("text", "x%d"),
        (0..6).map(|i| format!("%id{i} = OpFunctionParameter %long\n")).collect::<String>(),
        unary(
            "check",
            "%fails = OpIEqual %bool %check_x %bad
            OpBranchConditional %fails %failing %after
            %failing = OpLabel
            %none = OpFunctionCall %void %report %any %any %line %any %bad_long %zero %zero %bad_long %zero %zero
            OpBranch %after
            %after = OpLabel
            %check_y = OpIAdd %int %check_x %one"
        ),
    );
    let body = "%result = OpFunctionCall %int %check %id
        %is_bad = OpIEqual %bool %id %bad
        %own = OpPtrAccessChain %global %out %wide
        %risky = OpSelect %global %is_bad %null %own
        OpStore %risky %id 1";
    module(r#"OpName %report "__devicelib_assert_fail""#, &declarations, body)
}

fn an_assertion_that_holds_is_silent(cl: &Cl) {
    cl.require("cl_intel_devicelib_assert");
    assert_each(&results(cl, &built(cl, load(cl, &asserting(99)))), |i| i as i32 + 1);
}

fn a_failed_assertion_ends_the_process() {
    let expected = "x%d:35: x%d: global id: [7,0,0], local id: [7,0,0] Assertion `x%d` failed.\n";
    assert_eq!(last_words(&asserting(7)), expected);
}

fn prints_a_format_from_private_memory() {
    let cl = open_weft();
    if role().is_none() {
        let text = String::from_utf8(rerun("printer").output().unwrap().stdout).unwrap();
        return assert!((0..24).all(|i| text.matches(&format!("<{i}>")).count() == 1), "{text}");
    }
    let declarations =
        format!("%char = OpTypeInt 8 0\n{}\n%private = OpTypePointer Function %text_type", string("text", "<%d>"));
    let body = "%format = OpVariable %private Function %text\n%result = OpExtInst %int %std printf %format %id";
    let requirements = r#"OpExtension "SPV_EXT_relaxed_printf_string_address_space""#;
    results(&cl, &built(&cl, load(&cl, &extended_module(requirements, "", &declarations, body))));
}
