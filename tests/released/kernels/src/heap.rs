use gridstride_std::prelude::*;

#[kernel(max_threads = 32)]
pub unsafe fn sum_on_heap(len: u32, found: *mut u32) {
    let values: Vec<u32> = (0..len).collect();
    let total: Box<u32> = Box::new(core::hint::black_box(values).iter().sum());
    unsafe { *found.add(thread::index() as usize) = *total };
}

#[kernel(max_threads = 32)]
pub unsafe fn count_characters(number: u32, found: *mut u32) {
    let text: String = "n".to_owned() + &format!("={number}") + &number.to_string();
    unsafe { *found.add(thread::index() as usize) = text.len() as u32 };
    if number == 0 {
        gridstride_std::print!("a kernel prints ");
        gridstride_std::println!("{text}");
        gridstride_std::println!();
        #[cfg(target_os = "cuda")]
        {
            print!("through the prelude ");
            println!("too");
        }
    }
}
