//! `#[kernel]`: a PTX entry point for the GPU, and a typed handle for the host.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{Attribute, Error, Expr, Ident, ItemFn, Result, ReturnType, Safety};

use crate::declared::{Declared, Outside};
use crate::options::Options;
use crate::params::{Kind, Param, params};
use crate::stamp::Stamp;
use crate::{std_path, trace};

/// Gives a kernel `code` that does all its work on the CPU device as plain loops, from the same parameters.
pub fn with_whole(kernel: Tokens, code: Tokens) -> Tokens {
    with_attribute(kernel, syn::parse_quote!(#[__whole(#code)]))
}

/// Marks a kernel whose threads the CPU device runs only in tests, as `__whole` does too. The host's copy is then made to
/// compile fast, and not to run fast.
pub fn seldom_run(kernel: Tokens) -> Tokens {
    with_attribute(kernel, syn::parse_quote!(#[__seldom_run]))
}

fn with_attribute(kernel: Tokens, attribute: Attribute) -> Tokens {
    let mut function: ItemFn = syn::parse_quote!(#kernel);
    function.attrs.push(attribute);
    quote!(#function)
}

fn take_attribute(function: &mut ItemFn, name: &str) -> Option<Attribute> {
    function.attrs.extract_if(.., |attribute| attribute.path().is_ident(name)).last()
}

pub fn expand(options: Options, mut function: ItemFn) -> Result<Declared> {
    let whole = take_attribute(&mut function, "__whole").map(|code| code.parse_args::<Tokens>()).transpose()?;
    let is_seldom_run = take_attribute(&mut function, "__seldom_run").is_some() || whole.is_some();
    let [block, max_threads, min_blocks] = options.take(["block", "max_threads", "min_blocks"])?;
    let mut params = params(&function.sig)?;
    if let ReturnType::Type(..) = function.sig.output {
        let message = "a kernel returns nothing; write its results through `&mut Output<T>` or `*mut T`";
        return Err(Error::new_spanned(&function.sig.output, message));
    }
    for (param, input) in params.iter_mut().zip(&function.sig.inputs).filter(|pair| pair.0.kind == Kind::RefMut) {
        let message = "every thread would hold the same `&mut T`; take `&mut Output<T>` or `*mut T`";
        *param = param.as_output().ok_or_else(|| Error::new_spanned(input, message))?;
    }
    let (std, is_safe) = (std_path(), is_safe_to_launch(&function, &params));
    let shape = shape(block, max_threads, min_blocks)?;
    let stamp = Stamp::of(&function, &params, &shape);
    let outside = Outside::take(&mut function, "__body");
    let Outside { name, visibility, attributes } = &outside;
    let (on_gpu, on_cpu) = trace::for_both_devices(function);
    let gpu_entry = gpu_entry(name, &on_gpu, &params, &shape, &stamp);
    let cpu_entry = cpu_entry(name, &on_cpu, &params, &shape, &stamp, [is_safe, is_seldom_run], whole);
    let (handle, markers) = (format_ident!("{}", if is_safe { "SafeKernel" } else { "Kernel" }), markers(&params));
    Ok(Declared {
        on_gpu: quote! {
            #[cfg(target_os = "cuda")]
            #std::__ptx_entry! { [#(#attributes)* #visibility] #gpu_entry }
        },
        handle: quote!(#std::launch::#handle<#markers>),
        make_handle: quote!(#cpu_entry unsafe { #std::launch::#handle::from_entry(__ENTRY) }),
        outside,
    })
}

/// A safe function with no safe way to write must be using some other way, so its launch stays `unsafe`.
fn is_safe_to_launch(function: &ItemFn, params: &[Param]) -> bool {
    !matches!(function.sig.safety, Safety::Unsafe(_))
        && !params.iter().any(|param| matches!(param.kind, Kind::Ptr | Kind::PtrMut))
        && params.iter().any(|param| param.kind == Kind::Output || param.is_atomic_slice())
}

/// The tuple of marker types that tells a launcher what to accept.
pub fn markers(params: &[Param]) -> Tokens {
    let std = std_path();
    let markers = params.iter().map(|Param { kind, element, rank }| match kind {
        Kind::Value => quote!(#std::launch::Value<#element>),
        Kind::Shaped => quote!(#std::array::Shaped<#element, #rank>),
        Kind::Output => quote!(#std::array::Output<#element, #rank>),
        Kind::Slice => quote!(#std::launch::Slice<#element>),
        Kind::Ref | Kind::Ptr => quote!(#std::launch::Ptr<#element>),
        Kind::RefMut | Kind::PtrMut => quote!(#std::launch::PtrMut<#element>),
    });
    quote!((#(#markers,)*))
}

fn shape(block: Option<Expr>, max_threads: Option<Expr>, min_blocks: Option<Expr>) -> Result<Tokens> {
    let std = std_path();
    let min_blocks = min_blocks.map_or_else(|| quote!(0), |blocks| quote!(#blocks));
    Ok(match (block, max_threads) {
        (Some(block), Some(_)) => {
            return Err(Error::new_spanned(block, "`block` already sets `max_threads`"));
        }
        (Some(Expr::Array(sizes)), None) => quote!(#std::launch::Shape::exactly(&#sizes, #min_blocks)),
        (Some(size), None) => quote!(#std::launch::Shape::exactly(&[#size], #min_blocks)),
        (None, Some(threads)) => quote!(#std::launch::Shape::at_most(#threads, #min_blocks)),
        (None, None) => quote!(#std::launch::Shape::at_most(0, #min_blocks)),
    })
}

/// The parameters as the driver passes them, where an array is a pointer and then its length or its shape, and the
/// arguments that the body is called with. With `are_lent`, no argument outlives the call.
fn lowered(params: &[Param], are_lent: bool) -> (Vec<Ident>, Vec<Tokens>, Vec<Tokens>) {
    let (std, mut names, mut types, mut arguments) = (std_path(), vec![], vec![], vec![]);
    for (position, Param { kind, element, rank }) in params.iter().enumerate() {
        let (name, size) = (format_ident!("__param{position}"), format_ident!("__len{position}"));
        let lent = |borrow: Tokens| if are_lent { quote!(#std::__private::lent(&#name, #borrow)) } else { borrow };
        let (read, written, shape) = (quote!(*const #element), quote!(*mut #element), quote!([usize; #rank]));
        let (passed, argument) = match kind {
            Kind::Value => (vec![quote!(#element)], quote!(#name)),
            Kind::Ptr => (vec![read], quote!(#name)),
            Kind::PtrMut | Kind::RefMut => (vec![written], quote!(#name)),
            Kind::Ref => (vec![read], lent(quote!(&*#name))),
            Kind::Slice => (vec![read, quote!(usize)], lent(quote!(#std::__private::slice(#name, #size)))),
            Kind::Shaped => (vec![read, shape], quote!(&#std::array::Shaped::__new(#name, #size))),
            Kind::Output => (vec![written, shape], quote!(&mut #std::array::Output::__new(#name, #size))),
        };
        names.extend([name, size].into_iter().take(passed.len()));
        types.extend(passed);
        arguments.push(argument);
    }
    (names, types, arguments)
}

fn gpu_entry(name: &Ident, body: &ItemFn, params: &[Param], shape: &Tokens, stamp: &Stamp) -> Tokens {
    let std = std_path();
    let (names, types, arguments) = lowered(params, false);
    let passing = |ty: &Tokens| quote!(<#std::__private::Passing<{ ::core::mem::align_of::<#ty>() > 16 }> as #std::__private::Passes<#ty>>);
    let (passings, stamp): (Vec<Tokens>, _) = (types.iter().map(passing).collect(), stamp.for_gpu(params));
    quote! {
        #name(#(#names: #passings::As),*) {
            #body
            #(let #names = #passings::value(#names);)*
            #stamp
            #std::__private::launch_bounds::<{ #shape.max_threads }, { #shape.min_blocks }>();
            #[allow(unused_unsafe)]
            unsafe { __body(#(#arguments),*) }
        }
    }
}

fn cpu_entry(
    name: &Ident,
    body: &ItemFn,
    params: &[Param],
    shape: &Tokens,
    stamp: &Stamp,
    [is_safe, is_seldom_run]: [bool; 2],
    whole: Option<Tokens>,
) -> Tokens {
    let std = std_path();
    let (names, types, arguments) = lowered(params, is_safe);
    let (positions, stamp) = (0..names.len(), stamp.for_host());
    let unpack = quote!(#(let #names = (*__params.add(#positions)).cast::<#types>().read_unaligned();)*);
    let run = match is_seldom_run {
        true => quote!(unsafe { #unpack __body(#(#arguments),*) }),
        false => quote! {
            #std::__private::with_fma(#[inline(always)] || unsafe {
                #unpack
                #std::__private::run_threads(#[inline(always)] || __body(#(#arguments),*))
            })
        },
    };
    let inputs = &body.sig.inputs;
    let whole = whole.map_or(quote!(::core::option::Option::None), |code| {
        quote!({
            #[inline(always)]
            #[allow(unused_variables, unused_unsafe, clippy::too_many_arguments)]
            unsafe fn __loops(#inputs) {
                unsafe { #code }
            }
            unsafe fn __whole(__params: *const *const u8) {
                unsafe { #unpack __loops(#(#arguments),*) }
            }
            ::core::option::Option::Some(__whole)
        })
    });
    quote! {
        #body
        unsafe fn __entry(__params: *const *const u8) {
            #run
        }
        const __ENTRY: #std::launch::Entry = #std::launch::Entry {
            name: ::core::stringify!(#name),
            module_path: ::core::module_path!(),
            on_cpu: __entry,
            whole: #whole,
            param_bytes: &[#(#std::launch::param_bytes::<#types>()),*],
            shape: #shape,
            stamp: #stamp,
            unlisted: ::core::option::Option::None,
        };
    }
}
