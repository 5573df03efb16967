//! `#[kernel]`: a PTX entry point for the GPU, and a typed handle for the host.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{Error, Expr, Ident, ItemFn, Result, ReturnType, Visibility};

use crate::options::Options;
use crate::params::{Kind, Param, params};
use crate::stamp::Stamp;
use crate::{std_path, trace};

pub fn expand(options: Options, mut function: ItemFn) -> Result<Tokens> {
    let [block, max_threads, min_blocks] = options.take(["block", "max_threads", "min_blocks"])?;
    let params = params(&function.sig)?;
    if let ReturnType::Type(..) = function.sig.output {
        let message = "a kernel returns nothing; write its results through a pointer";
        return Err(Error::new_spanned(&function.sig.output, message));
    }
    if let Some(position) = params.iter().position(|param| param.kind == Kind::RefMut) {
        let message = "every thread would hold the same `&mut T`; take `*mut T`";
        return Err(Error::new_spanned(&function.sig.inputs[position], message));
    }
    let std = std_path();
    let shape = shape(block, max_threads, min_blocks)?;
    let stamp = Stamp::of(&function, &params, &shape);
    let (name, visibility, attributes) = take_outside(&mut function);
    let (on_gpu, on_cpu) = trace::for_both_devices(function);
    let gpu_entry = gpu_entry(&name, &on_gpu, &params, &shape, &stamp);
    let cpu_entry = cpu_entry(&name, &on_cpu, &params, &shape, &stamp);
    let markers = markers(&params);
    Ok(quote! {
        #[cfg(target_os = "cuda")]
        #std::__ptx_entry! { [#(#attributes)* #visibility] #gpu_entry }

        #[cfg(not(target_os = "cuda"))]
        #(#attributes)*
        #[allow(clippy::type_complexity)]
        #visibility const fn #name() -> #std::launch::Kernel<#markers> {
            #cpu_entry
        }
    })
}

/// Takes what belongs to the generated item, and leaves a private function named `__body`.
pub fn take_outside(function: &mut ItemFn) -> (Ident, Visibility, Vec<syn::Attribute>) {
    let name = std::mem::replace(&mut function.sig.ident, format_ident!("__body"));
    let visibility = std::mem::replace(&mut function.vis, Visibility::Inherited);
    let mut attributes = std::mem::take(&mut function.attrs);
    attributes.retain(|attribute| !attribute.path().is_ident("inline"));
    function.sig.abi = None;
    function.attrs.push(syn::parse_quote!(#[inline(always)]));
    (name, visibility, attributes)
}

/// The tuple of marker types that tells a launcher what to accept.
pub fn markers(params: &[Param]) -> Tokens {
    let std = std_path();
    let markers = params.iter().map(|Param { kind, element }| match kind {
        Kind::Value => quote!(#std::launch::Value<#element>),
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

/// The parameters as the driver passes them, where a slice is a pointer and a length, and the
/// arguments that the body is called with.
fn lowered(params: &[Param]) -> (Vec<Ident>, Vec<Tokens>, Vec<Tokens>) {
    let (mut names, mut types, mut arguments) = (vec![], vec![], vec![]);
    for (position, Param { kind, element }) in params.iter().enumerate() {
        let (name, len) = (format_ident!("__param{position}"), format_ident!("__len{position}"));
        names.push(name.clone());
        types.push(match kind {
            Kind::Value => quote!(#element),
            Kind::PtrMut | Kind::RefMut => quote!(*mut #element),
            Kind::Slice | Kind::Ref | Kind::Ptr => quote!(*const #element),
        });
        arguments.push(match kind {
            Kind::Slice => quote!(::core::slice::from_raw_parts(#name, #len)),
            Kind::Ref => quote!(&*#name),
            _ => quote!(#name),
        });
        if *kind == Kind::Slice {
            names.push(len);
            types.push(quote!(usize));
        }
    }
    (names, types, arguments)
}

fn gpu_entry(name: &Ident, body: &ItemFn, params: &[Param], shape: &Tokens, stamp: &Stamp) -> Tokens {
    let std = std_path();
    let (names, types, arguments) = lowered(params);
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

fn cpu_entry(name: &Ident, body: &ItemFn, params: &[Param], shape: &Tokens, stamp: &Stamp) -> Tokens {
    let std = std_path();
    let (names, types, arguments) = lowered(params);
    let (positions, stamp) = (0..names.len(), stamp.for_host());
    quote! {
        #body
        unsafe fn __entry(__params: *const *const u8) {
            #std::__private::with_fma(#[inline(always)] || unsafe {
                #(let #names = (*__params.add(#positions)).cast::<#types>().read_unaligned();)*
                __body(#(#arguments),*)
            })
        }
        const __ENTRY: #std::launch::Entry = #std::launch::Entry {
            name: ::core::stringify!(#name),
            module_path: ::core::module_path!(),
            on_cpu: __entry,
            param_bytes: &[#(#std::launch::param_bytes::<#types>()),*],
            shape: #shape,
            stamp: #stamp,
        };
        unsafe { #std::launch::Kernel::from_entry(__ENTRY) }
    }
}
