//! Program binaries.

use super::{compile, link, stored, storing};
use crate::prelude::*;

tests! {
    Host: reloads_an_executable, reloads_an_object, refuses_a_damaged_binary;
}

fn binary_of(program: &Program) -> Vec<u8> {
    let mut binary = vec![0; info!(usize, clGetProgramInfo(program.raw(), CL_PROGRAM_BINARY_SIZES))];
    let mut places = [binary.as_mut_ptr()];
    call!(clGetProgramInfo(program.raw(), CL_PROGRAM_BINARIES, 8, places.as_mut_ptr().cast(), null_mut()));
    binary
}

pub(super) fn load(cl: &Cl, binary: &[u8]) -> Result<Program, Status> {
    let (context, device, mut status) = (cl.context.raw(), cl.device.raw(), 1);
    let program =
        try_create!(clCreateProgramWithBinary(context, 1, &device, &binary.len(), &mut binary.as_ptr(), &mut status));
    assert_eq!(Status(status).result().err(), program.err());
    program.map(Program::own)
}

fn reloads_an_executable(cl: &Cl) {
    let binary = binary_of(&cl.build(&storing("N"), "-D N=31"));
    let program = load(cl, &binary).unwrap();
    assert_eq!(binary_of(&program), binary);
    program.build(cl.device, "").unwrap();
    assert_eq!(stored(cl, &program), 31);
}

fn reloads_an_object(cl: &Cl) {
    let object = load(cl, &binary_of(&compile(cl, &storing(32)))).unwrap();
    assert_eq!(stored(cl, &link(cl, &[&object], c"").unwrap()), 32);
}

fn refuses_a_damaged_binary(cl: &Cl) {
    cl.require_weft();
    let whole = binary_of(&cl.build(&storing(1), ""));
    for place in [1, 9, 13, 20, whole.len() / 2, whole.len() - 1] {
        let mut flipped = whole.clone();
        flipped[place] ^= 4;
        for damaged in [&flipped, &whole[..place]] {
            assert_eq!(load(cl, damaged).err(), Some(Status(CL_INVALID_BINARY)));
        }
    }
}
