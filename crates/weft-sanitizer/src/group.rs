//! The synchronisation of the group that a worker is running.

use weft_abi::sanitizer::Space;
use weft_abi::target::CPU_SUB_GROUP_SIZE;

use crate::copies::Copies;
use crate::handoff::GroupHandoffs;
use crate::race::{Agent, Clock, Record};
use crate::report::{Fault, show_id, show_place};
use crate::session::Session;

const LOCAL_MEM_FENCE: u32 = 1;
const GLOBAL_MEM_FENCE: u32 = 2;
const IMAGE_MEM_FENCE: u32 = 4;

pub struct Group<'a> {
    session: &'a Session<'a>,
    pub number: u64,
    pub clock: Clock,
    pub copies: Copies,
    /// `None` in a kernel that cannot both release and acquire.
    pub handoffs: Option<GroupHandoffs<'a>>,
    /// The barrier at which each work-item waits.
    waiting: Vec<Option<u32>>,
    /// The flags of those barriers, if any work-item waits.
    fences: Option<u32>,
    /// The work-items that have passed a barrier of their sub-group since the last one of the group.
    pub met_sub_group: Vec<bool>,
}

impl<'a> Group<'a> {
    pub fn new(session: &'a Session<'a>, number: u64) -> Self {
        let size = session.group(number).iter().map(|(_, size)| *size as usize).product();
        Self {
            session,
            number,
            clock: Clock::start(number, session.range.num_groups.iter().product()),
            copies: Copies::default(),
            handoffs: session.handoffs.as_ref().map(|launch| GroupHandoffs::new(launch, number, size)),
            waiting: vec![None; size],
            fences: None,
            met_sub_group: vec![false; size],
        }
    }

    fn sub_group_size(&self) -> u32 {
        self.session.kernel.info.required_sub_group_size.unwrap_or(CPU_SUB_GROUP_SIZE)
    }

    /// A quick test that most pairs of accesses fail. [`Self::is_ordered`] has the last word on the others.
    #[inline]
    pub fn may_race(&self, earlier: Record, now: Record, space: Space) -> bool {
        self.clock.is_concurrent(earlier, space) && !self.clock.is_same_item(earlier, now)
            || !now.is_by_copy() && self.is_pending_copy(earlier)
    }

    /// Whether `record` is of a copy that this group has not waited for. No barrier orders that.
    #[inline]
    pub fn is_pending_copy(&self, record: Record) -> bool {
        matches!(record.agent(), Agent::Copy(event)
            if self.clock.is_in_group(record) && self.copies.is_pending(event, self.clock.time_of(record)))
    }

    /// Whether something other than the group's barriers may order `earlier` before what `item` does now.
    pub fn is_ordered(&self, earlier: Record, item: u32) -> bool {
        let lanes = self.sub_group_size();
        let met = |other: u32| other / lanes == item / lanes && self.met_sub_group[item as usize];
        match earlier.agent() {
            _ if self.is_pending_copy(earlier) => false,
            Agent::Item(other) if self.clock.is_in_group(earlier) && (self.waiting.len() == 1 || met(other)) => true,
            _ => self.handoffs.as_ref().is_some_and(|handoffs| handoffs.orders(earlier, item, &self.clock)),
        }
    }

    pub fn pass_sub_group_barrier(&mut self, item: u32) {
        let lanes = self.sub_group_size();
        self.met_sub_group[item as usize] = true;
        if let Some(handoffs) = &mut self.handoffs {
            handoffs.meet(item / lanes * lanes..(item / lanes + 1) * lanes);
        }
    }

    pub fn arrive(&mut self, item: u32, site: u32, fences: u32) {
        self.waiting[item as usize] = Some(site);
        self.fences = Some(fences);
        self.handoffs.iter_mut().for_each(|handoffs| handoffs.settle(item));
    }

    pub fn resume(&mut self, item: u32) {
        // The first to go on ends the barrier for all. When the others follow, it may be waiting at the next.
        if self.waiting[item as usize].is_some() {
            self.leave_barrier();
        }
    }

    /// Ends the barrier that work-items wait at, if any do.
    pub fn leave_barrier(&mut self) {
        let Some(fences) = self.fences.take() else { return };
        self.check_convergence();
        self.waiting.fill(None);
        let time = self.clock.tick();
        if fences & LOCAL_MEM_FENCE != 0 {
            self.clock.order(Space::Local, time);
        }
        if fences & (GLOBAL_MEM_FENCE | IMAGE_MEM_FENCE) != 0 {
            self.clock.order(Space::Global, time);
        }
        if fences & LOCAL_MEM_FENCE != 0 && fences & GLOBAL_MEM_FENCE != 0 {
            self.met_sub_group.fill(false);
        }
        self.copies.pass_barrier();
        self.handoffs.iter_mut().for_each(|handoffs| handoffs.pass_barrier(time));
    }

    /// Reports a barrier that only some work-items wait at.
    fn check_convergence(&self) {
        let (session, waiting) = (self.session, &self.waiting);
        if let Some((item, site)) = (0..).zip(waiting).find_map(|(item, site)| Some((item, (*site)?)))
            && let Some((other, elsewhere)) = (0..).zip(waiting).find(|(_, other)| **other != Some(site))
        {
            session.report(Fault::DivergentBarrier, site, self.number, item, || {
                let reached = waiting.iter().filter(|&&other| other == Some(site)).count();
                let place = |site: u32| show_place(session.kernel.checks.sites[site as usize].location.as_ref());
                format!(
                    "Only {reached} of the group's {} work-items reach it; work-item {} {}.",
                    waiting.len(),
                    show_id(&session.global_id(self.number, other)),
                    elsewhere.map_or("has returned".into(), |site| format!("waits at {}", place(site))),
                )
            });
        }
    }
}
