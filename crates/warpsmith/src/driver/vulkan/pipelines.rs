//! Has the driver compile shaders, through a cache that is kept between runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, process};

use ash::vk;
use warpsmith_image::shaders::{DIRECT_BYTES, Feature, Shader, WARP_SIZE, constant};

use super::context::{Called, Context};
use crate::driver::shaders::remembered::{self, fingerprint};
use crate::{Error, ErrorKind, Result};

/// A cache that has grown beyond this starts again.
const MOST_CACHE_BYTES: usize = 64 << 20;

/// SPIR-V's capability and execution mode for each rule: that signed zeros, infinities and NaNs are kept, that results are rounded
/// to the nearest even float, and that subnormal numbers are kept.
const FLOAT_RULES: [(u32, u32); 3] = [(4466, 4461), (4467, 4462), (4464, 4459)];

pub struct Pipelines {
    context: Arc<Context>,
    pub layout: vk::PipelineLayout,
    cache: vk::PipelineCache,
    /// The cache's file, and the size that it had.
    file: Option<(PathBuf, usize)>,
}

impl Pipelines {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        let path = remembered::path("pipelines", (&context.found.version, context.found.pipeline_cache_id));
        let stored = path.iter().find_map(|path| fs::read(path).ok()).unwrap_or_default();
        // Drivers trust what they are given, so the file starts with a fingerprint of the rest.
        let whole = stored
            .split_first_chunk()
            .filter(|(first, rest)| u64::from_le_bytes(**first) == fingerprint(rest));
        let data = whole.map_or(&[][..], |(_, rest)| rest);
        let ranges = [vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::COMPUTE,
            offset: 0,
            size: DIRECT_BYTES as u32,
        }];
        let mut this = Self { context, layout: Default::default(), cache: Default::default(), file: None };
        // SAFETY: the data is what this driver wrote. If a call fails, dropping releases the rest.
        unsafe {
            let (raw, layout) =
                (&this.context.raw, vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges));
            this.layout = raw.create_pipeline_layout(&layout, None).of("vkCreatePipelineLayout")?;
            this.cache = raw
                .create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None)
                .of("vkCreatePipelineCache")?;
        }
        this.file = path.map(|path| (path, data.len()));
        Ok(this)
    }

    /// The device has the shader's features, and the block and the shared memory are within its limits.
    pub fn compile(&self, shader: &Shader, block: [u32; 3], shared_bytes: usize) -> Result<vk::Pipeline> {
        let (raw, found) = (&self.context.raw, &self.context.found);
        let widths = [32, 64]
            .into_iter()
            .zip(found.float_rules)
            .take(1 + usize::from(shader.features.contains(Feature::F64)));
        let rules = widths.flat_map(|(width, has)| {
            (0..3).filter(move |rule| has[*rule]).map(move |rule| (FLOAT_RULES[rule], width))
        });
        let words = with_rules(&shader.code, &Vec::from_iter(rules))
            .ok_or_else(|| Error::new(ErrorKind::NoImage, "its SPIR-V is damaged. Build it again"))?;

        let mut numbers = [block[0], block[1], block[2], 0, 0, 0];
        numbers[constant::HIDES_ADDRESSES as usize] = (found.kind == vk::PhysicalDeviceType::CPU).into();
        numbers[constant::THREADS as usize] = block.iter().product();
        numbers[constant::SHARED_BYTES as usize] = shared_bytes.clamp(16, found.device.shared_bytes) as u32;
        let places = [0, 1, 2, 3, 4, 5].map(|number| vk::SpecializationMapEntry {
            constant_id: number,
            offset: 4 * number,
            size: 4,
        });
        let constants =
            vk::SpecializationInfo::default().map_entries(&places).data(bytemuck::bytes_of(&numbers));
        let mut lanes = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(WARP_SIZE);
        // SAFETY: the code came from the build, or from a file that the program vouches for.
        unsafe {
            let module = raw
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)
                .of("vkCreateShaderModule")?;
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"run");
            if shader.features.contains(Feature::Warps) {
                stage = stage
                    .flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS)
                    .push_next(&mut lanes);
            }
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage.specialization_info(&constants))
                .layout(self.layout);
            let pipelines = raw.create_compute_pipelines(self.cache, &[info], None);
            raw.destroy_shader_module(module, None);
            pipelines.map(|only| only[0]).map_err(|(_, status)| status).of("vkCreateComputePipelines")
        }
    }

    /// # Safety
    ///
    /// `compile` made it, and nothing uses it any more.
    pub unsafe fn destroy(&self, pipeline: vk::Pipeline) {
        // SAFETY: passed on from the caller.
        unsafe { self.context.raw.destroy_pipeline(pipeline, None) }
    }

    /// A cache that cannot be written only costs time, so nothing is said of it.
    fn save(&self) -> Option<()> {
        let (path, before) = self.file.as_ref()?;
        // SAFETY: the cache is live.
        let data = unsafe { self.context.raw.get_pipeline_cache_data(self.cache) }
            .ok()
            .filter(|data| data.len() > *before)?;
        if data.len() > MOST_CACHE_BYTES {
            return fs::remove_file(path).ok();
        }
        let new = path.with_extension(format!("{}-{:p}", process::id(), self));
        let saved = fs::write(&new, [&fingerprint(&data[..]).to_le_bytes()[..], &data].concat())
            .and_then(|()| fs::rename(&new, path));
        saved.or_else(|_| fs::remove_file(new)).ok()
    }
}

/// The words of a module, with each rule added for the floats of its width.
fn with_rules(code: &[u8], rules: &[((u32, u32), u32)]) -> Option<Vec<u32>> {
    const HEADER_WORDS: usize = 5;
    const ENTRY_POINT: u32 = 15;
    const EXECUTION_MODE: u32 = 4 << 16 | 16;
    const CAPABILITY: u32 = 2 << 16 | 17;
    let mut words = Vec::from_iter(code.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
    let after = |at: &usize| Some(at + Some(*words.get(*at)? as usize >> 16).filter(|len| *len > 0)?);
    let at = std::iter::successors(Some(HEADER_WORDS), after)
        .find(|at| words.get(*at).is_some_and(|own| own & 0xffff == ENTRY_POINT))?;
    let (entry, end) = (*words.get(at + 2)?, after(&at).filter(|end| *end <= words.len())?);
    words.splice(end..end, rules.iter().flat_map(|&((_, mode), width)| [EXECUTION_MODE, entry, mode, width]));
    words.splice(
        HEADER_WORDS..HEADER_WORDS,
        rules.iter().flat_map(|&((capability, _), _)| [CAPABILITY, capability]),
    );
    Some(words)
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        self.save();
        // SAFETY: every kernel has kept this alive.
        unsafe {
            self.context.raw.destroy_pipeline_cache(self.cache, None);
            self.context.raw.destroy_pipeline_layout(self.layout, None);
        }
    }
}
