//! The vectoriser's remarks, as the driver knows them.

use weft_abi::explanation::{Explanation, Place, Remark, RemarkKind};
use weft_simd::Tile;

pub fn of(tile: Tile, remarks: Vec<weft_simd::Remark>) -> Explanation {
    let remark = |remark: weft_simd::Remark| Remark {
        place: remark.location.map(|(file, line, column)| Place { file, line, column }),
        kind: match remark.kind {
            weft_simd::RemarkKind::Gather => RemarkKind::Gather,
            weft_simd::RemarkKind::Scatter => RemarkKind::Scatter,
            weft_simd::RemarkKind::DivergentLoop => RemarkKind::DivergentLoop,
            weft_simd::RemarkKind::SerialCall => RemarkKind::ScalarCall,
            weft_simd::RemarkKind::SerialAccess => RemarkKind::ScalarAccess,
        },
    };
    let remarks = remarks.into_iter().map(remark).collect();
    Explanation { lanes: tile.lanes, dimension: tile.dim as u32, vectors: tile.vectors, remarks }
}
