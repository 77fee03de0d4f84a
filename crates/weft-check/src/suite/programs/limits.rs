//! Input past each stated size is refused before it is copied, and so within a small cap on memory.

use std::sync::mpsc;

use super::binaries::load;
use super::{build_status, stored, storing};
use crate::prelude::*;

tests! {
    Host: takes_the_largest_source, refuses_oversized_input, refuses_oversized_headers, refuses_oversized_options,
        builds_past_the_background_limit_run_in_their_call;
}

const LARGEST_SOURCE: usize = 64 << 20;

/// `text`, padded with spaces.
fn padded(text: &str, length: usize) -> String {
    text.to_owned() + &" ".repeat(length - text.len())
}

fn takes_the_largest_source(cl: &Cl) {
    cl.require_weft();
    assert_eq!(stored(cl, &cl.try_build(&padded(&storing(3), LARGEST_SOURCE), "").unwrap()), 3);
}

fn refuses_oversized_input(cl: &Cl) {
    cl.require_weft();
    let (context, mut large) = (cl.context.raw(), vec![0u8; (256 << 20) + 1]);
    let sound = include_bytes!("../../../fixtures/format-1/library.bin");
    large[..sound.len()].copy_from_slice(sound);
    let (mut strings, lengths) = (vec![large.as_ptr().cast(); 100_000], vec![1 << 20; 100_000]);
    system::cap_growth(32 << 20);
    let (strings, too_long) = (strings.as_mut_ptr(), LARGEST_SOURCE + 1);
    expect_create!(CL_OUT_OF_RESOURCES, clCreateProgramWithSource(context, 1, strings, &too_long));
    expect_create!(CL_OUT_OF_RESOURCES, clCreateProgramWithSource(context, 100_000, strings, lengths.as_ptr()));
    expect_create!(CL_OUT_OF_RESOURCES, clCreateProgramWithIL(context, large.as_ptr().cast(), LARGEST_SOURCE + 4));
    assert_eq!(load(cl, &large).err(), Some(Status(CL_INVALID_BINARY)));
    assert!(load(cl, &large[..large.len() - 1]).is_ok());
}

fn refuses_oversized_headers(cl: &Cl) {
    cl.require_weft();
    let (program, header) = (cl.context.program(storing(1)), cl.context.program(padded("", LARGEST_SOURCE / 2 + 1)));
    let (headers, mut names) = ([header.raw(); 2], [c"a.h".as_ptr(), c"b.h".as_ptr()]);
    system::cap_growth(16 << 20);
    let (program, headers, names) = (program.raw(), headers.as_ptr(), names.as_mut_ptr());
    expect!(CL_OUT_OF_RESOURCES, clCompileProgram(program, 0, null(), null(), 2, headers, names, None, null_mut()));
}

fn refuses_oversized_options(cl: &Cl) {
    cl.require_weft();
    assert_eq!(stored(cl, &cl.build(&storing("N"), &padded("-D N=4", 1 << 20))), 4);
    let error = cl.try_build(&storing("N"), &padded("-D N=4", (1 << 20) + 1)).unwrap_err();
    assert!(error.status == Status(CL_INVALID_BUILD_OPTIONS) && error.log.contains("over the limit"), "{error}");
}

fn builds_past_the_background_limit_run_in_their_call(cl: &Cl) {
    unsafe extern "C" fn done(_: cl_program, sender: *mut c_void) {
        // SAFETY: the test passes a sender, and waits for every message before it ends.
        unsafe { &*sender.cast::<mpsc::Sender<()>>() }.clone().send(()).unwrap();
    }
    cl.require_weft();
    let (sender, ends) = mpsc::channel::<()>();
    let start = |program: &Program| {
        call!(clBuildProgram(program.raw(), 0, null(), null(), Some(done), (&raw const sender).cast_mut().cast()));
        build_status(cl, program.raw())
    };
    // One source takes one compiler, which is kept from answering. The last build needs none.
    cl.build(&storing(1), "");
    let [compiler] = system::children()[..] else { skip("needs a compiler that has just been used") };
    raw!(libc::kill(compiler, libc::SIGSTOP));
    let waiting: Vec<_> = (0..256).map(|_| cl.context.program(storing(2))).collect();
    assert!(waiting.iter().all(|program| start(program) == CL_BUILD_IN_PROGRESS));
    assert_eq!(start(&cl.context.program(storing(1))), CL_BUILD_SUCCESS);
    raw!(libc::kill(compiler, libc::SIGCONT));
    assert_eq!(ends.iter().take(257).count(), 257);
    assert!(waiting.iter().all(|program| build_status(cl, program.raw()) == CL_BUILD_SUCCESS));
}
