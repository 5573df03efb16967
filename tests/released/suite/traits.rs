//! The traits that types have, and that traits imply. It is all checked when it compiles.

use std::fmt::{Debug, Display};
use std::ops::{Add, Mul};

use gridstride::{
    Boundary, Buffer, Device, DeviceInfo, Dim, Error, Event, ExactSum, Fault, FaultKind, Float, Graph, Launch,
    Launcher, Loadable, Number, Pinned, Pod, Ptx, Resources, Solver, Stats, Stencil, SumMethod, Usage, View, ViewMut,
};
use gridstride_builder::{CudaBuilder, CudaBuilderError, NvvmArch};
use gridstride_std::atomic::{Atom, AtomicF32, AtomicF64, BlockAtomicF32, BlockAtomicF64, IntegerAtom};
use gridstride_std::launch::{Kernel, Map, Ptr, PtrMut, Reduce, Rule, Slice, Value};
use gridstride_std::shared::Shared;
use gridstride_std::stencil::{Cross, Line, Neighbours, Square, Star};
use gridstride_std::thread::{Vec2, Vec3};
use gridstride_std::{Constant, GpuFloat, Index};

macro_rules! have {
    ($([$($bounds:tt)*] $($type:ty),*;)*) => {$(
        const _: () = {
            const fn has<T: $($bounds)*>() {}
            $(has::<$type>();)*
        };
    )*};
}

type Scale = Map<(Value<f32>, PtrMut<f32>), 1>;

have! {
    [Debug + Send + Sync] Buffer<f32>, ViewMut<'static, f32>, Pinned<f32>, Event, Graph, Launcher<Scale>, Solver<f32>;
    [Debug + Send + Sync] Constant<f32, 1, 0>;
    [Debug + Send + Sync + Clone] DeviceInfo, Stencil<f32>, CudaBuilder;
    [Debug + Send + Sync + Clone + Display] Device;
    [Debug + Send + Sync + Copy] View<'static, f32>, Ptx;
    [Debug + Send + Sync + Copy + PartialEq] Resources, Line<f32>, Cross<f32>, Square<f32>, Star<f32>;
    [Debug + Send + Sync + Copy + Eq] Dim, Launch, FaultKind, Index<2>, Vec2<u32>, Vec3<u32>;
    [Debug + Send + Sync + Copy + Eq + Default] Boundary, SumMethod, Usage, NvvmArch;
    [Debug + Send + Sync + Pod + Default] ExactSum;
    [Debug + Send + Sync + Pod + PartialEq] Stats<f32>, Stats<f64>;
    [std::error::Error + Send + Sync + Clone + 'static] Error, Fault;
    [std::error::Error + Send + Sync + 'static] CudaBuilderError;
    [Send + Sync + Loadable] Kernel<()>, Scale, Reduce<(Ptr<f32>,), f32, 2>;
    [Send + Sync] Rule<f32, ()>, Value<f32>, Slice<f32>, Ptr<f32>, PtrMut<f32>;
    [Send + Sync] AtomicF32, AtomicF64, BlockAtomicF32, BlockAtomicF64;
    [Copy] Shared<f32>;
    [Neighbours<Cell = u8>] Line<u8>, Cross<u8>, Square<u8>, Star<u8>;
    [Float + GpuFloat + Atom] f32, f64;
    [Number<Sum = i64> + IntegerAtom] i32, i64;
    [Number<Sum = u64> + IntegerAtom] u32, u64;
}

const _: () = assert!(Line::<u8>::RANK == 1 && Cross::<u8>::RANK == 2 && Square::<u8>::RANK == 2);
const _: () = assert!(Star::<u8>::RANK == 3);

macro_rules! imply {
    ($($trait:ident => [$($bounds:tt)*];)*) => {$(
        const _: () = {
            fn has<T: $($bounds)*>() {}
            fn given<T: $trait>() {
                has::<T>();
            }
        };
    )*};
}

imply! {
    Pod => [bytemuck::Pod + gridstride_std::Pod];
    Number => [Pod + PartialOrd + Debug + Display + Send + Sync + Number<Sum: Number>];
    Float => [Number<Sum = T> + Into<f64> + Add<Output = T> + Mul<Output = T>];
    GpuFloat => [Copy + PartialOrd];
    Atom => [Pod];
    IntegerAtom => [Atom];
    Neighbours => [Copy + Neighbours<Cell: Pod>];
}

fn result_takes_another_error(outcome: gridstride::Result<u8, String>) -> Result<u8, String> {
    outcome
}

fn plain_structs_can_be_made() -> (Line<u8>, Vec2<u32>, Vec3<u32>, Index<2>) {
    (Line { center: 0, west: 0, east: 0 }, Vec2 { x: 0, y: 0 }, Vec3 { x: 0, y: 0, z: 0 }, Index([0, 0]))
}
