//! An NDRange as the application gives it, and its checks.

use weft_abi::launch::Range;
use weft_abi::program::KernelInfo;

use super::GroupLimits;
use super::local_size::{self, Question};
use crate::{Device, Result, ensure};

/// Dimensions past `dimensions` have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// From 1 to 3.
    pub dimensions: usize,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl Grid {
    /// One work-item.
    pub const TASK: Self = Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };

    /// `None` if there are no work-items.
    pub(super) fn resolve(self, info: &KernelInfo, device: &Device) -> Result<Option<Range>> {
        let Self { dimensions, offset, global, local } = self;
        let fits = (0..3).all(|d| offset[d].checked_add(global[d]).is_some());
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "global_work_offset plus global_work_size does not fit a size_t");
        if global.contains(&0) {
            return Ok(None);
        }
        check_sub_group_size(info, device)?;
        let limits = GroupLimits::of(info, device);
        let by_sub_groups = || info.required_sub_groups.map(|count| [u64::from(count) * limits.sub_group_size, 1, 1]);
        let local = match local.or(info.required_local_size.map(|size| size.map(u64::from))).or_else(by_sub_groups) {
            Some(local) => self.check_local(local, &limits, device)?,
            None => self.choose_local(&limits, device),
        };
        let num_groups = [0, 1, 2].map(|d| if global[d] <= local[d] { 1 } else { global[d].div_ceil(local[d]) });
        let countable = num_groups.into_iter().try_fold(1, u64::checked_mul).is_some();
        ensure!(countable, CL_INVALID_GLOBAL_WORK_SIZE, "the number of work-groups does not fit a size_t");
        let work_dim = dimensions as u64;
        Ok(Some(Range { work_dim, global_offset: offset, global_size: global, local_size: local, num_groups }))
    }

    fn check_local(&self, local: [u64; 3], limits: &GroupLimits, device: &Device) -> Result<[u64; 3]> {
        let GroupLimits { info, max_size, .. } = *limits;
        let (name, shown) = (&info.name, &local[..self.dimensions]);
        if let Some(required) = info.required_local_size {
            ensure!(
                local == required.map(u64::from),
                CL_INVALID_WORK_GROUP_SIZE,
                "local_work_size is {shown:?}, but kernel {name} requires {required:?}"
            );
        }
        ensure!(
            (1..=max_size).contains(&local.into_iter().fold(1, u64::saturating_mul)),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size is {shown:?}, but a group of kernel {name} has from 1 to {max_size} work-items"
        );
        if let Some(count) = info.required_sub_groups {
            ensure!(
                limits.sub_groups(local.into_iter().product()) == count.into(),
                CL_INVALID_WORK_GROUP_SIZE,
                "local_work_size {shown:?} does not give the {count} sub-groups that kernel {name} requires"
            );
        }
        let max_sizes = device.info().max_work_item_sizes;
        ensure!(
            (0..3).all(|d| local[d] <= max_sizes[d] as u64),
            CL_INVALID_WORK_ITEM_SIZE,
            "local_work_size is {shown:?}, over the device's limits of {max_sizes:?}"
        );
        ensure!(
            !info.checks_local_size || (0..self.dimensions).all(|d| self.global[d].is_multiple_of(local[d])),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size {shown:?} does not divide global_work_size {:?}, as it must before OpenCL C 2.0 and \
             under -cl-uniform-work-group-size",
            &self.global[..self.dimensions]
        );
        Ok(local)
    }

    fn choose_local(&self, limits: &GroupLimits, device: &Device) -> [u64; 3] {
        let shape = device.backend().code().group_shape();
        let info = limits.info;
        // Kernels that share local memory but leave the size open are written for the groups that GPUs choose.
        let max_size = if info.uses.work_group { limits.max_size.min(256) } else { limits.max_size };
        local_size::choose(Question {
            global: self.global,
            shape,
            compute_units: device.compute_units().into(),
            max_size,
            max_sizes: device.info().max_work_item_sizes.map(|size| size as u64),
            uniform: info.uses.grouping,
        })
    }
}

/// A size that the device lacks fails only the kernel that requires it, and only here: programs create all their
/// kernels, and then launch those that suit the device.
fn check_sub_group_size(info: &KernelInfo, device: &Device) -> Result<()> {
    let Some(size) = info.required_sub_group_size else { return Ok(()) };
    let (name, sizes) = (&info.name, &device.info().sub_group_sizes);
    ensure!(
        sizes.contains(&(size as usize)),
        CL_INVALID_WORK_GROUP_SIZE,
        "kernel {name} requires sub-groups of {size}, but the device's sizes are {sizes:?}"
    );
    Ok(())
}
