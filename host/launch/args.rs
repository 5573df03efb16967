//! Matches a launch's arguments with a kernel's parameters, and lays them out for it.

use std::ops::Range;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use bytemuck::Pod;
use gridstride_cpu::{Region, Role};
use gridstride_std::atomic::{AtomicF32, AtomicF64};
use gridstride_std::launch::{Output, Ptr, PtrMut, ReadOnly, Shaped, Slice, Table, Value};
use smallvec::SmallVec;

use crate::backend::{Access, Params};
use crate::memory::{Buffer, View, ViewMut};
use crate::types::{AnyField, Error, Field, Result, cells};

/// An array that a stencil's rule reads, which its solver will put on the device.
#[derive(Clone)]
pub(crate) struct Input {
    pub field: AnyField,
    pub is_table: bool,
}

/// The arguments of one launch, and the memory that they borrow.
#[derive(Clone, Default)]
pub struct Packed<'a> {
    pub(crate) params: Params,
    pub(crate) accesses: SmallVec<[Access<'a>; 8]>,
    /// The position and length of each array that is passed without its length.
    pub(crate) lens: SmallVec<[(usize, usize); 8]>,
    /// Whether one of those is written.
    pub(super) updates_elements: bool,
    pub(crate) inputs: Vec<Input>,
    count: usize,
    /// What is wrong with the first array that does not have the shape given with it.
    misfit: Option<String>,
}

impl<'a> Packed<'a> {
    pub(crate) fn of<P>(args: impl Args<'a, P>) -> Self {
        let mut packed = Self::default();
        args.pack_all(&mut packed);
        packed
    }

    /// Continues from values that were packed earlier.
    pub(crate) fn after(params: &Params) -> Self {
        Self { params: params.clone(), count: params.count(), ..Self::default() }
    }

    /// The same arguments, ready for more that are borrowed for less long.
    pub(crate) fn shortened<'b>(self) -> Packed<'b>
    where
        'a: 'b,
    {
        Packed {
            params: self.params,
            accesses: self
                .accesses
                .into_iter()
                .map(|Access { allocation, bytes, writes }| Access::<'b> { allocation, bytes, writes })
                .collect(),
            lens: self.lens,
            updates_elements: self.updates_elements,
            inputs: self.inputs,
            count: self.count,
            misfit: self.misfit,
        }
    }

    pub(crate) fn value<T: Copy>(&mut self, value: T) {
        self.count += 1;
        self.params.push(value);
    }

    /// A pointer to elements of `T` that the caller keeps alive and in order.
    pub(super) fn addresses<T>(&mut self, addresses: Range<usize>, writes: bool) {
        self.value(addresses.start);
        let role = Role::Argument { position: self.count, is_writable: writes };
        self.params.regions.push(Region { addresses, element_bytes: size_of::<T>(), role });
    }

    pub(crate) fn array<T: Pod>(&mut self, view: View<'a, T>, writes: bool) {
        self.addresses::<T>(view.addresses(), writes);
        self.accesses.push(view.access(writes));
    }

    pub(crate) fn pointer<T: Pod>(&mut self, view: View<'a, T>, writes: bool) {
        self.array(view, writes);
        self.lens.push((self.count, view.len()));
        self.updates_elements |= writes;
    }

    /// A null pointer stands for an array that the kernel does not use.
    pub(crate) fn optional_pointer<T: Pod>(&mut self, view: Option<View<'a, T>>, writes: bool) {
        match view {
            Some(view) => self.pointer(view, writes),
            None => self.value(0usize),
        }
    }

    fn slice<T: Pod>(&mut self, view: View<'a, T>, writes: bool) {
        self.array(view, writes);
        self.params.push(view.len());
    }

    fn atomics<T: Pod>(&mut self, view: View<'a, T>, writes: bool) {
        self.slice(view, writes);
        self.params.may_wait = true;
    }

    fn shaped<T: Pod, const N: usize>(&mut self, view: View<'a, T>, shape: [usize; N], writes: bool) {
        self.array(view, writes);
        self.params.push(shape);
        if cells(&shape).ok() != Some(view.len()) {
            let (position, len) = (self.count, view.len());
            self.misfit
                .get_or_insert_with(|| format!("argument {position} has {len} elements, and not the shape {shape:?}"));
        }
    }

    pub(super) fn check_shapes(&self, kernel: &str) -> Result<()> {
        self.misfit.as_ref().map_or(Ok(()), |misfit| Err(Error::InvalidInput(format!("in `{kernel}`, {misfit}"))))
    }
}

/// What can be passed for a parameter of kind `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | a value `T` | a `T` |
/// | `&[T]`, `&T`, `*const T` | `&Buffer<T>` or a [`View`] |
/// | `*mut T`, `&mut Output<T>`, a pattern's `&mut T` | `&mut Buffer<T>` or a [`ViewMut`] |
/// | `&[AtomicU32]` and the like | `&mut Buffer<u32>` or a [`ViewMut`] |
/// | `&Shaped<T, N>` | `(&buffer, shape)`, where the shape is `[usize; N]` |
/// | `&mut Output<T, N>` | `(&mut buffer, shape)` |
/// | a stencil's `&T`, `&Cross<T>` and the like, or `&[T]` | `&`[`Field<T>`] |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of kind `{P}`",
    note = "`Value<T>` takes a `T`, `Slice<T>` and `Ptr<T>` take `&Buffer<T>`, and `PtrMut<T>` takes `&mut Buffer<T>`",
    note = "`Output<T>` and a `Slice` of atomics take `&mut Buffer<T>`",
    note = "`Shaped<T, N>` takes `(&buffer, shape)` and `Output<T, N>` takes `(&mut buffer, shape)`, with N sizes in the shape",
    note = "a stencil's `ReadOnly<T>` and `Table<T>` take `&Field<T>`"
)]
pub trait Arg<'a, P>: sealed::Sealed<P> {
    #[doc(hidden)]
    fn pack(self, packed: &mut Packed<'a>);
}

/// A tuple of up to 12 arguments, each an [`Arg`] for the parameter in its place in `P`.
#[diagnostic::on_unimplemented(
    message = "the arguments `{Self}` do not match the kernel's parameters `{P}`",
    note = "give a tuple with one for each, and write a single one as `(x,)`",
    note = "an `Index` is a pattern's position, and so needs no argument, only as the first parameter"
)]
pub trait Args<'a, P>: sealed::Sealed<P> {
    #[doc(hidden)]
    fn pack_all(self, packed: &mut Packed<'a>);
}

mod sealed {
    pub trait Sealed<P> {}
}

impl<T> sealed::Sealed<Value<T>> for T {}

impl<T: Copy + Send + Sync + 'static> Arg<'_, Value<T>> for T {
    fn pack(self, packed: &mut Packed<'_>) {
        packed.value(self);
    }
}

macro_rules! inputs {
    ($($kind:ident $is_table:literal),*) => {$(
        impl<T> sealed::Sealed<$kind<T>> for &Field<T> {}

        impl<T> Arg<'_, $kind<T>> for &Field<T> {
            fn pack(self, packed: &mut Packed<'_>) {
                packed.inputs.push(Input { field: self.0.clone(), is_table: $is_table });
            }
        }
    )*};
}

inputs!(ReadOnly false, Table true);

/// Lets each form of an array to `read`, or to `write`, be passed for `$kind`, alone or with a `$shape`.
macro_rules! arrays {
    (read $element:ty, $($rest:tt)*) => {
        arrays!(@each [&'a Buffer<$element>, View<'a, $element>, &'a View<'a, $element>, &'a ViewMut<'_, $element>]
            { View::<'a, $element>::from } { $($rest)* });
    };
    (write $element:ty, $($rest:tt)*) => {
        arrays!(@each [&'a mut Buffer<$element>, ViewMut<'a, $element>, &'a mut ViewMut<'_, $element>]
            { |array| ViewMut::<'a, $element>::from(array).0 } { $($rest)* });
    };
    (@each [$($array:ty),*] $view:tt $rest:tt) => { $(arrays!(@one $array, $view $rest);)* };
    (@one $array:ty, { $view:expr } { [$($generics:tt)*] $kind:ty, $method:ident($writes:literal) }) => {
        impl<'a, $($generics)*> sealed::Sealed<$kind> for $array {}

        impl<'a, $($generics)*> Arg<'a, $kind> for $array {
            fn pack(self, packed: &mut Packed<'a>) {
                packed.$method($view(self), $writes);
            }
        }
    };
    (@one $array:ty, { $view:expr } { shaped $kind:ident($writes:literal) }) => {
        impl<'a, T: Pod, const N: usize> sealed::Sealed<$kind<T, N>> for ($array, [usize; N]) {}

        impl<'a, T: Pod, const N: usize> Arg<'a, $kind<T, N>> for ($array, [usize; N]) {
            fn pack(self, packed: &mut Packed<'a>) {
                packed.shaped($view(self.0), self.1, $writes);
            }
        }
    };
}

arrays!(read T, [T: Pod] Slice<T>, slice(false));
arrays!(read T, [T: Pod] Ptr<T>, pointer(false));
arrays!(read T, shaped Shaped(false));
arrays!(write T, [T: Pod] PtrMut<T>, pointer(true));
// A shape of one dimension is laid out as a length is.
arrays!(write T, [T: Pod] Output<T>, slice(true));
arrays!(write T, shaped Output(true));
arrays!(write i32, [] Slice<AtomicI32>, atomics(true));
arrays!(write u32, [] Slice<AtomicU32>, atomics(true));
arrays!(write i64, [] Slice<AtomicI64>, atomics(true));
arrays!(write u64, [] Slice<AtomicU64>, atomics(true));
arrays!(write f32, [] Slice<AtomicF32>, atomics(true));
arrays!(write f64, [] Slice<AtomicF64>, atomics(true));

macro_rules! tuples {
    ($($arg:ident $param:ident)*) => {
        impl<$($arg, $param),*> sealed::Sealed<($($param,)*)> for ($($arg,)*) {}

        impl<'a, $($arg: Arg<'a, $param>, $param),*> Args<'a, ($($param,)*)> for ($($arg,)*) {
            #[allow(non_snake_case, unused_variables)]
            fn pack_all(self, packed: &mut Packed<'a>) {
                let ($($arg,)*) = self;
                $($arg.pack(packed);)*
            }
        }
        tuples!(@shorter $($arg $param)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $first_param:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A PA B PB C PC D PD E PE F PF G PG H PH I PI J PJ K PK L PL);
