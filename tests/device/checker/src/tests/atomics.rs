use warpsmith::image::Format;
use warpsmith::{ErrorKind, Launch, Result};

use super::{devices, gpu};
use crate::MODULES;
use crate::kernels::atomics::*;

/// Runs every operation with every ordering and scope on every pair of `$values`. `$results` gives the sum, the
/// difference, the minimum and the maximum.
macro_rules! operations {
    ($($test:ident: $type:ty, $values:expr, $results:expr;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            let (values, results): (&[$type], fn($type, $type) -> [$type; 4]) = (&$values, $results);
            let pairs = Vec::from_iter(values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])));
            let expected = pairs.iter().flat_map(|&[a, b]| {
                let left = [b, b, a].into_iter().chain(results(a, b));
                left.map(move |left| [[a, left]; 2])
            });
            // As text, all NaNs are equal and the two zeros differ.
            let expected = Vec::from_iter(expected.map(|results| format!("{results:?}")));
            for gpu in devices(1) {
                for form in 0..15 {
                    let (mut cells, mut out) = (gpu.zeros(expected.len())?, gpu.zeros(expected.len())?);
                    each_operation::<$type>(&gpu, Launch::blocks(pairs.len()), form, &gpu.upload(&pairs)?, &mut cells, &mut out)?;
                    for (i, (found, expected)) in out.to_vec()?.iter().zip(&expected).enumerate() {
                        assert_eq!(&format!("{found:?}"), expected, "{} on {:?}, form {form}, {gpu}", i % 7, pairs[i / 7]);
                    }
                }
            }
            Ok(())
        }
    )*};
}

macro_rules! integer {
    () => {
        |a, b| [a.wrapping_add(b), a.wrapping_sub(b), a.min(b), a.max(b)]
    };
}

macro_rules! float {
    () => {
        |a, b| match (a == b, a.is_sign_negative()) {
            (true, true) => [a + b, a - b, a, b],
            (true, false) => [a + b, a - b, b, a],
            _ => [a + b, a - b, a.min(b), a.max(b)],
        }
    };
}

operations! {
    operations_on_u8: u8, [0, 7, 1 << 7, u8::MAX], integer!();
    operations_on_i16: i16, [0, -7, i16::MIN, i16::MAX], integer!();
    operations_on_u32: u32, [0, 7, 1 << 31, u32::MAX], integer!();
    operations_on_i32: i32, [0, -7, i32::MIN, i32::MAX], integer!();
    operations_on_u64: u64, [0, 7, 7 + (1 << 32), 1 << 63, u64::MAX], integer!();
    operations_on_i64: i64, [0, -7, 1 << 32, i64::MIN, i64::MAX], integer!();
    operations_on_f32: f32, [0.0, -0.0, 1.5, -0.1, f32::INFINITY, f32::NAN], float!();
    operations_on_f64: f64, [0.0, -0.0, 1e300, -0.1, f64::NEG_INFINITY, f64::NAN], float!();
}

#[test]
fn contended_operations_lose_nothing() -> Result<()> {
    macro_rules! check {
        ($($type:ty),*) => {$(
            let values = Vec::from_iter((0..5120u32).map(|i| (i * 7919 % 1000 + 5) as $type));
            let sum: $type = values.iter().sum();
            for gpu in devices(1) {
                let mut cells = gpu.upload(&[0, 6_000_000, 500, 500].map(|start| start as $type))?;
                contend::<$type>(&gpu, Launch::blocks(40), &gpu.upload(&values)?, &mut cells)?;
                assert_eq!(cells.to_vec()?, [sum, 6_000_000 as $type - sum, 5 as $type, 1004 as $type], "on {gpu}");
            }
        )*};
    }
    check!(u32, i32, u64, i64, f32, f64);
    Ok(())
}

#[test]
fn narrow_atomics_leave_their_neighbours_alone() -> Result<()> {
    macro_rules! check {
        ($($type:ty),*) => {$(
            let values = Vec::from_iter((1..500u32).map(|i| (i * i * 7919 / 8) as $type));
            let (mixed, count) = (values.iter().fold(0, |all, value| all ^ value), (93 * 128 / 3) as $type);
            for gpu in devices(1) {
                // The view starts and ends inside a word.
                let mut cells = gpu.upload(&[99, 0, 0, 0, 0, 0, 0, 0, 0, 99])?;
                let values = gpu.upload(&values)?;
                beside_plain_stores::<$type>(&gpu, Launch::blocks(93), &values, [0, 1], &mut cells.slice_mut(1..9))?;
                assert_eq!(cells.to_vec()?, [99, count, mixed, count, mixed, count, 64, 1, 64, 99], "on {gpu}");
            }
        )*};
    }
    check!(u8, i8, u16);
    Ok(())
}

#[test]
fn equal_atomic_stores_to_a_byte_do_not_race() -> Result<()> {
    for gpu in devices(1) {
        for (x, expected) in [([-1.0; 64], 0), (std::array::from_fn(|i| i as f32 - 40.0), 1)] {
            let mut found = gpu.zeros(1)?;
            any_positive(&gpu, Launch::blocks(2).threads(32), &gpu.upload(&x)?, &mut found)?;
            assert_eq!(found.to_vec()?, [expected], "on {gpu}");
        }
    }
    Ok(())
}

#[test]
fn bitwise_operations_lose_nothing() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(3);
    // Some bits are set in all values, and some in none.
    let values =
        Vec::from_iter((0..1280).map(|_| random.u64(..) & 0x0ff0_0fff_f00f_ff0f | 0x1001_0000_0100_0010));
    macro_rules! check {
        ($($type:ty),*) => {$(
            let (values, neutral) = (Vec::from_iter(values.iter().map(|&value| value as $type)), [!0, 0, 0]);
            for gpu in devices(1) {
                let mut cells = gpu.upload(&neutral)?;
                bitwise::<$type>(&gpu, Launch::blocks(10), &gpu.upload(&values)?, neutral, &mut cells)?;
                let expected = values.iter().fold(neutral, |[and, or, xor], v| [and & v, or | v, xor ^ v]);
                assert_eq!(cells.to_vec()?, expected, "on {gpu}");
            }
        )*};
    }
    check!(u64, i64, u32, i32, i16, u8);
    Ok(())
}

/// The PTX of a kernel, from each image.
fn ptx_of(kernel: &str) -> Vec<&'static str> {
    let images = MODULES[0].images().iter().filter(|image| matches!(image.format(), Format::Ptx { .. }));
    let entries = Vec::from_iter(images.map(|image| {
        let text = str::from_utf8(image.bytes()).unwrap();
        let (_, entry) = text.split_once(&format!(".entry atomics__{kernel}(")).unwrap();
        entry.split_once("\n}\n").unwrap().0
    }));
    assert!(!entries.is_empty(), "there is no PTX: {:?}", MODULES[0].skipped());
    entries
}

#[test]
fn orderings_and_scopes_survive_in_the_ptx() {
    let expected = [
        "ld.acquire.gpu.global.b32",
        "st.release.gpu.global.b32",
        "atom.acq_rel.gpu.global.add.u32",
        "atom.relaxed.cta.global.add.u32",
        "atom.acquire.sys.global.exch.b32",
        "atom.acq_rel.gpu.global.cas.b32",
        "atom.release.gpu.global.min.s64",
        "atom.acquire.gpu.global.add.f32",
        "atom.acq_rel.cta.shared.xor.b32",
        "fence.acq_rel.cta",
        "fence.sc.sys",
        "fence.sc.gpu",
        "ld.acquire.gpu.global.b64",
    ];
    for ptx in ptx_of("spelled_out") {
        let orders = |word: &&str| {
            // A bounds check that fails claims the panic record with this one.
            *word != "atom.exch.b32"
                && ["atom.", "fence.", ".acquire.", ".release."].iter().any(|part| word.contains(part))
        };
        assert_eq!(Vec::from_iter(ptx.split([' ', '\t', '\n', ';']).filter(orders)), expected);
    }
}

#[test]
fn every_loop_that_waits_looks_for_a_panic() {
    for ptx in ptx_of("leave_others_spinning") {
        assert_eq!(ptx.matches("ld.volatile").count(), 5, "{ptx}");
    }
}

#[test]
fn a_panic_leaves_no_thread_spinning() -> Result<()> {
    let gpu = gpu();
    for how in 0..5 {
        let launched = leave_others_spinning(
            &gpu,
            Launch::blocks(6).threads(64),
            how,
            &gpu.zeros(3)?,
            &mut gpu.zeros(1)?,
        );
        let error = launched.and_then(|()| gpu.synchronize()).unwrap_err();
        assert_eq!(error.panic().map(|panic| panic.thread), Some([40, 0, 0]), "{error}");
    }
    Ok(())
}

#[test]
fn an_impossible_ordering_panics_at_its_line() -> Result<()> {
    let gpu = gpu();
    for (which, message) in (0..).zip(["a load cannot", "a store cannot", "a load cannot", "a fence cannot"])
    {
        let launched = impossible_ordering(&gpu, Launch::over(1), which, &mut gpu.zeros(1)?);
        let error = launched.and_then(|()| gpu.synchronize()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Panic);
        let panic = error.panic().unwrap();
        assert!(panic.message.starts_with(message) && panic.file.ends_with("kernels/atomics.rs"), "{error}");
    }
    Ok(())
}
