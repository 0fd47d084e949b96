//! Finds out what a device can do, without opening it.

use std::ffi::CStr;

use ash::{Instance, amd, ext, khr, nv, vk};
use warpsmith_image::shaders::{Feature, WARP_SIZE};
use warpsmith_image::{Arch, Capability};

use crate::driver::shaders::Ability;
use crate::launch::MOST_THREADS_IN_A_BLOCK;
use crate::{Device, Maker};

const LAYOUT: &CStr = khr::workgroup_memory_explicit_layout::NAME;
const FLOAT_ATOMICS: &CStr = ext::shader_atomic_float::NAME;
const RECONVERGENCE: &CStr = khr::shader_maximal_reconvergence::NAME;

/// What is taken for a GPU whose driver does not tell. It only sizes the grids of ready-made routines.
const USUAL_MULTIPROCESSORS: usize = 32;

pub struct Found {
    pub instance: &'static Instance,
    pub raw: vk::PhysicalDevice,
    pub device: Device,
    pub kind: vk::PhysicalDeviceType,
    pub ability: Ability,
    /// It tells this device with this driver from every other.
    pub version: String,
    pub pipeline_cache_id: [u8; 16],
    /// What it is opened with.
    pub extensions: Vec<&'static CStr>,
    pub wanted: Features,
    pub queue_family: u32,
    /// The nanoseconds in a tick of the queue's clock, and the bits of that clock.
    pub clock: (f32, u32),
    pub most_threads: usize,
    pub most_blocks: u32,
    pub most_buffer_bytes: usize,
    /// For `f32` and `f64`, whether a shader can ask for each of the rules in [`pipelines`](super::pipelines).
    pub float_rules: [[bool; 3]; 2],
}

/// The structures in which a driver tells of its features, and is asked for them.
#[derive(Clone, Copy, Default)]
pub struct Features {
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
}

// SAFETY: only `chain` makes the structures point anywhere, and what it returns borrows them.
unsafe impl Send for Features {}
// SAFETY: as above.
unsafe impl Sync for Features {}

impl Features {
    /// Links those that a device with these extensions knows. It may be called once for each value.
    pub fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut all = vk::PhysicalDeviceFeatures2::default().features(self.core);
        all = all.push_next(&mut self.v11).push_next(&mut self.v12).push_next(&mut self.v13);
        if extensions.contains(&LAYOUT) {
            all = all.push_next(&mut self.layout);
        }
        if extensions.contains(&FLOAT_ATOMICS) {
            all = all.push_next(&mut self.atomics);
        }
        if extensions.contains(&RECONVERGENCE) {
            all = all.push_next(&mut self.reconvergence);
        }
        all
    }
}

impl Found {
    pub fn survey(instance: &'static Instance, raw: vk::PhysicalDevice, ordinal: usize) -> Self {
        // SAFETY: the instance has listed the device.
        let (basic, listed, families, memory) = unsafe {
            (
                instance.get_physical_device_properties(raw),
                instance.enumerate_device_extension_properties(raw).unwrap_or_default(),
                instance.get_physical_device_queue_family_properties(raw),
                instance.get_physical_device_memory_properties(raw),
            )
        };
        let has = |name: &CStr| listed.iter().any(|own| own.extension_name_as_c_str() == Ok(name));
        let extensions = Vec::from_iter(
            [LAYOUT, FLOAT_ATOMICS, RECONVERGENCE, ext::memory_budget::NAME]
                .into_iter()
                .filter(|name| has(name)),
        );
        let (mut v11, mut v12, mut v13) = <(
            vk::PhysicalDeviceVulkan11Properties,
            vk::PhysicalDeviceVulkan12Properties,
            vk::PhysicalDeviceVulkan13Properties,
        )>::default();
        let (mut sms, mut units) = <(
            vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV,
            vk::PhysicalDeviceShaderCoreProperties2AMD,
        )>::default();
        let (mut offered, is_new_enough) = (Features::default(), basic.api_version >= vk::API_VERSION_1_3);
        if is_new_enough {
            let mut properties = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            if has(nv::shader_sm_builtins::NAME) {
                properties = properties.push_next(&mut sms);
            }
            if has(amd::shader_core_properties2::NAME) {
                properties = properties.push_next(&mut units);
            }
            let mut features = offered.chain(&extensions);
            // SAFETY: the device knows each structure in the two chains.
            unsafe {
                instance.get_physical_device_properties2(raw, &mut properties);
                instance.get_physical_device_features2(raw, &mut features);
            }
            offered.core = features.features;
        }

        let mut wanted = Features::default();
        // Asks for each of these that the device has, and gives the first that it lacks.
        macro_rules! ask {
            ($($part:ident.$name:ident),*) => {
                [$({ wanted.$part.$name = offered.$part.$name; (offered.$part.$name == 0).then_some(stringify!($name)) }),*]
                    .into_iter().flatten().next()
            };
        }
        let lacking = ask!(
            core.shader_int64,
            core.shader_int16,
            v11.storage_buffer16_bit_access,
            v12.storage_buffer8_bit_access,
            v12.shader_int8,
            v12.buffer_device_address,
            v12.timeline_semaphore,
            v12.vulkan_memory_model,
            v12.vulkan_memory_model_device_scope,
            v13.maintenance4,
            layout.workgroup_memory_explicit_layout,
            layout.workgroup_memory_explicit_layout8_bit_access,
            layout.workgroup_memory_explicit_layout16_bit_access
        );
        let operations = vk::SubgroupFeatureFlags::BASIC
            | vk::SubgroupFeatureFlags::BALLOT
            | vk::SubgroupFeatureFlags::SHUFFLE;
        let has_warps = (v13.min_subgroup_size..=v13.max_subgroup_size).contains(&WARP_SIZE)
            && v13.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && v13.max_compute_workgroup_subgroups * WARP_SIZE
                >= basic.limits.max_compute_work_group_invocations.min(1024)
            && v11.subgroup_supported_operations.contains(operations);
        let features = [
            (Feature::F64, ask!(core.shader_float64).is_none()),
            (
                Feature::WideAtomics,
                ask!(v12.shader_buffer_int64_atomics, v12.shader_shared_int64_atomics).is_none(),
            ),
            (Feature::Ordering, true),
            (
                Feature::Warps,
                ask!(
                    v13.subgroup_size_control,
                    v13.compute_full_subgroups,
                    reconvergence.shader_maximal_reconvergence
                )
                .is_none()
                    && has_warps,
            ),
            (
                Feature::AtomicF32,
                ask!(atomics.shader_buffer_float32_atomic_add, atomics.shader_shared_float32_atomic_add)
                    .is_none(),
            ),
            (
                Feature::AtomicF64,
                ask!(atomics.shader_buffer_float64_atomic_add, atomics.shader_shared_float64_atomic_add)
                    .is_none(),
            ),
        ];
        let ability = Ability {
            arch: Arch::Vulkan,
            features: features.into_iter().filter(|(_, is)| *is).map(|(own, _)| own).collect(),
        };
        let float_rules = [
            [
                v12.shader_signed_zero_inf_nan_preserve_float32,
                v12.shader_rounding_mode_rte_float32,
                v12.shader_denorm_preserve_float32,
            ],
            [
                v12.shader_signed_zero_inf_nan_preserve_float64,
                v12.shader_rounding_mode_rte_float64,
                v12.shader_denorm_preserve_float64,
            ],
        ];
        let mut float_rules = float_rules.map(|own| own.map(|flag| flag != 0));
        for (rule, independence) in
            [(1, v12.rounding_mode_independence), (2, v12.denorm_behavior_independence)]
        {
            if independence == vk::ShaderFloatControlsIndependence::NONE
                && float_rules[0][rule] != float_rules[1][rule]
            {
                float_rules.iter_mut().for_each(|own| own[rule] = false);
            }
        }
        let keeps_subnormals =
            float_rules[0][2] && (float_rules[1][2] || !ability.features.contains(Feature::F64));

        // A queue that also draws is the one that drivers test most, and it has a clock.
        let computes =
            (0..).zip(&families).filter(|(_, own)| own.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = computes.min_by_key(|(_, own)| {
            (own.timestamp_valid_bits == 0, !own.queue_flags.contains(vk::QueueFlags::GRAPHICS))
        });
        let unusable = match lacking {
            _ if !is_new_enough => Some("its driver is older than Vulkan 1.3. Update the driver".into()),
            _ if cfg!(not(target_pointer_width = "64")) => {
                Some("Vulkan is used only by programs of 64 bits".into())
            }
            Some(feature) => Some(format!("its driver lacks the feature `{feature}`. Update the driver")),
            None => family.is_none().then(|| "it has no queue that computes".into()),
        };
        let is_cpu = basic.device_type == vk::PhysicalDeviceType::CPU;
        let heaps = memory
            .memory_heaps_as_slice()
            .iter()
            .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let (id, limits) = (format!("vulkan:{ordinal}"), basic.limits);
        let maker = match basic.vendor_id {
            0x10de => Maker::Nvidia,
            0x1002 => Maker::Amd,
            0x8086 => Maker::Intel,
            0x106b => Maker::Apple,
            _ => Maker::Other,
        };
        let device = Device {
            name: basic.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
            maker,
            arch: Arch::Vulkan,
            multiprocessors: match sms.shader_sm_count.max(units.active_compute_unit_count) {
                _ if is_cpu => std::thread::available_parallelism().map_or(1, usize::from),
                0 => USUAL_MULTIPROCESSORS,
                count => count as usize,
            },
            warp_size: WARP_SIZE as usize,
            shared_bytes: limits.max_compute_shared_memory_size as usize / 16 * 16,
            memory_bytes: heaps.map(|heap| heap.size as usize).max(),
            unusable,
            detail: id.clone(),
            is_cpu,
            capabilities: ability
                .capabilities()
                .chain(keeps_subnormals.then_some(Capability::Subnormals))
                // Vulkan promises nothing, but these makers' GPUs go on with every block that has started.
                .chain(
                    matches!(maker, Maker::Nvidia | Maker::Amd | Maker::Intel)
                        .then_some(Capability::BlockProgress),
                )
                .collect(),
            id,
        };
        let driver = v12.driver_info_as_c_str().unwrap_or_default();
        Self {
            instance,
            raw,
            device,
            kind: basic.device_type,
            ability,
            version: format!(
                "{:x} {:x} {:x} {driver:?} {:x?}",
                basic.vendor_id, basic.device_id, basic.driver_version, v11.driver_uuid
            ),
            pipeline_cache_id: basic.pipeline_cache_uuid,
            extensions,
            wanted,
            queue_family: family.map_or(0, |(index, _)| index),
            clock: (limits.timestamp_period, family.map_or(0, |(_, own)| own.timestamp_valid_bits)),
            most_threads: (limits
                .max_compute_work_group_invocations
                .min(limits.max_compute_work_group_size[0]) as usize)
                .min(MOST_THREADS_IN_A_BLOCK),
            most_blocks: limits.max_compute_work_group_count[0],
            most_buffer_bytes: v11
                .max_memory_allocation_size
                .min(v13.max_buffer_size)
                .try_into()
                .unwrap_or(usize::MAX),
            float_rules,
        }
    }
}
