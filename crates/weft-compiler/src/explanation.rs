//! The vectoriser's remarks, as the driver knows them.

use weft_abi::explanation::{Explanation, Place, Remark, RemarkKind, When};
use weft_simd::{Irregular, Tile};

pub fn of(tile: Tile, remarks: Vec<weft_simd::Remark>) -> Explanation {
    let remarks = remarks.into_iter().map(convert).collect();
    Explanation { lanes: tile.lanes, dimension: tile.dim as u32, vectors: tile.vectors, remarks }
}

fn convert(remark: weft_simd::Remark) -> Remark {
    let plain = Irregular { when: weft_simd::When::Always, emulated: false };
    let (kind, Irregular { when, emulated }) = match remark.kind {
        weft_simd::RemarkKind::Gather(irregular) => (RemarkKind::Gather, irregular),
        weft_simd::RemarkKind::Scatter(irregular) => (RemarkKind::Scatter, irregular),
        weft_simd::RemarkKind::DivergentLoop => (RemarkKind::DivergentLoop, plain),
        weft_simd::RemarkKind::VectorLoop => (RemarkKind::VectorLoop, plain),
        weft_simd::RemarkKind::SerialCall => (RemarkKind::ScalarCall, plain),
        weft_simd::RemarkKind::SerialAccess => (RemarkKind::ScalarAccess, plain),
    };
    let when = match when {
        weft_simd::When::Always => When::Always,
        weft_simd::When::GuessFails => When::GuessFails,
        weft_simd::When::LanesOff => When::LanesOff,
    };
    Remark { place: remark.location.map(|(file, line, column)| Place { file, line, column }), kind, when, emulated }
}
