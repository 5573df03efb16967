//! `#[scan]` and `#[select]`, whose tiles pass a running total along.

use quote::quote;
use syn::{Error, FnArg, GenericArgument, ItemFn, Result, ReturnType, Type};

use crate::declared::Declared;
use crate::kernel::markers;
use crate::options::Options;
use crate::params::{Kind, generic_arguments, unwrapped};
use crate::patterns::{Pattern, Walk, index_rank};
use crate::reduce::operator;
use crate::std_path;

fn along_a_line(function: ItemFn) -> Result<(Pattern, Walk)> {
    if let Some(FnArg::Typed(first)) = function.sig.inputs.first()
        && index_rank(&first.ty).is_some_and(|rank| rank.to_string() != "1")
    {
        return Err(Error::new_spanned(
            &first.ty,
            "this pattern runs along one line, so its position is an `Index<1>`",
        ));
    }
    let mut pattern = Pattern::new(function)?;
    let walk = Walk::new(&mut pattern);
    Ok((pattern, walk))
}

pub fn scan(options: Options, function: ItemFn) -> Result<Declared> {
    let (result, helpers) = operator(options, &function, "scan")?;
    let (pattern, walk) = along_a_line(function)?;
    let pattern = pattern.with(helpers);
    let std = std_path();
    let (private, bytes) = (quote!(#std::__private), quote!(::core::mem::size_of::<#result>()));
    let (operands, on_packets, width) = (&walk.operands, walk.on_packets(), walk.width(Some(&result)));
    let (name, markers, tuning) =
        (&pattern.outside.name.clone(), markers(&pattern.params), quote!(#private::tuning::SCAN));
    let kernel = pattern.kernel(
        name,
        quote!(block = #tuning.threads, min_blocks = #private::tuning::CHAIN.min_blocks),
        quote!(__extent: #private::Extent, __chain: *mut u64, __output: *mut #result, __is_exclusive: u32),
        quote! {
            #private::scan::<#width, { #tuning.run(#bytes) }, { #tuning.slots(#bytes, #width) }, _, #result, _>(
                __extent.len, #operands, (__chain, __is_exclusive == 1, __output),
                &#private::Operator(__identity(), __combine), #on_packets)
        },
    );
    let value = walk.in_loops();
    let whole = quote! {
        #private::whole::scan(
            __extent.len, #operands, (__is_exclusive == 1, __output), #private::Operator(__identity(), __combine), #value)
    };
    let kernel = pattern.or_whole(kernel, whole);
    let handle = quote!(#std::launch::Scan<#markers, #result>);
    Ok(pattern.declare(kernel, handle, quote!(#std::launch::Scan::from_entry(#name().entry()))))
}

pub fn select(options: Options, function: ItemFn) -> Result<Declared> {
    options.take([])?;
    let signature = function.sig.clone();
    let (pattern, mut walk) = along_a_line(function)?;
    let refuse = |message: &str| Err(Error::new_spanned(&signature, message));
    let returned = if let ReturnType::Type(_, returned) = &signature.output { Some(unwrapped(returned)) } else { None };
    let result = match (returned, returned.and_then(|returned| generic_arguments(returned, "Option")).as_deref()) {
        (_, Some([GenericArgument::Type(kept)])) => kept.clone(),
        (Some(Type::Path(path)), _) if path.path.is_ident("bool") => {
            let mut arrays = pattern.params.iter().zip(pattern.arguments());
            let Some((first, name)) = arrays.find(|(param, _)| matches!(param.kind, Kind::Ref | Kind::RefMut)) else {
                return refuse("there is no `&T` parameter whose elements to keep: return an `Option` of what to keep");
            };
            let call = &walk.call;
            walk.call = quote!(#call.then_some(*#name));
            first.element.clone()
        }
        _ => return refuse("a selection returns `bool`, or an `Option` of what to keep"),
    };
    let std = std_path();
    let private = quote!(#std::__private);
    let (operands, on_packets, width) = (&walk.operands, walk.on_packets(), walk.width(Some(&result)));
    let (name, markers) = (&pattern.outside.name.clone(), markers(&pattern.params));
    let kernel = pattern.kernel(
        name,
        quote!(block = #private::tuning::SCAN.threads, min_blocks = #private::tuning::CHAIN.min_blocks),
        quote!(__extent: #private::Extent, __chain: *mut u64, __output: *mut #result, __count: *mut u64),
        quote! {
            #private::select::<#width, { #private::tuning::selection_tile(::core::mem::size_of::<#result>()) }, _, #result>(
                __extent.len, #operands, (__chain, __count), #on_packets,
                #[inline(always)] |__place, __kept| #std::global::write(__output, __place, __kept))
        },
    );
    let keep = walk.in_loops();
    let emit = quote!(|__place, __kept| __output.add(__place).copy_from_nonoverlapping(__kept.as_ptr(), __kept.len()));
    let whole = quote!(*__count = #private::whole::select::<_, #result>(__extent.len, #operands, #keep, #emit));
    let kernel = pattern.or_whole(kernel, whole);
    let handle = quote!(#std::launch::Select<#markers, #result>);
    Ok(pattern.declare(kernel, handle, quote!(#std::launch::Select::from_entry(#name().entry()))))
}
