//! Programs from SPIR-V.

use crate::prelude::*;

tests! {
    Kernel: computes_with_signs_from_opcodes, shares_local_memory, reads_a_built_in_through_a_constant_address;
    Host: takes_specialisation_constants, links_with_opencl_c, refuses_a_mistyped_module,
        keeps_a_required_number_of_sub_groups, refuses_types_that_nest_too_much, takes_a_long_chain_of_constant_addresses;
}

/// A kernel `k(global int *out)` whose `body` has the work-item's `%id` and defines the `%result` to store.
pub fn module(decorations: &str, declarations: &str, body: &str) -> Vec<u8> {
    extended_module("", decorations, declarations, body)
}

/// The same with further capabilities and extensions.
pub fn extended_module(requirements: &str, decorations: &str, declarations: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability Linkage
        {requirements}
        %std = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %ids
        OpDecorate %ids BuiltIn GlobalInvocationId
        {decorations}
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %long = OpTypeInt 64 0
        %long3 = OpTypeVector %long 3
        %input = OpTypePointer Input %long3
        %global = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %global
        %ids = OpVariable %input Input
        {declarations}
        %k = OpFunction %void 0 %signature
        %out = OpFunctionParameter %global
        %entry = OpLabel
        %all = OpLoad %long3 %ids
        %wide = OpCompositeExtract %long %all 0
        %id = OpUConvert %int %wide
        {body}
        %place = OpInBoundsPtrAccessChain %global %out %wide
        OpStore %place %result
        OpReturn
        OpFunctionEnd"#
    );
    spirv::assemble(&text, 0)
}

pub fn load(cl: &Cl, module: &[u8]) -> Program {
    cl.require("cl_khr_il_program");
    Program::own(create!(clCreateProgramWithIL(cl.context.raw(), module.as_ptr().cast(), module.len())))
}

pub fn results(cl: &Cl, program: &Program) -> Vec<i32> {
    let out = cl.zeroed::<i32>(24);
    cl.run(&program.kernel("k"), Range::new([24]).local([24]), &[&out]);
    cl.read(&out)
}

pub fn built(cl: &Cl, program: Program) -> Program {
    program.build(cl.device, "").unwrap();
    program
}

pub fn linked(cl: &Cl, parts: [Program; 2]) -> Program {
    let raw = parts.each_ref().map(Program::raw);
    for part in raw {
        call!(clCompileProgram(part, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    }
    Program::own(create!(clLinkProgram(cl.context.raw(), 0, null(), null(), 2, raw.as_ptr(), None, null_mut())))
}

fn computes_with_signs_from_opcodes(cl: &Cl) {
    let declarations = "%twelve = OpConstant %int 12\n%minus_five = OpConstant %int -5";
    let body = "%x = OpISub %int %id %twelve
        %modulo = OpSMod %int %x %minus_five
        %remainder = OpSRem %int %x %minus_five
        %unsigned = OpExtInst %int %std u_min %x %twelve
        %signed = OpExtInst %int %std s_min %x %twelve
        %first = OpIMul %int %modulo %unsigned
        %second = OpIMul %int %remainder %signed
        %result = OpIAdd %int %first %second";
    let program = built(cl, load(cl, &module("", declarations, body)));
    assert_each(&results(cl, &program), |i| {
        let x = i as i32 - 12;
        -(-x).rem_euclid(5) * (x as u32).min(12) as i32 + x % -5 * x
    });
}

fn shares_local_memory(cl: &Cl) {
    let declarations = "%count = OpConstant %int 24
        %last = OpConstant %int 23
        %group = OpConstant %int 2
        %semantics = OpConstant %int 272
        %array = OpTypeArray %int %count
        %to_array = OpTypePointer Workgroup %array
        %to_int = OpTypePointer Workgroup %int
        %shared = OpVariable %to_array Workgroup";
    let body = "%mine = OpInBoundsAccessChain %to_int %shared %id
        OpStore %mine %id
        OpControlBarrier %group %group %semantics
        %mirrored = OpISub %int %last %id
        %theirs = OpInBoundsAccessChain %to_int %shared %mirrored
        %result = OpLoad %int %theirs";
    let program = built(cl, load(cl, &module("", declarations, body)));
    assert_each(&results(cl, &program), |i| 23 - i as i32);
}

fn takes_specialisation_constants(cl: &Cl) {
    let declarations = "%factor = OpSpecConstant %int 3\n%square = OpSpecConstantOp %int IMul %factor %factor";
    let module = module("OpDecorate %factor SpecId 9", declarations, "%result = OpIMul %int %id %square");
    assert_each(&results(cl, &built(cl, load(cl, &module))), |i| 9 * i as i32);
    let program = load(cl, &module);
    call!(clSetProgramSpecializationConstant(program.raw(), 9, 4, std::ptr::from_ref(&-5i32).cast()));
    assert_each(&results(cl, &built(cl, program)), |i| 25 * i as i32);
}

fn links_with_opencl_c(cl: &Cl) {
    cl.require_weft();
    let declarations = "%unary = OpTypeFunction %int %int
        %cube = OpFunction %int 0 %unary
        %x = OpFunctionParameter %int
        OpFunctionEnd";
    let import = r#"OpDecorate %cube LinkageAttributes "cube" Import"#;
    let parts = [
        load(cl, &module(import, declarations, "%result = OpFunctionCall %int %cube %id")),
        cl.context.program("int cube(int x) { return x * x * x; }"),
    ];
    assert_each(&results(cl, &linked(cl, parts)), |i| i.pow(3) as i32);
}

fn refuses_a_mistyped_module(cl: &Cl) {
    cl.require_weft();
    let error = load(cl, &module("", "", "%result = OpIAdd %int %id %wide")).build(cl.device, "").unwrap_err();
    assert_eq!(error.status, Status(CL_BUILD_PROGRAM_FAILURE));
    assert!(error.log.contains("cannot use the SPIR-V module"), "{error}");
}

fn refuses_types_that_nest_too_much(cl: &Cl) {
    cl.require_weft();
    for (fields, limit) in [(1, "255 levels"), (2, "1048576 members")] {
        let level = |i: usize| format!("%s{} = OpTypeStruct{}\n", i + 1, format!(" %s{i}").repeat(fields));
        let types: String = ["%s0 = OpTypeStruct\n".into()].into_iter().chain((0..10_000).map(level)).collect();
        let error = load(cl, &module("", &types, "%result = OpIAdd %int %id %id")).build(cl.device, "").unwrap_err();
        assert!(error.log.contains(&format!("the type is over the limit of {limit}")), "{error}");
    }
}

fn takes_a_long_chain_of_constant_addresses(cl: &Cl) {
    let declarations =
        "%five = OpConstant %int 5\n%zero = OpConstant %long 0\n%p0 = OpVariable %global CrossWorkgroup %five";
    let chain: String = (0..20_000).map(|i| format!("%p{} = OpPtrAccessChain %global %p{i} %zero\n", i + 1)).collect();
    let program = built(cl, load(cl, &module("", declarations, &(chain + "%result = OpLoad %int %p20000"))));
    assert_each(&results(cl, &program), |_| 5);
}

fn keeps_a_required_number_of_sub_groups(cl: &Cl) {
    cl.require_weft();
    // Mode 36 is `SubgroupsPerWorkgroup`.
    let kernel =
        built(cl, load(cl, &module("OpExecutionMode %k 36 3", "", "%result = OpIAdd %int %id %id"))).kernel("k");
    let name = CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
    assert_eq!(info!(usize, clGetKernelSubGroupInfo(kernel.raw(), cl.device.raw(), name, 0, null())), 3);
    let out = cl.zeroed::<i32>(192);
    cl.run(&kernel, 192, &[&out]);
    assert_each(&cl.read(&out), |i| 2 * i as i32);
    let refusal = cl.queue.try_launch(&kernel, Range::new([192]).local([8]), &[]).err();
    assert_eq!(refusal, Some(Status(CL_INVALID_WORK_GROUP_SIZE)));
}

fn reads_a_built_in_through_a_constant_address(cl: &Cl) {
    let declarations = "%zero = OpConstant %int 0
        %to_input = OpTypePointer Input %long
        %to_word = OpTypePointer Input %int
        %first = OpSpecConstantOp %to_input InBoundsAccessChain %ids %zero
        %low = OpSpecConstantOp %to_word Bitcast %first";
    let program = built(cl, load(cl, &module("", declarations, "%result = OpLoad %int %low")));
    assert_each(&results(cl, &program), |i| i as i32);
}
