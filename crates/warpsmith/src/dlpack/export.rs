//! Buffers as other libraries' tensors.

use std::ffi::c_void;
use std::fmt;

use warpsmith_image::Vendor;

use super::abi::{self, DataType, Tensor, Unversioned, Versioned};
use super::{Element, Managed};
use crate::engine::Access;
use crate::queue::Sealed;
use crate::{Buffer, Error, ErrorKind, Loan, Queue, Result, Stream};

/// A buffer on its way to another library. [`Stream::export`] makes one.
pub struct Export {
    stream: Stream,
    /// All of the buffer.
    access: Access<'static>,
    _buffer: Box<dyn Send + Sync>,
    dtype: DataType,
    len: usize,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

/// What a raw tensor points to.
#[repr(C)]
struct Shipped<H> {
    header: H,
    export: Export,
}

impl Stream {
    /// Gives up a buffer as a tensor of one dimension, which the other library will use on this stream.
    ///
    /// The stream follows all earlier work on the buffer. The memory is freed after the work that the stream has been
    /// given when the tensor's deleter is called. No graph that has recorded the buffer may be replayed until then.
    ///
    /// # Errors
    ///
    /// Among others, if a kernel has panicked by now, so that a program which never waits hears of it.
    pub fn export<T: Element>(&self, buffer: Buffer<T>) -> Result<Export> {
        if let vendor @ (Vendor::OpenCl | Vendor::Apple | Vendor::Vulkan) = self.gpu.device().arch.vendor() {
            let message = format!(
                "cannot export: on {vendor} devices no other library has Warpsmith's context. Copy it with `to_vec`"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // SAFETY: the buffer is stored beside it.
        let extent = unsafe { buffer.extent().detach() };
        let access = Access { extent, is_write: !extent.allocation().is_read_only() };
        let (stream, len, dtype) = (self.clone(), buffer.len(), super::data_type::<T>());
        let (shape, strides) = (vec![len as i64], vec![1]);
        let export = Export { stream, access, _buffer: Box::new(buffer), dtype, len, shape, strides };
        self.track.look_for_panic()?;
        export.hand_over().map(|()| export).map_err(|error| error.during("cannot export"))
    }
}

impl Export {
    /// Gives the tensor this shape, in rows.
    ///
    /// # Errors
    ///
    /// Unless its product is the number of elements.
    pub fn reshape(&mut self, shape: &[usize]) -> Result<()> {
        let (mut strides, mut step) = (vec![0; shape.len()], Some(1i64));
        for (stride, extent) in strides.iter_mut().zip(shape).rev() {
            *stride = step.unwrap_or(0);
            step = step.and_then(|step| step.checked_mul(i64::try_from(*extent).ok()?.max(1)));
        }
        let count = step.map(|count| if shape.contains(&0) { 0 } else { count });
        if count != Some(self.len as i64) || i32::try_from(shape.len()).is_err() {
            let message = format!(
                "{} elements do not have the shape {shape:?}. Its product must be that number",
                self.len
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        (self.shape, self.strides) = (shape.iter().map(|extent| *extent as i64).collect(), strides);
        Ok(())
    }

    /// The tensor, for a library that knows DLPack 1.
    #[must_use = "the buffer leaks unless the tensor's deleter is called"]
    pub fn into_versioned(self) -> Managed {
        let (tensor, flags) = (self.tensor(), if self.access.is_write { 0 } else { abi::READ_ONLY });
        let (context, deleter) = (std::ptr::null_mut(), Some(delete::<Versioned> as abi::Deleter));
        Managed::Versioned(self.ship(Versioned { version: abi::VERSION, context, deleter, flags, tensor }))
    }

    /// The tensor, for an older library. This form cannot say that it is read-only.
    #[must_use = "the buffer leaks unless the tensor's deleter is called"]
    pub fn into_unversioned(self) -> Managed {
        let (tensor, context, deleter) =
            (self.tensor(), std::ptr::null_mut(), Some(delete::<Unversioned> as abi::Deleter));
        Managed::Unversioned(self.ship(Unversioned { tensor, context, deleter }))
    }

    fn tensor(&self) -> Tensor {
        let extent = self.access.extent;
        Tensor {
            data: if extent.bytes == 0 { std::ptr::null_mut() } else { extent.start.cast() },
            device: super::place(self.stream.backend().device()),
            ndim: self.shape.len() as i32,
            dtype: self.dtype,
            shape: self.shape.as_ptr(),
            strides: self.strides.as_ptr(),
            byte_offset: 0,
        }
    }

    fn ship<H>(self, header: H) -> *mut c_void {
        Box::into_raw(Box::new(Shipped { header, export: self })).cast()
    }

    /// Orders the stream after the work on the buffer, and later work on the buffer after the stream.
    fn hand_over(&self) -> Result<()> {
        Loan::new(self.stream.target(), self.access).map(drop)
    }
}

/// # Safety
///
/// `raw` came from `ship` with this header, and is not used again.
unsafe extern "C" fn delete<H>(raw: *mut c_void) {
    // SAFETY: passed on from the caller.
    let shipped = unsafe { Box::from_raw(raw.cast::<Shipped<H>>()) };
    // It fails only on a lost device.
    let _ = shipped.export.hand_over();
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Export({} {:?} on {})", self.dtype, self.shape, self.stream.backend())
    }
}
