//! The vectoriser's remarks, as the driver knows them.

use weft_abi::explanation::{Place, Remark, RemarkKind, When};
use weft_simd::Irregular;

pub fn convert(remark: weft_simd::Remark) -> Remark {
    let plain = Irregular { when: weft_simd::When::Always, emulated: false };
    let (kind, Irregular { when, emulated }) = match remark.kind {
        weft_simd::RemarkKind::Gather(irregular) => (RemarkKind::Gather, irregular),
        weft_simd::RemarkKind::Scatter(irregular) => (RemarkKind::Scatter, irregular),
        weft_simd::RemarkKind::DivergentLoop => (RemarkKind::DivergentLoop, plain),
        weft_simd::RemarkKind::VectorLoop => (RemarkKind::VectorLoop, plain),
        weft_simd::RemarkKind::SerialCall => (RemarkKind::ScalarCall, plain),
        weft_simd::RemarkKind::SerialAccess => (RemarkKind::ScalarAccess, plain),
        weft_simd::RemarkKind::SerialOperation => (RemarkKind::ScalarOperation, plain),
    };
    let when = match when {
        weft_simd::When::Always => When::Always,
        weft_simd::When::GuessFails => When::GuessFails,
        weft_simd::When::LanesOff => When::LanesOff,
    };
    let place = remark.location.map(|(file, line, column)| Place { file, line, column });
    Remark { when, emulated, ..Remark::new(place, kind) }
}
