//! What a kernel's accesses and fences call under the checker.

use std::cell::RefMut;

use super::progress::Sample;
use super::shadow::{NO_MEMORY, Refusal};
use super::stamp::Stamp;
use super::{Action, Bug, Checker, Finding};
use crate::launch::Fault;
use crate::state::{Site, State, Wait};
use warpsmith_device::__private::{Operation, Update, Watched, acquires, releases};
use warpsmith_device::{Ordering, Scope};

/// One access, as the checker needs it.
#[derive(Clone, Copy)]
struct Event {
    address: usize,
    bytes: usize,
    action: Action,
    reads: bool,
    site: Site,
    /// Whether it is an atomic that may be part of a wait.
    is_poll: bool,
    operand: u64,
    /// The bits before and after an atomic that changed them.
    change: Option<(u64, u64)>,
}

impl Event {
    #[inline(always)]
    fn plain(&Watched { address, size, count, site, .. }: &Watched, action: Action) -> Self {
        Self {
            address,
            bytes: size * count,
            action,
            reads: action == Action::Read,
            site,
            is_poll: false,
            operand: 0,
            change: None,
        }
    }
}

/// Runs `hook` for the running thread, which then gives up its turn if the hook says so.
#[inline(always)]
fn with_checker(hook: impl FnOnce(&mut Checker) -> bool) {
    let state = State::get();
    // SAFETY: the pointer is null or that of the launch that this thread is running, and a hook is called only in
    // a launch that has a checker.
    let mut checker: RefMut<Checker> = unsafe { &*state.checker.get() }.borrow_mut();
    checker.order.thread = state.thread.get();
    let pauses = hook(&mut checker);
    drop(checker);
    if pauses {
        pause();
    }
}

/// Runs `hook` for the running thread if the launch has a checker. A fault stops the launch.
#[inline]
pub(crate) fn watch(hook: impl FnOnce(&mut Checker) -> Result<(), Fault>) {
    if !State::get().checker.get().is_null() {
        with_checker(|checker| match hook(checker) {
            Ok(()) => checker.order.has_overflowed,
            Err(fault) => checker.stop(fault),
        });
    }
}

#[cold]
#[inline(never)]
fn pause() {
    State::get().wait(Wait::Turn);
}

/// Tries the cases that make up nearly all plain accesses. It calls nothing, so it saves no registers. If it
/// returns false, it has changed nothing.
#[inline(always)]
fn is_quickly_done<const SHARED: bool>(event: Event) -> bool {
    let state = State::get();
    // SAFETY: the pointer is valid as in `with_checker`. Nothing borrows the checker while a kernel's code runs,
    // and this borrow ends before any does again.
    let checker = unsafe { &mut *(*state.checker.get()).as_ptr() };
    let Checker { order, sites, buffers, arrays, background, progress, .. } = checker;
    if !progress.is_routine(event.reads) || SHARED && !background.is_idle() {
        return false;
    }
    let shadows = if SHARED { arrays } else { buffers };
    let Some(shadow) = shadows.iter_mut().find(|shadow| shadow.holds(event.address)) else { return false };
    let Some((index, count)) = shadow.cells(event.address, event.bytes) else { return false };
    if !SHARED && shadow.blanks.contains(shadow.element_of(index)) {
        return false;
    }
    if !SHARED && event.reads && count == 1 && shadow.has_lasting_read(index, order) {
        progress.burn_routine();
        return true;
    }
    let Some(site) = sites.usual_number(event.site) else { return false };
    let stamp = order.stamp(state.thread.get(), site, event.action);
    let is_done = match event.action {
        Action::Read if SHARED => shadow.try_to_log(index, count, stamp),
        action => count == 1 && shadow.try_alone::<SHARED>(index, stamp, action, order),
    };
    if is_done {
        progress.burn_routine();
    }
    is_done
}

#[inline(always)]
pub(crate) fn read<const SHARED: bool>(access: &Watched) {
    #[inline(never)]
    fn in_full<const SHARED: bool>(access: &Watched) {
        with_checker(|checker| checker.access::<SHARED>(Event::plain(access, Action::Read)));
    }
    if !is_quickly_done::<SHARED>(Event::plain(access, Action::Read)) {
        in_full::<SHARED>(access);
    }
}

#[inline(always)]
pub(crate) fn write<const SHARED: bool>(access: &Watched, has_changed: bool) {
    #[inline(never)]
    fn in_full<const SHARED: bool>(access: &Watched, has_changed: bool) {
        with_checker(|checker| {
            if has_changed && checker.progress.is_in_doubt() {
                checker.progress.advance();
            }
            checker.access::<SHARED>(Event::plain(access, Action::Write))
        });
    }
    if !is_quickly_done::<SHARED>(Event::plain(access, Action::Write)) {
        in_full::<SHARED>(access, has_changed);
    }
}

pub(crate) fn atomic<const SHARED: bool>(
    access: &Watched,
    &Update { operation, ordering, scope, operand, old, new }: &Update,
) {
    let action = match (!SHARED && scope == Scope::Block, new) {
        (false, None) => Action::AtomicRead,
        (false, Some(_)) => Action::AtomicWrite,
        (true, None) => Action::BlockAtomicRead,
        (true, Some(_)) => Action::BlockAtomicWrite,
    };
    let change = new.map(|new| (old, new)).filter(|(old, new)| old != new);
    let is_arithmetic = !matches!(operation, Operation::Store | Operation::Swap | Operation::CompareExchange);
    let (reads, is_poll) = (operation != Operation::Store, change.is_none() || !is_arithmetic);
    let event = Event { reads, is_poll, operand, change, ..Event::plain(access, action) };
    with_checker(|checker| {
        let is_wide = !SHARED && !event.action.is_narrow();
        let is_ordered = ordering != Ordering::Relaxed || !checker.order.is_quiet();
        // The access itself comes after what it acquires, and is part of what it releases.
        if is_ordered && event.reads {
            checker.order.observe(event.address, acquires(ordering), is_wide);
        }
        let pauses = checker.access::<SHARED>(event);
        if is_ordered && event.action.writes() {
            checker.order.publish(event.address, !event.reads, releases(ordering), is_wide);
        }
        pauses
            || checker.order.has_overflowed
            || !checker.progress.is_on_trial() && checker.random.below(4) == 3
    });
}

pub(crate) fn fence(ordering: Ordering, scope: Scope) {
    with_checker(|checker| {
        checker.order.fence(acquires(ordering), releases(ordering), scope != Scope::Block);
        checker.order.has_overflowed
    });
}

impl Checker {
    /// Returns whether the thread must give up its turn: for good, if it has left a fault.
    #[inline(always)]
    fn access<const SHARED: bool>(&mut self, event: Event) -> bool {
        if SHARED
            && !self.background.is_idle()
            && let Err(fault) =
                self.access_beside_transfers((event.address, event.bytes), event.action, event.site)
        {
            return self.stop(fault);
        }
        let shadows = if SHARED { &mut self.arrays } else { &mut self.buffers };
        // Only a destructor of a block that is being unwound can miss.
        let Some(shadow) = shadows.iter_mut().find(|shadow| shadow.holds(event.address)) else {
            return false;
        };
        let Some(site) = self.sites.number(event.site) else {
            return self
                .stop(Fault::TooLarge("its kernel accesses memory at more than 4096 places in the source"));
        };
        let stamp = self.order.stamp(self.order.thread, site, event.action);
        let memory = shadow.number;
        let index = match shadow.access::<SHARED>(
            (event.address, event.bytes),
            (stamp, event.action, event.reads),
            &self.order,
        ) {
            Ok(index) => index,
            Err(refusal) => return self.refuse(refusal, memory, stamp),
        };
        if let Some((old, new)) = event.change {
            self.progress.note_atomic_change((memory, event.address - shadow.start), old, new);
        }
        self.progress.burn(event.is_poll) && self.end_turn(stamp, (memory, index), event.operand)
    }

    #[cold]
    fn end_turn(&mut self, stamp: Stamp, element: (usize, usize), operand: u64) -> bool {
        self.progress.sample(Sample { witness: self.witness(stamp), element }, operand);
        true
    }

    #[cold]
    fn refuse(&mut self, refusal: Refusal, memory: usize, stamp: Stamp) -> bool {
        let Refusal::Race { index, earlier } = refusal else {
            return self.stop(NO_MEMORY);
        };
        let (first, second) = (self.witness(earlier), Some(self.witness(stamp)));
        self.stop(Finding { bug: Bug::Race, first, second, element: Some((memory, index)) }.into())
    }

    #[cold]
    fn stop(&mut self, fault: Fault) -> bool {
        self.fault.get_or_insert(fault);
        true
    }
}
