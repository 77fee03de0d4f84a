//! Sorts elements between memory's order and one vector for each member.

use weft_llvm::{Builder, Value};

fn length(vector: Value) -> i32 {
    vector.ty().count() as i32
}

pub fn reverse(build: &Builder, vector: Value) -> Value {
    build.shuffle(vector, vector.ty().poison(), (0..length(vector)).rev())
}

/// The same elements in vectors of `size`. Both lengths are powers of two.
pub fn rechunk(build: &Builder, mut vectors: Vec<Value>, size: u32) -> Vec<Value> {
    let size = size as i32;
    while length(vectors[0]) < size {
        vectors = vectors.chunks(2).map(|pair| build.shuffle(pair[0], pair[1], 0..2 * length(pair[0]))).collect();
    }
    if length(vectors[0]) == size {
        return vectors;
    }
    let pieces = |vector: Value| {
        (0..length(vector) / size)
            .map(move |at| build.shuffle(vector, vector.ty().poison(), at * size..(at + 1) * size))
    };
    vectors.into_iter().flat_map(pieces).collect()
}

/// A vector whose element `i` is element `source(i).1` of vector `source(i).0`.
fn collect(build: &Builder, vectors: &[Value], source: impl Fn(i32) -> (i32, i32)) -> Value {
    let size = length(vectors[0]);
    vectors.iter().zip(0..).fold(vectors[0].ty().poison(), |so_far, (&vector, number)| {
        let pick = |at| if source(at).0 == number { size + source(at).1 } else { at };
        if (0..size).any(|at| source(at).0 == number) {
            build.shuffle(so_far, vector, (0..size).map(pick))
        } else {
            so_far
        }
    })
}

/// Transposes each square that `n` vectors form in blocks of `n` elements, a power of two.
///
/// With blocks of 128 bits, no element leaves its part of the register, which x86 does in one cheap instruction.
pub fn transpose_blocks(build: &Builder, vectors: &[Value]) -> Vec<Value> {
    let (count, size) = (vectors.len(), length(vectors[0]));
    let block = count as i32;
    (0..count.ilog2()).fold(vectors.to_vec(), |vectors, _| {
        let zip = |at: usize, half: i32| {
            let source = |to: i32| to / block * block + half * block / 2 + to % block / 2 + to % 2 * size;
            build.shuffle(vectors[at], vectors[at + count / 2], (0..size).map(source))
        };
        (0..count / 2).flat_map(|at| [zip(at, 0), zip(at, 1)]).collect()
    })
}

/// From `n` vectors of memory to the `n` members, each of which has every `n`th element.
pub fn deinterleave(build: &Builder, chunks: &[Value]) -> Vec<Value> {
    let (count, size) = (chunks.len() as i32, length(chunks[0]));
    if count == 1 {
        return chunks.to_vec();
    }
    if count % 2 == 1 {
        let member =
            |member| collect(build, chunks, |lane| ((lane * count + member) / size, (lane * count + member) % size));
        return (0..count).map(member).collect();
    }
    let [even, odd] = [0, 1].map(|start| {
        let half: Vec<_> =
            chunks.chunks(2).map(|pair| build.shuffle(pair[0], pair[1], (0..size).map(|at| 2 * at + start))).collect();
        deinterleave(build, &half)
    });
    even.into_iter().zip(odd).flat_map(|(even, odd)| [even, odd]).collect()
}

/// The inverse of [`deinterleave`].
pub fn interleave(build: &Builder, members: &[Value]) -> Vec<Value> {
    let (count, size) = (members.len() as i32, length(members[0]));
    if count == 1 {
        return members.to_vec();
    }
    if count % 2 == 1 {
        let chunk = |chunk| collect(build, members, |at| ((chunk * size + at) % count, (chunk * size + at) / count));
        return (0..count).map(chunk).collect();
    }
    let [even, odd] =
        [0, 1].map(|start| interleave(build, &members.iter().copied().skip(start).step_by(2).collect::<Vec<_>>()));
    let zip =
        |(even, odd), half: i32| build.shuffle(even, odd, (0..size).map(|at| half * size / 2 + at / 2 + at % 2 * size));
    even.into_iter().zip(odd).flat_map(|pair| [zip(pair, 0), zip(pair, 1)]).collect()
}
