//! Swaps `core`'s free functions on pointers, and `f32::sin` and its kin, for stand-ins.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{ExprPath, Ident, ItemFn, ItemUse, PatIdent, UseTree, parse_quote};

use super::Tracer;
use super::calls::MATHS;

/// Each module of `core`, or type, with the functions of it that `gridstride-std` stands in for.
const STAND_INS: [(&str, &[&str]); 4] = [
    (
        "ptr",
        &[
            "copy",
            "copy_nonoverlapping",
            "read",
            "read_unaligned",
            "read_volatile",
            "replace",
            "swap",
            "swap_nonoverlapping",
            "write",
            "write_bytes",
            "write_unaligned",
            "write_volatile",
        ],
    ),
    ("slice", &["from_raw_parts", "from_raw_parts_mut"]),
    ("atomic", &["fence"]),
    ("Box", &["into_raw"]),
];

fn is_core(root: &Ident) -> bool {
    root == "core" || root == "std" || root == "alloc"
}

impl Tracer {
    pub(super) fn visit_path_expr(&mut self, expr: &mut ExprPath) {
        let segments: Vec<_> = expr.path.segments.iter().collect();
        let Some((last, outer)) = segments.split_last().filter(|_| expr.qself.is_none()) else { return };
        let (name, text) = (&last.ident, last.ident.to_string());
        let module = STAND_INS.iter().find(|module| module.1.contains(&&*text)).map(|module| module.0);
        let (private, generics) = (&self.private, &last.arguments);
        let stand_in: Tokens = match (outer, module) {
            ([float], _) if float.ident == "f32" || float.ident == "f64" => {
                if !MATHS.concat().contains(&&*text) {
                    return;
                }
                self.maths_function(&float.ident, name)
            }
            ([only], Some("Box")) if only.ident == "Box" && only.arguments.is_none() => {
                quote!(#private::functions::#name)
            }
            ([root, .., parent], Some(module)) if is_core(&root.ident) && parent.ident == module => {
                quote!(#private::functions::#name #generics)
            }
            ([parent], Some(module)) if parent.ident == module && is_imported(&parent.ident, None) => {
                quote!(#private::functions::#name #generics)
            }
            ([], Some(module)) if is_imported(name, Some(module)) => quote!(#private::functions::#name #generics),
            _ => return,
        };
        if module.is_some_and(|module| module != "Box") {
            // Otherwise the user's import would go unused.
            let names = segments.iter().map(|segment| &segment.ident);
            self.declarations.push(parse_quote!(#[allow(unused_imports)] use #(#names)::* as _;));
        }
        // The checker is told the line on which a call starts.
        let relocated = stand_in.into_iter().map(|mut token| {
            token.set_span(name.span());
            token
        });
        *expr = parse_quote!(#(#relocated)*);
    }
}

/// Whether the file that holds `name` imports it from `core`, and gives it no other meaning anywhere.
fn is_imported(name: &Ident, module: Option<&str>) -> bool {
    let text = name.span().unwrap().local_file().and_then(|file| std::fs::read_to_string(file).ok());
    let Some(mut file) = text.and_then(|text| syn::parse_file(&text).ok()) else { return false };
    let mut meanings = Meanings { name, module, from_core: false, others: false };
    meanings.visit_file_mut(&mut file);
    meanings.from_core && !meanings.others
}

struct Meanings<'a> {
    name: &'a Ident,
    /// The module of `core` that a function should come from. `None` if the name is itself a module's.
    module: Option<&'a str>,
    from_core: bool,
    others: bool,
}

impl Meanings<'_> {
    fn visit_import(&mut self, tree: &UseTree, path: &[&Ident]) {
        let is_from_core = path.first().is_some_and(|root| is_core(root));
        let is_from_module =
            is_from_core && self.module.is_none_or(|module| path.last().is_some_and(|last| *last == module));
        match tree {
            UseTree::Path(step) => self.visit_import(&step.tree, &[path, &[&step.ident]].concat()),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.visit_import(tree, path)),
            UseTree::Glob(_) => self.from_core |= is_from_module && self.module.is_some(),
            UseTree::Rename(renamed) => self.others |= renamed.rename == *self.name,
            UseTree::Name(last)
                if last.ident == *self.name || last.ident == "self" && path.last() == Some(&self.name) =>
            {
                self.from_core |= is_from_module;
                self.others |= !is_from_module && self.module.is_some();
            }
            UseTree::Name(_) => {}
        }
    }
}

impl VisitMut for Meanings<'_> {
    fn visit_item_use_mut(&mut self, import: &mut ItemUse) {
        self.visit_import(&import.tree, &[]);
    }

    fn visit_item_fn_mut(&mut self, function: &mut ItemFn) {
        self.others |= self.module.is_some() && function.sig.ident == *self.name;
        visit_mut::visit_item_fn_mut(self, function);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.others |= self.module.is_some() && binding.ident == *self.name;
    }
}
