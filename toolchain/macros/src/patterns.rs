//! What the patterns share, and `#[map]`. Each wraps a safe function in a tuned kernel.

use proc_macro2::{Delimiter, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident, ItemFn, Result, ReturnType, Safety, Type};

use crate::declared::{Declared, Outside};
use crate::kernel::{markers, with_whole};
use crate::options::Options;
use crate::params::{Kind, Param, generic_arguments, params};
use crate::{stamp, std_path};

/// The user's function, taken apart.
pub struct Pattern {
    pub outside: Outside,
    /// The user's code. It stands once, beside the kernels, since it may declare what cannot be repeated.
    body: Tokens,
    /// It may depend on which threads run it, so the CPU device must imitate them.
    needs_threads: bool,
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
        let needs_threads = names_threads(body.block.to_token_stream()) || params.iter().any(Param::is_atomic_slice);
        let (std, outside) = (std_path(), Outside::take(&mut body, "__element"));
        Ok(Self {
            outside,
            body: quote!(#[#std::traced] #[allow(clippy::too_many_arguments)] #body),
            needs_threads,
            params,
        })
    }

    /// Adds more of the user's code.
    pub fn with(mut self, helpers: Tokens) -> Self {
        self.needs_threads |= names_threads(helpers.clone());
        self.body.extend(helpers);
        self
    }

    pub fn arguments(&self) -> Vec<Ident> {
        (0..self.params.len()).map(|position| format_ident!("__arg{position}")).collect()
    }

    /// A kernel that takes the user's parameters, and then `rest`.
    pub fn kernel(&self, name: &Ident, options: Tokens, rest: Tokens, code: Tokens) -> Tokens {
        let (std, source, names) = (std_path(), stamp::hash(self.body.to_string()), self.arguments());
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
                // A kernel's stamp is made from its tokens, and must change with the user's.
                const _: u64 = #source;
                unsafe { #code }
            }
        }
    }

    /// The same kernel, whose work the CPU device does with the plain loops of `code` if it can.
    pub fn or_whole(&self, kernel: Tokens, code: Tokens) -> Tokens {
        if self.needs_threads { kernel } else { with_whole(kernel, code) }
    }

    /// The function that the user named: on the host it returns a `handle`, made by `make`.
    pub fn declare(self, kernels: Tokens, handle: Tokens, make: Tokens) -> Declared {
        let body = &self.body;
        let kernels = quote!(#body #kernels);
        let (on_gpu, make_handle) = (self.outside.hiding(&kernels), quote!(#kernels unsafe { #make }));
        Declared { outside: self.outside, on_gpu, handle, make_handle }
    }
}

/// Whether the tokens seem to call one of the functions that tell threads apart, or make them meet.
pub fn names_threads(tokens: Tokens) -> bool {
    const MODULES: [&str; 4] = ["thread", "warp", "block", "grid"];
    const STARTS: [&str; 16] = [
        "thread_idx",
        "thread_rank",
        "thread_count",
        "block_idx",
        "block_rank",
        "block_count",
        "block_dim",
        "grid_dim",
        "lane_id",
        "activemask",
        "warp_vote",
        "warp_shuffle",
        "warp_match",
        "warp_reduce",
        "sync_threads",
        "sync_warp",
    ];
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(position, token)| match (token, &tokens[position + 1..]) {
        (TokenTree::Group(group), _) => names_threads(group.stream()),
        (TokenTree::Ident(name), [TokenTree::Punct(first), TokenTree::Punct(second), ..]) => {
            [first.as_char(), second.as_char()] == [':'; 2] && MODULES.iter().any(|module| name == module)
        }
        (TokenTree::Ident(name), [TokenTree::Group(next), ..]) if next.delimiter() == Delimiter::Parenthesis => {
            STARTS.iter().any(|start| name.to_string().starts_with(start))
        }
        _ => false,
    })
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
        self.closure(quote!())
    }

    /// The same for plain loops, which need it to own its values.
    pub fn in_loops(&self) -> Tokens {
        self.closure(quote!(move))
    }

    fn closure(&self, capture: Tokens) -> Tokens {
        let Self { operands, call, .. } = self;
        let index = self.has_index.then(|| quote!(let __index = __extent.index(__first, __offset);));
        quote!(#[inline(always)] #capture |__first, __offset, #operands| { #index #call })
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
    let change = quote!(#[inline(always)] move |__index, #operands| #call);
    let kernel =
        pattern.or_whole(kernel, quote!(#std::__private::whole::map::<#rank, _>(__extent, #operands, #change)));
    let handle = quote!(#std::launch::Map<#markers, #rank>);
    Ok(pattern.declare(kernel, handle, quote!(#std::launch::Map::from_entry(#name().entry(), #width))))
}
