//! What the patterns share, and `#[map]`. Each wraps a safe function in a tuned kernel.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{Error, Ident, ItemFn, Result, ReturnType, Safety, Type};

use crate::declared::{Declared, Outside};
use crate::kernel::markers;
use crate::options::Options;
use crate::params::{Kind, Param, generic_arguments, params};
use crate::{stamp, std_path};

/// The user's function, taken apart.
pub struct Pattern {
    pub outside: Outside,
    body: Tokens,
    /// What the host passes.
    pub params: Vec<Param>,
}

impl Pattern {
    pub fn new(mut body: ItemFn) -> Result<Self> {
        let params = params(&body.sig)?;
        if matches!(body.sig.safety, Safety::Unsafe(_)) {
            return Err(Error::new_spanned(&body.sig, "a pattern is run by safe code, so it cannot be `unsafe`"));
        }
        if let Some(position) = params.iter().position(|p| matches!(p.kind, Kind::Ptr | Kind::PtrMut)) {
            let message = "a pattern takes `&T` or `&mut T` for an element, and `&[T]` for a whole array";
            return Err(Error::new_spanned(&body.sig.inputs[position], message));
        }
        Ok(Self { outside: Outside::take(&mut body, "__element"), body: quote!(#body), params })
    }

    /// Takes the user's function out of the kernels, to stand once beside them. It may declare what cannot be repeated.
    pub fn hoist_body(&mut self) -> Tokens {
        let (std, source) = (std_path(), stamp::hash(self.body.to_string()));
        // A kernel's stamp is made from its tokens, and must change with the user's.
        let body = std::mem::replace(&mut self.body, quote!(const _: u64 = #source;));
        quote!(#[#std::traced] #body)
    }

    pub fn arguments(&self) -> Vec<Ident> {
        (0..self.params.len()).map(|position| format_ident!("__arg{position}")).collect()
    }

    /// A kernel that takes the user's parameters, and then `rest`.
    pub fn kernel(&self, name: &Ident, options: Tokens, rest: Tokens, code: Tokens) -> Tokens {
        let (std, body, names) = (std_path(), &self.body, self.arguments());
        let types = self.params.iter().map(|Param { kind, element, rank }| match kind {
            Kind::Value => quote!(#element),
            Kind::Slice => quote!(&[#element]),
            Kind::Ref | Kind::Ptr => quote!(*const #element),
            Kind::Shaped => quote!(&#std::array::Shaped<#element, #rank>),
            Kind::RefMut | Kind::PtrMut | Kind::Output => quote!(*mut #element),
        });
        quote! {
            #[#std::kernel(#options)]
            #[allow(clippy::too_many_arguments)]
            unsafe fn #name(#(#names: #types,)* #rest) {
                #body
                unsafe { #code }
            }
        }
    }

    /// The function that the user named: on the host it returns a `handle`, made by `make`.
    pub fn declare(self, kernels: Tokens, handle: Tokens, make: Tokens) -> Declared {
        let (on_gpu, make_handle) = (self.outside.hiding(&kernels), quote!(#kernels unsafe { #make }));
        Declared { outside: self.outside, on_gpu, handle, make_handle }
    }
}

/// How a map or a reduction walks its arrays.
pub struct Walk {
    /// The number of dimensions.
    pub rank: Tokens,
    /// The arrays, as nested pairs. The same tokens destructure their elements.
    pub operands: Tokens,
    /// The size of each array's element.
    pub sizes: Vec<Tokens>,
    /// Calls the user's function on an element, given `__index`.
    pub call: Tokens,
    has_index: bool,
    /// Whether the function seems to spend its time reading whole arrays, and not on its own elements. One array and no
    /// index is taken to be a table.
    gathers: bool,
}

impl Walk {
    /// Takes a leading `Index<N>` out of the pattern's parameters.
    pub fn new(pattern: &mut Pattern) -> Self {
        let rank = pattern
            .params
            .first()
            .filter(|first| first.kind == Kind::Value)
            .and_then(|first| index_rank(&first.element));
        let index = rank.as_ref().map(|_| {
            pattern.params.remove(0);
            quote!(__index,)
        });
        let is_whole = |param: &&Param| matches!(param.kind, Kind::Slice | Kind::Shaped) && !param.is_atomic_slice();
        let gathers = pattern.params.iter().filter(is_whole).count() >= if index.is_some() { 1 } else { 2 };
        let names = pattern.arguments();
        let (mut operands, mut sizes) = (quote!(()), vec![]);
        for (Param { kind, element, .. }, name) in pattern.params.iter().zip(&names) {
            if matches!(kind, Kind::Ref | Kind::RefMut) {
                operands = quote!((#name, #operands));
                sizes.push(quote!(::core::mem::size_of::<#element>()));
            }
        }
        Self {
            rank: rank.unwrap_or_else(|| quote!(1)),
            operands,
            sizes,
            call: quote!(__element(#index #(#names),*)),
            has_index: index.is_some(),
            gathers,
        }
    }

    /// The elements in a packet, of the arrays and of any `output`.
    pub fn width(&self, output: Option<&Type>) -> Tokens {
        let (std, sizes, output) = (std_path(), &self.sizes, output.into_iter());
        quote!({ #std::global::packet_len(&[#(#sizes,)* #(::core::mem::size_of::<#output>())*]) })
    }

    /// A closure that calls the user's function on element `__first + __offset`.
    pub fn on_packets(&self) -> Tokens {
        let Self { operands, call, .. } = self;
        let index = self.has_index.then(|| quote!(let __index = __extent.index(__first, __offset);));
        quote!(#[inline(always)] |__first, __offset, #operands| { #index #call })
    }
}

pub fn index_rank(ty: &Type) -> Option<Tokens> {
    generic_arguments(ty, "Index")?.first().map(|rank| quote!(#rank))
}

pub fn map(options: Options, function: ItemFn) -> Result<Declared> {
    options.take([])?;
    if let ReturnType::Type(..) = function.sig.output {
        let message = "a map returns nothing; write its results through `&mut T` parameters";
        return Err(Error::new_spanned(&function.sig.output, message));
    }
    let std = std_path();
    let mut pattern = Pattern::new(function)?;
    let walk = Walk::new(&mut pattern);
    let (name, markers) = (&pattern.outside.name.clone(), markers(&pattern.params));
    let (Walk { rank, operands, call, .. }, on_packets, width) = (&walk, walk.on_packets(), &walk.width(None));
    let (width, code) = if walk.gathers {
        let singly = quote!(#[inline(always)] |__index, #operands| #call);
        (&quote!(1), quote!(#std::__private::map_singly::<#rank, _>(&__extent, #operands, #singly)))
    } else {
        (width, quote!(#std::__private::map::<#width, _>(__extent.len, #operands, #on_packets)))
    };
    let kernel = pattern.kernel(name, quote!(max_threads = 1024), quote!(__extent: #std::__private::Extent), code);
    let handle = quote!(#std::launch::Map<#markers, #rank>);
    Ok(pattern.declare(kernel, handle, quote!(#std::launch::Map::from_entry(#name().entry(), #width))))
}
