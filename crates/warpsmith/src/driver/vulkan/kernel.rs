//! A loaded kernel. Vulkan fixes the block and the shared memory when it compiles, so each shape of launch has a pipeline of its own.

use std::sync::{Arc, RwLock};

use ash::vk;
use warpsmith_image::shaders::{Feature, Shader, WARP_SIZE};

use super::pipelines::Pipelines;
use crate::Result;
use crate::driver::shaders::{Packer, Source};
use crate::driver::{Code, Op};
use crate::launch::Geometry;
use crate::locks::{exclusive, shared};

/// A launch's shared memory is rounded up to a multiple of this, so that sizes which vary need few pipelines.
const SHARED_STEP: usize = 1024;

/// A launch's block, and its steps of shared memory.
type Shape = ([u32; 3], usize);

pub(crate) struct Kernel {
    pipelines: Arc<Pipelines>,
    shaders: Vec<Shader<'static>>,
    pub(super) packer: Packer,
    compiled: RwLock<Vec<(Shape, vk::Pipeline)>>,
}

/// Compiles what a launch needs. That can take a second, during which the queue is not to be locked.
#[inline]
pub(super) fn prepare(op: Op) -> Result<()> {
    let Op::Launch { kernel, geometry, .. } = op else { return Ok(()) };
    let Code::Vulkan(own) = &kernel.function.code else { unreachable!("this driver loaded it") };
    own.pipeline(geometry)
        .map(drop)
        .map_err(|error| error.during(format_args!("cannot compile `{}`", kernel.signature.name)))
}

impl Kernel {
    pub(super) fn new(pipelines: Arc<Pipelines>, Source { shaders, packer, .. }: Source) -> Self {
        Self { pipelines, shaders, packer, compiled: RwLock::default() }
    }

    pub(super) fn layout(&self) -> vk::PipelineLayout {
        self.pipelines.layout
    }

    #[inline]
    pub(super) fn pipeline(&self, Geometry { block, shared_bytes, .. }: Geometry) -> Result<vk::Pipeline> {
        let shape = (block, shared_bytes.div_ceil(SHARED_STEP));
        let find = |all: &[(_, vk::Pipeline)]| {
            all.iter().find(|(own, _)| *own == shape).map(|(_, pipeline)| *pipeline)
        };
        if let Some(pipeline) = find(&shared(&self.compiled)) {
            return Ok(pipeline);
        }
        let mut all = exclusive(&self.compiled);
        let suits = |shader: &&Shader| {
            !shader.features.contains(Feature::Warps) || block[0].is_multiple_of(WARP_SIZE)
        };
        let shader = self.shaders.iter().find(suits).expect("the last suits every launch");
        match find(&all) {
            Some(pipeline) => Ok(pipeline),
            None => Ok(all
                .push_mut((
                    shape,
                    self.pipelines.compile(shader, block, shader.shared_bytes + shape.1 * SHARED_STEP)?,
                ))
                .1),
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: its library has kept it until its work was over.
        shared(&self.compiled).iter().for_each(|(_, pipeline)| unsafe { self.pipelines.destroy(*pipeline) });
    }
}
