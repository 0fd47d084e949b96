//! Decides which launches are cooperative, which means that all their blocks run at once.
//!
//! `cooperative_groups::this_grid().sync()` traps in any other launch, and a trap destroys the context. A Rust kernel with a
//! `GridBarrier` would wait for ever.

use std::sync::Mutex;

use warpsmith_image::grid::{self, GridUse};

use super::api::cu;
use super::context::Context;
use super::module;
use super::sys::{CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT};
use crate::driver::{Code, Function, Handle};
use crate::launch::Geometry;
use crate::locks::lock;
use crate::{Error, ErrorKind, Result};

/// The kernels that use their grid's group, in the modules that are loaded.
///
/// They are read from the code itself, so a file with no signatures beside it is served too.
#[derive(Default)]
pub(super) struct GridUsers(Mutex<Vec<(Handle, String, GridUse)>>);

impl GridUsers {
    pub fn add(&self, module: Handle, image: &[u8]) {
        let users = grid::users(image);
        lock(&self.0).extend(users.into_iter().map(|(symbol, how)| (module, symbol.into(), how)));
    }

    pub fn get(&self, module: Handle, symbol: &str) -> Option<GridUse> {
        lock(&self.0).iter().find(|user| user.0 == module && user.1 == symbol).map(|user| user.2)
    }

    pub fn remove(&self, module: Handle) {
        lock(&self.0).retain(|user| user.0 != module);
    }
}

/// Whether the launch is to be cooperative. Fails if it has to be, and cannot. The context is current.
#[inline]
pub(super) fn is_wanted(context: &Context, function: &Function, geometry: Geometry) -> Result<bool> {
    match &function.code {
        Code::Cuda(module::Entry { grid_use: Some(how), .. }) => decide(context, function, geometry, *how),
        _ => Ok(false),
    }
}

#[cold]
fn decide(context: &Context, function: &Function, geometry: Geometry, how: GridUse) -> Result<bool> {
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { cu!(context.api, cuDeviceGetAttribute(&mut value, which, context.device)) }
            .map(|()| value as usize)
    };
    let blocks = geometry.grid.iter().fold(1usize, |all, &side| all.saturating_mul(side as usize));
    let why = if attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? == 0 {
        "this GPU or its driver has no cooperative launches. Split the kernel at each `sync()`".into()
    } else {
        let most = module::occupancy(context, function, geometry)?
            * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        if blocks <= most {
            return Ok(true);
        }
        format!(
            "this GPU holds {most} such blocks at once, and the launch has {blocks}. Launch at most \
             `KernelHandle::max_blocks`, and loop over the rest in the kernel"
        )
    };
    match how {
        GridUse::Looks => Ok(false),
        GridUse::Waits => Err(Error::new(
            ErrorKind::InvalidLaunch,
            format!("it synchronises its whole grid, so all its blocks must run at once, but {why}"),
        )),
    }
}
