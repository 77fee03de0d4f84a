//! Samplers.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Sampler, SamplerState};
use weft_runtime::object::Object;
use weft_runtime::{Context, Result, fail};

use crate::ffi::{Handle, In, InfoOut, Out, Properties};

entry_points! {
    clCreateSampler => create_sampler,
    clCreateSamplerWithProperties => create_sampler_with_properties,
    clRetainSampler => Handle::<Sampler>::retain,
    clReleaseSampler => Handle::<Sampler>::release,
    clGetSamplerInfo => get_info,
}

fn create_sampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Arc<Sampler>> {
    let state = SamplerState { normalized, addressing, filter, ..SamplerState::default() };
    Sampler::new(context.get()?, state, Vec::new()).map(Arc::new)
}

fn create_sampler_with_properties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Arc<Sampler>> {
    let context = context.get()?;
    let properties = Properties::read(properties, CL_INVALID_VALUE)?;
    let mut state = SamplerState::default();
    for (name, value) in properties.pairs() {
        // No name or mode has all bits set, so one that is too wide is refused like any unknown one.
        let [word, mode] = [name, value].map(|wide| cl_uint::try_from(wide).unwrap_or(cl_uint::MAX));
        match word {
            CL_SAMPLER_NORMALIZED_COORDS => state.normalized = mode,
            CL_SAMPLER_ADDRESSING_MODE => state.addressing = mode,
            CL_SAMPLER_FILTER_MODE => state.filter = mode,
            CL_SAMPLER_MIP_FILTER_MODE => state.mip_filter = mode,
            CL_SAMPLER_LOD_MIN => state.lod_min = f32::from_bits(value as u32),
            CL_SAMPLER_LOD_MAX => state.lod_max = f32::from_bits(value as u32),
            _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a property of samplers"),
        }
    }
    Sampler::new(context, state, properties.into_list()).map(Arc::new)
}

fn get_info(
    sampler: Handle<Sampler>,
    name: cl_sampler_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let sampler = sampler.get()?;
    let state = sampler.state();
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_SAMPLER_REFERENCE_COUNT: cl_uint = sampler.header().references(),
        CL_SAMPLER_CONTEXT: &Arc<Context> = sampler.context(),
        CL_SAMPLER_NORMALIZED_COORDS: cl_bool = state.normalized,
        CL_SAMPLER_ADDRESSING_MODE: cl_addressing_mode = state.addressing,
        CL_SAMPLER_FILTER_MODE: cl_filter_mode = state.filter,
        CL_SAMPLER_MIP_FILTER_MODE: cl_filter_mode = state.mip_filter,
        CL_SAMPLER_LOD_MIN: f32 = state.lod_min,
        CL_SAMPLER_LOD_MAX: f32 = state.lod_max,
        CL_SAMPLER_PROPERTIES: &[cl_sampler_properties] = sampler.properties(),
    })
}
