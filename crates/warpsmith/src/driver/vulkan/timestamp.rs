//! A reading of the device's clock.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::context::{Called, Context};
use crate::{Error, ErrorKind, Result};

pub struct Timestamp {
    context: Arc<Context>,
    pool: vk::QueryPool,
}

impl Timestamp {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
        // SAFETY: it takes only numbers.
        let pool = unsafe { context.raw.create_query_pool(&info, None) }.of("vkCreateQueryPool")?;
        Ok(Self { pool, context })
    }

    /// Has the clock read when all earlier work is over, if the queue has a clock.
    ///
    /// # Safety
    ///
    /// The list has been begun, and this outlives its run.
    pub unsafe fn record(&self, commands: vk::CommandBuffer) {
        if self.context.found.clock.1 > 0 {
            // SAFETY: passed on from the caller.
            unsafe {
                self.context.raw.cmd_reset_query_pool(commands, self.pool, 0, 1);
                self.context.raw.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    self.pool,
                    0,
                );
            }
        }
    }

    /// Both have been read. It is zero if this one came first.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let (nanoseconds, bits @ 1..) = self.context.found.clock else {
            return Err(Error::new(
                ErrorKind::Driver,
                "this device has no clock. Measure on the host, around a wait",
            ));
        };
        let ticks = |own: &Self| {
            let mut ticks = [0u64];
            // SAFETY: the pool has one query, whose result has 64 bits.
            let read = unsafe {
                own.context.raw.get_query_pool_results(own.pool, 0, &mut ticks, vk::QueryResultFlags::TYPE_64)
            };
            read.of("vkGetQueryPoolResults").map(|()| ticks[0])
        };
        // The clock may have come round.
        let difference =
            (ticks(self)?.wrapping_sub(ticks(start)?) << (64 - bits)).cast_signed() >> (64 - bits);
        Ok(Duration::from_nanos((difference as f64 * f64::from(nanoseconds)) as u64))
    }
}

impl Drop for Timestamp {
    fn drop(&mut self) {
        // SAFETY: a list that uses it keeps it until that is over.
        unsafe { self.context.raw.destroy_query_pool(self.pool, None) }
    }
}
