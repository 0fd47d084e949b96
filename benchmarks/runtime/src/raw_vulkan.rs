//! Vulkan, called as a C program would.

use ash::{Entry, StaticFn, khr, vk};
use warpsmith::image::Arch;
use warpsmith_image::shaders::{DATA_ALIGN, DIRECT_BYTES, Shaders, constant};

use crate::{MODULES, Result};

/// The elements of each slice, and the threads of the one block.
pub const LEN: usize = 256;
/// The dispatches in one submission, which is as many as Warpsmith gathers.
pub const BATCH: u32 = 64;
/// The submissions between two waits. Warpsmith lets the host get further ahead than this.
pub const BATCHES: u32 = 16;

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The push constants of `add`, as [`warpsmith_image::shaders::Arguments`] lays them out.
#[repr(C)]
#[derive(Clone, Copy)]
struct Arguments {
    data: u64,
    first_block: u32,
    grid_width: u32,
    step: u32,
    padding: u32,
    x: [u64; 2],
    y: [u64; 2],
}

/// The first device, with the kernel compiled and its buffers filled. It frees nothing.
pub struct Raw {
    pub name: String,
    device: ash::Device,
    queue: vk::Queue,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    lists: Vec<(vk::CommandPool, vk::CommandBuffer)>,
    timeline: vk::Semaphore,
    submitted: u64,
    arguments: Arguments,
    y: *const [u32; LEN],
}

impl Raw {
    pub fn new() -> Result<Self> {
        let image = MODULES[0].images().iter().find(|image| image.arch() == Arch::Vulkan);
        let image = image.ok_or("add `vulkan` to WARPSMITH_ARCHS")?;
        let shaders = Shaders::parse(image.bytes()).ok_or("the shaders are damaged")?;
        // A typed launch with a thread for each element takes the kernel's first fast entry.
        let shader = shaders.shaders.iter().find(|own| own.entry.starts_with("add$fast"));
        let shader = shader.ok_or("`add` has no fast entry")?;
        let code = ash::util::read_spv(&mut std::io::Cursor::new(&shader.code))?;

        // SAFETY: the library is Vulkan's loader, which is never unloaded. Each call gets live handles of this device, which is
        // opened with every feature that it has. The writes stay within the mapped buffer, whose size counts all three parts.
        unsafe {
            let loader = Box::leak(Box::new(libloading::Library::new("libvulkan.so.1")?));
            let entry = Entry::from_static_fn(StaticFn {
                get_instance_proc_addr: *loader.get("vkGetInstanceProcAddr")?,
            });
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let physical = *instance.enumerate_physical_devices()?.first().ok_or("Vulkan lists no device")?;
            let properties = instance.get_physical_device_properties(physical);
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|own| own.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.ok_or("no queue computes")? as u32;

            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut shared = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13)
                .push_next(&mut shared);
            instance.get_physical_device_features2(physical, &mut features);
            features.features.robust_buffer_access = vk::FALSE;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let extensions = [khr::workgroup_memory_explicit_layout::NAME.as_ptr()];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;

            // One buffer holds `x`, `y` and the shader's data.
            let slice_bytes = size_of::<[u32; LEN]>().next_multiple_of(DATA_ALIGN);
            let info = vk::BufferCreateInfo::default()
                .size((2 * slice_bytes + shaders.data.len()) as u64)
                .usage(vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let mapped = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let kinds = instance.get_physical_device_memory_properties(physical);
            let (kind, _) = (0..)
                .zip(kinds.memory_types_as_slice())
                .find(|(index, own)| {
                    needs.memory_type_bits >> index & 1 != 0 && own.property_flags.contains(mapped)
                })
                .ok_or("the host can map no memory")?;
            let mut flags =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind)
                .push_next(&mut flags);
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let host = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            let x = device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            let [y, data] = [1, 2].map(|part| x + part * slice_bytes as u64);
            let host_y = host.byte_add(slice_bytes).cast::<[u32; LEN]>();
            host.cast::<[u32; LEN]>().write([1; LEN]);
            host_y.write([0; LEN]);
            let bytes = shaders.data_at(data);
            host.byte_add(2 * slice_bytes).cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());

            let ranges = [vk::PushConstantRange::default().stage_flags(COMPUTE).size(DIRECT_BYTES as u32)];
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
            let layout = device.create_pipeline_layout(&info, None)?;
            let mut numbers = [LEN as u32, 1, 1, 0, 0, 0];
            numbers[constant::THREADS as usize] = LEN as u32;
            numbers[constant::SHARED_BYTES as usize] = 16;
            numbers[constant::HIDES_ADDRESSES as usize] =
                (properties.device_type == vk::PhysicalDeviceType::CPU).into();
            let places = Vec::from_iter((0..numbers.len() as u32).map(|number| vk::SpecializationMapEntry {
                constant_id: number,
                offset: 4 * number,
                size: 4,
            }));
            let numbers = numbers.map(u32::to_ne_bytes);
            let constants =
                vk::SpecializationInfo::default().map_entries(&places).data(numbers.as_flattened());
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(COMPUTE)
                .module(
                    device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?,
                )
                .name(c"run")
                .specialization_info(&constants);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);

            let mut lists = Vec::new();
            for _ in 0..BATCHES {
                let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
                let pool = device.create_command_pool(&info, None)?;
                let info =
                    vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
                lists.push((pool, device.allocate_command_buffers(&info)?[0]));
            }
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            Ok(Self {
                name: properties.device_name_as_c_str()?.to_string_lossy().into(),
                queue: device.get_device_queue(family, 0),
                layout,
                pipeline: pipelines.map_err(|(_, status)| status)?[0],
                lists,
                timeline: device
                    .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)?,
                submitted: 0,
                arguments: Arguments {
                    data: data + shader.data_start as u64,
                    first_block: 0,
                    grid_width: 1,
                    step: 1,
                    padding: 0,
                    x: [x, LEN as u64],
                    y: [y, LEN as u64],
                },
                y: host_y,
                device,
            })
        }
    }

    /// Records and submits [`BATCHES`] lists of [`BATCH`] dispatches that run in turn, and waits for them.
    pub fn round(&mut self) -> Result {
        let (device, timelines) = (&self.device, [self.timeline]);
        let barrier = |list, later, access| {
            let all = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(access)];
            let earlier = vk::PipelineStageFlags::COMPUTE_SHADER;
            // SAFETY: the list has been begun.
            unsafe { device.cmd_pipeline_barrier(list, earlier, later, Default::default(), &all, &[], &[]) }
        };
        // SAFETY: the round before has waited for every list. The arguments have no padding, and name live buffers of that length.
        unsafe {
            let arguments =
                std::slice::from_raw_parts((&raw const self.arguments).cast(), size_of::<Arguments>());
            for &(pool, list) in &self.lists {
                device.reset_command_pool(pool, vk::CommandPoolResetFlags::empty())?;
                let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
                device.begin_command_buffer(list, &vk::CommandBufferBeginInfo::default().flags(once))?;
                device.cmd_bind_pipeline(list, vk::PipelineBindPoint::COMPUTE, self.pipeline);
                for _ in 0..BATCH {
                    let access = vk::AccessFlags::SHADER_READ | vk::AccessFlags::SHADER_WRITE;
                    barrier(list, vk::PipelineStageFlags::COMPUTE_SHADER, access);
                    device.cmd_push_constants(list, self.layout, COMPUTE, 0, arguments);
                    device.cmd_dispatch(list, 1, 1, 1);
                }
                barrier(list, vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
                device.end_command_buffer(list)?;
                self.submitted += 1;
                let (lists, numbers) = ([list], [self.submitted]);
                let mut counts = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&numbers);
                let info = vk::SubmitInfo::default()
                    .command_buffers(&lists)
                    .signal_semaphores(&timelines)
                    .push_next(&mut counts);
                device.queue_submit(self.queue, &[info], vk::Fence::null())?;
            }
            let numbers = [self.submitted];
            let last = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&numbers);
            Ok(device.wait_semaphores(&last, u64::MAX)?)
        }
    }

    pub fn result(&self) -> [u32; LEN] {
        // SAFETY: the memory stays mapped, and each round has waited for its work.
        unsafe { self.y.read() }
    }
}
