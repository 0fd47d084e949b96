use warpsmith::{GpuBackend, Launch, Result, Slice};

use super::devices;
use crate::kernels::right::{barriers, lock_free, signals};

type Kernel = fn(&GpuBackend, Launch, &Slice<u32>, &mut Slice<u32>, &mut Slice<u32>) -> Result<()>;

/// What a kernel must leave at the start of its output, before zeros.
enum Output {
    InOrder(fn(&[u32]) -> Vec<u32>),
    AnyOrder(fn(&[u32]) -> Vec<u32>),
}
use Output::{AnyOrder, InOrder};

fn passes(kernel: Kernel, output: Output) -> Result<()> {
    for gpu in devices(4) {
        // Only many blocks at once give a GPU's weak orderings a chance to show.
        let blocks = if gpu.is_gpu() { 128 } else { 8 };
        let mut random = fastrand::Rng::with_seed(5);
        let input = Vec::from_iter((0..blocks * 128).map(|_| random.u32(1..1000)));
        let (mut out, mut state) = (gpu.zeros(input.len())?, gpu.zeros(4 * input.len())?);
        kernel(&gpu, Launch::blocks(blocks), &gpu.upload(&input)?, &mut out, &mut state)?;
        let (InOrder(expected) | AnyOrder(expected)) = output;
        let (mut found, mut expected) = (out.to_vec()?, expected(&input));
        expected.resize(input.len(), 0);
        if let AnyOrder(_) = output {
            found.sort_unstable();
            expected.sort_unstable();
        }
        assert_eq!(found, expected, "on {gpu}");
    }
    Ok(())
}

macro_rules! right {
    ($($module:ident::$kernel:ident => $output:expr;)*) => {$(
        #[test]
        fn $kernel() -> Result<()> {
            passes($module::$kernel, $output)
        }
    )*};
}

const COPY: Output = InOrder(<[u32]>::to_vec);
const SUM: Output = InOrder(|x| vec![x.iter().sum()]);
const REVERSED: Output = InOrder(|x| gather(x, |i| i ^ 127));
const HISTOGRAM: Output =
    InOrder(|x| (0..16).map(|bin| x.iter().filter(|&v| v % 16 == bin).count() as u32).collect());
const CHAIN: Output = InOrder(|x| scan(&x[..x.len() / 128]));

fn gather(x: &[u32], index: fn(usize) -> usize) -> Vec<u32> {
    (0..x.len()).map(|i| x[index(i)]).collect()
}

fn scan(x: &[u32]) -> Vec<u32> {
    let mut sums = x.to_vec();
    (1..x.len()).for_each(|i| sums[i] += sums[i - 1]);
    sums
}

/// The first `width` elements of each block add those of the block before, mirrored.
fn relay(x: &[u32], width: usize) -> Vec<u32> {
    let mut out = vec![0; x.len()];
    for i in (0..x.len()).filter(|i| i % 128 < width) {
        out[i] = x[i] + if i < 128 { 0 } else { out[(i - 128) ^ (width - 1)] };
    }
    out
}

right! {
    barriers::reverse => REVERSED;
    barriers::tree_sum => SUM;
    barriers::warp_tail_sum => SUM;
    barriers::double_buffered_scan => InOrder(|x| x.chunks(128).flat_map(scan).collect());
    barriers::padded_transpose => InOrder(|x| gather(x, |i| i / 128 * 128 + i % 8 * 16 + i % 128 / 8));
    barriers::vectors_and_scalars => COPY;
    barriers::shared_histogram => HISTOGRAM;
    barriers::reverse_through_global => REVERSED;
    barriers::many_readers => COPY;
    barriers::private_bins => HISTOGRAM;
    barriers::swap_in_warp => InOrder(|x| gather(x, |i| i ^ 1));
    barriers::matched_histogram => HISTOGRAM;
    barriers::keep_odd => AnyOrder(|x| x.iter().copied().filter(|v| v % 2 == 1).collect());
    barriers::spread_maximum => InOrder(|x| x.chunks(128).flat_map(|c| [*c.iter().max().unwrap(); 128]).collect());
    barriers::work_queue => COPY;

    signals::pass_message => CHAIN;
    signals::pass_message_with_fences => CHAIN;
    signals::pass_message_system_wide => CHAIN;
    signals::pass_message_in_block => InOrder(|x| (0..x.len()).map(|i| x[i..=i | 127].iter().sum()).collect());
    signals::pass_tile => InOrder(|x| relay(x, 128));
    signals::pass_row => InOrder(|x| relay(x, 32));
    signals::last_block_sum => SUM;
    signals::last_block_sum_with_fences => SUM;
    signals::look_back_scan => InOrder(scan);
    signals::relay_through_update => SUM;
    signals::write_after_readers => SUM;
    signals::bounded_polling => COPY;

    lock_free::spin_lock => SUM;
    lock_free::ready_made_lock => SUM;
    lock_free::spin_lock_with_fences => SUM;
    lock_free::ticket_lock => SUM;
    lock_free::lock_in_shared => SUM;
    lock_free::lock_for_each_bin => HISTOGRAM;
    lock_free::peterson_lock => SUM;
    lock_free::sum_by_exchange => SUM;
    lock_free::stack => AnyOrder(<[u32]>::to_vec);
    lock_free::hash_table => InOrder(|x| x.iter().map(|v| (v % 100 + 1).pow(2)).collect());
    lock_free::ring_buffer => COPY;
    lock_free::climb_tree => SUM;
}
