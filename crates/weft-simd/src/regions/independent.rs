//! A state machine for each tile.
//!
//! Each round runs every tile up to its next wait. Tiles at a barrier stay there until a round passes in which none
//! yielded, for then all have arrived or returned.

use weft_ir::edit;
use weft_llvm::{Builder, Type, Value};

use super::Resume;
use super::walk::{Space, Walk};

/// The state of a tile that has returned. That of a tile at `resumes[i]` is `i + 1`.
const FINISHED: i32 = -1;

/// `state` is the offset of an `i32` in each tile's private memory.
pub fn emit(function: Value, space: &Space, resumes: &[Resume], state: u64) {
    let body = function.blocks();
    let build = Builder::at_end(edit::prepend_entry(function));
    let [unfinished, yielded] = [(); 2].map(|()| build.alloca(Type::i1()));
    let [round, held, returned, done] = [(); 4].map(|()| function.append_block(""));
    let entry = build.br(round).block();

    build.seek_end(round);
    let first_round = build.phi(Type::i1(), &[(Value::bool(true), entry)]);
    let hold = build.phi(Type::i1(), &[(Value::bool(false), entry)]);
    build.store(Value::bool(false), unfinished);
    build.store(Value::bool(false), yielded);
    let walk = Walk::open(space, &build);
    let state = build.offset(walk.private, Value::i64(state as i64));
    let current = build.select(first_round, Value::i32(0), build.load(Type::i32(), state));
    let dispatch = build.switch(current, done, &[(Value::i32(0), body[0])]);

    for (resume, number) in resumes.iter().zip(1..) {
        for end in resume.block.predecessors().into_iter().filter_map(|block| block.terminator()) {
            let build = Builder::before(end);
            build.store(Value::i32(number), state);
            if !resume.is_barrier {
                build.store(Value::bool(true), yielded);
            }
            end.set_successor(0, held);
        }
        let gate = function.append_block("");
        dispatch.add_case(Value::i32(number), gate);
        Builder::at_end(gate).cond_br(if resume.is_barrier { hold } else { Value::bool(false) }, held, resume.block);
    }
    edit::redirect_returns(&body, returned);
    walk.enter(&body);

    build.seek_end(held);
    build.store(Value::bool(true), unfinished);
    build.br(done);
    build.seek_end(returned);
    build.store(Value::i32(FINISHED), state);
    build.br(done);
    build.seek_end(done);
    walk.close(&build);

    first_round.add_incoming(Value::bool(false), build.block());
    hold.add_incoming(build.load(Type::i1(), yielded), build.block());
    let end = function.append_block("");
    build.cond_br(build.load(Type::i1(), unfinished), round, end);
    Builder::at_end(end).ret(None);
}
