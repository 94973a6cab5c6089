//! Generated from the WIT. The types are made once, and each world adds only its export.

pub mod shared {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "shared",
        imports: { default: trappable },
        additional_derives: [PartialEq, Eq, PartialOrd, Ord, Hash],
    });
}

macro_rules! world {
    ($module:ident, $world:literal) => {
        pub mod $module {
            wasmtime::component::bindgen!({
                path: "../wit",
                world: $world,
                imports: { default: trappable },
                with: { "prmend:plugin": super::shared::prmend::plugin },
            });
        }
    };
}

world!(parser, "parser-plugin");
world!(mapper, "mapper-plugin");
world!(fixer, "fixer-plugin");
world!(verifier, "verifier-plugin");
world!(reviewer, "reviewer-plugin");
