//! A struct of views costs nothing, and the launcher takes every type that the macro cannot see through.

use crate::assert_has;
use crate::generated_code::{build, entry};
use crate::project::Project;

/// It starts on the same line in both programs, so that their panics are equal too.
const BODY: &str = "
    let t = thread_idx().x;
    tile.set(t, gains[t % 4]);
    sync_block();
    for (i, next) in next {
        let forcing = source.map_or(0.0, |source| source[i]);
        *next = tile.get(127 - t) * old[i + shift] + if is_forced { forcing } else { 0.0 };
        peak.atomic_add(0, *next);
    }
}";

const SEPARATE: &str = "#[kernel(block = 128)] pub fn step(old: &[f32], source: Option<&[f32]>, shift: usize, \
    is_forced: bool, gains: [f32; 4], tile: Shared<f32, 128>, next: Each<f32>, peak: Global<f32>) {";

const BUNDLED: &str = "#[derive(Parameter)] pub struct Settings { shift: usize, is_forced: bool, gains: [f32; 4] } \
    #[derive(Parameter)] pub struct Inputs<'a, T> { old: &'a [T], source: Option<&'a [T]>, settings: Settings } \
    #[derive(Parameter)] pub struct Job<'a>(Inputs<'a, f32>, Shared<'a, f32, 128>, Each<'a, f32>, Global<'a, f32>); \
    #[kernel(block = 128)] pub fn step(job: Job) { let Job(Inputs { old, source, settings }, tile, next, peak) = job; \
    let Settings { shift, is_forced, gains } = settings;";

#[test]
fn a_struct_gives_the_code_of_separate_parameters() {
    let mut project = Project::new("bundles");
    let [separate, bundled] = [SEPARATE, BUNDLED].map(|start| {
        build(&mut project, &format!("{start}{BODY}"));
        project.ptx("kernels")
    });
    assert_has(&separate, &[".entry step$fast"]);
    assert_has(entry(&separate, "step"), &["ld.global.nc", "step_param_11"]);
    assert_eq!(separate, bundled);
}

#[test]
fn tensor_maps_and_associated_types_reach_the_launcher() {
    let mut project = Project::new("unusual_parameters");
    project.write("src/main.rs", "pub mod kernels;\nwarpsmith::include_kernels!();\nfn main() {}\n");
    project.write(
        "src/kernels.rs",
        r#"use warpsmith::device::prelude::*;
        use warpsmith::device::tensor::{TensorMap, TensorMapMut};

        #[derive(Parameter)]
        pub struct Maps<'a> {
            pub tile: Shared<'a, u8, 4>,
            pub from: TensorMap<'a, f32, 8>,
            pub to: TensorMapMut<'a, f32, 8>,
        }

        #[kernel(min_arch = "sm_90a")]
        pub fn fetch(_count: u32, maps: Maps, own: TensorMapMut<f32, 8>) {
            maps.from.prefetch();
            maps.to.prefetch();
            own.prefetch();
        }

        pub trait Widen: 'static { type Wide: Pod; }
        impl Widen for u8 { type Wide = u32; }

        #[kernel(for T in [u8])]
        pub fn widen<T: Widen>(_: T::Wide, _: core::num::Wrapping<T>, _: &[T], _: Shared<T::Wide, 4>) {}

        #[cfg(not(warpsmith_gpu))]
        pub fn launch_twice(
            gpu: &warpsmith::GpuBackend,
            from: &warpsmith::TensorMap<f32, 8>,
            [to, own]: &mut [warpsmith::TensorMapMut<f32, 8>; 2],
        ) -> warpsmith::Result<()> {
            let launch = warpsmith::Launch::over(1);
            widen(gpu, launch, 7, core::num::Wrapping(1u8), &gpu.zeros(1)?)?;
            fetch(gpu, launch, 1, MapsArgs { from, to }, own)?;
            fetch(gpu, launch, 2, MapsArgs { from, to }, own)
        }"#,
    );
    project.set("WARPSMITH_ARCHS", "90a-virtual").ok("check");
    let ptx = std::fs::read_to_string(project.image("kernels.sm_90a.ptx")).unwrap();
    let fetch = entry(&ptx, "fetch");
    assert_has(fetch, &["fetch_param_1[128]", "fetch_param_2[128]", "fetch_param_3[128]"]);
    assert!(!fetch.contains(".local"), "a map must stay where the launch put it:\n{fetch}");
}

const LIBRARY: &str = "#![no_std]
#![forbid(unsafe_code)]
use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Parameter)]
pub enum Sign { Plus, Minus }

#[derive(Clone, Copy, Pod)]
#[pod(for T in [i32])]
#[repr(C)]
pub struct Scaled<T> { pub value: T, pub scale: u32 }

#[derive(Parameter)]
pub struct Terms<'a> { pub terms: &'a [Scaled<i32>], pub sign: Sign }";

const PROGRAM: &str = r#"use signs::{Scaled, Sign, TermsArgs};

mod jobs {
    use warpsmith::device::prelude::*;

    #[derive(Parameter)]
    pub struct Job<'a> { pub input: signs::Terms<'a>, pub out: Each<'a, i32> }

    pub fn describe(job: &JobArgs) -> String { format!("{} elements", job.out.len()) }
}
mod kernels;
warpsmith::include_kernels!();

fn main() -> warpsmith::Result<()> {
    let gpu = warpsmith::GpuBackend::open("cpu", MODULES)?;
    let (terms, mut out) = (gpu.upload(&[Scaled { value: 7, scale: 3 }])?, gpu.zeros(1)?);
    let job = jobs::JobArgs { input: TermsArgs { terms: &terms, sign: Sign::Minus }, out: &mut out };
    print!("{}: ", jobs::describe(&job));
    kernels::apply(&gpu, warpsmith::Launch::over(1), job)?;
    Ok(println!("{:?}", out.to_vec()?))
}"#;

const KERNEL: &str = "use signs::Sign;
use warpsmith::device::prelude::*;

#[kernel]
pub fn apply(job: crate::jobs::Job) {
    for ((_, out), term) in job.out.zip(job.input.terms) {
        *out = term.value * term.scale as i32 * if let Sign::Minus = job.input.sign { -1 } else { 1 };
    }
}";

#[test]
fn a_struct_comes_from_the_rest_of_the_crate_or_from_a_library() {
    let project = Project::new("library_parameters");
    project.write("signs/Cargo.toml", &Project::package("signs", "")).write("signs/src/lib.rs", LIBRARY);
    project.manifest("signs.path = \"signs\"").write("src/main.rs", PROGRAM).write("src/kernels.rs", KERNEL);
    project.build_script(r#".rust("src/kernels.rs").device_dependency("signs")"#);
    assert_has(&project.ok("run").text, &["1 elements: [-21]"]);
    assert_has(entry(&project.ptx("kernels"), "apply"), &["apply_param_2[1]", "ld.global.nc"]);
}
