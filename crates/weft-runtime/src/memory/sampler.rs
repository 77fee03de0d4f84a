//! Samplers.

use std::sync::Arc;

use crate::cl::*;

use crate::object::Header;
use crate::{Context, Result, ensure, object};

#[repr(C)]
pub struct Sampler {
    header: Header,
    context: Arc<Context>,
    state: SamplerState,
    /// As given, with the terminator, or empty.
    properties: Vec<cl_sampler_properties>,
}

object!(Sampler, "sampler", CL_INVALID_SAMPLER);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerState {
    pub normalized: cl_bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub mip_filter: cl_filter_mode,
    pub lod_min: f32,
    pub lod_max: f32,
}

impl Default for SamplerState {
    fn default() -> Self {
        let (filter, mip_filter) = (CL_FILTER_NEAREST, CL_FILTER_NEAREST);
        Self { normalized: CL_TRUE, addressing: CL_ADDRESS_CLAMP, filter, mip_filter, lod_min: 0.0, lod_max: f32::MAX }
    }
}

/// In the order of their `CLK_ADDRESS_*` values, which go up in steps of 2.
const ADDRESSING: [cl_addressing_mode; 5] =
    [CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT];

impl Sampler {
    pub fn new(context: Arc<Context>, state: SamplerState, properties: Vec<cl_sampler_properties>) -> Result<Self> {
        let SamplerState { normalized, addressing, filter, mip_filter, lod_min, lod_max } = state;
        ensure!(context.has_images(), CL_INVALID_OPERATION, "no device of the context has images");
        ensure!(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords must be CL_TRUE or CL_FALSE");
        ensure!(ADDRESSING.contains(&addressing), CL_INVALID_VALUE, "{addressing:#x} is not an addressing mode");
        for mode in [filter, mip_filter] {
            ensure!(
                matches!(mode, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
                CL_INVALID_VALUE,
                "{mode:#x} is not a filter"
            );
        }
        ensure!(!lod_min.is_nan() && !lod_max.is_nan(), CL_INVALID_VALUE, "a limit on the level of detail is NaN");
        Ok(Self { header: Header::new::<Self>(), context, state, properties })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn state(&self) -> SamplerState {
        self.state
    }

    pub fn properties(&self) -> &[cl_sampler_properties] {
        &self.properties
    }

    /// What a kernel argument holds: `sampler_bits` of `weft-builtins/cl/image/image.h`.
    pub fn bits(&self) -> u64 {
        const LOD_LIMIT: f32 = 32.0;
        let fixed_point = |lod: f32| (lod.clamp(0.0, LOD_LIMIT) * (1 << 18) as f32).round() as u64;
        let state = self.state;
        let addressing = ADDRESSING.iter().take_while(|&&mode| mode != state.addressing).count() as u64;
        let filter = if state.filter == CL_FILTER_LINEAR { 0x20 } else { 0x10 };
        let mip_filter = if state.mip_filter == CL_FILTER_LINEAR { 0x40 } else { 0 };
        let lod = fixed_point(state.lod_min) << 16 | fixed_point(LOD_LIMIT - state.lod_max) << 40;
        u64::from(state.normalized) | addressing << 1 | filter | mip_filter | lod
    }
}
