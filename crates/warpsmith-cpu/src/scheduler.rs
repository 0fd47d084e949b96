//! Answers the device library, in the host's compile of a kernel.

use warpsmith_device::__private::{Meeting, Request, Scheduler, Thread, Update, Watched};
use warpsmith_device::{Ordering, Scope};

use crate::check::hooks;
use crate::state::{Site, State, Wait};

struct Fibers;

pub fn install() {
    // SAFETY: each worker has shared memory of its own, and runs one block at a time.
    unsafe { warpsmith_device::__private::install(&(&Fibers as &dyn Scheduler)) };
}

impl Scheduler for Fibers {
    fn running(&self) -> Option<&'static Thread> {
        Some(State::get()).filter(|state| state.is_in_kernel()).map(|state| &**state)
    }

    fn meet(&self, meeting: Meeting, site: Site) -> u64 {
        let state = State::get();
        state.site.set(site);
        state.wait(match meeting {
            Meeting::Block => Wait::Barrier,
            Meeting::Grid => Wait::Grid,
            Meeting::Warp { operation, word, lane } => Wait::Warp { operation, word, lane },
        })
    }

    fn answer(&self, request: Request) -> u32 {
        crate::tensor::answer(request)
    }

    fn count_atomic(&self, poll: Option<u64>) {
        State::get().count_atomic(poll);
    }

    /// Every scope is the whole machine. Only the checker tells them apart.
    fn fence(&self, ordering: Ordering, scope: Scope) {
        if State::get().checker.get().is_null() {
            std::sync::atomic::fence(ordering);
        } else {
            hooks::fence(ordering, scope);
        }
    }

    fn watch_read(&self, access: &Watched) {
        if access.is_shared { hooks::read::<true>(access) } else { hooks::read::<false>(access) }
    }

    fn watch_write(&self, access: &Watched, has_changed: bool) {
        if access.is_shared {
            hooks::write::<true>(access, has_changed)
        } else {
            hooks::write::<false>(access, has_changed)
        }
    }

    fn watch_atomic(&self, access: &Watched, update: &Update) {
        if access.is_shared {
            hooks::atomic::<true>(access, update)
        } else {
            hooks::atomic::<false>(access, update)
        }
    }
}
