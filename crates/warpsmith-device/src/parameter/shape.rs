//! What a launch passes for a parameter, as constant data.

use core::any::{TypeId, type_name};

use crate::layout::{PlainData, array_layout, value_layout};
use crate::tiles::private::{TileRole, TileShape};

/// A parameter or a part of one, with its name. An empty name adds nothing to that of the whole.
pub type Field = (&'static str, Shape);

/// What one type takes: at most one argument or shared array of its own, and then those of its parts.
#[derive(Clone, Copy)]
pub struct Shape {
    /// What it takes itself.
    pub own: Option<(Kind, ElementType)>,
    /// The fields of a struct, or the numbers that go with a view.
    pub parts: &'static [Field],
    /// The second argument of the type's [`Parameter`](super::Parameter), which [`shape_of`](super::shape_of) fills in.
    pub is_pod: bool,
}

/// How one argument or shared array is used.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A `Pod` value, a `bool` or an enum.
    Value,
    /// A tensor map, which stays where the launch put it.
    TensorMap,
    /// A buffer that is only read.
    Slice,
    /// A buffer whose elements are dealt to the threads.
    Each,
    /// The same in rows.
    Rows,
    /// A buffer that any thread may write.
    Global,
    /// The address of a buffer that is only read.
    Pointer,
    /// The address of a buffer that is written.
    PointerMut,
    /// A shared array of this many elements. It takes no argument.
    Shared(usize),
    /// The shared memory that the launch asks for.
    SharedSlice,
    /// The height or the depth of an `Each3d`.
    Side,
    /// Whether an optional view is there.
    Presence,
    /// The word in which the blocks of a launch meet. The launch makes it.
    GridBarrier,
    /// The buffer of a tensor that is loaded or stored in tiles.
    Tiles(TileShape),
    /// The shape and the strides of that tensor.
    Layout,
    /// What the copy engine knows of that tensor. It stays where the launch put it.
    TileMap,
}

/// The type of a value, or of a buffer's elements.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each field is what `core` tells of a type")]
pub struct ElementType {
    pub id: TypeId,
    pub name: fn() -> &'static str,
    pub size: usize,
    pub align: usize,
}

impl ElementType {
    /// That of `T`.
    pub const fn of<T: 'static>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>, size: size_of::<T>(), align: align_of::<T>() }
    }
}

impl Kind {
    /// The kind's word in a signature, or `None` if it takes no argument.
    pub const fn word(self) -> Option<&'static str> {
        Some(match self {
            Self::Value | Self::TensorMap => "Value",
            Self::Slice => "Slice",
            Self::Each | Self::Global => "SliceMut",
            Self::Rows => "RowsMut",
            Self::Pointer => "Pointer",
            Self::PointerMut => "PointerMut",
            Self::Shared(_) => return None,
            Self::SharedSlice => "SharedSlice",
            Self::Side => "Side",
            Self::Presence => "Presence",
            Self::GridBarrier => "GridBarrier",
            Self::Tiles(TileShape { role: TileRole::Output, .. }) => "SliceMut",
            Self::Tiles(_) => "Slice",
            Self::Layout | Self::TileMap => "Layout",
        })
    }
}

impl Shape {
    /// That of one argument.
    pub const fn of<T: 'static>(kind: Kind) -> Self {
        Self { own: Some((kind, ElementType::of::<T>())), parts: &[], is_pod: false }
    }

    /// That of a struct.
    pub const fn of_fields(parts: &'static [Field]) -> Self {
        Self { own: None, parts, is_pod: false }
    }

    /// That of a `Pod` value.
    pub(super) const fn of_pod<T: PlainData>() -> Self {
        value_layout::<T>();
        Self::of::<T>(Kind::Value)
    }

    /// That of memory with elements of type `T`. It fails to compile for a type that no buffer can hold.
    pub(super) const fn of_elements<T: PlainData>(kind: Kind) -> Self {
        array_layout::<T, 1>();
        Self::of::<T>(kind)
    }

    /// Whether the host passes just one value, of the parameter's own type.
    pub const fn is_value(&self) -> bool {
        matches!(self.own, Some((Kind::Value, _)))
    }

    /// The same for a type that a launcher knows only by a name. It fails to compile if no launcher can take it so.
    #[track_caller]
    pub const fn names_value(&self) -> bool {
        assert!(
            !matches!(self.own, Some((Kind::Pointer | Kind::PointerMut, _))),
            "a kernel cannot take a raw pointer under an alias. Write `*const T` or `*mut T`"
        );
        self.is_value()
    }

    /// The shape of a field that has no lifetime. It fails to compile unless the host can pass that field as it is.
    #[track_caller]
    pub const fn without_views(self) -> Self {
        assert!(
            self.own.is_none() || self.is_value(),
            "this field is a view or a pointer. Make it a view with the struct's own lifetime, as in `Global<'a, f32>`"
        );
        let mut parts = self.parts;
        while let [(_, part), rest @ ..] = parts {
            part.without_views();
            parts = rest;
        }
        self
    }
}
