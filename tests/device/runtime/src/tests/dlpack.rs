use warpsmith::dlpack::Managed;
use warpsmith::{ErrorKind, Queue, Result};

use super::*;

/// `DLManagedTensorVersioned`, field by field.
#[derive(Clone, Copy)]
#[repr(C)]
struct Raw {
    version: [u32; 2],
    context: usize,
    deleter: unsafe extern "C" fn(*mut Raw),
    flags: u64,
    data: u64,
    device: [i32; 2],
    ndim: i32,
    dtype: [u8; 4],
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[test]
fn a_buffer_goes_to_another_backend_and_is_freed_after_its_work() -> Result<()> {
    if test_support::is_skipped_unless(
        !gpu().device().arch.has_shaders(),
        "memory that other libraries can share",
    ) {
        return Ok(());
    }
    let gpu = gpu();
    let library = GpuBackend::open(&gpu.device().id, super::modules())?;
    let ([before, shared], [theirs]) = (streams(&gpu), streams(&library));
    for is_versioned in [true, false] {
        let mut x = gpu.upload(&[1, 2, 3, 4, 5, 6])?;
        slowly(&before, &mut x)?;
        let mut export = shared.export(x)?;
        assert_refused(export.reshape(&[4, 2]), ErrorKind::InvalidArgument, &["6 elements", "[4, 2]"]);
        assert_refused(export.reshape(&[usize::MAX, 6]), ErrorKind::InvalidArgument, &["6 elements"]);
        export.reshape(&[3, 1, 2])?;
        let raw = if is_versioned { export.into_versioned() } else { export.into_unversioned() };
        // SAFETY: the tensor is ours, and its stream outlives it.
        let (imported, shape) = unsafe { library.borrow_stream(shared.as_raw())?.import::<u32>(raw) }?;
        let mut y = theirs.zeros(1)?;
        slowly(&theirs, &mut y)?;
        theirs.copy(&imported.slice(5..), &mut y)?;
        assert_eq!(gpu.memory()?.used_bytes, 24);
        drop(imported);
        assert_eq!((shape, y.to_vec()?), (vec![3, 1, 2], vec![slow(6)]));
        library.synchronize()?;
        assert_eq!(gpu.memory()?.used_bytes, 0);
    }
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_refused_and_stays_the_callers() -> Result<()> {
    if test_support::is_skipped_unless(
        !gpu().device().arch.has_shaders(),
        "memory that other libraries can share",
    ) {
        return Ok(());
    }
    let gpu = gpu();
    let stream = gpu.default_stream();
    let mut export = stream.export(gpu.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?)?;
    export.reshape(&[2, 3])?;
    let managed = export.into_versioned();
    let raw = managed.as_raw().cast::<Raw>();
    // SAFETY: the tensor is ours, and each change keeps its pointers valid.
    unsafe {
        let right = *raw;
        let kind = match gpu.device().id.split(':').next() {
            Some("cuda") => 2,
            Some("hip") => 10,
            _ => 1,
        };
        assert_eq!((right.version[0], right.device[0], right.dtype), (1, kind, [2, 32, 1, 0]));
        assert_eq!([right.shape, right.strides].map(|list| list.cast::<[i64; 2]>().read()), [[2, 3], [3, 1]]);
        for (wrong, why) in [
            (Raw { version: [2, 1], ..right }, "DLPack 2.1"),
            (Raw { dtype: [4, 16, 1, 0], ..right }, "holds bfloat16, and not float32"),
            (Raw { dtype: [2, 32, 4, 0], ..right }, "float32 x 4"),
            (Raw { device: [2, 7], ..right }, "on cuda:7"),
            (Raw { device: [10, 7], ..right }, "on hip:7"),
            (Raw { ndim: -1, ..right }, "-1 dimensions"),
            (Raw { shape: [2, -3].as_ptr(), ..right }, "[2, -3] is no shape"),
            (Raw { shape: [i64::MAX, 3].as_ptr(), ..right }, "is no shape"),
            (Raw { strides: [1, 2].as_ptr(), ..right }, "contiguous"),
            (Raw { byte_offset: 2, ..right }, "multiple of 4"),
        ] {
            *raw = wrong;
            assert_refused(
                stream.import::<f32>(managed),
                ErrorKind::InvalidArgument,
                &["cannot import", why],
            );
        }
        assert_refused(
            stream.import::<f32>(Managed::Versioned(std::ptr::null_mut())),
            ErrorKind::InvalidArgument,
            &["null"],
        );

        *raw = Raw { flags: 1, byte_offset: 12, shape: [1, 3].as_ptr(), strides: [99, 1].as_ptr(), ..right };
        let (mut row, shape) = stream.import::<f32>(managed)?;
        for write in [stream.fill(&mut row, 0.0), row.copy_from(&[0.0; 3]), gpu.record().fill(&mut row, 0.0)]
        {
            assert_refused(write, ErrorKind::InvalidArgument, &["read-only"]);
        }
        assert_eq!((row.to_vec()?, shape), (vec![4.0, 5.0, 6.0], vec![1, 3]));

        let again = stream.export(row)?.into_versioned().as_raw().cast::<Raw>();
        assert_eq!((*again).flags, 1);
        ((*again).deleter)(again);
    }
    gpu.synchronize()?;
    assert_eq!(gpu.memory()?.used_bytes, 0);
    Ok(())
}

#[test]
fn empty_tensors_and_scalars_make_the_round_trip() -> Result<()> {
    if test_support::is_skipped_unless(
        !gpu().device().arch.has_shaders(),
        "memory that other libraries can share",
    ) {
        return Ok(());
    }
    let stream = gpu().default_stream();
    for (elements, shape) in [(&[][..], &[5, 0][..]), (&[7i64], &[])] {
        let mut export = stream.export(stream.upload(elements)?)?;
        export.reshape(shape)?;
        // SAFETY: the tensor is ours.
        let (buffer, found) = unsafe { stream.import::<i64>(export.into_versioned()) }?;
        assert_eq!((&*buffer.to_vec()?, &*found), (elements, shape));
    }
    Ok(())
}
