//! A loaded Rust kernel, whose text macOS compiles when a launch first needs it. That takes no Xcode.

use std::sync::RwLock;

use objc2::rc::{Retained, autoreleasepool};
use objc2_foundation::NSString;
use objc2_metal::{
    MTLCompileOptions, MTLComputePipelineDescriptor, MTLComputePipelineState, MTLDevice, MTLLanguageVersion,
    MTLLibrary, MTLMathFloatingPointFunctions, MTLMathMode, MTLPipelineOption,
};
use warpsmith_image::shaders::{ENTRY_POINT, Feature, Shader, WARP_SIZE};

use super::memory::Block;
use super::{Object, missing, refusal};
use crate::driver::shaders::{Packer, Source};
use crate::locks::{exclusive, shared};
use crate::{Error, ErrorKind, Result};

type Pipeline = Object<dyn MTLComputePipelineState>;

pub(crate) struct Kernel {
    shaders: Vec<Shader<'static>>,
    pub(super) packer: Packer,
    /// The data of its image.
    pub(super) data: Block,
    /// By the place of the shader, and the most threads in a block.
    compiled: RwLock<Vec<((usize, usize), Pipeline)>>,
}

/// Whether the system compiles version 3.2 of the language, which is the first with fences and coherent memory.
pub(super) fn has_fences() -> bool {
    objc2::available!(macos = 15.0)
}

/// Whether `code` may be in Metal's language. SPIR-V is never text.
pub(super) fn is_source(code: &[u8]) -> bool {
    code.starts_with(b"#include <metal_stdlib>")
}

impl Kernel {
    pub(super) fn new(Source { shaders, packer, .. }: Source, data: Block) -> Self {
        Self { shaders, packer, data, compiled: RwLock::default() }
    }

    /// The pipeline for blocks of this shape, and the shared memory that it uses before that of the launch.
    ///
    /// Metal gives a kernel as many registers as it likes, and lowers the limit on threads to match, unless it is told the size of
    /// the block. Sizes are rounded up to a power of two, so that sizes which vary need few pipelines.
    pub(super) fn pipeline(
        &self,
        device: &Object<dyn MTLDevice>,
        block: [u32; 3],
    ) -> Result<(Pipeline, usize)> {
        let suits =
            |shader: &Shader| !shader.features.contains(Feature::Warps) || block[0].is_multiple_of(WARP_SIZE);
        let place = self.shaders.iter().position(suits).expect("the last suits every launch");
        let threads = block.iter().product::<u32>().max(WARP_SIZE).next_power_of_two() as usize;
        let shader = &self.shaders[place];
        let find = |all: &[(_, Pipeline)]| {
            let (_, pipeline) = all.iter().find(|(own, _)| *own == (place, threads))?;
            Some((pipeline.clone(), shader.shared_bytes))
        };
        if let Some(known) = find(&shared(&self.compiled)) {
            return Ok(known);
        }
        let mut all = exclusive(&self.compiled);
        if let Some(known) = find(&all) {
            return Ok(known);
        }
        let pipeline = autoreleasepool(|_| compile(device, shader, threads))?;
        all.push(((place, threads), pipeline.clone()));
        Ok((pipeline, shader.shared_bytes))
    }
}

/// macOS keeps what it has compiled, so later runs of the program find it there.
fn compile(device: &Object<dyn MTLDevice>, shader: &Shader, threads: usize) -> Result<Pipeline> {
    let text = str::from_utf8(&shader.code)
        .map_err(|_| Error::new(ErrorKind::NoImage, "its Metal source is damaged. Build it again"))?;
    let refuse = |error: Retained<_>| refusal(ErrorKind::Driver, "Metal cannot compile it", &error);
    let library = device
        .newLibraryWithSource_options_error(&NSString::from_str(text), Some(&options()))
        .map_err(refuse)?;
    let function = library
        .newFunctionWithName(&NSString::from_str(ENTRY_POINT))
        .ok_or_else(|| missing("function of its source"))?;
    let descriptor = MTLComputePipelineDescriptor::new();
    descriptor.setComputeFunction(Some(&function));
    descriptor.setMaxTotalThreadsPerThreadgroup(threads);
    let pipeline = device
        .newComputePipelineStateWithDescriptor_options_reflection_error(
            &descriptor,
            MTLPipelineOption::None,
            None,
        )
        .map_err(refuse)?;
    // A dispatch with too many threads would do nothing, and warps of another size would give wrong results.
    if pipeline.maxTotalThreadsPerThreadgroup() < threads {
        let message = format!("Metal cannot run it in blocks of up to {threads} threads. Use smaller blocks");
        return Err(Error::new(ErrorKind::InvalidLaunch, message));
    }
    if shader.features.contains(Feature::Warps) && pipeline.threadExecutionWidth() != WARP_SIZE as usize {
        return Err(missing(&format!("pipeline with warps of {WARP_SIZE} lanes")));
    }
    Ok(pipeline)
}

/// Fast math is on unless it is turned off, and the default version of the language depends on how the program was linked.
fn options() -> Retained<MTLCompileOptions> {
    let options = MTLCompileOptions::new();
    if has_fences() {
        options.setLanguageVersion(MTLLanguageVersion::Version3_2);
        options.setMathMode(MTLMathMode::Safe);
        options.setMathFloatingPointFunctions(MTLMathFloatingPointFunctions::Precise);
    } else {
        options.setLanguageVersion(MTLLanguageVersion::Version3_0);
        #[expect(deprecated, reason = "what replaces it came with macOS 15")]
        options.setFastMathEnabled(false);
    }
    options
}
