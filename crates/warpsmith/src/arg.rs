//! Arguments, and the check that they fit a kernel's parameters.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use warpsmith_device::__private::{MOST_SIDE, RawArg};
use warpsmith_image::{Param, ParamKind};

use crate::engine::{Access, Extent};
use crate::kernel::Loaded;
use crate::queue::Target;
use crate::{Error, ErrorKind, GpuBackend, Ptr, PtrMut, Result, Slice};

pub(crate) const UNSET: RawArg = RawArg { start: std::ptr::null_mut(), len: 0, width: 0 };

/// An argument of [`Queue::launch`](crate::Queue::launch). It borrows its value or its buffer.
///
/// A [`Ptr`], a [`PtrMut`] or a reference to a [tensor map](crate::TensorMap) converts to one.
#[must_use]
pub struct Arg<'a> {
    raw: RawArg,
    form: Form,
    element: ElementType,
    access: Option<Access<'a>>,
    borrow: PhantomData<&'a mut ()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Value,
    Buffer,
    BufferMut,
    RowsMut,
    Pointer,
    PointerMut,
}

/// The type of a value, or of a buffer's elements.
#[derive(Clone, Copy)]
pub(crate) struct ElementType {
    id: TypeId,
    name: fn() -> &'static str,
    size: usize,
    align: usize,
}

impl ElementType {
    pub(crate) const fn of<T: 'static>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>, size: size_of::<T>(), align: align_of::<T>() }
    }

    /// Whether this can stand for the type of `param`, of a kernel in another language.
    #[inline]
    fn fits(&self, param: &Param) -> bool {
        /// `u`, `i`, `f` or `b`, if this is the name of a plain number.
        fn class(name: &str) -> Option<u8> {
            let name =
                name.strip_prefix("half::").map_or(name, |path| path.rsplit(':').next().unwrap_or(path));
            match name.as_bytes() {
                [class @ (b'u' | b'i' | b'f'), b'0'..=b'9', ..] if name.len() <= 4 => Some(*class),
                b"usize" | b"isize" | b"bf16" => name.bytes().next(),
                _ => None,
            }
        }
        let name = (self.name)();
        match param.kind {
            ParamKind::Pointer | ParamKind::PointerMut if param.size == 0 => true,
            ParamKind::Opaque => self.size == param.size,
            _ => {
                // An array stands for a vector type, which is aligned more.
                (self.size == param.size
                    && (self.align == param.align || param.ty.starts_with('[') && name.starts_with('[')))
                    && (name == param.ty
                        || class(name).zip(class(&param.ty)).is_none_or(|(got, wanted)| got == wanted))
            }
        }
    }
}

impl<'a> Arg<'a> {
    /// A value, which the launch copies.
    #[inline]
    pub fn value<T: Copy + 'static>(value: &'a T) -> Self {
        // SAFETY: it is `Copy`.
        unsafe { Self::value_unchecked(value) }
    }

    /// For launchers, whose kernel has already checked the bound.
    ///
    /// # Safety
    ///
    /// `T` is `Copy`.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn value_unchecked<T: 'static>(value: &'a T) -> Self {
        let raw = RawArg { start: std::ptr::from_ref(value).cast_mut().cast(), len: 0, width: 0 };
        Self { raw, form: Form::Value, element: ElementType::of::<T>(), access: None, borrow: PhantomData }
    }

    /// A buffer that the kernel only reads.
    #[inline]
    pub fn buffer<T: 'static>(buffer: &'a Slice<T>) -> Self {
        let raw = RawArg { start: buffer.extent().start, len: buffer.len(), width: 0 };
        Self {
            raw,
            form: Form::Buffer,
            element: ElementType::of::<T>(),
            access: Some(buffer.extent().read()),
            borrow: PhantomData,
        }
    }

    /// A buffer that the kernel may write.
    #[inline]
    pub fn buffer_mut<T: 'static>(buffer: &'a mut Slice<T>) -> Self {
        Self::buffer(buffer).writing(Form::BufferMut)
    }

    /// A buffer of rows of `width` elements, for an `Each2d`.
    #[inline]
    pub fn rows_mut<T: 'static>(buffer: &'a mut Slice<T>, width: usize) -> Self {
        let arg = Self::buffer(buffer).writing(Form::RowsMut);
        Self { raw: RawArg { width, ..arg.raw }, ..arg }
    }

    #[inline]
    fn writing(self, form: Form) -> Self {
        Self { form, access: self.access.map(|access| access.extent.write()), ..self }
    }

    /// The memory that the kernel gets through this.
    #[inline]
    pub(crate) fn access(&self) -> Option<Access<'a>> {
        self.access
    }

    /// A value through which the kernel reaches the buffer of `self`, as it does through a tensor map.
    #[inline]
    pub(crate) fn through<V: 'static>(self, value: &'a V) -> Self {
        let raw = RawArg { start: std::ptr::from_ref(value).cast_mut().cast(), len: 0, width: 0 };
        Self { raw, form: Form::Value, element: ElementType::of::<V>(), ..self }
    }

    /// The argument, if a typed launcher has matched it with a plain parameter and it is usual.
    #[inline]
    pub(crate) fn raw(&self) -> RawArg {
        self.raw
    }

    /// Whether it is right in all that types do not settle.
    #[inline]
    pub(crate) fn is_usual(&self, gpu: &GpuBackend, param: &Param) -> bool {
        self.access.is_none_or(|access| {
            access.extent.allocation().gpu.is(gpu) && self.raw.start.addr() & (param.align - 1) == 0
        })
    }

    /// Checks this against `param`, whose exact type is known for a Rust kernel.
    #[inline]
    fn bind(&self, param: &Param, exact: Option<&ElementType>, on: Target) -> Result<RawArg, String> {
        if let Some(access) = self.access {
            on.check_owner(access).map_err(|error| error.to_string())?;
        }
        let ElementType { id, name, size, align } = self.element;
        let wanted = match (param.kind, self.form) {
            (ParamKind::Opaque, form) if form != Form::Value && param.size == size_of::<*mut u8>() => {
                return Ok(RawArg { start: (&raw const self.raw.start).cast_mut().cast(), ..self.raw });
            }
            (ParamKind::Pointer, Form::Pointer)
            | (ParamKind::Pointer | ParamKind::PointerMut, Form::PointerMut) => self.form,
            (ParamKind::Slice | ParamKind::Pointer, _) => Form::Buffer,
            (ParamKind::SliceMut | ParamKind::PointerMut, _) => Form::BufferMut,
            (ParamKind::RowsMut, _) => Form::RowsMut,
            _ => Form::Value,
        };
        if wanted != self.form {
            return Err(format!("takes {}, but got {}", wanted.constructor(), self.form.constructor()));
        }
        if !exact.map_or_else(|| self.element.fits(param), |exact| exact.id == id) {
            let type_wanted = match exact.map_or(&*param.ty, |exact| (exact.name)()) {
                "" => "a type".into(),
                name => format!("`{name}`"),
            };
            return Err(format!(
                "takes {type_wanted} of size {} and alignment {}, but got `{}` of size {size} and alignment {align}",
                param.size,
                param.align,
                name()
            ));
        }
        if self.form != Form::Value && self.raw.len > 0 && self.raw.start.addr() & (param.align - 1) != 0 {
            return Err(format!(
                "takes an address that is a multiple of {}, but got {:p}. Move the pointer by whole elements",
                param.align, self.raw.start
            ));
        }
        let RawArg { len, width, .. } = self.raw;
        match self.form {
            Form::RowsMut if !len.is_multiple_of(width) => {
                Err(format!("got {len} elements, which are not whole rows of {width}"))
            }
            Form::RowsMut if width.max(len / width.max(1)) > MOST_SIDE => Err(format!(
                "got {} rows of {width}, and the limit of each is {MOST_SIDE}. Use `Each`, or launch on parts",
                len / width.max(1)
            )),
            // As for a `Ptr`, the driver is told the bytes that the kernel may reach.
            Form::Buffer | Form::BufferMut
                if matches!(param.kind, ParamKind::Pointer | ParamKind::PointerMut) =>
            {
                Ok(RawArg { len: len * size, ..self.raw })
            }
            Form::RowsMut => Ok(RawArg { len: len / width.max(1), ..self.raw }),
            _ => Ok(self.raw),
        }
    }
}

impl<'a, T: 'static> From<Ptr<'a, T>> for Arg<'a> {
    #[inline]
    fn from(pointer: Ptr<'a, T>) -> Self {
        let raw = RawArg { start: pointer.start, len: pointer.bytes(), width: 0 };
        Self {
            raw,
            form: Form::Pointer,
            element: ElementType::of::<T>(),
            access: pointer.extent.map(Extent::read),
            borrow: PhantomData,
        }
    }
}

impl<'a, T: 'static> From<PtrMut<'a, T>> for Arg<'a> {
    #[inline]
    fn from(pointer: PtrMut<'a, T>) -> Self {
        Self::from(pointer.0).writing(Form::PointerMut)
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Arg({:?} of {})", self.form, (self.element.name)())
    }
}

impl Form {
    fn constructor(self) -> &'static str {
        match self {
            Self::Value => "`Arg::value`",
            Self::Buffer => "`Arg::buffer`",
            Self::BufferMut => "`Arg::buffer_mut`",
            Self::RowsMut => "`Arg::rows_mut`",
            Self::Pointer => "a `Ptr`",
            Self::PointerMut => "a `PtrMut`",
        }
    }
}

/// Fills `raw` with one entry for each of the kernel's parameters. The entries point into `args`.
#[inline]
pub(crate) fn bind(
    on: Target,
    kernel: &Loaded,
    args: &[Arg],
    shared_bytes: usize,
    raw: &mut [RawArg],
) -> Result<()> {
    let params = &kernel.signature.params;
    if kernel.passed != args.len() {
        let passed = params.iter().filter(|param| param.kind != ParamKind::SharedSlice);
        let names: Vec<_> = passed.map(|param| &*param.name).collect();
        let message =
            format!("it takes {} arguments ({}), but got {}", names.len(), names.join(", "), args.len());
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let mut args = args.iter();
    for (index, (param, raw)) in params.iter().zip(raw).enumerate() {
        if param.kind == ParamKind::SharedSlice {
            raw.len = shared_bytes / param.size.max(1);
        } else if let Some(arg) = args.next() {
            let exact = kernel.definition.map(|definition| &definition.params[index].element);
            let refuse =
                |why| Error::new(ErrorKind::InvalidArgument, format!("parameter `{}` {why}", param.name));
            *raw = arg.bind(param, exact, on).map_err(refuse)?;
        }
    }
    Ok(())
}
