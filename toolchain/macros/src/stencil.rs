//! `#[stencil]`: wraps a rule in each of the kernels that can step it.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Result, Type};

use crate::declared::Declared;
use crate::kernel::seldom_run;
use crate::options::Options;
use crate::params::{Kind, Param};
use crate::patterns::{Pattern, index_rank};
use crate::std_path;

/// An attribute on a parameter that the kernel supplies, and not the host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Previous,
    Position,
    Step,
}

impl Mark {
    pub fn of(attribute: &Attribute) -> Option<Self> {
        let marks = [("previous", Self::Previous), ("position", Self::Position), ("step", Self::Step)];
        marks.into_iter().find(|(name, _)| attribute.path().is_ident(name)).map(|(_, mark)| mark)
    }
}

pub fn without_marks(mut function: ItemFn) -> ItemFn {
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| Mark::of(attribute).is_none());
        }
    }
    function
}

/// The user's function, taken apart. Its kernels take its values first, then its arrays, and then their own arguments.
struct Rule {
    /// Its parameters are the values alone.
    pattern: Pattern,
    neighbours: Type,
    marks: Vec<Mark>,
    /// The read-only fields and the tables, each with the name of its argument.
    arrays: Vec<(Ident, Param)>,
    /// What the function is called with, after the neighbourhood.
    arguments: Vec<Tokens>,
    /// What the host passes.
    markers: Vec<Tokens>,
}

impl Rule {
    fn new(function: ItemFn) -> Result<Self> {
        let (std, signature) = (std_path(), function.sig.clone());
        let mut pattern = Pattern::new(without_marks(function))?;
        let mut params = std::mem::take(&mut pattern.params).into_iter().zip(&signature.inputs);
        let neighbours = match params.next() {
            Some((first, input)) if index_rank(&first.element).is_some() || mark_of(input)?.is_some() => {
                let message = "a stencil's first parameter is its neighbourhood, such as `Cross<f32>`. \
                               For the cell's position, write `#[position] at: [usize; N]` after it";
                return Err(Error::new_spanned(input, message));
            }
            Some((first, _)) if first.kind == Kind::Value => first.element,
            _ => {
                let message = "a stencil first takes its neighbourhood, such as `Cross<f32>`, and not by reference";
                return Err(Error::new_spanned(&signature, message));
            }
        };
        let (marks, arrays, arguments, markers) = Default::default();
        let mut rule = Self { pattern, neighbours, marks, arrays, arguments, markers };
        for (param, input) in params {
            let (element, array) = (&param.element, format_ident!("__array{}", rule.arrays.len()));
            let (argument, marker) = match (mark_of(input)?, param.kind) {
                (Some(mark), Kind::Value) => {
                    rule.arguments.push(rule.supplied(mark, element));
                    rule.marks.push(mark);
                    continue;
                }
                (Some(_), _) => return Err(Error::new_spanned(input, "a marked parameter is not a reference")),
                (None, Kind::Value) => {
                    let value = format_ident!("__arg{}", rule.pattern.params.len());
                    (quote!(#value), quote!(#std::launch::Value<#element>))
                }
                (None, Kind::Ref) => {
                    (quote!(&#array), quote!(#std::launch::ReadOnly<<#element as #std::__private::Reading>::Item>))
                }
                (None, Kind::Slice) if !param.is_atomic_slice() => {
                    (quote!(#array), quote!(#std::launch::Table<#element>))
                }
                _ => {
                    let message = "a stencil writes only what it returns. It reads a field as `&T` or `&Cross<T>`, \
                                   and a table as `&[T]`";
                    return Err(Error::new_spanned(input, message));
                }
            };
            rule.arguments.push(argument);
            rule.markers.push(marker);
            match param.kind {
                Kind::Value => rule.pattern.params.push(param),
                _ => rule.arrays.push((array, param)),
            }
        }
        Ok(rule)
    }

    /// The argument for a marked parameter. If its type is wrong, the error points there.
    fn supplied(&self, mark: Mark, declared: &Type) -> Tokens {
        let (std, neighbours, context) = (std_path(), &self.neighbours, format_ident!("__context"));
        let rank = quote!({ <#neighbours as #std::stencil::Neighbours>::RANK });
        match mark {
            Mark::Previous => quote_spanned!(declared.span()=> #context.previous),
            Mark::Position => quote_spanned!(declared.span()=> #context.position::<#rank>()),
            Mark::Step => quote_spanned!(declared.span()=> #context.step),
        }
    }

    fn cell(&self) -> Tokens {
        let (std, neighbours) = (std_path(), &self.neighbours);
        quote!(<#neighbours as #std::stencil::Neighbours>::Cell)
    }

    fn fields(&self) -> impl DoubleEndedIterator<Item = (&Ident, &Type)> {
        self.arrays.iter().filter(|(_, param)| param.kind == Kind::Ref).map(|(name, param)| (name, &param.element))
    }

    fn is_plain(&self) -> bool {
        self.marks.is_empty() && self.arrays.is_empty()
    }

    fn name(&self, role: &str) -> Ident {
        format_ident!("{}_{role}", self.pattern.outside.name)
    }

    /// The constant `__DEMAND`, and those that refuse the rule or warn of it, each once and at the type at fault.
    fn constants(&self, fused_steps: &Tokens) -> Tokens {
        let (std, neighbours, is_plain) = (std_path(), &self.neighbours, self.is_plain());
        let (general, objection) = (quote!(#std::__private::general), format_ident!("objection"));
        let [has_previous, has_step] = [Mark::Previous, Mark::Step].map(|mark| self.marks.contains(&mark));
        let reaches: Vec<Tokens> = self.fields().map(|(_, field)| quote!(#general::Reach::of::<#field>())).collect();
        let refusal = |cause: &Type| quote_spanned!(cause.span()=> ::core::panic!("{}", #objection));
        let (refusal, field_refusals) = (refusal(neighbours), self.fields().map(|(_, field)| refusal(field)));
        let warnings = self.pattern.params.iter().map(|Param { element, .. }| {
            let checked = Ident::new("CHECKED", element.span());
            quote!(#std::__private::Value::<#element>::#checked;)
        });
        quote! {
            const __DEMAND: #general::Demand = #general::Demand {
                state: #general::Reach::of::<#neighbours>(),
                fields: &[#(#reaches),*],
                has_previous: #has_previous,
                has_step: #has_step,
                is_plain: #is_plain,
                fused_steps: #fused_steps,
            };
            #[allow(unused_imports, path_statements, clippy::no_effect)]
            const _: () = {
                use #std::__private::AnyValue as _;
                #(#warnings)*
                if let ::core::option::Option::Some(#objection) = __DEMAND.objection() {
                    #refusal
                }
                #(if let ::core::option::Option::Some(#objection) = #reaches.objection(__DEMAND.state.rank) {
                    #field_refusals
                })*
            };
        }
    }

    /// The pipelined kernels, and an expression for their handles. Only the types tell whether they suit the rule, so
    /// they may be empty.
    fn pipelined(&self) -> (Tokens, Tokens) {
        if !self.is_plain() {
            return (quote!(), quote!(::core::option::Option::None));
        }
        let (std, neighbours, cell, values) = (std_path(), &self.neighbours, self.cell(), &self.arguments);
        let private = quote!(#std::__private);
        let tiling = quote!(#private::Tiling::of::<#neighbours>(__DEMAND.fused_steps));
        let rest = quote!(__input: *const #cell, __output: *mut #cell, __pass: #private::Pass);
        let arguments = quote!(__input, __output, &__pass, #[inline(always)] |__cell| __element(__cell, #(#values),*));
        let kernel = |name: &Ident, options: Tokens, function: Tokens| {
            let code = quote!(if const { __DEMAND.suits_pipeline() } { #private::#function(#arguments) });
            seldom_run(self.pattern.kernel(name, options, rest.clone(), code))
        };
        let [step, fused, insulated] = ["step", "fused", "fused_insulated"].map(|role| self.name(role));
        let options = quote!(max_threads = #private::tuning::SINGLE_STEP.max_threads);
        let mut kernels = kernel(&step, options, quote!(step::<#neighbours, { #tiling.step_width }>));
        for (name, is_insulated) in [(&fused, false), (&insulated, true)] {
            let function = quote! {
                fused::<#neighbours, { #tiling.sizes.width }, { #tiling.sizes.rows }, { #tiling.sizes.lanes },
                    { #tiling.sizes.levels }, { #tiling.sizes.is_staged() }, #is_insulated>
            };
            kernels.extend(kernel(name, quote!(max_threads = #tiling.max_threads(), min_blocks = 1), function));
        }
        let handles = quote! {
            #std::launch::Pipelined {
                step: #step().entry(), fused: #fused().entry(), fused_insulated: #insulated().entry(), tiling: #tiling,
            }
        };
        (kernels, only_if(quote!(__DEMAND.suits_pipeline()), handles))
    }

    /// A kernel that calls a general `function` with these `sizes`, if it `exists`.
    fn general(&self, name: &Ident, options: Tokens, function: Tokens, sizes: Tokens, exists: Tokens) -> Tokens {
        let (std, cell) = (std_path(), self.cell());
        let general = quote!(#std::__private::general);
        let arrays = self.arrays.iter().map(|(name, Param { kind, element, .. })| match kind {
            Kind::Ref => {
                let mask = format_ident!("{name}_mask");
                quote!(#name: *const <#element as #std::__private::Reading>::Item, #mask: usize)
            }
            _ => quote!(#name: &[#element]),
        });
        let rest = quote! {
            #(#arrays,)* __input: *const #cell, __earlier_input: *const #cell, __output: *mut #cell,
            __earlier_output: *mut #cell, __rims: *mut #cell, __clock: *const u64, __job: #general::Job<#cell>
        };
        let call = self.call(quote!(#general::#function), quote!(#sizes,));
        self.pattern.kernel(name, options, rest, quote!(if const { #exists } { #call }))
    }

    /// The first arguments of a general kernel: its arrays, its fields and its job.
    fn task(&self) -> Tokens {
        let std = std_path();
        let general = quote!(#std::__private::general);
        let sources = self.fields().rev().fold(quote!(()), |rest, (name, field)| {
            let mask = format_ident!("{name}_mask");
            quote!((#general::Source::<#field> { array: #name, mask: #mask }, #rest))
        });
        quote! {
            #general::Arrays {
                input: __input, earlier_input: __earlier_input, output: __output, earlier_output: __earlier_output,
                rims: __rims,
            },
            #sources, &__job
        }
    }

    /// Calls a `function` that takes the arguments of a general kernel.
    fn call(&self, function: Tokens, sizes: Tokens) -> Tokens {
        let (std, neighbours, cell, arguments) = (std_path(), &self.neighbours, self.cell(), &self.arguments);
        let (task, values) =
            (self.task(), self.fields().rev().fold(quote!(()), |rest, (name, _)| quote!((#name, #rest))));
        let step = match self.marks.contains(&Mark::Step) {
            true => quote!(#std::global::read(__clock, 0).wrapping_add(__job.steps_before)),
            false => quote!(0),
        };
        quote! {
            #function::<#neighbours, #cell, _, #sizes { __DEMAND.has_previous }>(
                #task, #step,
                #[inline(always)] |__cell, #values, __context| __element(__cell, #(#arguments),*),
            )
        }
    }

    /// The CPU device's loops. A built-in rule may name its `own`, which are given the task and the values.
    fn loops(&self, own: Option<Attribute>) -> Result<Tokens> {
        let (std, task) = (std_path(), self.task());
        let Some(own) = own else { return Ok(self.call(quote!(#std::__private::whole::step), quote!())) };
        let values = (0..self.pattern.params.len()).map(|nth| format_ident!("__arg{nth}"));
        own.parse_args().map(|function: Expr| quote!(#function(#task, #(#values),*)))
    }

    /// One of the four resident kernels, and an expression for its handle.
    fn resident(&self, choice: usize) -> (Tokens, Tokens) {
        let (std, name) = (std_path(), self.name(["resident", "fallback", "large_held", "large"][choice]));
        let resident = quote!(#std::__private::tuning::Resident);
        let sizes = quote!(#resident::of(&__DEMAND, #choice));
        let options = quote!(block = #resident::threads(__DEMAND.state.rank), min_blocks = #sizes.min_blocks);
        let patch = quote! {
            { #sizes.patch[0] }, { #sizes.patch[1] }, { #sizes.patch[2] },
            { #sizes.is_for_small_plates }, { #sizes.only_holds }
        };
        let kernel = self.general(&name, options, quote!(resident), patch, quote!(#sizes.exists));
        (seldom_run(kernel), only_if(quote!(#sizes.exists), quote!((#name().entry(), const { #sizes }))))
    }
}

fn mark_of(input: &FnArg) -> Result<Option<Mark>> {
    let FnArg::Typed(typed) = input else { return Ok(None) };
    match typed.attrs.iter().filter_map(Mark::of).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [mark] => Ok(Some(mark)),
        _ => Err(Error::new_spanned(input, "a parameter takes only one of `#[previous]`, `#[position]` and `#[step]`")),
    }
}

fn only_if(condition: Tokens, value: Tokens) -> Tokens {
    quote!(if const { #condition } { ::core::option::Option::Some(#value) } else { ::core::option::Option::None })
}

pub fn expand(options: Options, mut function: ItemFn) -> Result<Declared> {
    let [fused_steps, fallback] = options.take(["fused_steps", "fallback"])?;
    let has_fallback = match fallback {
        None => true,
        Some(Expr::Lit(ExprLit { lit: Lit::Bool(wanted), .. })) => wanted.value,
        Some(other) => return Err(Error::new_spanned(other, "`fallback` is `true` or `false`")),
    };
    let own_loops = function.attrs.extract_if(.., |attribute| attribute.path().is_ident("__whole")).next();
    let (std, none, rule) = (std_path(), quote!(::core::option::Option::None), Rule::new(function)?);
    let fused_steps = fused_steps.map_or(none.clone(), |steps| quote!(::core::option::Option::Some(#steps)));

    let (constants, walk) = (rule.constants(&fused_steps), rule.name("walk"));
    let tuning = quote!(#std::__private::tuning);
    let options = quote!(max_threads = #tuning::WALK.max_threads, min_blocks = #tuning::Walk::min_blocks(&__DEMAND));
    let width = quote!({ #std::global::packet_len(&[__DEMAND.state.bytes]) });
    let walk_kernel = rule.general(&walk, options, quote!(walk), width, quote!(true));
    let walk_kernel = rule.pattern.or_whole(walk_kernel, rule.loops(own_loops)?);
    let ((pipelined_kernels, pipelined), has_large) = (rule.pipelined(), has_fallback && rule.is_plain());
    let tiles = [true, has_fallback, has_large, has_large].into_iter().enumerate();
    let (tile_kernels, tiles): (Vec<_>, Vec<_>) = tiles
        .map(|(choice, is_wanted)| if is_wanted { rule.resident(choice) } else { (quote!(), none.clone()) })
        .unzip();
    let (resident, large) = tiles.split_at(2);

    let kernels = quote!(#constants #pipelined_kernels #walk_kernel #(#tile_kernels)*);
    let make = quote! {
        #std::launch::Rule::from_kernels(#std::launch::RuleKernels {
            demand: __DEMAND, pipelined: #pipelined, walk: #walk().entry(),
            resident: [#(#resident),*], large: [#(#large),*],
        })
    };
    let (cell, markers) = (rule.cell(), &rule.markers);
    let handle = quote!(#std::launch::Rule<#cell, (#(#markers,)*)>);
    Ok(rule.pattern.declare(kernels, handle, make))
}
