//! Tells `weft explain` what the vectoriser decided.

use weft_abi::explanation::{Explanation, Place, Remark, RemarkKind};
use weft_simd::BoxFunction;

use super::geometry::Boxes;

pub fn of(run: &BoxFunction, boxes: Boxes) -> Explanation {
    Explanation {
        lanes: run.tile.lanes,
        dimension: (boxes != Boxes::Linear).then_some(run.tile.dim as u32),
        remarks: run.remarks.iter().map(remark).collect(),
    }
}

fn remark(found: &weft_simd::Remark) -> Remark {
    let kind = match found.kind {
        weft_simd::RemarkKind::Gather => RemarkKind::Gather,
        weft_simd::RemarkKind::Scatter => RemarkKind::Scatter,
        weft_simd::RemarkKind::DivergentLoop => RemarkKind::DivergentLoop,
        weft_simd::RemarkKind::SerialAccess => RemarkKind::ScalarAtomic,
        weft_simd::RemarkKind::SerialCall => RemarkKind::ScalarCall,
    };
    Remark { place: found.location.clone().map(|(file, line, column)| Place { file, line, column }), kind }
}
