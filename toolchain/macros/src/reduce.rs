//! `#[reduce]`: a kernel for whole arrays, one for segments and rows, and one for columns.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{format_ident, quote};
use syn::{Error, ItemFn, Result, ReturnType, Type};

use crate::declared::Declared;
use crate::kernel::markers;
use crate::options::{Options, required};
use crate::patterns::{Pattern, Walk};
use crate::std_path;

/// The function's result, and `__identity` and `__combine` for it. The user's expressions go in functions of their own,
/// outside any `unsafe` block.
pub fn operator(options: Options, function: &ItemFn, pattern: &str) -> Result<(Type, Tokens)> {
    let [identity, combine] = options.take(["identity", "combine"])?;
    let (identity, combine) = (required(identity, "identity")?, required(combine, "combine")?);
    let ReturnType::Type(_, result) = function.sig.output.clone() else {
        return Err(Error::new_spanned(&function.sig, format!("a {pattern} returns the value to combine")));
    };
    let std = std_path();
    let helpers = quote! {
        #[#std::traced]
        #[inline(always)]
        fn __identity() -> #result { #identity }
        #[#std::traced]
        #[inline(always)]
        fn __combine(a: #result, b: #result) -> #result {
            let combine: fn(#result, #result) -> #result = #combine;
            combine(a, b)
        }
    };
    Ok((*result, helpers))
}

pub fn expand(options: Options, function: ItemFn) -> Result<Declared> {
    let (result, helpers) = operator(options, &function, "reduction")?;
    let std = std_path();
    let private = quote!(#std::__private);
    let mut pattern = Pattern::new(function)?.with(helpers);
    let walk = Walk::new(&mut pattern);
    let (Walk { rank, operands, sizes, .. }, on_packets, width) = (&walk, walk.on_packets(), walk.width(None));
    let (name, markers) = (&pattern.outside.name.clone(), markers(&pattern.params));
    let [reducer, owning_reducer] = [on_packets, walk.in_loops()]
        .map(|value| quote!(&#private::map_reducer(#operands, __identity(), __combine, #value)));
    let kernel = pattern.kernel(
        name,
        quote!(max_threads = #private::tuning::REDUCTION.threads, min_blocks = #private::tuning::REDUCTION_BLOCKS.heavy),
        quote!(__extent: #private::Extent, __scratch: *mut u64, __result: *mut #result),
        quote! {
            if let ::core::option::Option::Some(__total) =
                #private::reduce::<#width, _, _>(__extent.len, #operands, __scratch, #reducer)
            {
                #std::global::write(__result, 0, __total);
            }
        },
    );
    let whole = quote!(*__result = #private::whole::reduce::<#width, _, _>(__extent.len, #operands, #owning_reducer));
    let mut kernels = pattern.or_whole(kernel, whole);
    // With the macro's own span, no lint objects to the names.
    let [segments, columns] =
        ["segments", "columns"].map(|role| format_ident!("{name}__{role}", span = Span::call_site()));
    for (name, skeleton, parameters, scratch) in [
        (
            &segments,
            quote!(reduce_segments),
            quote!(__job: #private::Segments, __offsets: *const u64, __plan: *const u64),
            quote!(__offsets, __plan),
        ),
        (
            &columns,
            quote!(reduce_columns),
            quote!(__job: #private::Columns, __earlier: *const #result),
            quote!(__earlier),
        ),
    ] {
        let blocks = quote!(#private::tuning::PART_BLOCKS);
        let code = |path: Tokens, reducer: &Tokens| {
            quote! {
                #path::#skeleton::<#width, _, _>(#operands, __job, (#scratch, __partials), #reducer,
                    (__results, #[inline(always)] |__total: #result, _: #private::Part| __total))
            }
        };
        let kernel = pattern.kernel(
            name,
            quote!(block = #blocks.threads, min_blocks = #blocks.heavy),
            quote!(__extent: #private::Extent, #parameters, __partials: *mut #result, __results: *mut #result),
            code(private.clone(), &reducer),
        );
        kernels.extend(pattern.or_whole(kernel, code(quote!(#private::whole), &owning_reducer)));
    }
    let make = quote! {
        const __IN_PARTS: #std::launch::InParts = #std::launch::InParts {
            segments: #segments().entry(),
            columns: #columns().entry(),
            packet_len: #width,
            element_bytes: 0 #(+ #sizes)*,
            accumulator_bytes: ::core::mem::size_of::<#result>(),
        };
        #std::launch::Reduce::from_entry(#name().entry(), #width, ::core::option::Option::Some(&__IN_PARTS))
    };
    Ok(pattern.declare(kernels, quote!(#std::launch::Reduce<#markers, #result, #rank>), make))
}
