//! Arguments, and the check that they fit a kernel's parameters.

use std::fmt;
use std::marker::PhantomData;

use warpsmith_device::__private::{ElementType, MEMORY_ALIGN, MOST_SIDE, RawArg};
use warpsmith_image::{Param, ParamKind};

use crate::definition::Definition;
use crate::engine::{Access, Extent};
use crate::kernel::Loaded;
use crate::queue::Target;
use crate::tensor::Sides;
use crate::{Error, ErrorKind, GpuBackend, Ptr, PtrMut, Result, Slice, Tensor, TensorMut};

pub(crate) const UNSET: RawArg = RawArg { start: std::ptr::null_mut(), len: 0, width: 0 };

/// An argument of [`Queue::launch`](crate::Queue::launch). It borrows its value or its buffer.
///
/// A [`Ptr`], a [`PtrMut`] or a reference to a [`Tensor`] or a [tensor map](crate::TensorMap) converts to one. A kernel takes one for each
/// parameter, and for a struct that derives `Parameter` one for each field, in order. Shared memory takes none.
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
    /// With the height and the depth.
    LayersMut([usize; 2]),
    Pointer,
    PointerMut,
    /// With the address of its sides, which it borrows.
    Tensor(*const Sides),
    TensorMut(*const Sides),
    /// An optional buffer that is left out.
    None,
    /// Whether the buffer before it is there. Typed launchers add it, so that their arguments need no more work.
    Presence,
}

/// Whether `element` can stand for the type of `param`, of a kernel in another language.
#[inline]
fn fits(element: &ElementType, param: &Param) -> bool {
    /// `u`, `i`, `f` or `b`, if this is the name of a plain number.
    fn class(name: &str) -> Option<u8> {
        let name = name.strip_prefix("half::").map_or(name, |path| path.rsplit(':').next().unwrap_or(path));
        match name.as_bytes() {
            [class @ (b'u' | b'i' | b'f'), b'0'..=b'9', ..] if name.len() <= 4 => Some(*class),
            b"usize" | b"isize" | b"bf16" => name.bytes().next(),
            _ => None,
        }
    }
    let name = (element.name)();
    match param.kind {
        ParamKind::Pointer | ParamKind::PointerMut if param.size == 0 => true,
        ParamKind::Opaque => element.size == param.size,
        _ => {
            // An array stands for a vector type, which is aligned more.
            (element.size == param.size
                && (element.align == param.align || param.ty.starts_with('[') && name.starts_with('[')))
                && (name == param.ty
                    || class(name).zip(class(&param.ty)).is_none_or(|(got, wanted)| got == wanted))
        }
    }
}

impl<'a> Arg<'a> {
    #[inline]
    fn new<T: 'static>(form: Form, start: *mut u8, len: usize, access: Option<Access<'a>>) -> Self {
        let (raw, element) = (RawArg { start, len, width: 0 }, ElementType::of::<T>());
        Self { raw, form, element, access, borrow: PhantomData }
    }

    /// A value, which the launch copies. For a Rust kernel it has exactly the parameter's type, also if that is a `bool` or
    /// an enum.
    #[inline]
    pub fn value<T: Copy + 'static>(value: &'a T) -> Self {
        Self::bytes_of(value)
    }

    /// For launchers, whose kernel has already checked the type. An enum need not be `Copy`.
    #[doc(hidden)]
    #[inline]
    pub fn bytes_of<T: 'static>(value: &'a T) -> Self {
        Self::new::<T>(Form::Value, std::ptr::from_ref(value).cast_mut().cast(), 0, None)
    }

    /// A buffer that the kernel only reads.
    #[inline]
    pub fn buffer<T: 'static>(buffer: &'a Slice<T>) -> Self {
        Self::new::<T>(Form::Buffer, buffer.extent().start, buffer.len(), Some(buffer.extent().read()))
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

    /// A buffer of `[width, height, depth]` elements, for an `Each3d`.
    #[inline]
    pub fn layers_mut<T: 'static>(buffer: &'a mut Slice<T>, [width, height, depth]: [usize; 3]) -> Self {
        Self { form: Form::LayersMut([height, depth]), ..Self::rows_mut(buffer, width) }
    }

    /// `None`, for a parameter such as `Option<&[T]>`. For `Some`, pass the buffer's own argument.
    #[inline]
    pub fn none() -> Self {
        Self::new::<()>(Form::None, std::ptr::without_provenance_mut(MEMORY_ALIGN), 0, None)
    }

    #[inline]
    pub(crate) fn presence(is_some: bool) -> Self {
        Self::new::<usize>(Form::Presence, std::ptr::null_mut(), is_some.into(), None)
    }

    #[inline]
    fn writing(self, form: Form) -> Self {
        Self { form, access: self.access.map(|access| access.extent.write()), ..self }
    }

    /// The height and the depth of a buffer in layers, or zeros.
    #[inline]
    fn sides(&self) -> [usize; 2] {
        if let Form::LayersMut(sides) = self.form { sides } else { [0; 2] }
    }

    /// Those of a tensor.
    pub(crate) fn tensor_sides(&self) -> Option<&'a Sides> {
        let (Form::Tensor(sides) | Form::TensorMut(sides)) = self.form else { return None };
        // SAFETY: the argument borrows its tensor.
        Some(unsafe { &*sides })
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

    /// Checks this against `param`, whose exact type is known for a Rust kernel. `later` are the parameters after it.
    #[inline]
    fn bind(
        &self,
        param: &Param,
        later: &[Param],
        exact: Option<&ElementType>,
        on: Target,
    ) -> Result<RawArg, String> {
        let comes_with =
            |kind| later.iter().take_while(|own| !own.kind.takes_argument()).any(|own| own.kind == kind);
        if self.form == Form::None && comes_with(ParamKind::Presence) {
            return Ok(self.raw);
        }
        if let Some(access) = self.access {
            on.check_owner(access).map_err(|error| error.to_string())?;
        }
        let ElementType { id, name, size, align } = self.element;
        let wanted = match (param.kind, self.form) {
            (ParamKind::Opaque, form)
                if !matches!(form, Form::Value | Form::None) && param.size == size_of::<*mut u8>() =>
            {
                return Ok(RawArg { start: (&raw const self.raw.start).cast_mut().cast(), ..self.raw });
            }
            (ParamKind::Pointer, Form::Pointer)
            | (ParamKind::Pointer | ParamKind::PointerMut, Form::PointerMut) => self.form,
            (ParamKind::Slice, Form::Tensor(_)) | (ParamKind::SliceMut, Form::TensorMut(_))
                if comes_with(ParamKind::Layout) =>
            {
                self.form
            }
            (ParamKind::Slice, _) if comes_with(ParamKind::Layout) => Form::Tensor(std::ptr::null()),
            (ParamKind::SliceMut, _) if comes_with(ParamKind::Layout) => Form::TensorMut(std::ptr::null()),
            (ParamKind::Slice | ParamKind::Pointer, _) => Form::Buffer,
            (ParamKind::SliceMut | ParamKind::PointerMut, _) => Form::BufferMut,
            (ParamKind::RowsMut, _) if comes_with(ParamKind::Side) => Form::LayersMut(self.sides()),
            (ParamKind::RowsMut, _) => Form::RowsMut,
            _ => Form::Value,
        };
        if wanted != self.form {
            return Err(format!("takes {}, but got {}", wanted.constructor(), self.form.constructor()));
        }
        if !exact.map_or_else(|| fits(&self.element, param), |exact| exact.id == id) {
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
            Form::LayersMut([height, depth]) => {
                check_layers(len, [width, height, depth])?;
                Ok(RawArg { len: len / width.max(1), ..self.raw })
            }
            _ => Ok(self.raw),
        }
    }
}

fn check_layers(len: usize, size: [usize; 3]) -> Result<(), String> {
    if size.iter().any(|&side| side > MOST_SIDE) {
        return Err(format!(
            "got the size {size:?}, and the limit of each side is {MOST_SIDE}. Launch on parts"
        ));
    }
    match size.iter().map(|&side| side as u128).product::<u128>() {
        needed if needed == len as u128 => Ok(()),
        needed => Err(format!("got {len} elements, but its size {size:?} makes {needed}")),
    }
}

impl<'a, T: 'static> From<Ptr<'a, T>> for Arg<'a> {
    #[inline]
    fn from(pointer: Ptr<'a, T>) -> Self {
        Self::new::<T>(Form::Pointer, pointer.start, pointer.bytes(), pointer.extent.map(Extent::read))
    }
}

impl<'a, T: 'static> From<PtrMut<'a, T>> for Arg<'a> {
    #[inline]
    fn from(pointer: PtrMut<'a, T>) -> Self {
        Self::from(pointer.0).writing(Form::PointerMut)
    }
}

impl<'a, T: 'static> From<&'a Tensor<'_, T>> for Arg<'a> {
    #[inline]
    fn from(tensor: &'a Tensor<'_, T>) -> Self {
        Self { form: Form::Tensor(&tensor.sides), ..Self::buffer(tensor.elements) }
    }
}

impl<'a, T: 'static> From<&'a mut TensorMut<'_, T>> for Arg<'a> {
    #[inline]
    fn from(tensor: &'a mut TensorMut<'_, T>) -> Self {
        Self::buffer(tensor.elements).writing(Form::TensorMut(&tensor.sides))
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
            Self::LayersMut(_) => "`Arg::layers_mut`",
            Self::None | Self::Presence => "`Arg::none`",
            Self::Tensor(_) => "a `Tensor`",
            Self::TensorMut(_) => "a `TensorMut`",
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
    let (params, exact) = (&kernel.signature.params, kernel.definition.map(Definition::params));
    let mut args = args.iter().filter(|arg| arg.form != Form::Presence);
    let count = args.clone().count();
    if kernel.passed != count {
        let passed = params.iter().filter(|param| param.kind.takes_argument());
        let names: Vec<_> = passed.map(|param| &*param.name).collect();
        let message = format!("it takes {} arguments ({}), but got {count}", names.len(), names.join(", "));
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    // These two belong to the last argument.
    let (mut sides, mut is_some) = ([0; 2].into_iter(), false);
    for (index, (param, raw)) in params.iter().zip(raw).enumerate() {
        match param.kind {
            ParamKind::SharedSlice => raw.len = shared_bytes / param.size.max(1),
            ParamKind::Side => raw.len = sides.next().unwrap_or(0),
            ParamKind::Presence => raw.len = is_some.into(),
            ParamKind::GridBarrier | ParamKind::Layout => {}
            _ => {
                let arg = args.next().expect("the arguments are counted");
                let refuse =
                    |why| Error::new(ErrorKind::InvalidArgument, format!("parameter `{}` {why}", param.name));
                let exact = exact.map(|all| &all[index].element);
                *raw = arg.bind(param, &params[index + 1..], exact, on).map_err(refuse)?;
                (sides, is_some) = (arg.sides().into_iter(), arg.form != Form::None);
            }
        }
    }
    Ok(())
}
