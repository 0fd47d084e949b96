use warpsmith::{ErrorKind, Queue, Result};

use super::*;

/// A second backend on the same device stands for another library: it knows nothing of the first one's work.
fn library(gpu: &GpuBackend) -> GpuBackend {
    let library = GpuBackend::open(&gpu.device().id, super::modules()).unwrap();
    library.preload().unwrap();
    library
}

#[test]
fn a_loan_orders_a_librarys_work_with_all_of_ours() -> Result<()> {
    if test_support::is_skipped_unless(
        !gpu().device().arch.has_shaders(),
        "memory that other libraries can share",
    ) {
        return Ok(());
    }
    let gpu = gpu();
    let (library, [before, shared, after], mut x) = (library(&gpu), streams(&gpu), gpu.upload(&[1, 2])?);
    slowly(&before, &mut x)?;
    let mut part = x.slice_mut(1..);
    let loan = shared.lend_mut(&mut part)?;
    // SAFETY: the stream and the loan outlive what is borrowed.
    unsafe {
        let theirs = library.borrow_stream(shared.as_raw())?;
        slowly(&theirs, &mut theirs.borrow_memory(loan.address(), 1)?)?;
    }
    drop(loan);
    let mut copy = after.allocate(2)?;
    after.copy(&x, &mut copy)?;
    drop(x);
    assert_eq!(copy.to_vec()?, [slow(1), slow(slow(2))]);
    Ok(())
}

#[test]
fn borrowed_memory_is_ordered_with_its_stream_at_both_ends() -> Result<()> {
    if test_support::is_skipped_unless(
        !gpu().device().arch.has_shaders(),
        "memory that other libraries can share",
    ) {
        return Ok(());
    }
    let gpu = gpu();
    let (library, [own]) = (library(&gpu), streams(&gpu));
    // SAFETY: null is the default stream.
    for theirs in [library.stream()?, unsafe { library.borrow_stream(std::ptr::null_mut()) }?] {
        let mut x = theirs.upload(&[1])?;
        slowly(&theirs, &mut x)?;
        let loan = theirs.lend_mut(&mut x)?;
        // SAFETY: the stream and the loan outlive what is borrowed.
        let mut borrowed = unsafe { gpu.borrow_stream(theirs.as_raw())?.borrow_memory(loan.address(), 1) }?;
        slowly(&own, &mut borrowed)?;
        drop(borrowed);
        drop(loan);
        assert_eq!(x.to_vec()?, [slow(slow(1))]);
    }
    Ok(())
}

#[test]
fn a_graph_keeps_and_orders_what_is_lent_to_it() -> Result<()> {
    let gpu = gpu();
    let ([a, b], mut hidden, recorder) = (streams(&gpu), gpu.upload(&[1])?, gpu.record());
    drop(recorder.lend(&hidden)?);
    let graph = recorder.finish()?;
    slowly(&a, &mut hidden)?;
    let written = a.event()?;
    drop(hidden);
    b.replay(&graph).and(b.synchronize())?;
    assert!(written.is_done()? && gpu.memory()?.used_bytes == 4);
    Ok(())
}

#[test]
fn what_cannot_be_this_devices_is_refused() -> Result<()> {
    let gpu = gpu();
    let (other, stream, x, host) = (other_gpu(&gpu), gpu.default_stream(), gpu.zeros::<u32>(2)?, [0u32; 2]);
    let refused =
        |result: Result<()>, why| assert_refused(result, ErrorKind::InvalidArgument, &["cannot borrow", why]);
    // SAFETY: each is refused, or empty.
    unsafe {
        let borrow = |address| stream.borrow_memory::<u32>(address, 1).map(drop);
        refused(borrow(0), "0x0");
        refused(borrow(stream.lend(&x)?.address() + 1), "multiple of 4");
        assert!(stream.borrow_memory::<u32>(0, 0)?.to_vec()?.is_empty());
        refused(gpu.borrow_stream(std::ptr::without_provenance_mut(2)).map(drop), "stream");
        if gpu.is_gpu() {
            refused(borrow(host.as_ptr() as u64), "no GPU's");
        }
        if other.device() != gpu.device() {
            refused(borrow(other.lend(&other.zeros::<u32>(1)?)?.address()), &other.device().id);
            refused(gpu.borrow_stream(other.default_stream().as_raw()).map(drop), "another context");
        }
    }
    Ok(())
}
