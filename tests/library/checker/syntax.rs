//! The hooks leave the meaning of ordinary Rust alone.

use core::cell::RefCell;
use core::fmt::Write;

use super::*;

#[derive(Default)]
struct Tally(Vec<u32>);

/// Its methods have the names of a pointer's, a float's and an atomic's.
impl Tally {
    fn add(&mut self, value: u32) -> &mut Self {
        self.0.push(value);
        self
    }
    fn exp(&mut self) -> u32 {
        self.add(1).read()
    }
    fn read(&self) -> u32 {
        self.0.iter().sum()
    }
    fn log(&self, to: &mut String) {
        _ = write!(to, "{}", self.read());
    }
    fn max(self, other: impl Fn(u32) -> u32) -> u32 {
        other(self.read())
    }
    fn load(&self, from: &[u32]) -> u32 {
        from[0]
    }
}

#[repr(C, packed)]
#[derive(Clone, Copy)]
struct Packed(u8, u32, f32);

fn write(_: *mut u32, value: u32) -> u32 {
    value
}

fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}

sound! {
    methods_of_other_types: sum 128 * 62, |out, me| {
        let (mut tally, mut text) = (Tally::default(), String::new());
        let to = &mut text;
        tally.add(2u8.into()).add(Default::default());
        tally.log(to);
        tally.log(to);
        let found = tally.exp() + tally.exp() + Tally::default().add(5).add(6).read() + tally.load(&[7]) + tally.max(|x| x.pow(2) - 1);
        *out.add(grid::thread_rank()) = write(out, found) + text.parse::<u32>().unwrap();
    }
    boxes_guards_and_slices: sum 128 * 27, |out, me| {
        let (boxed, cell, mut pair) = (Box::new(String::from("abc")), RefCell::new(num_bigint::BigUint::from(1u8)), [1, 2]);
        let (moved, mut guard, slice, range) = (*boxed, cell.borrow_mut(), &mut pair[..], 0..1);
        *guard += num_bigint::BigUint::from(2u8);
        *slice.last_mut().unwrap() *= 10;
        let (first, text) = (&(*slice)[range], &*moved);
        assert!(*text == *"abc" && matches!(*first, [1]));
        *out.add(grid::thread_rank()) = text.len() as u32 + guard.to_u32_digits()[0] + slice.iter().map(|x| *x).max().unwrap() + first[0];
    }
    packed_fields: sum 128 * 12, |out, me| {
        let mut packed = [Packed(0, 1, 2.0); 2];
        let (p, _) = (packed.as_mut_ptr().add(1), ());
        (*p).1 += 4;
        (*packed.as_mut_ptr()).1 = (*p).1.max(3);
        *out.add(grid::thread_rank()) = packed[0].1 + packed[1].1 + packed[1].2.max(1.0) as u32;
    }
    everything_is_worked_out_once_and_in_order: sum 128 * 6364, |out, me| {
        let (mut n, mut table, floats) = (0, [0, 10, 20, 30, 40, 50, 60], [9.0f32; 7]);
        let p = &raw mut table;
        let larger = table[next(&mut n) - 1].max(next(&mut n) as u32) + floats[next(&mut n)].min(next(&mut n) as f32) as u32;
        (*p.add(0))[next(&mut n)] += 2;
        *out.add(grid::thread_rank()) = 1000 * larger + 7 * (*p)[5] + (n - 5) as u32;
    }
    statements_with_attributes_and_without_semicolons: sum 128 * 6, |out, me| {
        let (mut count, mine) = (1u32, out.add(grid::thread_rank()));
        let reference = &mut count;
        match *reference { 0 => return, _ => *reference += 1 }
        #[cfg(any())]
        mine.write(100);
        #[allow(clippy::all)]
        mine.write(*reference);
        #[cfg(true)]
        unsafe { *mine *= 3 }
    }
    constants_and_closures_that_capture_nothing: sum 128 * 8, |out, me| {
        const TWO: f32 = 1f32.max(2.0);
        let larger: fn(f32) -> f32 = |x| x.max(TWO);
        let threes = [const { 3f32.min(4.0) }; 2f32.max(1.0) as usize];
        *out.add(grid::thread_rank()) = (larger(0.0) + threes[0] + threes[1]) as u32;
    }
}

planted! {
    an_assertion_quotes_its_source: Panic, threads [0], "assertion failed: me.max(1) > 1 at", |out, me| { assert!(me.max(1) > 1) }
}
