//! Building, compiling and linking.

use std::sync::mpsc;

use super::{build_status, compile, link, stored, storing};
use crate::prelude::*;

tests! {
    Host: reports_a_fault_with_its_place, builds_in_the_background, rebuilds_only_without_kernels,
        joins_source_strings, takes_quoted_options, checks_options, links_objects_and_libraries,
        refuses_a_link_with_a_missing_function, builds_on_many_threads, refuses_what_is_not_spirv,
        names_the_limit_that_a_source_passes;
}

fn reports_a_fault_with_its_place(cl: &Cl) {
    let program = cl.context.program("kernel void k() {\n  int a = missing;\n}");
    assert_eq!(build_status(cl, program.raw()), CL_BUILD_NONE);
    let error = program.build(cl.device, "").unwrap_err();
    assert_eq!(error.status, Status(CL_BUILD_PROGRAM_FAILURE));
    assert!(error.log.contains(":2:11") && error.log.contains("missing"), "{error}");
    assert_eq!(build_status(cl, program.raw()), CL_BUILD_ERROR);
    assert_eq!(program.try_kernel("k").err(), Some(Status(CL_INVALID_PROGRAM_EXECUTABLE)));
}

fn builds_in_the_background(cl: &Cl) {
    type Listener<'a> = (&'a Cl, mpsc::Sender<cl_build_status>);
    unsafe extern "C" fn done(program: cl_program, listener: *mut c_void) {
        // SAFETY: the test passes a `Listener`, and waits for the message before it ends.
        let (cl, sender) = unsafe { &*listener.cast::<Listener>() };
        sender.clone().send(build_status(cl, program)).unwrap();
    }
    let (sender, statuses) = mpsc::channel();
    let listener: Listener = (cl, sender);
    for (expression, expected) in [("missing", CL_BUILD_ERROR), ("5", CL_BUILD_SUCCESS)] {
        let program = cl.context.program(storing(expression));
        status!(clBuildProgram(program.raw(), 0, null(), null(), Some(done), (&raw const listener).cast_mut().cast()));
        assert_eq!(statuses.recv(), Ok(expected));
        assert!(expected == CL_BUILD_ERROR || stored(cl, &program) == 5);
    }
    assert!(statuses.try_recv().is_err(), "a callback ran twice");
}

fn rebuilds_only_without_kernels(cl: &Cl) {
    let program = cl.build(&storing("N"), "-D N=1");
    let kernel = program.kernel("k");
    assert_eq!(program.build(cl.device, "-D N=2").unwrap_err().status, Status(CL_INVALID_OPERATION));
    assert_eq!(stored(cl, &program), 1);
    drop(kernel);
    cl.queue.finish();
    program.build(cl.device, "-D N=2").unwrap();
    assert_eq!(
        info!(String, clGetProgramBuildInfo(program.raw(), cl.device.raw(), CL_PROGRAM_BUILD_OPTIONS)),
        "-D N=2"
    );
    assert_eq!(stored(cl, &program), 2);
}

fn joins_source_strings(cl: &Cl) {
    let body = CString::new(storing("N")).unwrap();
    let (mut strings, lengths) = ([c"#define N 7\nnot this".as_ptr(), body.as_ptr()], [12, 0]);
    let program = create!(clCreateProgramWithSource(cl.context.raw(), 2, strings.as_mut_ptr(), lengths.as_ptr()));
    let program = Program::own(program);
    let source = info!(String, clGetProgramInfo(program.raw(), CL_PROGRAM_SOURCE));
    assert_eq!(source, format!("#define N 7\n{}", storing("N")));
    program.build(cl.device, "").unwrap();
    assert_eq!(stored(cl, &program), 7);
    strings[1] = null();
    expect_create!(CL_INVALID_VALUE, clCreateProgramWithSource(cl.context.raw(), 2, strings.as_mut_ptr(), null()));
}

fn takes_quoted_options(cl: &Cl) {
    let directory = scratch().join("my -g headers");
    std::fs::create_dir(&directory).unwrap();
    std::fs::write(directory.join("tens.h"), "#define TENS 40\n").unwrap();
    let options = format!("-I \"{}\" -D SUM=\"TENS + 2\"", directory.display());
    assert_eq!(stored(cl, &cl.build(&format!("#include \"tens.h\"\n{}", storing("SUM")), &options)), 42);
}

fn checks_options(cl: &Cl) {
    let error = cl.try_build(&storing(1), "-cl-no-such-option").unwrap_err();
    assert_eq!(error.status, Status(CL_INVALID_BUILD_OPTIONS));
    if cl.platform.is_weft() {
        assert!(error.log.contains("-cl-no-such-option"), "{error}");
        let program = cl.build(&storing(1), "-cl-nv-cstd=CL1.2 -O3");
        assert!(program.log(cl.device).contains("-cl-nv-cstd"));
        assert_eq!(stored(cl, &program), 1);
    }
}

fn links_objects_and_libraries(cl: &Cl) {
    let header = cl.context.program("int twice(int);");
    let user = cl.context.program(format!("#include \"lib/twice.h\"\n{}", storing("twice(21)")));
    let mut name = c"lib/twice.h".as_ptr();
    call!(clCompileProgram(user.raw(), 0, null(), null(), 1, &header.raw(), &mut name, None, null_mut()));
    let library = link(cl, &[&compile(cl, "int twice(int x) { return 2 * x; }")], c"-create-library").unwrap();
    let whole = link(cl, &[&user, &library], c"").unwrap();
    let kinds = [&user, &library, &whole]
        .map(|program| info!(cl_uint, clGetProgramBuildInfo(program.raw(), cl.device.raw(), CL_PROGRAM_BINARY_TYPE)));
    let expected =
        [CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY, CL_PROGRAM_BINARY_TYPE_EXECUTABLE];
    assert_eq!(kinds, expected);
    assert_eq!(stored(cl, &whole), 42);
    assert_eq!(link(cl, &[&user, &header], c"").err(), Some(Status(CL_INVALID_OPERATION)));
}

fn refuses_a_link_with_a_missing_function(cl: &Cl) {
    let user = compile(cl, &format!("int twice(int);\n{}", storing("twice(21)")));
    assert_eq!(link(cl, &[&user], c"").err(), Some(Status(CL_LINK_PROGRAM_FAILURE)));
}

fn builds_on_many_threads(cl: &Cl) {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || assert_eq!(stored(cl, &cl.build(&storing(thread / 2), "")), thread / 2));
        }
    });
}

fn refuses_what_is_not_spirv(cl: &Cl) {
    cl.require_weft();
    let cut_short: [u32; 6] = [0x0723_0203, 0x0001_0000, 0, 9, 0, 3 << 16 | 14];
    for module in [b"not a module of SPIR-V..", bytes_of(&cut_short)] {
        expect_create!(CL_INVALID_VALUE, clCreateProgramWithIL(cl.context.raw(), module.as_ptr().cast(), module.len()));
    }
}

fn names_the_limit_that_a_source_passes(cl: &Cl) {
    cl.require_weft();
    for (source, complaint) in [
        (storing(format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000))), "maximum of 2048"),
        ("#include __FILE__".to_owned(), "nested too deeply"),
        ("typedef struct { char a[1 << 30]; } S; kernel void k(S s) {}".to_owned(), "over the limit"),
    ] {
        let error = cl.try_build(&source, "").unwrap_err();
        assert!(error.status == Status(CL_BUILD_PROGRAM_FAILURE) && error.log.contains(complaint), "{error}");
    }
}
