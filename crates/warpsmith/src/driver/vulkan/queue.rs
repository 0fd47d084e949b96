//! The one queue of a backend, and how far it has got.
//!
//! A submission costs as much as twenty launches, so commands are gathered in *batches*, which are numbered from 1. The open batch is
//! submitted when it is full or when somebody waits for it. Otherwise a thread submits it as soon as the device has nothing else to
//! do, so that work never waits for a later call.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use ash::vk;

use super::commands::Commands;
use super::context::{Called, Context};
use super::memory::{Chunk, Memory};
use crate::locks::lock;
use crate::{Error, ErrorKind, Result};

const MOST_COMMANDS: usize = 64;
/// The host waits when it is this many batches ahead.
const MOST_RUNNING: u64 = 32;

pub struct Queue {
    context: Arc<Context>,
    memory: Arc<Memory>,
    /// It counts the batches that are over.
    timeline: vk::Semaphore,
    state: Mutex<State>,
    has_work: Condvar,
}

#[derive(Default)]
struct State {
    raw: vk::Queue,
    open: Option<Commands>,
    submitted: u64,
    /// The last of them has the number `submitted`.
    running: VecDeque<Commands>,
    spare: Vec<Commands>,
    /// Why a batch could not be submitted. What it should have written is unknown, so nothing after it counts.
    failure: Option<Error>,
    is_closed: bool,
}

impl Queue {
    /// With the thread that submits, which ends after [`close`](Self::close).
    pub fn start(context: Arc<Context>, memory: Arc<Memory>) -> Result<(Arc<Self>, JoinHandle<()>)> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: the device was opened with timelines, and with one queue of this family.
        let (timeline, raw) = unsafe {
            let timeline =
                context.raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None);
            (timeline.of("vkCreateSemaphore")?, context.raw.get_device_queue(context.found.queue_family, 0))
        };
        let this = Arc::new(Self {
            context,
            memory,
            timeline,
            state: Mutex::new(State { raw, ..State::default() }),
            has_work: Condvar::new(),
        });
        let own = this.clone();
        let submitter =
            thread::Builder::new().name("warpsmith vulkan".into()).spawn(move || own.submit_when_idle());
        Ok((
            this,
            submitter
                .map_err(|error| Error::new(ErrorKind::Driver, format!("cannot start a thread: {error}")))?,
        ))
    }

    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.has_work.notify_one();
    }

    fn submit_when_idle(&self) {
        loop {
            let is_quiet = |state: &mut State| state.open.is_none() && !state.is_closed;
            let state =
                self.has_work.wait_while(lock(&self.state), is_quiet).unwrap_or_else(PoisonError::into_inner);
            let (before, is_closed) = (state.submitted, state.is_closed);
            drop(state);
            // Whoever waits next gets the same error.
            if is_closed || self.wait_for_submitted(before).is_err() {
                return;
            }
            let mut state = lock(&self.state);
            if state.submitted == before {
                self.submit(&mut state);
            }
        }
    }

    /// Adds to the open batch, and returns its number.
    #[inline]
    pub fn record(&self, add: impl FnOnce(&mut Commands) -> Result<()>) -> Result<u64> {
        let mut guard = lock(&self.state);
        let (batch, state) = (guard.submitted + 1, &mut *guard);
        let open = match &mut state.open {
            Some(open) => open,
            None => {
                state.failure.clone().map_or(Ok(()), Err)?;
                self.retire(state)?;
                let mut commands = state
                    .spare
                    .pop()
                    .map_or_else(|| Commands::new(self.context.clone(), self.memory.clone(), false), Ok)?;
                commands.begin()?;
                self.has_work.notify_one();
                state.open.insert(commands)
            }
        };
        add(open)?;
        if open.count >= MOST_COMMANDS {
            self.submit(state);
            drop(guard);
            self.wait_for_submitted(batch.saturating_sub(MOST_RUNNING))?;
        }
        Ok(batch)
    }

    /// Keeps the chunks until the work so far is over.
    pub fn keep(&self, chunks: Vec<Chunk>) {
        let state = &mut *lock(&self.state);
        // If that fails the device is lost, and nothing runs on it.
        let _ = self.retire(state);
        if let Some(last) = state.open.as_mut().or(state.running.back_mut()) {
            last.kept.push(Arc::new(chunks));
        }
    }

    fn submit(&self, state: &mut State) {
        let Some(mut commands) = state.open.take() else { return };
        let (lists, timelines, numbers) = ([commands.raw], [self.timeline], [state.submitted + 1]);
        let mut counts = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&numbers);
        let info = vk::SubmitInfo::default()
            .command_buffers(&lists)
            .signal_semaphores(&timelines)
            .push_next(&mut counts);
        let submit = |()| {
            // SAFETY: the lock makes the queue this thread's, and the list is kept until it is over.
            unsafe { self.context.raw.queue_submit(state.raw, &[info], vk::Fence::null()) }
                .of("vkQueueSubmit")
        };
        match commands.end().and_then(submit) {
            Ok(()) => {
                state.submitted += 1;
                state.running.push_back(commands);
            }
            Err(error) => {
                // The chunks that it keeps may be those of earlier batches.
                state.running.back_mut().into_iter().for_each(|last| last.kept.append(&mut commands.kept));
                state.failure = Some(error);
            }
        }
    }

    /// Clears the batches that are over, and returns the number of the last of them.
    fn retire(&self, state: &mut State) -> Result<u64> {
        // SAFETY: it only reads the count.
        let over = unsafe { self.context.raw.get_semaphore_counter_value(self.timeline) }
            .of("vkGetSemaphoreCounterValue")?;
        while state.running.len() as u64 > state.submitted.saturating_sub(over) {
            state.spare.extend(state.running.pop_front());
            state.spare.last_mut().into_iter().for_each(Commands::clear);
        }
        Ok(over)
    }

    /// The number of the batch that has the latest work.
    pub fn last_batch(&self) -> u64 {
        let state = lock(&self.state);
        state.submitted + u64::from(state.open.is_some() || state.failure.is_some())
    }

    pub fn is_over(&self, batch: u64) -> Result<bool> {
        let state = &mut *lock(&self.state);
        state.failure.clone().map_or_else(|| Ok(self.retire(state)? >= batch), Err)
    }

    fn wait_for_submitted(&self, batch: u64) -> Result<()> {
        let (timelines, numbers) = ([self.timeline], [batch]);
        // SAFETY: any thread may wait for a timeline.
        unsafe {
            self.context.raw.wait_semaphores(
                &vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&numbers),
                u64::MAX,
            )
        }
        .of("vkWaitSemaphores")
    }

    pub fn wait(&self, batch: u64) -> Result<()> {
        let mut state = lock(&self.state);
        if batch > state.submitted {
            self.submit(&mut state);
        }
        let submitted = batch.min(state.submitted);
        drop(state);
        self.wait_for_submitted(submitted)?;
        self.is_over(batch).map(drop)
    }

    pub fn finish(&self) -> Result<()> {
        self.wait(self.last_batch())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: the driver has waited for all work, and an event that still has the queue adds none.
        unsafe { self.context.raw.destroy_semaphore(self.timeline, None) }
    }
}
