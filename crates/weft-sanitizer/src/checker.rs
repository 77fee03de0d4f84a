//! Answers the hooks of one worker, which runs one group at a time.

use std::ops::Range;
use std::{ptr, slice};

use weft_abi::launch::{CpuLaunch, CpuScratch, LOCAL_ALIGN};
use weft_abi::sanitizer::{Hooks, Space};

use crate::bounds::{Bounds, Extent, Violation};
use crate::group::Group;
use crate::history::Cell;
use crate::race::{Agent, Record};
use crate::report::{Fault, show_id, show_place};
use crate::session::Session;
use crate::shadow::ShadowView;

/// How far below the caller a kernel's frames may reach.
const STACK_REACH: u64 = 1 << 20;
/// A longer list of events is a negative count, or names some twice.
const MAX_AWAITED: u32 = crate::race::AGENTS;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Aligned([u8; LOCAL_ALIGN]);

fn aligned_bytes(size: usize) -> Vec<Aligned> {
    vec![Aligned([0; LOCAL_ALIGN]); size.div_ceil(LOCAL_ALIGN)]
}

/// The arguments of [`Hooks::access`]. Only that hook makes one.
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
    /// For plain accesses, and for atomic ones.
    cells: [Cells<'a>; 2],
    /// Where faulty accesses go.
    sink: Vec<Aligned>,
    group: Group<'a>,
}

/// A worker's way to the cells of one kind of access.
struct Cells<'a> {
    global: ShadowView<'a>,
    local: Vec<Cell>,
}

impl Cells<'_> {
    /// A granule of local memory counts from its start.
    #[inline]
    fn get(&mut self, space: Space, granule: u64) -> Option<&Cell> {
        if space != Space::Local {
            return self.global.cell(granule);
        }
        if granule as usize >= self.local.len() {
            self.local.resize_with(granule as usize + 1, Cell::default);
        }
        self.local.get(granule as usize)
    }
}

impl<'a> Checker<'a> {
    /// # Safety
    /// `scratch` and `groups` are what the kernel's entry asks for.
    pub unsafe fn run(session: &'a Session<'a>, scratch: &CpuScratch, groups: Range<u64>) {
        let checks = &session.kernel.checks;
        let mut checker = Self {
            hooks: Hooks { access, arrive, resume, sub_group_barrier, fence, begin_copy, end_copy, wait_for_copies },
            session,
            bounds: Bounds::new(session.allocations.clone()),
            cells: session
                .shadows
                .each_ref()
                .map(|shadow| Cells { global: ShadowView::new(shadow), local: Vec::new() }),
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
                (*checker).group.leave_barrier();
            }
        }
    }

    /// # Safety
    /// The kernel is about to make this access, and a value has its size.
    #[inline]
    unsafe fn access(&mut self, access: Access) -> u64 {
        let Access { address, size, origin, object, .. } = access;
        if size == 0 {
            return address;
        }
        match self.bounds.check(&self.session.extents[object as usize], origin, address, size) {
            Ok(Some(space @ (Space::Global | Space::Local))) if self.session.contested[object as usize] => {
                // SAFETY: the access is within bounds.
                unsafe { self.watch(access, space) };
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
    ///
    /// # Safety
    /// As for [`Self::access`], and the access is within bounds.
    #[inline]
    unsafe fn watch(&mut self, access: Access, space: Space) {
        let (group, item) = (&mut self.group, access.item);
        let site = &self.session.kernel.checks.sites[access.site as usize];
        let mut is_atomic = site.is_atomic;
        if let Some(handoffs) = &mut group.handoffs {
            handoffs.settle(item);
            is_atomic |= site.is_volatile && handoffs.has_fenced(item);
        }
        let agent = group.copies.current(item).map_or(Agent::Item(item), Agent::Copy);
        let now = group.clock.record(agent, access.site, site.writes, is_atomic);

        let granules = self.granules(access, space, site.writes);
        for granule in granules.clone() {
            self.compare(access, space, granule, now, false);
            if !is_atomic && self.session.has_atomics {
                self.compare(access, space, granule, now, true);
            }
        }
        if !access.value.is_null() && !is_atomic {
            // SAFETY: the kernel is about to make this very copy. Making it first lets a worker that sees the record
            // see the bytes too.
            unsafe { ptr::copy(access.value, access.address as *mut u8, access.size as usize) };
        }
        let group = &mut self.group;
        for granule in granules {
            self.cells[usize::from(is_atomic)].get(space, granule).inspect(|cell| cell.note(now, &group.clock, space));
        }
        if let Some(handoffs) = group.handoffs.as_mut().filter(|_| is_atomic) {
            handoffs.atomic(item, site, (access.address, space), group.met_sub_group[item as usize], &mut group.clock);
        }
    }

    #[inline]
    fn granules(&self, access: Access, space: Space, writes: bool) -> Range<u64> {
        let granule = self.session.kernel.checks.granule;
        let (shift, last_byte) = (granule.trailing_zeros(), u64::from(granule) - 1);
        let start = match space {
            Space::Local if self.bounds.local.contains(&access.address) => access.address - self.bounds.local.start,
            Space::Local => return 0..0,
            _ => access.address,
        };
        let end = start + access.size;
        // A granule that is written in part is left out, as its other part may be another work-item's.
        if writes { (start + last_byte) >> shift..end >> shift } else { start >> shift..(end + last_byte) >> shift }
    }

    /// Reports the races of `now` with the plain or the atomic accesses of one granule.
    #[inline]
    fn compare(&mut self, access: Access, space: Space, granule: u64, now: Record, with_atomics: bool) {
        let cell = self.cells[usize::from(with_atomics)].get(space, granule);
        for earlier in cell.map_or([None; 2], |cell| cell.conflicts(now)).into_iter().flatten() {
            if self.group.may_race(earlier, now, space) {
                self.race(access, space, earlier);
            }
        }
    }

    #[cold]
    fn race(&self, access: Access, space: Space, rival: Record) {
        let (session, group) = (self.session, &self.group);
        // SAFETY: the access is within bounds, and a value has its size.
        let bytes = |at: *const u8| unsafe { slice::from_raw_parts(at, access.size as usize) };
        let repeats = || !access.value.is_null() && bytes(access.value) == bytes(access.address as *const u8);
        if rival.writes() && !rival.is_atomic() && repeats() || group.is_ordered(rival, access.item) {
            return;
        }
        session.report(Fault::DataRace, access.site, group.number, access.item, || {
            let location = rival.site().and_then(|site| session.kernel.checks.sites[site as usize].location.as_ref());
            let who = match rival.agent() {
                Agent::Item(item) => {
                    format!("work-item {}", show_id(&session.global_id(group.clock.group_of(rival), item)))
                }
                Agent::Copy(_) => "an asynchronous copy".into(),
            };
            let missing = match space {
                _ if !group.clock.is_in_group(rival) => "in another work-group",
                _ if group.is_pending_copy(rival) => "with no wait_group_events for it between them",
                Space::Local => "with no barrier(CLK_LOCAL_MEM_FENCE) between them",
                _ => "with no barrier(CLK_GLOBAL_MEM_FENCE) between them",
            };
            format!(
                "{} at offset {} of {}, which {who} {} at {}, {missing}.",
                self.describe(access),
                access.address.wrapping_sub(access.origin) as i64,
                session.describe(access.object, space),
                if rival.writes() { "wrote" } else { "read" },
                show_place(location),
            )
        });
    }

    fn wait_for_copies(&mut self, count: u32, events: u64) {
        let size = size_of::<u64>() as u64;
        for address in (0..u64::from(count.min(MAX_AWAITED))).map(|index| events.wrapping_add(index * size)) {
            let is_readable = self.bounds.check(&Extent::Unknown, events, address, size).is_ok();
            // SAFETY: the bounds have just been checked.
            self.group.copies.wait(if is_readable { unsafe { (address as *const u64).read_unaligned() } } else { 0 });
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
    // SAFETY: the kernel passes on the pointer that it was given, and describes its next access.
    unsafe { checker(hooks).access(Access { site, item, address, size, origin, object, value }) }
}

unsafe extern "C" fn arrive(hooks: *mut Hooks, site: u32, item: u32, fences: u32) {
    // SAFETY: the kernel passes on the pointer that it was given.
    unsafe { checker(hooks) }.group.arrive(item, site, fences);
}

unsafe extern "C" fn resume(hooks: *mut Hooks, item: u32) {
    // SAFETY: as above.
    unsafe { checker(hooks) }.group.resume(item);
}

unsafe extern "C" fn sub_group_barrier(hooks: *mut Hooks, item: u32) {
    // SAFETY: as above.
    unsafe { checker(hooks) }.group.pass_sub_group_barrier(item);
}

unsafe extern "C" fn fence(hooks: *mut Hooks, item: u32) {
    // SAFETY: as above.
    let Group { handoffs, clock, .. } = &mut unsafe { checker(hooks) }.group;
    handoffs.iter_mut().for_each(|handoffs| handoffs.fence(item, clock));
}

unsafe extern "C" fn begin_copy(hooks: *mut Hooks, item: u32, event: u64) -> u64 {
    // SAFETY: as above.
    let Group { copies, clock, .. } = &mut unsafe { checker(hooks) }.group;
    copies.begin(item, event, clock.now()).into()
}

unsafe extern "C" fn end_copy(hooks: *mut Hooks, item: u32) {
    // SAFETY: as above.
    unsafe { checker(hooks) }.group.copies.end(item);
}

unsafe extern "C" fn wait_for_copies(hooks: *mut Hooks, _item: u32, count: u32, events: u64) {
    // SAFETY: as above.
    unsafe { checker(hooks) }.wait_for_copies(count, events);
}
