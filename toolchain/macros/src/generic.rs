//! Compiles a generic kernel or pattern once for each choice from the lists in its attribute.
//!
//! Each instance is an ordinary one that calls the user's function, in a block where `T` is an alias and `N` a
//! constant. The host's generic function picks among their handles.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, FnArg, GenericArgument, GenericParam, Ident, ItemFn, Result, Safety, parse_quote};

use crate::declared::{Declared, Outside};
use crate::options::{Options, generic_name};
use crate::patterns::names_threads;
use crate::stencil::{Mark, without_marks};
use crate::{stamp, std_path, trace};

/// Every instance is compiled for both devices, so more than this is surely a slip.
const MOST_INSTANCES: usize = 256;

pub type Expander = fn(Options, ItemFn) -> Result<Declared>;

pub fn expand(mut options: Options, mut function: ItemFn, expander: Expander) -> Result<Tokens> {
    let params: Vec<GenericParam> =
        function.sig.generics.params.iter().filter(|param| generic_name(param).is_some()).cloned().collect();
    if params.is_empty() {
        return Ok(expander(options, function)?.into_items());
    }
    let names: Vec<&Ident> = params.iter().filter_map(generic_name).collect();
    let lists = names.iter().map(|name| options.take_list(name)).collect::<Result<Vec<_>>>()?;
    let choices = combinations(&lists).ok_or_else(|| {
        Error::new_spanned(&function.sig.generics, format!("the lists make more than {MOST_INSTANCES} kernels"))
    })?;
    // This also reports a mistake once, and not for each instance.
    let handle = expander(options.clone(), function.clone())?.handle;

    let outside = Outside::take(&mut function, "__generic");
    let turbofish = quote!(::<#(#names),*>);
    let mut helpers = vec![without_marks(function.clone())];
    helpers.extend(hoist_operator(&mut options, &function, &turbofish));
    let needs_threads = names_threads(quote!(#(#helpers)*));
    let (on_gpu, on_cpu): (Vec<ItemFn>, Vec<ItemFn>) = helpers.into_iter().map(trace::for_both_devices).unzip();

    let (mut taken, mut on_gpus, mut handles) = (Vec::new(), Vec::new(), Vec::new());
    for choice in &choices {
        let name = instance_name(&outside.name, choice, &mut taken);
        let aliases: Tokens = params.iter().zip(choice).map(|(param, argument)| alias(param, argument)).collect();
        let items = expander(options.clone(), forwarder(&function, &name, &turbofish, needs_threads))?.into_items();
        on_gpus.push(quote!(const _: () = { #aliases #items };));
        handles.push(quote!({ #aliases #items #name() }));
    }

    let (std, Outside { name, visibility, attributes }) = (std_path(), &outside);
    let hidden = outside.hiding(&quote!(#(#on_gpu)* #(#on_gpus)*));
    let (generics, bounds) = (&function.sig.generics, &function.sig.generics.where_clause);
    let unbounded = params.iter().map(|param| match param {
        GenericParam::Type(param) => param.ident.to_token_stream(),
        constant => constant.to_token_stream(),
    });
    let chosen = choices.iter().map(|choice| quote!(__key::<#(#choice),*>));
    let listed = names.iter().zip(&lists).map(|(name, list)| format!("{name} = [{}]", text_of(list, ", ")));
    let listed = listed.collect::<Vec<_>>().join(", ");
    // The first instance comes last, since it also stands in for any that is missing.
    let (chosen, stand_in) = (chosen.collect::<Vec<_>>(), handles.remove(0));
    let (first, others) = (&chosen[0], &chosen[1..]);
    Ok(quote! {
        #hidden

        #[cfg(not(target_os = "cuda"))]
        #(#attributes)*
        #[allow(clippy::type_complexity, dead_code, non_snake_case, unused_braces)]
        #visibility fn #name #generics() -> #handle #bounds {
            #(#on_cpu)*
            fn __key<#(#unbounded),*>() {}
            #(if #std::__private::is_same_instance(__key #turbofish, #others) {
                let instance = #handles;
                return unsafe { #std::__private::as_asked(instance, ::core::option::Option::None) };
            })*
            let is_listed = #std::__private::is_same_instance(__key #turbofish, #first);
            let unlisted: fn() -> _ = || #std::__private::unlisted(::core::stringify!(#name), #listed, __key #turbofish);
            let instance = #stand_in;
            unsafe { #std::__private::as_asked(instance, (!is_listed).then_some(unlisted)) }
        }
    })
}

/// Each way to take one item from every list, unless there are too many.
fn combinations(lists: &[Vec<GenericArgument>]) -> Option<Vec<Vec<GenericArgument>>> {
    lists.iter().try_fold(vec![Vec::new()], |starts, list| {
        let longer =
            starts.iter().flat_map(|start| list.iter().map(|last| [&start[..], std::slice::from_ref(last)].concat()));
        (starts.len() * list.len() <= MOST_INSTANCES).then(|| longer.collect())
    })
}

fn text_of(arguments: &[GenericArgument], separator: &str) -> String {
    let texts = arguments.iter().map(|argument| argument.to_token_stream().to_string());
    texts.collect::<Vec<_>>().join(separator)
}

/// Such as `axpy__f32`, which profilers and error messages show.
fn instance_name(name: &Ident, choice: &[GenericArgument], taken: &mut Vec<String>) -> Ident {
    let text = text_of(choice, " ");
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut suffix = words.collect::<Vec<_>>().join("_");
    while taken.contains(&suffix) {
        suffix.push('_');
    }
    taken.push(suffix.clone());
    format_ident!("{name}__{suffix}", span = name.span())
}

fn alias(param: &GenericParam, argument: &GenericArgument) -> Tokens {
    match param {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty = #argument;),
        other => {
            let name = generic_name(other);
            quote!(type #name = #argument;)
        }
    }
}

/// A function with the user's parameters, which calls theirs. It names threads if theirs does, for a pattern to see.
fn forwarder(function: &ItemFn, name: &Ident, turbofish: &Tokens, needs_threads: bool) -> ItemFn {
    let mut signature = function.sig.clone();
    let lifetimes = function.sig.generics.lifetimes();
    (signature.ident, signature.generics) = (name.clone(), parse_quote!(<#(#lifetimes),*>));
    let mut arguments = Vec::new();
    for input in &mut signature.inputs {
        if let FnArg::Typed(typed) = input {
            let argument = format_ident!("__given{}", arguments.len());
            typed.attrs.retain(|attribute| Mark::of(attribute).is_some());
            *typed.pat = parse_quote!(#argument);
            arguments.push(argument);
        }
    }
    let is_unsafe = matches!(signature.safety, Safety::Unsafe(_)).then(|| quote!(unsafe));
    let source = stamp::hash(function.to_token_stream().to_string());
    let std = std_path();
    let mention = needs_threads.then(|| quote!(_ = #std::thread::thread_idx;));
    parse_quote! {
        #signature {
            // The kernel's stamp is made from these tokens, and must change with the user's.
            const _: u64 = #source;
            #mention
            #is_unsafe { __generic #turbofish(#(#arguments),*) }
        }
    }
}

/// Moves a reduction's or a scan's `identity` and `combine` into generic functions, to mean what they would in its
/// body.
fn hoist_operator(options: &mut Options, function: &ItemFn, turbofish: &Tokens) -> Vec<ItemFn> {
    let syn::ReturnType::Type(_, result) = &function.sig.output else { return Vec::new() };
    let (generics, bounds) = (&function.sig.generics, &function.sig.generics.where_clause);
    let identity = options.replace("identity", parse_quote!(__generic_identity #turbofish())).map(
        |identity| parse_quote!(#[inline(always)] fn __generic_identity #generics() -> #result #bounds { #identity }),
    );
    let combine = options.replace("combine", parse_quote!(__generic_combine #turbofish)).map(|combine| {
        parse_quote! {
            #[inline(always)]
            fn __generic_combine #generics(a: #result, b: #result) -> #result #bounds {
                let combine: fn(#result, #result) -> #result = #combine;
                combine(a, b)
            }
        }
    });
    identity.into_iter().chain(combine).collect()
}
