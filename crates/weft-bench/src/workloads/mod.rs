//! The data and the host's reference for each file of `kernels/`.

mod imaging;
mod integers;
mod learning;
mod searching;
mod signals;
mod simulation;

use fastrand::Rng;
use weft_client::Cl;

use crate::workload::Workload;

pub struct Entry {
    pub name: &'static str,
    pub suite: &'static str,
    pub source: &'static str,
    pub make: fn(&mut Maker) -> Workload,
}

macro_rules! entries {
    ($($suite:literal { $($module:ident::$name:ident,)* })*) => {
        &[$($(Entry {
            name: stringify!($name),
            suite: $suite,
            source: include_str!(concat!("../../kernels/", stringify!($name), ".cl")),
            make: $module::$name,
        },)*)*]
    };
}

pub const ALL: &[Entry] = entries! {
    "regular" {
        simulation::black_scholes,
        simulation::heat_3d,
        simulation::lattice_boltzmann,
        simulation::neighbour_forces,
        learning::convolution,
        learning::softmax,
        learning::nearest_colour,
        imaging::bilateral,
        imaging::fog_rays,
        imaging::fft,
        integers::chacha,
        integers::bitonic_sort,
        integers::edit_distance,
        integers::hash_join,
    }
    "irregular" {
        simulation::orbit_calls,
        signals::vector_filter,
        signals::long_spectra,
        searching::decision_forest,
        searching::shortest_paths,
        searching::nearest_few,
        imaging::dilate_bytes,
        integers::wide_fractions,
        integers::packet_checksums,
        integers::account_totals,
    }
};

pub struct Maker<'a> {
    pub cl: &'a Cl,
    pub rng: Rng,
    pub scale: usize,
}

impl Maker<'_> {
    fn floats(&mut self, length: usize, least: f32, greatest: f32) -> Vec<f32> {
        (0..length).map(|_| least + (greatest - least) * self.rng.f32()).collect()
    }

    fn words(&mut self, length: usize) -> Vec<u32> {
        (0..length).map(|_| self.rng.u32(..)).collect()
    }

    fn bytes(&mut self, length: usize, values: std::ops::RangeInclusive<u8>) -> Vec<u8> {
        (0..length).map(|_| self.rng.u8(values.clone())).collect()
    }
}
