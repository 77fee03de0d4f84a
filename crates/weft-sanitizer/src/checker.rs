//! Answers the hooks of one worker, which runs one group at a time.

use std::ops::Range;
use std::{ptr, slice};

use weft_abi::launch::{CpuLaunch, CpuScratch, LOCAL_ALIGN};
use weft_abi::sanitizer::{Hooks, Space};
use weft_abi::target::CPU_SUB_GROUP_SIZE;

use crate::bounds::{Bounds, Violation};
use crate::race::{Moment, Record};
use crate::report::{Fault, show_id, show_place};
use crate::session::Session;
use crate::shadow::{Cell, ShadowView};

const LOCAL_MEM_FENCE: u32 = 1;
const GLOBAL_MEM_FENCE: u32 = 2;
const IMAGE_MEM_FENCE: u32 = 4;
/// How far below the caller a kernel's frames may reach.
const STACK_REACH: u64 = 1 << 20;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Aligned([u8; LOCAL_ALIGN]);

fn aligned_bytes(size: usize) -> Vec<Aligned> {
    vec![Aligned([0; LOCAL_ALIGN]); size.div_ceil(LOCAL_ALIGN)]
}

/// The arguments of [`Hooks::access`].
#[derive(Clone, Copy)]
struct Access {
    site: u32,
    item: u32,
    address: u64,
    size: u64,
    origin: u64,
    object: u32,
    value: *const u8,
}

#[repr(C)]
pub struct Checker<'a> {
    hooks: Hooks,
    session: &'a Session<'a>,
    bounds: Bounds,
    shadow: ShadowView<'a>,
    local_shadow: Vec<Cell>,
    /// Where faulty accesses go.
    sink: Vec<Aligned>,
    group: Group,
}

struct Group {
    number: u64,
    global: Moment,
    local: Moment,
    /// The barrier at which each work-item waits.
    waiting: Vec<Option<u32>>,
    /// The flags of those barriers, if any work-item waits.
    fences: Option<u32>,
    /// The work-items that have passed a barrier of their sub-group since the last one of the group.
    met_sub_group: Vec<bool>,
    /// Whether an atomic may have told the group that others' writes are done.
    has_acquired: bool,
}

impl Group {
    fn new(session: &Session, number: u64) -> Self {
        let groups = session.range.num_groups.iter().product();
        let size = session.group(number).iter().map(|(_, size)| *size as usize).product();
        Self {
            number,
            global: Moment::start(number, groups, false),
            local: Moment::start(number, groups, true),
            waiting: vec![None; size],
            fences: None,
            met_sub_group: vec![false; size],
            has_acquired: false,
        }
    }
}

impl<'a> Checker<'a> {
    /// # Safety
    /// `scratch` and `groups` are what the kernel's entry asks for.
    pub unsafe fn run(session: &'a Session<'a>, scratch: &CpuScratch, groups: Range<u64>) {
        let checks = &session.kernel.checks;
        let mut checker = Self {
            hooks: Hooks { access, arrive, resume, sub_group_barrier },
            session,
            bounds: Bounds::new(session.allocations.clone()),
            shadow: ShadowView::new(&session.shadow),
            local_shadow: Vec::new(),
            sink: aligned_bytes(checks.largest_access as usize + 1),
            group: Group::new(session, groups.start),
        };
        let span = |start: *mut u8, size| start as u64..start as u64 + size;
        let stack = &raw const checker as u64;
        checker.bounds.local = span(scratch.local, scratch.local_size);
        checker.bounds.private = [span(scratch.private, scratch.private_size), stack - STACK_REACH..stack];

        let (checker, hooks_offset) = (&raw mut checker, checks.hooks_offset as usize);
        let mut own_args = aligned_bytes(hooks_offset + size_of_val(&checker));
        let own_args = own_args.as_mut_ptr().cast::<u8>();
        let launch = CpuLaunch { range: session.range, environment: session.environment, args: own_args };
        // SAFETY: the block has room for the arguments and, aligned, the pointer. The checker is reached only through
        // that pointer from here on. The caller vouches for the rest.
        unsafe {
            own_args.copy_from(session.args.as_ptr(), session.args.len().min(hooks_offset));
            own_args.add(hooks_offset).cast::<*mut Self>().write(checker);
            for number in groups {
                (*checker).group = Group::new(session, number);
                (session.kernel.entry)(&launch, scratch, number, number + 1);
                (*checker).leave_barrier();
            }
        }
    }

    #[inline]
    fn access(&mut self, access: Access) -> u64 {
        let Access { address, size, origin, object, .. } = access;
        if size == 0 {
            return address;
        }
        match self.bounds.check(&self.session.extents[object as usize], origin, address, size) {
            Ok(Some(space @ (Space::Global | Space::Local))) if self.session.contested[object as usize] => {
                self.watch(access, space);
            }
            Ok(_) => {}
            Err(violation) => return self.divert(access, violation),
        }
        address
    }

    fn describe(&self, access: Access) -> String {
        let verb = if self.session.kernel.checks.sites[access.site as usize].writes { "writes" } else { "reads" };
        format!("It {verb} {} byte{}", access.size, if access.size == 1 { "" } else { "s" })
    }

    #[cold]
    fn divert(&mut self, access: Access, Violation { fault, object }: Violation) -> u64 {
        self.session.report(fault, access.site, self.group.number, access.item, || {
            let what = self.describe(access);
            let Some((range, space)) = object else {
                let how = if access.origin == 0 { "through a null pointer" } else { "where there is no memory" };
                return format!("{what} at address {:#x}, {how}.", access.address);
            };
            let (offset, size) = (access.address.wrapping_sub(range.start) as i64, range.end - range.start);
            let state =
                if fault == Fault::UseAfterFree { "has been freed".into() } else { format!("has {size} bytes") };
            format!("{what} at offset {offset} of {}, which {state}.", self.session.describe(access.object, space))
        });
        self.sink.fill(Aligned([0; LOCAL_ALIGN]));
        self.sink.as_mut_ptr() as u64
    }

    /// Compares a proper access with the earlier ones of its place, and notes it.
    #[inline]
    fn watch(&mut self, access: Access, space: Space) {
        let checks = &self.session.kernel.checks;
        let (site, shift) = (&checks.sites[access.site as usize], checks.granule.trailing_zeros());
        self.group.has_acquired |= site.acquires && checks.releases;
        let is_local = space == Space::Local;
        let moment = if is_local { self.group.local } else { self.group.global };
        let now = moment.record(access.item, access.site, site.writes, site.is_atomic);
        let start = if is_local { access.address.wrapping_sub(self.bounds.local.start) } else { access.address };
        let (end, last_byte) = (start + access.size, u64::from(checks.granule) - 1);

        if !site.writes {
            for granule in start >> shift..(end + last_byte) >> shift {
                if let Some(rival) = self.cell(is_local, granule).and_then(|cell| moment.read(cell, now)) {
                    self.race(access, space, moment, rival);
                }
            }
            return;
        }
        // A granule that is written in part is left out, as its other part may be another work-item's.
        let granules = (start + last_byte) >> shift..end >> shift;
        for granule in granules.clone() {
            let rivals = self.cell(is_local, granule).map_or([None; 2], |cell| moment.rivals_of_write(cell, now));
            for rival in rivals.into_iter().flatten() {
                self.race(access, space, moment, rival);
            }
        }
        if !access.value.is_null() {
            // SAFETY: the kernel is about to make this very copy. Making it first lets a worker that sees the record
            // see the bytes too.
            unsafe { ptr::copy(access.value, access.address as *mut u8, access.size as usize) };
        }
        for granule in granules {
            self.cell(is_local, granule).inspect(|cell| Moment::write(cell, now));
        }
    }

    #[inline]
    fn cell(&mut self, is_local: bool, granule: u64) -> Option<&Cell> {
        if !is_local {
            return self.shadow.cell(granule);
        }
        if granule as usize >= self.local_shadow.len() && granule < self.bounds.local.end - self.bounds.local.start {
            self.local_shadow.resize_with(granule as usize + 1, Cell::default);
        }
        self.local_shadow.get(granule as usize)
    }

    #[cold]
    fn race(&self, access: Access, space: Space, moment: Moment, rival: Record) {
        let (session, group) = (self.session, &self.group);
        let lanes = session.kernel.info.required_sub_group_size.unwrap_or(CPU_SUB_GROUP_SIZE);
        let in_sub_group = moment.is_in_group(rival) && rival.item() / lanes == access.item / lanes;
        // SAFETY: the access is within bounds, and a value has its size.
        let bytes = |at: *const u8| unsafe { slice::from_raw_parts(at, access.size as usize) };
        let repeats = || !access.value.is_null() && bytes(access.value) == bytes(access.address as *const u8);
        if group.has_acquired
            || in_sub_group && group.met_sub_group[access.item as usize]
            || rival.writes() && repeats()
        {
            return;
        }
        session.report(Fault::DataRace, access.site, group.number, access.item, || {
            let location = rival.site().and_then(|site| session.kernel.checks.sites[site as usize].location.as_ref());
            format!(
                "{} at offset {} of {}, which work-item {} {} at {}, {}.",
                self.describe(access),
                access.address.wrapping_sub(access.origin) as i64,
                session.describe(access.object, space),
                show_id(&session.global_id(moment.group_of(rival), rival.item())),
                if rival.writes() { "wrote" } else { "read" },
                show_place(location),
                match (moment.is_in_group(rival), space) {
                    (false, _) => "in another work-group",
                    (true, Space::Local) => "with no barrier(CLK_LOCAL_MEM_FENCE) between them",
                    (true, _) => "with no barrier(CLK_GLOBAL_MEM_FENCE) between them",
                },
            )
        });
    }

    /// Ends the barrier that work-items wait at, if any do.
    fn leave_barrier(&mut self) {
        let (session, group) = (self.session, &mut self.group);
        let Some(fences) = group.fences.take() else { return };
        if let Some((item, site)) = (0..).zip(&group.waiting).find_map(|(item, site)| Some((item, (*site)?)))
            && let Some((other, elsewhere)) = (0..).zip(&group.waiting).find(|(_, other)| **other != Some(site))
        {
            session.report(Fault::DivergentBarrier, site, group.number, item, || {
                let reached = group.waiting.iter().filter(|&&other| other == Some(site)).count();
                let place = |site: u32| show_place(session.kernel.checks.sites[site as usize].location.as_ref());
                format!(
                    "Only {reached} of the group's {} work-items reach it; work-item {} {}.",
                    group.waiting.len(),
                    show_id(&session.global_id(group.number, other)),
                    elsewhere.map_or("has returned".into(), |site| format!("waits at {}", place(site))),
                )
            });
        }
        group.waiting.fill(None);
        if fences & LOCAL_MEM_FENCE != 0 {
            group.local.pass_barrier();
        }
        if fences & (GLOBAL_MEM_FENCE | IMAGE_MEM_FENCE) != 0 {
            group.global.pass_barrier();
        }
        if fences & LOCAL_MEM_FENCE != 0 && fences & GLOBAL_MEM_FENCE != 0 {
            group.met_sub_group.fill(false);
        }
    }
}

/// # Safety
/// `hooks` is the pointer that [`Checker::run`] gave the running kernel.
unsafe fn checker<'a>(hooks: *mut Hooks) -> &'a mut Checker<'a> {
    // SAFETY: the hooks start a checker, which nothing else uses while one of them runs.
    unsafe { &mut *hooks.cast() }
}

unsafe extern "C" fn access(
    hooks: *mut Hooks,
    site: u32,
    item: u32,
    address: u64,
    size: u64,
    origin: u64,
    object: u32,
    value: *const u8,
) -> u64 {
    // SAFETY: the kernel passes on the pointer that it was given.
    unsafe { checker(hooks) }.access(Access { site, item, address, size, origin, object, value })
}

unsafe extern "C" fn arrive(hooks: *mut Hooks, site: u32, item: u32, fences: u32) {
    // SAFETY: the kernel passes on the pointer that it was given.
    let group = &mut unsafe { checker(hooks) }.group;
    group.waiting[item as usize] = Some(site);
    group.fences = Some(fences);
}

unsafe extern "C" fn resume(hooks: *mut Hooks, item: u32) {
    // SAFETY: the kernel passes on the pointer that it was given.
    let checker = unsafe { checker(hooks) };
    // The first to go on ends the barrier for all. When the others follow, it may be waiting at the next.
    if checker.group.waiting[item as usize].is_some() {
        checker.leave_barrier();
    }
}

unsafe extern "C" fn sub_group_barrier(hooks: *mut Hooks, item: u32) {
    // SAFETY: the kernel passes on the pointer that it was given.
    unsafe { checker(hooks) }.group.met_sub_group[item as usize] = true;
}
