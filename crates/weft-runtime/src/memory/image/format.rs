//! Image formats: which are valid, which are supported, and how the host writes a colour in them.

// The sRGB orders are spelt so.
#![allow(non_upper_case_globals)]

use crate::cl::*;

use super::ImageType;
use crate::memory::Pattern;
use crate::{Result, ensure};

/// A pair that the specification allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

const PLAIN_TYPES: [cl_channel_type; 12] = [
    CL_UNORM_INT8,
    CL_SNORM_INT8,
    CL_SIGNED_INT8,
    CL_UNSIGNED_INT8,
    CL_UNORM_INT16,
    CL_SNORM_INT16,
    CL_SIGNED_INT16,
    CL_UNSIGNED_INT16,
    CL_SIGNED_INT32,
    CL_UNSIGNED_INT32,
    CL_HALF_FLOAT,
    CL_FLOAT,
];
const BYTE_TYPES: [cl_channel_type; 4] = [CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8];
const REAL_TYPES: [cl_channel_type; 6] =
    [CL_UNORM_INT8, CL_SNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT16, CL_HALF_FLOAT, CL_FLOAT];
const PACKED_RGB_TYPES: [cl_channel_type; 3] = [CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010];

/// Every device supports these, for every access: `weft-builtins/cl/image/format.cl` is their other half.
const SUPPORTED: [(&[cl_channel_order], &[cl_channel_type]); 8] = [
    (&[CL_RGBA, CL_R, CL_A, CL_RG, CL_RA], &PLAIN_TYPES),
    (&[CL_BGRA, CL_ARGB, CL_ABGR], &BYTE_TYPES),
    (&[CL_INTENSITY, CL_LUMINANCE], &REAL_TYPES),
    (&[CL_sRGBA, CL_sBGRA], &[CL_UNORM_INT8]),
    (&[CL_DEPTH], &[CL_UNORM_INT16, CL_FLOAT]),
    (&[CL_RGB], &PACKED_RGB_TYPES),
    (&[CL_RGBA], &[CL_UNORM_INT_101010_2]),
    (&[CL_ABGR], &[CL_UNORM_INT_2_101010_EXT]),
];

impl Format {
    pub fn new(order: cl_channel_order, data_type: cl_channel_type) -> Result<Self> {
        let valid = match data_type {
            CL_UNORM_INT_101010_2 => order == CL_RGBA,
            CL_UNORM_INT_2_101010_EXT => order == CL_ABGR,
            _ if PACKED_RGB_TYPES.contains(&data_type) => order == CL_RGB || order == CL_RGBx,
            _ => PLAIN_TYPES.contains(&data_type) && matches!(order, CL_R..=CL_DEPTH | CL_sRGB..=CL_ABGR),
        };
        ensure!(
            valid,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the channel order {order:#x} and the channel type {data_type:#x} do not make an image format"
        );
        Ok(Self { order, data_type })
    }

    /// The formats of images of `image_type`.
    pub fn supported(image_type: ImageType) -> impl Iterator<Item = Self> {
        let has_depth = matches!(image_type, ImageType::D2 | ImageType::D2Array);
        SUPPORTED
            .into_iter()
            .flat_map(|(orders, types)| {
                orders.iter().flat_map(move |&order| types.iter().map(move |&data_type| Self { order, data_type }))
            })
            .filter(move |format| has_depth || format.order != CL_DEPTH)
    }

    /// As in [`weft_abi::launch::ImageDescriptor::format`].
    pub fn bits(self) -> u32 {
        self.order << 16 | self.data_type
    }

    pub fn from_bits(bits: u32) -> Self {
        Self { order: bits >> 16, data_type: bits & 0xffff }
    }

    pub fn element_size(self) -> usize {
        self.fields().iter().map(|field| field.shift + field.bits).max().unwrap_or(8).next_power_of_two() as usize / 8
    }

    /// Whether an image in this format may be a view of one in `other`.
    pub(super) fn can_view(self, other: Self) -> bool {
        let linear = |order| match order {
            CL_sRGBA => CL_RGBA,
            CL_sBGRA => CL_BGRA,
            other => other,
        };
        self.data_type == other.data_type
            && (linear(self.order) == linear(other.order) || (self.order, other.order) == (CL_DEPTH, CL_R))
    }

    fn fields(self) -> smallvec::SmallVec<[Field; 4]> {
        let components: &[usize] = match self.order {
            CL_A => &[3],
            CL_RG | CL_Rx => &[0, 1],
            CL_RA => &[0, 3],
            CL_RGB | CL_RGx | CL_sRGB => &[0, 1, 2],
            CL_RGBA | CL_RGBx | CL_sRGBA | CL_sRGBx => &[0, 1, 2, 3],
            CL_BGRA | CL_sBGRA => &[2, 1, 0, 3],
            CL_ARGB => &[3, 0, 1, 2],
            CL_ABGR => &[3, 2, 1, 0],
            _ => &[0],
        };
        let in_a_row = |bits: u32| [(0, bits), (bits, bits), (2 * bits, bits), (3 * bits, bits)];
        let places: &[(u32, u32)] = match self.data_type {
            CL_UNORM_SHORT_565 => &[(11, 5), (5, 6), (0, 5)],
            CL_UNORM_SHORT_555 => &[(10, 5), (5, 5), (0, 5)],
            CL_UNORM_INT_101010 => &[(20, 10), (10, 10), (0, 10)],
            CL_UNORM_INT_101010_2 => &[(22, 10), (12, 10), (2, 10), (0, 2)],
            CL_UNORM_INT_2_101010_EXT => &[(30, 2), (20, 10), (10, 10), (0, 10)],
            CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => &in_a_row(32),
            other => &in_a_row(if BYTE_TYPES.contains(&other) { 8 } else { 16 }),
        };
        components.iter().zip(places).map(|(&component, &(shift, bits))| Field { component, shift, bits }).collect()
    }

    /// The texel for a colour: the bits of four floats, or four integers where the format holds integers.
    pub(super) fn encode(self, colour: [u32; 4]) -> Pattern {
        let mut texel = 0u128;
        for Field { component, shift, bits } in self.fields() {
            let (value, mask) = (colour[component], u32::MAX >> (32 - bits));
            let (real, high) = (f32::from_bits(value), (mask / 2) as i32);
            // Casting NaN gives 0, as the conversion rules ask.
            let stored = match self.data_type {
                CL_FLOAT => value,
                CL_HALF_FLOAT => half::f16::from_f32(real).to_bits().into(),
                CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => (value as i32).clamp(!high, high) as u32,
                CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => value.min(mask),
                CL_SNORM_INT8 | CL_SNORM_INT16 => (real.clamp(-1.0, 1.0) * high as f32).round_ties_even() as i32 as u32,
                _ if matches!(self.order, CL_sRGBA | CL_sBGRA) && component < 3 => {
                    (linear_to_srgb(real.clamp(0.0, 1.0).into()) * 255.0).round() as u32
                }
                _ => (real.clamp(0.0, 1.0) * mask as f32).round_ties_even() as u32,
            };
            texel |= u128::from(stored & mask) << shift;
        }
        Pattern::new(&texel.to_le_bytes()[..self.element_size()])
    }
}

/// Where one component of an RGBA colour lies in a texel.
struct Field {
    component: usize,
    shift: u32,
    bits: u32,
}

fn linear_to_srgb(value: f64) -> f64 {
    if value < 0.0031308 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
